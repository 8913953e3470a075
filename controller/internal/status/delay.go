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
	// everyone has each write of an object, and unserved those in namespaces that have never been served.
	everyone, unserved activity
	waiting            map[string]waiter
	timer              *time.Timer // nil while no report waits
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

// postpone reports whether a report that has been due since that time should wait. If so, its key comes again.
func (d *delay) postpone(name string, report waiter) bool {
	now := time.Now()
	if now.Sub(report.since) >= longestDelay {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.busy(name, report, now) {
		if d.waiting[name] = report; d.timer == nil {
			d.timer = time.AfterFunc(quietPeriod, d.release)
		}
		return true
	}
	lane := queue.Report
	if report.pressing {
		lane = queue.Bulk
	}
	if !d.queue.Ahead(lane) {
		return false
	}
	d.queue.Add(name, lane)
	return true
}

func (d *delay) busy(name string, report waiter, now time.Time) bool {
	if report.pressing {
		return d.unserved.busy(name, now)
	}
	return d.everyone.busy(name, now)
}

// release queues the reports that need wait no longer.
func (d *delay) release() {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, report := range d.waiting {
		if d.busy(name, report, now) && now.Sub(report.since) < longestDelay {
			continue
		}
		lane := queue.Report
		if report.pressing && !d.unserved.busy(name, now) && d.everyone.busy(name, now) {
			lane = queue.Urgent // The Report lane would put it behind the rollout.
		}
		d.queue.Add(name, lane)
		delete(d.waiting, name)
	}
	if d.timer = nil; len(d.waiting) > 0 {
		d.timer = time.AfterFunc(quietPeriod, d.release)
	}
}
