package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// A Proposal is how the future differs from the present before the daemon has done anything.
type Proposal struct {
	// Config is nil for the one in force. Otherwise it was parsed from Source.
	Config *config.Config
	Source inventory.Config
	Labels []Label
	// Resumed names paused namespaces whose pause is lifted.
	Resumed []string
}

// Label is a change to one label of an existing namespace.
type Label struct {
	Namespace, Key, Value string
	Remove                bool
}

// ParseProposal reads what the flags --config and --label give. Either may be empty.
func ParseProposal(configPath string, stdin io.Reader, labels []string) (p Proposal, err error) {
	for _, text := range labels {
		label, err := parseLabel(text)
		if err != nil {
			return p, fmt.Errorf("--label %q: %w; write NAMESPACE:KEY=VALUE, or NAMESPACE:KEY- to remove it", text, err)
		}
		p.Labels = append(p.Labels, label)
	}
	if configPath == "" {
		return p, nil
	}
	if p.Source, err = inventory.OpenConfig(configPath, stdin); err == nil {
		p.Config, err = p.Source.Parse()
	}
	return p, err
}

func parseLabel(text string) (l Label, err error) {
	namespace, label, named := strings.Cut(text, ":")
	key, value, set := strings.Cut(label, "=")
	if !set {
		key, l.Remove = strings.CutSuffix(key, "-")
	}
	l.Namespace, l.Key, l.Value = namespace, key, value
	switch faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); {
	case !named || namespace == "":
		return l, errors.New("it names no namespace")
	case !set && !l.Remove:
		return l, errors.New("it has no value")
	case len(faults) > 0:
		return l, errors.New(faults[0])
	case key == corev1.LabelMetadataName:
		return l, errors.New("the API server does not allow that label to change")
	}
	return l, nil
}

// Empty reports whether nothing is proposed.
func (p Proposal) Empty() bool { return p.Config == nil && len(p.Labels) == 0 }

// String names what is proposed, for a sentence.
func (p Proposal) String() string {
	var parts, labels []string
	if p.Config != nil {
		parts = append(parts, "the config in "+p.Source.Source)
	}
	for _, l := range p.Labels {
		change := "=" + l.Value
		if l.Remove {
			change = "-"
		}
		labels = append(labels, l.Namespace+":"+l.Key+change)
	}
	if labels != nil {
		parts = append(parts, "--label "+inventory.Some(labels))
	}
	return strings.Join(parts, " and ")
}

// Apply returns a fork of the present, with the proposed config and labels.
func (p Proposal) Apply(ctx context.Context, present *World) (*World, error) {
	existing := snapshot.Names(present.Objects.All(resource.Namespace))
	for _, label := range p.Labels {
		if _, err := Choose(existing, []string{label.Namespace}); err != nil {
			return nil, fmt.Errorf("--label: %w", err)
		}
	}
	future := present.Fork(cmp.Or(p.Config, present.State.Config), p.Labels)
	for _, name := range p.Resumed {
		namespace := future.Objects.Namespace(name).DeepCopy()
		delete(namespace.Annotations, labels.Paused)
		future.Objects.Put(resource.Namespace, namespace)
	}
	future.State.Text = cmp.Or(p.Source.Text, present.State.Text)
	return future, future.FetchNamed(ctx)
}
