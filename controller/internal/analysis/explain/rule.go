package explain

import (
	"errors"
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

// brokersKey is the one key on the way to a list of rules that holds a list itself.
const brokersKey = "brokers"

// Rule is an addition to one list of rules in the config. inspect.Rule describes the fields.
type Rule struct {
	Path, Add []string
	Lines     string
}

func newRule(path []string, add ...string) Rule {
	var lines strings.Builder
	for depth, key := range path {
		line := Scalar(key) + ":"
		if depth == 3 && path[2] == brokersKey {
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
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(inForce.Text), &root); err != nil {
		return nil, err
	}
	if len(root.Content) == 0 {
		return nil, errors.New("the config is empty")
	}
	edited := expanded(root.Content[0])
	for _, rule := range rules {
		node := edited
		for depth, key := range rule.Path {
			if depth == 3 && rule.Path[2] == brokersKey {
				node = itemNamed(node, key)
			} else {
				node = field(node, key)
			}
		}
		var items yaml.Node
		if err := yaml.Unmarshal([]byte("["+strings.Join(rule.Add, ", ")+"]"), &items); err != nil {
			return nil, err
		}
		node.Content = slices.Concat(asList(node).Content, items.Content[0].Content)
	}
	text, err := yaml.Marshal(edited)
	if err != nil {
		return nil, err
	}
	return config.Parse(text)
}

// expanded copies a node with its aliases and merges written out, so that an edit changes one place only. An accepted
// config is known not to expand without bound.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return expanded(node.Alias)
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, expanded(child))
	}
	if i := keyIndex(copied, "<<"); i >= 0 {
		merged := asList(copied.Content[i+1]).Content
		copied.Content = slices.Delete(copied.Content, i, i+2)
		for _, source := range merged {
			for pair := range slices.Chunk(source.Content, 2) {
				if keyIndex(copied, pair[0].Value) < 0 {
					copied.Content = append(copied.Content, pair...)
				}
			}
		}
	}
	return copied
}

func keyIndex(node *yaml.Node, key string) int {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// field gives the value of a key, which it adds if need be.
func field(node *yaml.Node, key string) *yaml.Node {
	if i := keyIndex(node, key); i >= 0 {
		return node.Content[i+1]
	}
	if node.Kind != yaml.MappingNode {
		*node = yaml.Node{Kind: yaml.MappingNode}
	}
	name, value := &yaml.Node{}, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	name.SetString(key)
	node.Content = append(node.Content, name, value)
	return value
}

func itemNamed(list *yaml.Node, name string) *yaml.Node {
	for _, item := range asList(list).Content {
		if i := keyIndex(item, "name"); i >= 0 && item.Content[i+1].Value == name {
			return item
		}
	}
	return &yaml.Node{}
}

// asList turns nothing into an empty list, and one value into a list of one, in place.
func asList(node *yaml.Node) *yaml.Node {
	switch only := *node; node.Kind {
	case yaml.SequenceNode:
	case yaml.MappingNode:
		*node = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{&only}}
	default:
		*node = yaml.Node{Kind: yaml.SequenceNode}
	}
	return node
}
