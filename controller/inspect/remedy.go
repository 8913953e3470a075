package inspect

import (
	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
)

// Remedy is one way to allow a connection. All of it is needed.
type Remedy struct {
	Labels []NewLabel `json:"labels"`
	Rules  []NewRule  `json:"rules"`
	// Notes say what else it would do. The wording may change.
	Notes []string `json:"notes"`
}

// NewLabel is a label that a namespace lacks.
type NewLabel struct {
	Namespace string `json:"namespace"`
	Key       string `json:"key"`
	Value     string `json:"value"`
}

// NewRule is an addition to one list in the config.
type NewRule struct {
	// Path holds the keys that lead to the list.
	Path []string `json:"path"`
	// Add holds the items, each as one line of YAML.
	Add []string `json:"add"`
	// Lines shows the items in their place, as YAML.
	Lines string `json:"lines"`
}

func newRemedy(r explain.Remedy) Remedy {
	return Remedy{
		Labels: each(r.Labels, func(l rehearsal.Label) NewLabel { return NewLabel{l.Namespace, l.Key, l.Value} }),
		Rules:  each(r.Rules, func(rule explain.Rule) NewRule { return NewRule(rule) }),
		Notes:  nonNil(r.Notes),
	}
}
