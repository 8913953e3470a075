package explain

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

// Rule is an addition to one list of rules in the config. inspect.NewRule describes the fields.
type Rule struct {
	Path, Add []string
	Lines     string
}

// namesBroker reports whether a step of a path picks an item of a list. Every other step is a key of a map.
func namesBroker(path []string, depth int) bool { return depth == 3 && path[2] == "brokers" }

func newRule(path []string, add ...string) Rule {
	var lines strings.Builder
	for depth, key := range path {
		line := Scalar(key) + ":"
		if namesBroker(path, depth) {
			line = "- name: " + Scalar(key)
		}
		lines.WriteString(strings.Repeat("  ", depth) + line + "\n")
	}
	for _, item := range add {
		lines.WriteString(strings.Repeat("  ", len(path)) + "- " + item + "\n")
	}
	return Rule{Path: path, Add: add, Lines: lines.String()}
}

var plainScalar = regexp.MustCompile(`^[a-zA-Z0-9][-\w./=]*$`)

// Scalar writes text so that YAML reads it back, inside braces too.
func Scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// selector picks out an end's pods: by the label that names an application or, with none, by all that will last.
func (e foundEnd) selector() string {
	if e.Kind == KindImagined {
		return e.Name
	}
	shared := k8slabels.Set(maps.Clone(e.pods[0].Labels))
	for _, pod := range e.pods {
		maps.DeleteFunc(shared, func(key, value string) bool { return pod.Labels[key] != value })
	}
	for _, key := range []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, "pod-template-generation",
		batchv1.ControllerUidLabel, "controller-uid",
	} {
		delete(shared, key)
	}
	naming := k8slabels.Set{}
	for _, key := range []string{"app", "app.kubernetes.io/name", "app.kubernetes.io/component", "k8s-app", "name"} {
		if shared.Has(key) {
			naming[key] = shared[key]
		}
	}
	if len(naming) > 0 {
		return naming.String()
	}
	return shared.String()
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
	var root value
	if err := yaml.Unmarshal([]byte(inForce.Text), &root); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		list := &root
		for depth, key := range rule.Path {
			if namesBroker(rule.Path, depth) {
				list = list.itemNamed(key)
			} else {
				list = list.field(key)
			}
		}
		var added []*value
		if err := yaml.Unmarshal([]byte("["+strings.Join(rule.Add, ", ")+"]"), &added); err != nil {
			return nil, err
		}
		*list = value{items: append(list.asList(), added...)}
	}
	text, err := yaml.Marshal(&root)
	if err != nil {
		return nil, err
	}
	return config.Parse(text)
}

// value is YAML with its aliases and merges written out, so that an edit changes one place only. Scalars stay as they
// were written: a tenant named 007 must not become 7.
type value struct {
	fields map[string]*value
	items  []*value
	scalar yaml.Node
}

func (v *value) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!null" {
				pair[0].Tag = "!!str" // The decoder would drop a tenant named null.
			}
		}
		return node.Decode(&v.fields)
	case yaml.SequenceNode:
		return node.Decode(&v.items)
	}
	v.scalar = yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	return nil
}

func (v *value) MarshalYAML() (any, error) {
	switch {
	case v.fields != nil:
		return v.fields, nil
	case v.items != nil:
		return v.items, nil
	}
	return &v.scalar, nil
}

// field gives the value of a key, which it adds if need be.
func (v *value) field(key string) *value {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	v.fields[key] = cmp.Or(v.fields[key], &value{})
	return v.fields[key]
}

func (v *value) itemNamed(name string) *value {
	for _, item := range v.asList() {
		if item.field("name").scalar.Value == name {
			return item
		}
	}
	return &value{}
}

// asList takes a single map for a list of one, as the config does.
func (v *value) asList() []*value {
	if v.fields != nil {
		return []*value{{fields: v.fields}}
	}
	return v.items
}
