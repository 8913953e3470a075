// Package quote makes untrusted text safe to put into messages and shell commands.
package quote

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Text escapes whatever a terminal would act on instead of showing: control characters, and marks that reorder or
// hide text. Bytes that are not UTF-8 become U+FFFD. Applying it again changes nothing.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Plain reports whether a name is one word to every shell, and no flag to a program.
func Plain(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._:"
	return name != "" && name[0] != '-' && strings.Trim(name, allowed) == ""
}

// Name gives a name for a sentence. One that is not plain is quoted, so that it cannot pass for part of the sentence.
func Name(name string) string {
	if Plain(name) {
		return name
	}
	return strconv.Quote(name)
}

// Command puts names into a command for someone to run. A name that is not plain becomes NAME. Quotes would not do:
// shells read them differently, and a message may be cut short between two.
func Command(format string, names ...string) string {
	words := make([]any, len(names))
	for i, name := range names {
		if words[i] = name; !Plain(name) {
			words[i] = "NAME"
		}
	}
	return fmt.Sprintf(format, words...)
}

// Clip keeps the first limit bytes of a longer text, and marks the cut with "...".
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// List joins the first limit items with commas, and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Join is strings.Join for any type of string.
func Join[T ~string](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, separator)
}
