package main

import (
	"slices"
	"testing"
)

// The benchmark at a small size, without its floor. Only counts are asserted: times mean nothing on a shared machine.
func TestCounts(t *testing.T) {
	const namespaces = 100
	for _, c := range []scenario{baseCase(), everyCase()} {
		t.Run(c.name, func(t *testing.T) {
			r, err := measureDaemon(t.Context(), c, settings{namespaces: namespaces, samples: 3, extras: true}, nil)
			if err != nil {
				t.Fatal(err)
			}
			// A fence goes on record before it is written, and a member's labels go on after.
			records := 0
			if c.name == "every" {
				records = 2 * namespaces
			}
			for _, count := range []struct {
				what      string
				got, want int
			}{
				{"writes of objects", r.objectWrites, namespaces * c.objects},
				{"writes of conditions", r.conditionWrites, namespaces},
				{"writes of labels and records", r.namespaceWrites, records},
				{"writes when idle and on failover", r.failoverWrites, 0},
				{"writes outside the tenant that was edited", r.strayWrites, 0},
			} {
				if count.got != count.want {
					t.Errorf("%s: got %d, want %d", count.what, count.got, count.want)
				}
			}
			// Each is reconciled for its quota, perhaps for that write's event, and a few times until its report is made.
			if r.tenantReconciles < tenantSize || r.tenantReconciles >= namespaces {
				t.Errorf("an edit to a tenant of %d cost %d reconciles", tenantSize, r.tenantReconciles)
			}
		})
	}
}

func TestEditOfAConnectionWritesOnlyItsEnds(t *testing.T) { wantCounts(t, (*trial).connections) }

func TestStagesCostNoFurtherWriteInANamespace(t *testing.T) { wantCounts(t, (*trial).stagesAndUndo) }

func TestChurnTellsALeakFromWarmingUp(t *testing.T) {
	for _, c := range []struct {
		name string
		heap func(minute int) float64
		flat bool
	}{
		{"warming up", func(minute int) float64 { return float64(20 + 5*min(minute, warmUp)) }, true},
		{"a leak", func(minute int) float64 { return 40 + 0.2*float64(minute) }, false},
	} {
		var readings []reading
		for minute := range churnReadings {
			readings = append(readings, reading{residentMiB: 100, heapMiB: c.heap(minute), goroutines: 200})
		}
		if _, err := judge(readings); (err == nil) != c.flat {
			t.Errorf("%s: got %v, want flat to be %t", c.name, err, c.flat)
		}
	}
}

// wantCounts runs a part at a small size, and holds it to its targets for writes and reconciles.
func wantCounts(t *testing.T, do part) {
	t.Helper()
	figures, err := measureParts(t.Context(), settings{namespaces: 50, samples: 1, memoryCap: 1536}, do)
	if err != nil {
		t.Fatal(err)
	}
	counts := slices.DeleteFunc(figures, func(f figure) bool {
		return f.limit == noTarget || f.unit != "writes" && f.unit != "reconciles"
	})
	if len(counts) == 0 {
		t.Error("no count has a target")
	}
	for _, f := range counts {
		if f.value > f.limit {
			t.Errorf("%s: got %g %s, want at most %g: %s", f.work, f.value, f.unit, f.limit, f.basis)
		}
	}
}
