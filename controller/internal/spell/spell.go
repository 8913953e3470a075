// Package spell suggests what someone meant to type.
package spell

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxWord bounds the quadratic comparison. No Kubernetes name or label key is longer.
const maxWord = 320

// Nearest returns the known word that is the fewest edits from word, ignoring case, and whether it is close enough
// to be a typo. Ties go to the word that sorts first, so the order of known does not matter.
func Nearest(word string, known []string) (best string, near bool) {
	word = strings.ToLower(word[:min(len(word), maxWord)])
	least := -1
	for _, k := range known {
		d := levenshtein.ComputeDistance(word, strings.ToLower(k))
		if least < 0 || d < least || d == least && k < best {
			best, least = k, d
		}
	}
	// Two swapped letters count as two edits, so even a short word is allowed two, as long as something of it is left.
	length := utf8.RuneCountInString(word)
	return best, least >= 0 && least < length && least <= min(max(2, length/3), 4)
}

// Hint returns ` (did you mean "x"?)`, to be appended to a message, or "" when nothing known is close.
func Hint(word string, known []string) string {
	if best, ok := Nearest(word, known); ok {
		return fmt.Sprintf(" (did you mean %q?)", best)
	}
	return ""
}
