package queue_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/queue"
)

// The next queue of that name shares the gauges, as it does when the Lease is lost and won again.
func TestQueueThatStopsWithABacklogLeavesItsGaugesAtZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		wantGauges := func(raised bool) {
			t.Helper()
			families, err := registry.Gather()
			if err != nil {
				t.Fatal(err)
			}
			values := map[string]float64{}
			for _, family := range families {
				values[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue()
			}
			for _, name := range []string{"depth", "unfinished_work_seconds", "longest_running_processor_seconds"} {
				if got := values["workqueue_"+name]; (got != 0) != raised {
					t.Errorf("workqueue_%s is %v; want it above 0: %t", name, got, raised)
				}
			}
		}
		q := queue.New("test", metrics.New(registry, "test").Workqueue())
		for _, key := range []string{"held", "b", "c", "d"} {
			q.Add(key, queue.Bulk)
		}
		ctx, stop := context.WithCancel(t.Context())
		go q.Run(ctx, 1, func(ctx context.Context, key string) error {
			q.Add(key, queue.Bulk)
			<-ctx.Done()
			return nil
		}, nil)
		time.Sleep(2 * time.Second)
		wantGauges(true)

		stop()
		synctest.Wait()
		wantGauges(false)
	})
}
