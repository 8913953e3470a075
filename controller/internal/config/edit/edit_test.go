package edit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/test/harness"
)

const connection = "{from: {namespace: a}, to: {namespace: b}, ports: [80]}"

func set(path, value string, comment ...string) edit.Change {
	return edit.Change{Path: strings.Split(path, "/"), Value: value, Comment: comment}
}

func add(path, value string, comment ...string) edit.Change {
	change := set(path, value, comment...)
	change.Append = true
	return change
}

// sides gives the texts before and after a diff, whose lines start with "<", ">" or a space.
func sides(diff string) (before, after string) {
	for line := range strings.Lines(strings.ReplaceAll(diff[1:], "CONNECTION", connection)) {
		text := line[min(1, len(line)-1):]
		if line[0] != '>' {
			before += text
		}
		if line[0] != '<' {
			after += text
		}
	}
	return before, after
}

var (
	allow = add("connections/allow", connection, "why")
	pods  = set("tenants/acme/quota/pods", "30", "why")
)

var diffs = map[string]struct {
	changes []edit.Change
	diff    string
}{
	"sections are made": {[]edit.Change{allow, pods, allow}, `
 # Ours.

 version: 1   # always
>connections:
>  allow:
>    # why
>    - CONNECTION
>    # why
>    - CONNECTION
>tenants:
>  acme:
>    quota:
>      # why
>      pods: 30

 # The end.
`},
	"the layout stays": {[]edit.Change{allow, pods, set("tenants/blog/quota/pods", "5")}, `
 ---
 version: '1'
 connections:
     allow:
     -   from: {namespace: "x"}   # aligned
         to:
             namespace: y
         # ports: [80]
>    # why
>    - CONNECTION

     # Forbidden.
     never: [ ]

 tenants:
     acme:
         quota:
             secrets:   5
>            # why
>            pods: 30
         # About the id.
         id: a
>    blog:
>        quota:
>            pods: 5
 ---
`},
	"a value is replaced": {[]edit.Change{pods}, `
 version: 1
 tenants:
   acme:
     quota:
       # Agreed in May.
<      pods: 20 # for now
>      # why
>      pods: 30 # for now
       # Below.

       secrets: 5
`},
	"empty values are filled": {[]edit.Change{allow, pods, set("tenants/blog/containerDefaults/limits/cpu", "1")}, `
 version: 1
 connections:
<  allow: [] # none yet
>  allow: # none yet
>    # why
>    - CONNECTION
 tenants:
   acme:     # ours
>    quota:
>      # why
>      pods: 30
   blog:
<    containerDefaults: none
>    containerDefaults:
>      limits:
>        cpu: 1
 ...
`},
	"one value becomes a list": {[]edit.Change{allow, add("tenants/acme/namespaces", "b")}, `
 version: 1
 connections:
   allow:
<    from: {namespace: x} # inside
<    to: {namespace: y}
>    - from: {namespace: x} # inside
>      to: {namespace: y}
>    # why
>    - CONNECTION
     # Below.

 tenants:
   acme:
<    namespaces: a
>    namespaces:
>      - a
>      - b
`},
	"braces open only on the way": {[]edit.Change{pods, allow}, `
 version: 1
 tenants:
<  acme: {namespaces: [a, "b"], network: {ingress: }, quota: {secrets: 5}} # ours
>  acme: # ours
>    namespaces: [a, "b"]
>    network: {ingress: null}
>    quota:
>      secrets: 5
>      # why
>      pods: 30
   blog: { id: b }
 connections:
<  allow: [
<    # First.
<    CONNECTION, # Second.
<  ]
>  allow:
>    # First.
>    - CONNECTION # Second.
>    # why
>    - CONNECTION
`},
	"JSON becomes YAML": {[]edit.Change{allow}, `
<{"version": 1, "tenants": {"acme": {}}}
>"version": 1
>"tenants": {"acme": {}}
>connections:
>  allow:
>    # why
>    - CONNECTION
`},
	"names are text": {[]edit.Change{set("tenants/007/id", "a"), set("tenants/null/id", "b"), set("tenants/08/id", "c")}, `
 version: 1
 tenants:
   7:
   007:
>    id: a
   null:
>    id: b
>  "08":
>    id: c
`},
	"an alias keeps the old value": {[]edit.Change{pods}, `
 version: 1
 tenants:
<  acme: &small
>  acme:
     quota:
<      pods: 5
<  blog: *small
>      # why
>      pods: 30
>  blog: &small
>    quota:
>      pods: 5
   shop: {<<: *small}
`},
	"an anchor is not changed through an alias": {[]edit.Change{pods, set("tenants/shop/quota/pods", "9")}, `
 version: 1
 tenants:
   blog: &small
     quota: {secrets: 5}
<  acme: *small
>  acme:
>    <<: *small
>    quota:
>      secrets: 5
>      # why
>      pods: 30
   shop:
     <<: *small
>    quota:
>      secrets: 5
>      pods: 9
`},
	"a comment stays a comment": {[]edit.Change{set("version", "1", "a\nb: c\r\u2028d\u0085\x1b\xff", "", "# e")}, `
># a\nb: c\r\u2028d\u0085\x1b` + "\ufffd" + `
>#
># # e
 version: 1
`},
}

func TestOnlyTheChangesShow(t *testing.T) {
	encodings := map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for name, c := range diffs {
		for encoding, encode := range encodings {
			t.Run(name+"/"+encoding, func(t *testing.T) {
				before, want := sides(c.diff)
				got, err := edit.Apply(encode(before), c.changes)
				harness.Must(t, err)
				if diff := cmp.Diff(encode(want), got); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestNoChangeKeepsEveryByte(t *testing.T) {
	const text = "\ufeff{version:   1}\r\n# end"
	if got, err := edit.Apply(text, nil); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadChangesAreRefused(t *testing.T) {
	for want, change := range map[string]edit.Change{
		`tenants.a.id in the config: "a, b" is not one YAML value`: set("tenants/a/id", "a, b"),
		`"{a" is not one YAML value`:                               set("tenants/a/id", "{a"),
		"does not end in a key":                                    {Value: "1"},
		"would make the config invalid":                            set("tenants/a/quota/pods", "many"),
	} {
		if _, err := edit.Apply("version: 1", []edit.Change{change}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, tenants := range []int{500, 5000} {
		var text strings.Builder
		var changes []edit.Change
		text.WriteString("version: 1\ntenants:\n")
		for i := range tenants {
			fmt.Fprintf(&text, "  # A tenant.\n  t%d:\n    namespaces: [n%[1]d]\n    quota: {secrets: 5}\n\n", i)
			changes = append(changes, []edit.Change{allow, set(fmt.Sprintf("tenants/t%d/quota/pods", i), "9", "why")}[i%2])
		}
		b.Run(fmt.Sprintf("%d changes to %d KiB", tenants, text.Len()>>10), func(b *testing.B) {
			for b.Loop() {
				_, err := edit.Apply(text.String(), changes)
				harness.Must(b, err)
			}
		})
	}
}
