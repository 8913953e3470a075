package inspect

import "hedgerow.dev/hedgerow/controller/internal/quote"

// Escape makes a result's text safe for a terminal, in the way that the daemon does for conditions and Events.
func Escape(text string) string { return quote.Text(text) }

// QuoteName quotes an object's name if it could pass for more than a name, as a RoleBinding's can.
func QuoteName(name string) string { return quote.Name(name) }
