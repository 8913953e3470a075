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
	// everyone has each write of an object, unserved those in namespaces that have never been served, and reports each
	// write of conditions.
	everyone, unserved, reports activity
	// waiting holds the reports by whether they are pressing, each with the time since which it has been due.
	waiting map[bool]map[string]time.Time
	timer   *time.Timer // nil while no report waits
	// scanned is when the waiting reports were last searched for those that are overdue.
	scanned time.Time
}

func newDelay(keys *queue.Queue) delay {
	return delay{queue: keys, waiting: map[bool]map[string]time.Time{false: {}, true: {}}}
}

type waiter struct {
	since time.Time
	// pressing means that pods may be waiting for the report. It gives way to unserved namespaces, not to a rollout.
	pressing bool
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
	if d.everyone.note(name, now); unserved {
		d.unserved.note(name, now)
	}
}

// reported notes a write of conditions.
func (d *delay) reported(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reports.note(name, time.Now())
}

// idle reports whether no other namespace is being written to, or waits to be.
func (d *delay) idle(besides string) bool {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.timer == nil && !d.everyone.busy(besides, now) && !d.reports.busy(besides, now) && d.queue.Len() == 0
}

// postpone reports whether a report that has been due since that time should wait. If so, its key comes again.
func (d *delay) postpone(name string, report waiter) bool {
	now := time.Now()
	if now.Sub(report.since) >= longestDelay {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.busy(name, report.pressing, now) {
		delete(d.waiting[!report.pressing], name)
		if d.waiting[report.pressing][name] = report.since; d.timer == nil {
			d.timer = time.AfterFunc(quietPeriod, d.release)
		}
		return true
	}
	lane := laneOf(report.pressing)
	if !d.queue.Ahead(lane) {
		return false
	}
	d.queue.Add(name, lane)
	return true
}

func laneOf(pressing bool) queue.Priority {
	if pressing {
		return queue.Bulk
	}
	return queue.Report
}

func (d *delay) busy(name string, pressing bool, now time.Time) bool {
	if pressing {
		return d.unserved.busy(name, now)
	}
	return d.everyone.busy(name, now)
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
	for pressing, waiting := range d.waiting {
		busy, lane := d.busy("", pressing, now), laneOf(pressing)
		if busy && !scan {
			continue
		}
		if !busy && d.everyone.busy("", now) {
			lane = queue.Urgent // Its own lane would put it behind the rollout.
		}
		for name, since := range waiting {
			if !busy || now.Sub(since) >= longestDelay {
				d.queue.Add(name, lane)
				delete(waiting, name)
			}
		}
	}
	if d.timer = nil; len(d.waiting[false])+len(d.waiting[true]) > 0 {
		d.timer = time.AfterFunc(quietPeriod, d.release)
	}
}
