// Package messaging fences the brokers that run in a namespace, and lets a namespace reach those that run in others.
package messaging

import (
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// home is one namespace and the stack that runs in it.
type home struct {
	*feature.Desired
	in    *feature.Input
	stack *config.Stack
}

// Feature implements feature.Feature, feature.Fencer and feature.Runner.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{
		Name: labels.FeatureMessaging, Label: labels.Messaging,
		Kinds: []resource.Kind{WorkloadSource}, Source: WorkloadSource,
	}
}

// Desired gives what the messaging label and the client labels ask for.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{Summary: summary(in.Intent)}
	reachBrokers(d, in)

	name := in.Intent.Messaging
	h := home{Desired: d, in: in, stack: in.Config.Stack(name)}
	switch {
	case name == "":
		if in.Intent.Drops(labels.DropWorkloads) && !in.Intent.Holds(labels.FeatureMessaging) {
			h.dropWorkloads()
		}
	case h.stack == nil:
		d.Frozen = true
		d.Fail(model.UnknownStack, "the config has no stack %q%s; correct the label %s, or add the stack",
			name, spell.Hint(name, in.Config.StackNames()), labels.Messaging)
	default:
		d.Walled, d.Tolerate = true, h.stack.Tolerate
		for _, broker := range h.stack.Brokers {
			d.Fences = append(d.Fences, h.fence(broker))
		}
	}
	return d
}

func summary(intent labels.Intent) string {
	var parts []string
	if intent.Messaging != "" {
		parts = append(parts, "messaging "+intent.Messaging)
	}
	if len(intent.Clients) > 0 {
		parts = append(parts, "messaging client of "+strings.Join(intent.Clients, ", "))
	}
	return strings.Join(parts, "; ")
}
