package queue

import (
	"container/list"
	"sync"
	"time"
)

// Priority says which work goes first. Within one priority, work goes in the order in which it came.
type Priority int

const (
	// Report is work that only tells people about what was done.
	Report Priority = iota
	// Bulk is work that comes for many keys at once, such as a rollout or a resync.
	Bulk
	// Urgent is work that someone is waiting for, such as a new object or a repair.
	Urgent
)

// Work that has waited for starvedAfter gets one turn in starvedShare, whatever else waits. That is enough for it to
// move under a steady stream of higher work, and too little to slow a burst.
const (
	starvedAfter = 30 * time.Second
	starvedShare = 50
)

// lanes is the order of a workqueue: one lane per priority. The workqueue passes only keys to it, so a key's priority
// is noted beforehand, with request.
type lanes struct {
	mu         sync.Mutex
	lists      [Urgent + 1]list.List // of *entry
	skipped    [Urgent + 1]int       // turns that went to others since a starved lane had its last
	waiting    map[string]*list.Element
	requested  map[string]Priority // for keys about to be added, or to be added again when their worker is done
	processing map[string]Priority // for keys that a worker has popped
}

type entry struct {
	key      string
	priority Priority
	since    time.Time
}

func newLanes() *lanes {
	return &lanes{waiting: map[string]*list.Element{}, requested: map[string]Priority{}, processing: map[string]Priority{}}
}

// request notes the priority for the next Push or Touch of key. The highest one wins.
func (l *lanes) request(key string, priority Priority) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requested[key] = max(l.requested[key], priority)
}

// Push implements workqueue.Queue.
func (l *lanes) Push(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enqueue(key)
	delete(l.requested, key)
}

// Touch implements workqueue.Queue: a key that waits already was added again.
func (l *lanes) Touch(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if element := l.waiting[key]; entryOf(element).priority < l.requested[key] {
		l.lists[entryOf(element).priority].Remove(element)
		l.enqueue(key)
	}
	delete(l.requested, key)
}

func (l *lanes) enqueue(key string) {
	priority := l.requested[key]
	l.waiting[key] = l.lists[priority].PushBack(&entry{key: key, priority: priority, since: time.Now()})
}

// Len implements workqueue.Queue.
func (l *lanes) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting)
}

// Pop implements workqueue.Queue, which calls it only when a key waits.
func (l *lanes) Pop() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lane := &l.lists[l.nextLane()]
	e := entryOf(lane.Front())
	lane.Remove(lane.Front())
	delete(l.waiting, e.key)
	l.processing[e.key] = e.priority
	return e.key
}

// nextLane picks the lane to serve: the highest that has work, unless a starved one is owed its share.
func (l *lanes) nextLane() Priority {
	top := l.top()
	next := top
	for p := range top {
		if front := l.lists[p].Front(); front == nil || time.Since(entryOf(front).since) < starvedAfter {
			l.skipped[p] = 0
			continue
		}
		if l.skipped[p]++; l.skipped[p] >= starvedShare && next == top {
			next = p
		}
	}
	l.skipped[next] = 0
	return next
}

// top returns the highest priority that has work. A key must be waiting.
func (l *lanes) top() Priority {
	top := Urgent
	for l.lists[top].Len() == 0 {
		top--
	}
	return top
}

// claim returns the priority at which key was popped. The worker that got it calls this once.
func (l *lanes) claim(key string) Priority {
	l.mu.Lock()
	defer l.mu.Unlock()
	priority := l.processing[key]
	delete(l.processing, key)
	return priority
}

func entryOf(element *list.Element) *entry { return element.Value.(*entry) }

// bounded clamps p to the valid priorities.
func (p Priority) bounded() Priority {
	return min(max(p, Report), Urgent)
}
