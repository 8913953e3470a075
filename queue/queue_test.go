package queue_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/queue"
)

// Every test runs in a synctest bubble, where sleeping only moves a fake clock.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A bench is a queue that records each call of sync.
type bench struct {
	*queue.Queue
	t     *testing.T
	start time.Time

	mu     sync.Mutex
	keys   []string
	times  []time.Duration
	errors []error
}

func inBubble(t *testing.T, test func(b *bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(&bench{Queue: queue.New("test", nil), t: t, start: time.Now()}) })
}

// run serves the queue until the test ends, and returns once the workers are blocked. work may be nil.
func (b *bench) run(workers int, work func(key string) error) {
	go b.Run(b.t.Context(), workers, func(_ context.Context, key string) error {
		b.mu.Lock()
		b.keys, b.times = append(b.keys, key), append(b.times, time.Since(b.start))
		b.mu.Unlock()
		if work == nil {
			return nil
		}
		return work(key)
	}, func(_ string, err error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.errors = append(b.errors, err)
	})
	synctest.Wait()
}

func (b *bench) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (b *bench) wantKeys(want string) {
	b.t.Helper()
	synctest.Wait()
	if got := strings.Join(b.keys, " "); got != want {
		b.t.Errorf("processed %q, want %q", got, want)
	}
}

func (b *bench) wantMilliseconds(want ...int64) {
	b.t.Helper()
	var got []int64
	for _, at := range b.times {
		got = append(got, at.Milliseconds())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		b.t.Errorf("times of the calls (-want +got):\n%s", diff)
	}
}

func TestOrder(t *testing.T) {
	type add struct {
		key      string
		priority queue.Priority
	}
	for _, c := range []struct {
		name string
		adds []add
		want string
	}{
		{"by priority", []add{{"r", queue.Report}, {"b", queue.Bulk}, {"u", queue.Urgent}}, "u b r"},
		{"by arrival, once each", []add{{"z", queue.Bulk}, {"a", queue.Bulk}, {"z", queue.Bulk}}, "z a"},
		{"raised", []add{{"a", queue.Report}, {"b", queue.Bulk}, {"u", queue.Urgent}, {"a", queue.Urgent}}, "u a b"},
		{"never lowered", []add{{"b", queue.Bulk}, {"u", queue.Urgent}, {"u", queue.Report}}, "u b"},
		{"out of range", []add{{"low", -1}, {"b", queue.Bulk}, {"high", 9}}, "high b low"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				for _, a := range c.adds {
					b.Add(a.key, a.priority)
				}
				b.run(0, nil)
				b.wantKeys(c.want)
			})
		})
	}
}

func TestKeyInHandReturnsAtTheHighestPriorityAskedSince(t *testing.T) {
	for priority, want := range map[queue.Priority]string{queue.Urgent: "a a b", queue.Report: "a b a"} {
		inBubble(t, func(b *bench) {
			release := make(chan struct{})
			b.Add("a", queue.Urgent)
			b.run(1, func(string) error { <-release; return nil })
			b.Add("b", queue.Bulk)
			b.Add("a", priority)
			b.Add("a", queue.Report)
			close(release)
			b.wantKeys(want)
		})
	}
}

func TestNoKeyIsHeldTwiceAndNoAddIsLost(t *testing.T) {
	inBubble(t, func(b *bench) {
		var held, stale [5]atomic.Bool
		b.run(8, func(key string) error {
			i := key[0] - '0'
			if held[i].Swap(true) {
				b.t.Errorf("two workers hold %s", key)
			}
			stale[i].Store(false)
			time.Sleep(3 * time.Millisecond)
			held[i].Store(false)
			return nil
		})
		for adder := range 4 {
			go func() {
				for n := range 500 {
					i := (n + adder) % len(held)
					stale[i].Store(true)
					b.Add(fmt.Sprint(i), queue.Priority(n%3))
					time.Sleep(time.Millisecond)
				}
			}()
		}
		b.pass(time.Minute)
		for i := range stale {
			if stale[i].Load() {
				b.t.Errorf("%d was not processed after its last add", i)
			}
		}
	})
}

func TestAhead(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.Add("a", queue.Bulk)
		if b.Len() != 1 || !b.Ahead(queue.Report) || b.Ahead(queue.Bulk) || b.Ahead(queue.Urgent) {
			b.t.Error("bulk work must be ahead of reports, and of nothing else")
		}
		b.run(1, nil)
		if b.Ahead(queue.Report) {
			b.t.Error("finished work is still ahead")
		}
	})
}

