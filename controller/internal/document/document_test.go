package document

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	kubectl "sigs.k8s.io/yaml"
)

func noKey(string) bool { return false }

func forms() []string {
	return []string{
		`[y, Yes, ON, n, no, Off, "yes", 'on', !!str no, !!bool yes, true, yEs, ~, null, ""]`,
		"[1, 010, 0o10, 0x1f, 0b11, 1_000, -0, 1.0, 1.10, .5, 1e3, 12e45678, 18446744073709551615, 1:30, 1.2.3]",
		"[2001-12-14, 2001-12-14T21:59:43Z, !!binary aGk=, !Ref name, <<, =, !!float 1]",
		"{on: a, 1: b, 1.50: c, 2001-12-14: d, '<<': e}",
		"a: {x: 1}\nb: 2\na: {z: 3}",
		"a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {z: 0, <<: [*a, *b], w: 3}",
		"k: &k name\n*k : 1",
		"a: |\r\n  one\r\n  ---\r\nb: >-\r\n  two\r\n  three\r\n",
		"\ufeffa: \"\\u00e9 <b>\"",
	}
}

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	for _, text := range forms() {
		want, err := kubectl.YAMLToJSON([]byte(text))
		docs, unreadable := All([]byte(text))
		if err != nil || len(docs) != 1 {
			t.Fatalf("%q: %v, %v", text, err, unreadable)
		}
		if got, err := docs[0].JSON(noKey); !bytes.Equal(got, want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestDocumentsStartBelowTheirMarkers(t *testing.T) {
	for text, want := range map[string][]int{
		"# one\na: 1\n---\n# two\nb: 1\n--- {c: 1}\n---\n": {1, 4, 6},
		"---\n\na: 1\r---\rb: 1":                           {2, 5},
		"\ufeffa: 1\n\ufeff---\nb: 1":                      {1, 3},
		"%YAML 1.2\n---\na: 1\n...\nb: 1\n...":             {3, 5},
	} {
		docs, err := All([]byte(text))
		var got []int
		for _, doc := range docs {
			got = append(got, doc.Line)
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestWhatCannotBeReadIsRefusedWithItsLine(t *testing.T) {
	bomb := "a: &a " + strings.Repeat("x", 50_000) + "\nb: [" + strings.Repeat("*a,", 50) + "]\n"
	doubling := "a0: &a0 []\n"
	for i := range 40 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, tc := range []struct{ text, want string }{
		{bomb + "---\n" + bomb, "line 5: anchors expand"},
		{doubling, "line 18: anchors expand"},
		{"\na: &a [*a]", "line 2: anchors expand"},
		{strings.Repeat("[", 1002) + strings.Repeat("]", 1002), "line 1: values are nested more than 1000 deep"},
		{"a: &a 1\n---\nb: *a", "line 3: unknown anchor"},
		{"a: 1\n---\nb: 1\n---\nc:\n  d: 1\n  e: 1\n f: 1\ng: 1", "line 8: did not find expected key"},
		{"a: 1\nb: \"x\nc: 1\n", "line 2: found unexpected end"},
	} {
		if _, err := All([]byte(tc.text)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.40q gives %v, want %q", tc.text, err, tc.want)
		}
	}
}

func TestAHugeNumberIsRefusedOnlyAsAQuantity(t *testing.T) {
	for _, number := range []string{"1e999999999", "1E-999999999", " 1.5e+1000 ", "e1000", strings.Repeat("1", 101)} {
		var container corev1.Container
		err := Decode(Fields{"resources": Fields{"limits": Fields{"cpu": number}}}, &container)
		if err == nil || !strings.Contains(err.Error(), "a quantity") {
			t.Errorf("the quantity %s gives %v", number, err)
		}
		var pod corev1.Pod
		want := map[string]string{number: number}
		err = Decode(Fields{"metadata": Fields{"labels": want}, "spec": Fields{"overhead": Fields{"cpu": "1e3"}}}, &pod)
		if err != nil || !cmp.Equal(pod.Labels, want) {
			t.Errorf("the label %s gives %v, %v", number, pod.Labels, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add([]byte(text))
	}
	f.Add([]byte("a: &a [*a]\n---\nb: !!int \"\\e\"\n...\n"))
	f.Add([]byte("spec: {overhead: {cpu: 1e-999999999}, \"\\e\": 1}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for doc, unreadable := range Read(text) {
			if unreadable != nil {
				if wantPrintable(t, unreadable); unreadable.Line < 1 {
					t.Errorf("no line in %v", unreadable)
				}
				return
			}
			encoded, err := doc.JSON(noKey)
			// The shortest values grow the most: 1e20 is 21 digits in JSON, and "<" is \u003c.
			if len(encoded) > 8*doc.Size || doc.Line < 1 || doc.Line > doc.Root.Line {
				t.Errorf("%s has size %d, and starts on line %d", encoded, doc.Size, doc.Line)
			}
			fields, notMap := doc.Fields()
			for _, err := range []error{err, notMap, Decode(fields, &corev1.Pod{})} {
				wantPrintable(t, err)
			}
		}
	})
}

func wantPrintable(t *testing.T, err error) {
	t.Helper()
	if err != nil && (len(err.Error()) > 2*maxCause ||
		strings.ContainsFunc(err.Error(), func(r rune) bool { return !strconv.IsGraphic(r) })) {
		t.Errorf("the error is long, or does not print: %q", err)
	}
}
