package status

import (
	"cmp"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/queue"
)

// Warning is one that a namespace has to show and its own plan cannot know of, because it comes from a write that
// failed elsewhere. After a restart it is found again by trying that write.
type Warning struct {
	model.Problem
	// Namespace is where it is shown, and About the object that it is about.
	Namespace, About string
}

// Warn replaces the warnings that come from one key's writes, and reports whether they have changed.
func (r *Reporter) Warn(key string, warnings []Warning) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.warnings[key]
	if slices.Equal(old, warnings) {
		return false
	}
	if r.warnings[key] = warnings; len(warnings) == 0 {
		delete(r.warnings, key)
	}
	for _, warning := range slices.Concat(old, warnings) {
		r.queue.Add(warning.Namespace, queue.Report)
	}
	return true
}

// warningsFor gives one for each object, however many keys warn of it.
func (r *Reporter) warningsFor(namespace string) []Warning {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []Warning
	for _, warnings := range r.warnings {
		for _, warning := range warnings {
			if warning.Namespace == namespace {
				found = append(found, warning)
			}
		}
	}
	slices.SortFunc(found, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.About, b.About), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(found, func(a, b Warning) bool { return a.About == b.About })
}
