package namespace

import (
	"sync"
	"time"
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

func (l *looks) record(name string, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times[name] = at
}

func (l *looks) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.times)
}
