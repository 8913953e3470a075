package namespace

import (
	"slices"
	"sync"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
)

// fenceGrace lets brokers start behind a new fence before it is called empty, and spares a burst of labels those reads.
const fenceGrace = 5 * time.Minute

// looks remembers, until the next resync, when a namespace's pods were read and showed no fence to be empty. Repairs
// and rollouts then need not wait for that read.
type looks struct {
	mu    sync.Mutex
	times map[string]time.Time
}

func (l *looks) last(name string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.times[name]
}

// record takes in the outcome of a sync that began at a time, and read the pods.
func (l *looks) record(name string, began time.Time, outcome plan.Outcome) {
	if slices.ContainsFunc(outcome.Problems, func(p model.Problem) bool { return p.Reason == model.FenceEmpty }) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times[name] = began
}

func (l *looks) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.times)
}
