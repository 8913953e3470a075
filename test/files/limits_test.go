package files

import (
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	pod   = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"
	lists = "resources: [a.yaml]\n"
)

func aliases() string {
	return pod + "x: [&a " + strings.Repeat("x", 70_000) + strings.Repeat(",*a", 23_000) + "]\n"
}

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	nested := func(depth int, opening, closing string) string {
		return strings.Repeat(opening, depth) + `"` + strings.Repeat("x", 800_000) + `"` + strings.Repeat(closing, depth)
	}
	const list = `{"apiVersion":"v1","kind":"List","items":[`
	for name, c := range map[string]struct{ text, want string }{
		"aliases":       {aliases(), "anchors expand past 500000 values or 4 MiB"},
		"quantity":      {pod + "spec: {overhead: {cpu: 1e999999999}}", "more than 3 in its exponent"},
		"arrays":        {nested(3000, "[", "]"), "nested more than 10"},
		"JSON lists":    {nested(3000, list, "]}"), "nested more than 10"},
		"YAML lists":    {"# YAML\n" + nested(3000, list, "]}"), "nested more than 1000 deep"},
		"shallow lists": {"# YAML\n" + nested(400, list, "]}"), "nested more than 10 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := harness.WriteTree(t, map[string]string{"a.yaml": c.text, "kustomization.yaml": lists})
			wantRefusal(t, hedgerow(t, dir, "", "plan", "-f", "a.yaml"), c.want)
			wantRefusal(t, hedgerow(t, dir, "", "plan", "-f", "."), c.want)
		})
	}
}

// doubling gives kustomizations of which each includes the one below twice.
func doubling(field, header, bottom string) map[string]string {
	tree := map[string]string{"0/kustomization.yaml": header + bottom, "0/a.yaml": pod}
	for i := range 40 {
		for _, side := range []string{"l", "r"} {
			tree[fmt.Sprintf("%d%s/kustomization.yaml", i, side)] =
				fmt.Sprintf("%snamePrefix: %s\n%s: [../%d]", header, side, field, i)
		}
		tree[fmt.Sprintf("%d/kustomization.yaml", i+1)] = fmt.Sprintf("%s%s: [../%dl, ../%[3]dr]", header, field, i)
	}
	tree["kustomization.yaml"] = field + ": [./40]"
	return tree
}

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestKustomizationPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	const onePod = "--- {apiVersion: v1, kind: Pod, metadata: {name: p%d}}\n"
	with := func(objects, more string) map[string]string {
		return map[string]string{"a.yaml": objects, "bomb.yaml": aliases(), "kustomization.yaml": lists + more}
	}
	for name, c := range map[string]struct {
		tree map[string]string
		want string
	}{
		"bases that double":      {doubling("resources", "", lists), "more than 2000 kustomizations"},
		"components that double": {doubling("components", "kind: Component\n", "namePrefix: x"), "than 2000 kustomizations"},
		"many objects":           {with(repeat(20_000, onePod), ""), "more than 2000 objects"},
		"many patches": {
			with(repeat(1000, onePod), "patches:\n"+repeat(500, "- patch: '{kind: Pod, metadata: {name: p%d}}'\n")),
			"million steps",
		},
		"aliases of its own":  {with(pod, aliases()), "anchors expand"},
		"aliases in a patch":  {with(pod, "patches: [{path: bomb.yaml}]"), "anchors expand"},
		"aliases inline":      {with(pod, fmt.Sprintf("patches: [{patch: %q}]", aliases())), "anchors expand"},
		"aliases in a plugin": {with(pod, fmt.Sprintf("transformers: [%q]", aliases())), "anchors expand"},
		"a wide map":          {with(pod+"data:\n"+repeat(70_000, "  k%d: v\n"), ""), "million steps"},
		"a field copied into itself": {
			with(pod+"spec: {a: b}", "replacements:\n"+repeat(40, "- {source: {kind: Pod, fieldPath: spec}, "+
				"targets: [{select: {kind: Pod}, fieldPaths: [spec.x%d], options: {create: true}}]}\n")),
			"MiB of memory",
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, hedgerow(t, harness.WriteTree(t, c.tree), "", "plan", "-f", "."), c.want)
		})
	}
}
