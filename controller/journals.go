package controller

import (
	"maps"
	"slices"
	"sync"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/report"
)

// journals holds a journal for each namespace that hedgerow is involved in. Each is used only by the worker that holds
// its key.
type journals struct {
	mu     sync.Mutex
	byName map[string]*report.Journal
	// judging is held by the worker that is adding to a journal's verdicts.
	judging sync.Mutex
	// memo is what the plans of all namespaces share.
	memo model.Memo
}

func (j *journals) of(name string) *report.Journal {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.byName == nil {
		j.byName = map[string]*report.Journal{}
	}
	if j.byName[name] == nil {
		j.byName[name] = report.NewJournal()
	}
	return j.byName[name]
}

func (j *journals) drop(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.byName, name)
}

func (j *journals) names() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Keys(j.byName))
}
