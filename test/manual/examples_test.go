package manual

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/test/harness"
)

// examples finds configs in YAML, and checks them.
type examples struct {
	t *testing.T
	// sections holds the config's top-level keys.
	sections []string
	checked  map[string]int
}

func TestEveryConfigExampleIsValid(t *testing.T) {
	sets := configKeys(t)
	top := slices.IndexFunc(sets, func(keys []string) bool { return slices.Contains(keys, "version") })
	if top < 0 {
		t.Fatal("the config's top-level keys were not found")
	}
	e := examples{t: t, sections: sets[top], checked: map[string]int{}}
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			if b.language != "yaml" {
				continue
			}
			if err := e.search(p.name, b.line, b.text); err != nil {
				t.Errorf("%s:%d: %v", p.name, b.line, err)
			}
		}
	}
	for _, name := range files(t, ".yaml", "manifests") {
		// A chart's template is not YAML until it is rendered.
		if !strings.Contains(name, "/templates/") {
			if err := e.search(name, 0, read(t, name)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	for _, name := range []string{"docs/reference/config.md", "manifests/examples/istio/config.yaml"} {
		if e.checked[name] == 0 {
			t.Errorf("no example was found in %s", name)
		}
	}
	t.Logf("checked: %v", e.checked)
}

// search checks each document that is a config, or a part of one, and each config that a document holds as text.
func (e examples) search(name string, line int, text string) error {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		top := document.Content[0]
		keys := keysOf(top)
		if slices.Contains(keys, "apiVersion") || !slices.ContainsFunc(keys, e.isSection) {
			e.searchWithin(name, line, top)
			continue
		}
		config, err := yaml.Marshal(top)
		harness.Must(e.t, err)
		if !slices.Contains(keys, "version") {
			config = append(config, "version: 1\n"...)
		}
		e.check(name, line+top.Line, string(config))
	}
}

func (e examples) isSection(key string) bool { return slices.Contains(e.sections, key) }

func keysOf(node *yaml.Node) (keys []string) {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			keys = append(keys, pair[0].Value)
		}
	}
	return keys
}

// searchWithin finds the text in a ConfigMap.
func (e examples) searchWithin(name string, line int, node *yaml.Node) {
	for i, key := range keysOf(node) {
		if value := node.Content[2*i+1]; key == "config.yaml" && value.Value != "" {
			e.check(name, line+value.Line, value.Value)
		}
	}
	for _, child := range node.Content {
		e.searchWithin(name, line, child)
	}
}

func (e examples) check(name string, line int, config string) {
	e.checked[name]++
	if output, ok := hedgerow(e.t, config, "check", "-"); !ok {
		e.t.Errorf("%s:%d: the config is invalid:\n%s", name, line, output)
	}
}
