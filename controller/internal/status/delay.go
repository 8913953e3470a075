package status

import (
	"sync"
	"time"

	"hedgerow.dev/hedgerow/queue"
)

const (
	// quietPeriod is how long no other namespace must have been written to before reports go ahead. An empty queue does
	// not tell: workers that keep up with a burst leave it empty, and their reports would still slow the API server.
	quietPeriod = 50 * time.Millisecond
	// longestDelay is how long a report waits for that.
	longestDelay = 30 * time.Second
)

// delay holds reports back while other namespaces are being given their objects.
type delay struct {
	queue *queue.Queue

	mu sync.Mutex
	// usual gives way to each write of an object. Pods may be waiting for the reports in pressing, so that gives way only
	// to namespaces that have never been served, and not to a rollout.
	usual, pressing line
	// writes has those of objects and of conditions.
	writes activity
	timer  *time.Timer // nil while no report waits
	// scanned is when the waiting reports were last searched for those that are overdue.
	scanned time.Time
}

// line is the reports that give way to the same writes.
type line struct {
	ahead activity
	lane  queue.Priority
	// due has the time since which each has been due.
	due map[string]time.Time
}

func newDelay(keys *queue.Queue) delay {
	return delay{
		queue:    keys,
		usual:    line{lane: queue.Report, due: map[string]time.Time{}},
		pressing: line{lane: queue.Bulk, due: map[string]time.Time{}},
	}
}

// activity knows when a namespace other than any given one was last written to.
type activity struct {
	last           string
	lastAt, prevAt time.Time
}

func (a *activity) note(name string, now time.Time) {
	if name != a.last {
		a.last, a.prevAt = name, a.lastAt
	}
	a.lastAt = now
}

func (a *activity) busy(besides string, now time.Time) bool {
	if besides == a.last {
		return now.Sub(a.prevAt) < quietPeriod
	}
	return now.Sub(a.lastAt) < quietPeriod
}

// wrote notes a write of an object.
func (d *delay) wrote(name string, unserved bool) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writes.note(name, now)
	if d.usual.ahead.note(name, now); unserved {
		d.pressing.ahead.note(name, now)
	}
}

// reported notes a write of conditions.
func (d *delay) reported(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writes.note(name, time.Now())
}

// idle reports whether no other namespace is being written to, or waits to be.
func (d *delay) idle(besides string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.writes.busy(besides, time.Now()) && d.timer == nil && d.queue.Len() == 0
}

// postpone reports whether a report that has been due since that time should wait. If so, its key comes again.
func (d *delay) postpone(name string, since time.Time, pressing bool) bool {
	now := time.Now()
	if now.Sub(since) >= longestDelay {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	own, other := &d.usual, &d.pressing
	if pressing {
		own, other = other, own
	}
	switch {
	case own.ahead.busy(name, now):
		delete(other.due, name)
		if own.due[name] = since; d.timer == nil {
			d.timer = time.AfterFunc(quietPeriod, d.release)
		}
	case d.queue.Ahead(own.lane):
		d.queue.Add(name, own.lane)
	default:
		return false
	}
	return true
}

// release queues the reports that need wait no longer. While they all must wait, it looks at each only once a second.
func (d *delay) release() {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	scan := now.Sub(d.scanned) >= time.Second
	if scan {
		d.scanned = now
	}
	for _, l := range []*line{&d.pressing, &d.usual} {
		busy, lane := l.ahead.busy("", now), l.lane
		if busy && !scan {
			continue
		}
		if !busy && d.usual.ahead.busy("", now) {
			lane = queue.Urgent // Its own lane would put it behind the rollout.
		}
		for name, since := range l.due {
			if !busy || now.Sub(since) >= longestDelay {
				d.queue.Add(name, lane)
				delete(l.due, name)
			}
		}
	}
	if d.timer = nil; len(d.usual.due)+len(d.pressing.due) > 0 {
		d.timer = time.AfterFunc(quietPeriod, d.release)
	}
}