func TestStarvedWorkGetsAShare(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.Add("r", queue.Report)
		b.Add("b", queue.Bulk)
		for i := range 200 {
			b.Add(fmt.Sprint(i), queue.Urgent)
		}
		b.run(1, func(string) error { time.Sleep(time.Second); return nil })
		b.pass(time.Hour)
		// They starve from turn 30 on, and are owed the 50th turn from there.
		if r, bulk := slices.Index(b.keys, "r"), slices.Index(b.keys, "b"); r != 79 || bulk != 80 {
			b.t.Errorf("the report had turn %d and the bulk work turn %d", r, bulk)
		}
	})
}

func TestAddAfterKeepsTheEarliestTimeOfEachPriority(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.run(1, nil)
		b.AddAfter("a", queue.Urgent, 0)
		for _, delay := range []time.Duration{5 * time.Second, 3 * time.Second, 4 * time.Second} {
			b.AddAfter("a", queue.Urgent, delay)
		}
		b.AddAfter("a", queue.Report, time.Second)
		b.pass(time.Minute)
		b.wantMilliseconds(0, 1000, 3000)
	})
}

func TestBackoffDoublesToItsCapAndIsForgottenOnSuccess(t *testing.T) {
	inBubble(t, func(b *bench) {
		results := slices.Concat(slices.Repeat([]error{errors.ErrUnsupported}, 14), []error{nil, errors.ErrUnsupported, nil})
		b.Add("a", queue.Urgent)
		b.run(1, func(string) error { return results[len(b.keys)-1] })
		b.pass(200 * time.Second)
		b.Add("a", queue.Urgent)
		b.pass(time.Hour)
		b.wantMilliseconds(0, 10, 30, 70, 150, 310, 630, 1270, 2550, 5110, 10230, 20470, 40950, 70950, 100950,
			200000, 200010)
		if len(b.errors) != 15 {
			b.t.Errorf("%d errors were reported", len(b.errors))
		}
	})
}

func TestRetryWaitsAsLongAsTheServerAsks(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.Add("a", queue.Urgent)
		b.run(1, func(string) error { return fmt.Errorf("write: %w", apierrors.NewTooManyRequests("busy", 7)) })
		b.pass(10 * time.Second)
		b.wantMilliseconds(0, 7000)
	})
}

func TestRetryPriority(t *testing.T) {
	for _, c := range []struct {
		name        string
		failures    int
		given, want queue.Priority
	}{
		{"kept at first", 5, queue.Urgent, queue.Urgent},
		{"lowered when it keeps failing", 6, queue.Urgent, queue.Bulk},
		{"never raised", 6, queue.Report, queue.Report},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				b.Add("a", c.given)
				b.run(1, func(key string) error {
					if key == "busy" {
						<-b.t.Context().Done()
					} else if len(b.keys) == c.failures {
						b.Add("busy", queue.Urgent)
					}
					return errors.ErrUnsupported
				})
				b.pass(time.Second)
				if b.Ahead(c.want) || (c.want > queue.Report && !b.Ahead(c.want-1)) {
					b.t.Errorf("the key does not wait at priority %d", c.want)
				}
			})
		})
	}
}

func TestPanicIsReportedAndRetried(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.Add("a", queue.Urgent)
		b.Add("b", queue.Bulk)
		b.run(1, func(string) error {
			if len(b.keys) == 1 {
				panic("bug")
			}
			return nil
		})
		b.pass(time.Second)
		b.wantKeys("a b a")
		if got := fmt.Sprint(b.errors); !strings.Contains(got, "panic: bug") || !strings.Contains(got, "queue_test.go") {
			b.t.Errorf("reported %s", got)
		}
	})
}

func TestStopFinishesTheKeyInHandAndTakesNoMore(t *testing.T) {
	inBubble(t, func(b *bench) {
		ctx, cancel := context.WithTimeout(b.t.Context(), time.Second)
		defer cancel()
		b.Add("held", queue.Urgent)
		b.Add("backlog", queue.Bulk)
		b.AddAfter("alarm", queue.Urgent, time.Minute)
		b.Run(ctx, 1, func(_ context.Context, key string) error {
			time.Sleep(5 * time.Second)
			b.keys = append(b.keys, key)
			return errors.ErrUnsupported
		}, nil)
		b.wantKeys("held")

		b.Add("late", queue.Urgent)
		b.AddAfter("later", queue.Urgent, time.Second)
		b.pass(time.Hour)
		if b.Ahead(queue.Bulk) {
			b.t.Error("a stopped queue took a key")
		}
	})
}
