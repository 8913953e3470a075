package status

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

// countingLease counts the writes that are tried, and lets none go further.
type countingLease struct {
	election.Lease
	tried atomic.Int64
}

func (l *countingLease) Check() error {
	l.tried.Add(1)
	return election.ErrLeaseLost
}

func TestRoutineEventsWaitForABurstButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const namespaces = 100
		lease := &countingLease{}
		log, _ := logtest.NewNullLogger()
		r := NewReporter(&writer.Writer{Lease: lease, Log: log}, queue.New("namespaces", nil), queue.New("events", nil))
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { r.Events.Run(ctx, 4, r.SyncEvents, nil) })

		send := func(i int, reason model.Reason) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("ns-", i)}}
			r.send(ctx, namespace, []model.Problem{{Reason: reason}})
		}
		burst := func(length time.Duration) {
			for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(quietPeriod / 5) {
				r.DelayOthers("other", true)
			}
		}
		want := func(when string, least, most int64) {
			t.Helper()
			synctest.Wait()
			if got := lease.tried.Swap(0); got < least || got > most {
				t.Errorf("%s, %d Events were written, want %d to %d", when, got, least, most)
			}
		}

		send(0, model.AppliedEvent)
		want("at rest", 1, 1)
		burst(time.Second)
		sent := time.Now()
		for i := range namespaces {
			send(i, model.AppliedEvent)
		}
		burst(longestDelay - time.Second)
		want("early in a burst", 0, 0)
		send(namespaces-1, model.WriteFailed)
		want("for a problem, with the Event that was held before it", 2, 2)
		burst(2 * time.Second)
		want("in the first second after the longest delay", 19, 21)
		time.Sleep(3 * quietPeriod)
		want("after the burst", namespaces-22, namespaces-20)

		// A repeat gets the date of the first.
		repeat, err := r.correlator.EventCorrelate(newEvent(resource.Namespace, &metav1.ObjectMeta{Name: "ns-1"},
			model.Problem{Reason: model.AppliedEvent}, time.Now()))
		if err != nil || !repeat.Event.FirstTimestamp.Time.Equal(sent) {
			t.Errorf("an Event that was held since %s is recorded as %v (error: %v)", sent, repeat.Event, err)
		}
	})
}
