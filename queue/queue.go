// Package queue is a rate-limited priority workqueue, and the worker loop that serves it.
//
// It is client-go's workqueue with another order, and the same guarantees: a key waits at most once, no two workers
// hold it at the same time, and one that is added while a worker holds it is processed again.
package queue

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
)

const (
	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// urgentRetries is how many retries keep a key's priority. One that fails more often is not about to succeed, and
	// should not get ahead of urgent work that can.
	urgentRetries = 5
)

// Queue holds the keys that need work. It is safe for concurrent use.
type Queue struct {
	keys    *workqueue.Typed[string]
	lanes   *lanes
	backoff workqueue.TypedRateLimiter[string]
	retries workqueue.CounterMetric // nil without a provider
	// inFlight measure the keys that workers hold. The workqueue leaves them as they were when it was shut down.
	inFlight []workqueue.SettableGaugeMetric

	// mu makes one step of noting a priority and adding the key, and guards the fields below.
	mu      sync.Mutex
	timers  map[slot]*timer
	stopped bool
}

// A key has one timer per priority, so that an early report neither cancels a later repair nor takes its priority.
type slot struct {
	key      string
	priority Priority
}

type timer struct {
	*time.Timer
	due time.Time
}

// New returns an empty queue whose metrics carry name. The provider may be nil. What the queue holds is released when
// Run returns.
func New(name string, provider workqueue.MetricsProvider) *Queue {
	q := &Queue{
		lanes: newLanes(),
		// client-go's default adds a bucket that all keys share, through which one failing key would slow the others.
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstBackoff, maxBackoff),
		timers:  map[slot]*timer{},
	}
	q.keys = workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{
		Name: name, MetricsProvider: provider, Queue: q.lanes,
	})
	if provider != nil {
		q.retries = provider.NewRetriesMetric(name)
		q.inFlight = append(q.inFlight,
			provider.NewUnfinishedWorkSecondsMetric(name), provider.NewLongestRunningProcessorSecondsMetric(name))
	}
	return q
}

// Add asks for key to be processed. A key that waits already is raised to priority, and never lowered. One that a
// worker holds is processed again afterwards, at the highest priority asked for meanwhile.
func (q *Queue) Add(key string, priority Priority) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(key, priority.bounded())
}

func (q *Queue) add(key string, priority Priority) {
	if !q.stopped {
		q.lanes.request(key, priority)
		q.keys.Add(key)
	}
}

// AddAfter calls Add once delay has passed. Of several calls for one key and priority, the earliest time wins.
func (q *Queue) AddAfter(key string, priority Priority, delay time.Duration) {
	if delay <= 0 {
		q.Add(key, priority)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return
	}
	s, t := slot{key, priority.bounded()}, &timer{due: time.Now().Add(delay)}
	if set, ok := q.timers[s]; ok {
		if !t.due.Before(set.due) {
			return
		}
		set.Stop()
	}
	q.timers[s] = t
	t.Timer = time.AfterFunc(delay, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.timers[s] == t {
			delete(q.timers, s)
			q.add(s.key, s.priority)
		}
	})
}

// Len gives the number of keys that wait for a worker.
func (q *Queue) Len() int { return q.lanes.Len() }

// Ahead reports whether work of a higher priority is waiting.
func (q *Queue) Ahead(priority Priority) bool {
	q.lanes.mu.Lock()
	defer q.lanes.mu.Unlock()
	return len(q.lanes.waiting) > 0 && q.lanes.top() > priority.bounded()
}

// Again reports whether a key that is being processed has been added since, at that priority or a higher one.
func (q *Queue) Again(key string, priority Priority) bool {
	q.lanes.mu.Lock()
	defer q.lanes.mu.Unlock()
	requested, added := q.lanes.requested[key]
	return added && requested >= priority
}

// Run calls sync for each key, on the given number of workers (at least one), until ctx ends. Workers then finish the
// current key and take no more, and Run returns when they all have. A queue runs once.
//
// sync is given ctx itself; one that must finish its writes after a stop uses a context of its own for them. When it
// fails or panics, onError is told, unless it is nil, and the key comes back after a delay that doubles from 10 ms to
// 30 s, or after the one that the API server asked for if that is longer. A key is never dropped.
func (q *Queue) Run(
	ctx context.Context, workers int, sync func(ctx context.Context, key string) error,
	onError func(key string, err error),
) {
	q.serve(ctx, max(workers, 1), func(key string, priority Priority) {
		err := recovering(func() error { return sync(ctx, key) })
		if err == nil {
			q.backoff.Forget(key)
			return
		}
		q.retry(key, priority, err)
		if onError != nil {
			onError(key, err)
		}
	})
}

func (q *Queue) serve(ctx context.Context, workers int, process func(key string, priority Priority)) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for {
				key, shutDown := q.keys.Get()
				if shutDown {
					return
				}
				// A workqueue that was shut down still hands out its backlog. Taking it brings the depth back to 0.
				if priority := q.lanes.claim(key); ctx.Err() == nil {
					process(key, priority)
				}
				q.keys.Done(key)
			}
		})
	}
	<-ctx.Done()
	q.stop()
	running.Wait()
	for _, gauge := range q.inFlight {
		gauge.Set(0)
	}
}

func (q *Queue) retry(key string, priority Priority, err error) {
	delay := q.backoff.When(key)
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		delay = max(delay, time.Duration(seconds)*time.Second)
	}
	if q.backoff.NumRequeues(key) > urgentRetries {
		priority = min(priority, Bulk)
	}
	if q.retries != nil {
		q.retries.Inc()
	}
	q.AddAfter(key, priority, delay)
}

func (q *Queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	for _, t := range q.timers {
		t.Stop()
	}
	clear(q.timers)
	q.keys.ShutDown()
}

// recovering turns a panic into an error, so that one key's bug does not stop the work on all the others.
func recovering(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}
