package explain

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
)

// Rule is an addition to one list of rules in the config. inspect.NewRule describes the fields.
type Rule struct {
	Path, Add []string
	Lines     string
}

func newRule(path []string, add ...string) Rule {
	var lines strings.Builder
	for depth, key := range path {
		line := edit.Scalar(key) + ":"
		if edit.NamesBroker(path, depth) {
			line = "- name: " + edit.Scalar(key)
		}
		lines.WriteString(strings.Repeat("  ", depth) + line + "\n")
	}
	for _, item := range add {
		lines.WriteString(strings.Repeat("  ", len(path)) + "- " + item + "\n")
	}
	return Rule{Path: path, Add: add, Lines: lines.String()}
}

// selector picks out an end's pods: by the label that names an application or, with none, by all that will last.
func (e foundEnd) selector() string {
	if e.Kind == KindImagined {
		return e.Name
	}
	return inventory.NamingLabels(e.pods, nil).String()
}

func (c connection) portList() string {
	var ports []string
	for _, to := range c.targets {
		ports = withName(ports, strings.TrimSuffix(to.port.String(), "/"+string(corev1.ProtocolTCP)))
	}
	return strings.Join(ports, ", ")
}

// presetRules spells out the preset's notebooks.from, which the first rule that is written there would replace.
func presetRules(text string, cfg *config.Config) []string {
	var written struct{ Notebooks struct{ From yaml.Node } }
	if yaml.Unmarshal([]byte(text), &written) == nil && written.Notebooks.From.Kind != 0 {
		return nil
	}
	var rules []string
	for _, rule := range cfg.Notebooks.From {
		for _, peer := range rule.Peers {
			names := slices.Collect(maps.Values(peer.NamespaceSelector.MatchLabels))
			for _, requirement := range peer.NamespaceSelector.MatchExpressions {
				names = append(names, requirement.Values...)
			}
			rules = append(rules, "{namespace: ["+strings.Join(names, ", ")+"]}")
		}
	}
	return rules
}

// withRules edits the text of the config in force as a person would, and parses the result.
func withRules(inForce state.State, rules []Rule) (*config.Config, error) {
	if len(rules) == 0 {
		return inForce.Config, nil
	}
	var changes []edit.Change
	for _, rule := range rules {
		for _, item := range rule.Add {
			changes = append(changes, edit.Change{Path: rule.Path, Value: item, Append: true})
		}
	}
	text, err := edit.Apply(inForce.Text, changes)
	if err != nil {
		return nil, err
	}
	return config.Parse([]byte(text))
}
