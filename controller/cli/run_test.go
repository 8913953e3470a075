package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func TestTheCollectorsPaceFollowsTheLiveHeap(t *testing.T) {
	before := debug.SetGCPercent(100)
	t.Cleanup(func() { debug.SetGCPercent(before) })
	await := func(heap string, fits func(percent uint64) bool) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true,
			func(context.Context) (bool, error) {
				runtime.GC()
				metrics.Read(percent)
				return fits(percent[0].Value.Uint64()), nil
			}) != nil {
			t.Fatalf("with a %s heap, garbage may grow to %d%%", heap, percent[0].Value.Uint64())
		}
	}

	paceCollector(t.Context())
	caches := make([]byte, 100<<20)
	await("large", func(percent uint64) bool { return percent >= 40 && percent <= 50 })
	runtime.KeepAlive(caches)
	await("small", func(percent uint64) bool { return percent > 50 && percent <= 140 })
}
