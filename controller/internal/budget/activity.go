package budget

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// busyFor is how long after a change of its use a namespace gives up room only to one that cannot do without.
	busyFor = 5 * time.Second
	// growingFor is how long after its last new pod a namespace is expected to go on growing.
	growingFor = 20 * time.Second
	// recountPeriod is the longest time for which the quota controller leaves use as it is, by default.
	recountPeriod = 5 * time.Minute
)

// amounts is a corev1.ResourceList in config.Units.
type amounts map[corev1.ResourceName]int64

// Activity is what has lately been seen of a namespace's demand. It is not stored: without it room is shared evenly.
// Its methods return a new one, and change nothing.
type Activity struct {
	changed, grew time.Time
	// trough is the least use since the namespace began to grow.
	trough amounts
	// erased is the use before a recount that may have missed some of it, at that time.
	erased   amounts
	erasedAt time.Time
	// refusals has the newest first.
	refusals []refusal
}

// Idle reports whether nothing is left that bears on a split.
func (a Activity) Idle(now time.Time) bool {
	return now.Sub(a.changed) > growingFor && (a.erased == nil || now.Sub(a.erasedAt) > recountPeriod) &&
		len(a.holding(now)) == 0
}

// Observed adds a change of the namespace's quota. next is nil if that was deleted.
func (a Activity) Observed(old, next *corev1.ResourceQuota, now time.Time) Activity {
	if next == nil {
		return Activity{changed: now}
	}
	trough, fallenFrom, risen := amounts{}, amounts{}, amounts{}
	for key := range next.Status.Used {
		if _, counted := old.Status.Used[key]; !counted {
			continue
		}
		before, after := units(old.Status.Used, key), units(next.Status.Used, key)
		trough[key] = min(before, after)
		if least, known := a.trough[key]; known && now.Sub(a.grew) <= growingFor {
			trough[key] = min(least, after)
		}
		if after < before {
			fallenFrom[key] = before
		} else if after > before {
			risen[key] = after - before
		}
	}
	// API: the controller counts again when it takes up a new spec, from a cache that may lack the newest pods.
	resized := !resource.SameQuantities(old.Status.Hard, next.Status.Hard)
	if resized && len(fallenFrom) > 0 && now.Sub(a.grew) < busyFor {
		a.erased, a.erasedAt = fallenFrom, now
	} else if resized || len(fallenFrom) > 0 {
		a.erased = nil
	}
	if len(risen)+len(fallenFrom) > 0 {
		a.changed, a.trough = now, trough
	}
	if len(risen) > 0 {
		a.grew = now
	}
	a.refusals = a.holding(now)
	for i, r := range a.refusals {
		a.refusals[i] = r.under(next, risen, now)
	}
	return a
}
