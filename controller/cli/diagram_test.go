package cli

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// drawn is a cluster, a node or an edge in Graphviz's SVG.
type drawn struct {
	Class      string     `xml:"class,attr"`
	ID         string     `xml:"title"`
	Lines      []string   `xml:"text"`
	Arrowheads []struct{} `xml:"polygon"`
}

func output(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", cmd, err, &stderr, stdin)
	}
	return string(stdout)
}

func TestGraphvizDrawsHostileNamesAsText(t *testing.T) {
	names := []string{
		`"]; n0 -> n1 [label="`, `ends\`, `\N\l\n`, "&lt;&#34;", "<<b>bold</b>>", "{a|b}", "/* # //", "é\n\x1b\u202e",
	}
	manifests := `{kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: p},
  spec: {podSelector: {matchLabels: {i: "0"}}, ingress: [{ports: [{port: 80}]}]}}`
	wantBoxes := []string{"default", "internet", "other namespaces"}
	for i, name := range names {
		// YAML reads Go's escapes.
		manifests += fmt.Sprintf("\n--- {kind: Pod, apiVersion: v1, metadata: {name: %q, labels: {i: '%d'}}}", name, i)
		wantBoxes = append(wantBoxes, quote.Text(name)+"\nPod")
	}
	mapAs := func(format string) string {
		got := hedgerow(t, manifests, "map", "-f", "-", "default", "-o", format)
		got.want(t, exitYes)
		return got.stdout
	}
	dot := strings.TrimSpace(output(t, "", "go", "run", "../../test/tools/locate", "dot"))
	var svg struct {
		Parts []drawn `xml:"g>g"`
	}
	if err := xml.Unmarshal([]byte(output(t, mapAs(formatDot), dot, "-Tsvg")), &svg); err != nil {
		t.Fatal(err)
	}
	var result inspect.Map
	if err := json.Unmarshal([]byte(mapAs(formatJSON)), &result); err != nil {
		t.Fatal(err)
	}

	boxes := map[string]string{}
	for _, part := range svg.Parts {
		if part.Class != "edge" {
			boxes[part.ID] = strings.Join(part.Lines, "\n")
		}
	}
	var arrows, wantArrows []string
	for _, part := range svg.Parts {
		if from, to, isEdge := strings.Cut(part.ID, "->"); isEdge {
			ports := strings.Join(part.Lines, "\n")
			if arrows = append(arrows, boxes[from]+" -> "+boxes[to]+": "+ports); len(part.Arrowheads) == 2 {
				arrows = append(arrows, boxes[to]+" -> "+boxes[from]+": "+ports)
			}
		}
	}
	labels := map[string]string{}
	for _, node := range result.Nodes {
		if labels[node.ID] = quote.Text(node.Name); node.Namespace != "" {
			labels[node.ID] += "\n" + node.Kind
		}
	}
	for _, edge := range result.Edges {
		ports := strings.TrimPrefix(describeEdge(edge), "every port")
		wantArrows = append(wantArrows, labels[edge.From]+" -> "+labels[edge.To]+": "+ports)
	}
	if !slices.ContainsFunc(arrows, func(arrow string) bool { return strings.HasSuffix(arrow, ": 80/TCP") }) {
		t.Errorf("no arrow names the policy's port: %q", arrows)
	}
	sorted := func(texts ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(texts...))) }
	if diff := cmp.Diff(sorted(wantBoxes, wantArrows), sorted(slices.Collect(maps.Values(boxes)), arrows)); diff != "" {
		t.Errorf("-want +drawn:\n%s", diff)
	}
}
