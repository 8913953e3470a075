package quote_test

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

func TestOthersTextStaysText(t *testing.T) {
	for _, c := range []struct{ given, text, name, word string }{
		{"kafka-0.a", "kafka-0.a", "kafka-0.a", "kafka-0.a"},
		{"system:viewers", "system:viewers", "system:viewers", "system:viewers"},
		{"kafka; echo x #", "kafka; echo x #", `"kafka; echo x #"`, "NAME"},
		{"a$(b)c", "a$(b)c", `"a$(b)c"`, "NAME"},
		{"--all", "--all", `"--all"`, "NAME"},
		{"", "", `""`, "NAME"},
		{"a\x1b[2J\n\u009b\u202eb", `a\x1b[2J\n\u009b\u202eb`, `"a\x1b[2J\n\u009b\u202eb"`, "NAME"},
		{"é\xff", "é\uFFFD", `"é\xff"`, "NAME"},
	} {
		if got := quote.Text(c.given); got != c.text || quote.Text(got) != got {
			t.Errorf("Text(%q) is %q, want %q both once and twice", c.given, got, c.text)
		}
		if got := quote.Name(c.given); got != c.name {
			t.Errorf("Name(%q) is %q, want %q", c.given, got, c.name)
		}
		if got := quote.Command("get %s", c.given); got != "get "+c.word {
			t.Errorf("the command for %q is %q, want the word %s", c.given, got, c.word)
		}
	}
}
