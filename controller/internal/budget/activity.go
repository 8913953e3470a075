package budget

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// busyFor is how long after a change of its use a namespace gives up room only to one that cannot do without.
	busyFor = 5 * time.Second
	// growingFor is how long after its last new pod a namespace is expected to go on growing.
	growingFor = 20 * time.Second
	// eagerFor is how long after a refusal a namespace is given all the spare room. A refusal names only one pod, and a
	// controller doubles its pause after each, so there is no time to find out in steps how many more it has.
	eagerFor = 30 * time.Second
	// longestRetry is a little more than a ReplicaSet's longest pause.
	longestRetry = 20 * time.Minute
	// recountPeriod is the longest time for which the quota controller leaves use as it is, by default.
	recountPeriod = 5 * time.Minute
	// maxRefusals is how many of a namespace's controllers are listened to at once.
	maxRefusals = 8
)

// RefusalReason is that of the Events by which controllers tell that a pod or a claim was refused.
const RefusalReason = "FailedCreate"

var refusalPattern = regexp.MustCompile(`exceeded quota: ` + QuotaName + `, requested: (\S{1,1000}), used: `)

// amounts is a corev1.ResourceList in config.Units.
type amounts map[corev1.ResourceName]int64

// Activity is what has lately been seen of a namespace's demand. It is not stored: without it room is shared evenly.
// Its methods return a new one, and change nothing.
type Activity struct {
	changed, grew time.Time
	// trough is the least use since the namespace began to grow.
	trough amounts
	// erased is use that a recount may have missed, since that time.
	erased   amounts
	erasedAt time.Time
	// refusals has the newest first. answered is when the last of them was found to have room.
	refusals []refusal
	answered time.Time
}

// refusal is what one controller was refused. Anyone in the namespace can forge it, so it moves only the tenant's room.
type refusal struct {
	controller  string
	lacks       amounts
	first, last time.Time
}

// Idle reports whether nothing is left that bears on a split.
func (a Activity) Idle(now time.Time) bool {
	return now.Sub(a.changed) > growingFor && (a.erased == nil || now.Sub(a.erasedAt) > recountPeriod) &&
		!slices.ContainsFunc(a.refusals, func(r refusal) bool { return r.holds(now) })
}

// Observed adds a change of the namespace's quota. next is nil if that was deleted.
func (a Activity) Observed(old, next *corev1.ResourceQuota, now time.Time) Activity {
	if next == nil {
		return Activity{changed: now}
	}
	trough, fallen, rose := amounts{}, amounts{}, false
	for key := range next.Status.Used {
		if _, counted := old.Status.Used[key]; !counted {
			continue
		}
		before, after := units(old.Status.Used, key), units(next.Status.Used, key)
		trough[key], rose = min(before, after), rose || after > before
		if least, known := a.trough[key]; known && now.Sub(a.grew) <= growingFor {
			trough[key] = min(least, after)
		}
		if after < before {
			fallen[key] = before - after
		}
	}
	// API: the controller counts again when it takes up a new spec, from a cache that may lack the newest pods.
	if resized := !Same(old.Status.Hard, next.Status.Hard); resized && len(fallen) > 0 && now.Sub(a.grew) < busyFor {
		a.erased, a.erasedAt = fallen, now
	} else if resized || len(fallen) > 0 {
		a.erased = nil
	}
	if !rose && len(fallen) == 0 {
		return a
	}
	if a.changed, a.trough = now, trough; rose {
		a.grew = now
	}
	unanswered := slices.DeleteFunc(slices.Clone(a.refusals), func(r refusal) bool { return r.fits(old) || r.fits(next) })
	if len(unanswered) < len(a.refusals) {
		a.refusals, a.answered = unanswered, now
	}
	return a
}

func (r refusal) fits(quota *corev1.ResourceQuota) bool {
	for key, amount := range r.lacks {
		if units(quota.Status.Used, key)+amount > units(quota.Status.Hard, key) {
			return false
		}
	}
	return true
}

// Refused adds an Event, if that tells of a refusal by the quota which may still hold.
func (a Activity) Refused(event *corev1.Event, now time.Time) Activity {
	r := refusal{
		controller: resource.Hash(event.InvolvedObject.Kind + "/" + event.InvolvedObject.Name),
		lacks:      lacking(event.Message), last: cmp.Or(event.LastTimestamp, event.CreationTimestamp).Time,
	}
	if r.last.After(now) {
		r.last = now
	}
	r.first = cmp.Or(event.FirstTimestamp.Time, r.last)
	others := slices.DeleteFunc(slices.Clone(a.refusals), func(old refusal) bool {
		if old.controller == r.controller && old.holds(now) && old.first.Before(r.first) {
			r.first = old.first // Each try has a new pod's name, and so an Event of its own.
		}
		return old.controller == r.controller
	})
	// An Event's time is in whole seconds.
	if r.lacks != nil && r.holds(now) && r.last.Add(2*time.Second).After(a.answered) {
		a.refusals = append([]refusal{r}, others[:min(len(others), maxRefusals-1)]...)
	}
	return a
}

// holds reports whether the controller may yet try again. It doubles its pause, so the next try is as far off as it has
// been trying, and the room must still be there then.
func (r refusal) holds(now time.Time) bool {
	return now.Sub(r.last) < eagerFor+min(max(r.last.Sub(r.first), 0), longestRetry)
}

// lacking gives what a refused request asked for, of the resources that it did not fit, or nil.
func lacking(message string) amounts {
	match := refusalPattern.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	lacks := amounts{}
	for pair := range strings.SplitSeq(strings.Clone(match[1]), ",") {
		key, text, _ := strings.Cut(pair, "=")
		amount, ok := config.ParseQuantity(text)
		if !ok || amount.Sign() <= 0 {
			return nil
		}
		lacks[corev1.ResourceName(key)] = config.Units(corev1.ResourceName(key), amount)
	}
	return lacks
}
