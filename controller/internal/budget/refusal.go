package budget

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// RefusalReason is that of the Events by which controllers tell that a pod or a claim was refused.
const RefusalReason = "FailedCreate"

const (
	// maxRefusals is how many of a namespace's controllers are listened to at once.
	maxRefusals = 8
	// oldNews is the age at which an Event is passed over. Each new watch brings those of the last hour.
	oldNews = 30 * time.Second
	// longestRetry is a little more than a controller's longest pause. One that is still refused then says so again.
	longestRetry = 20 * time.Minute
	// A controller that leaves its room unused for takeUp after it was woken has no use for it. One that cannot be woken
	// gets slowTakeUp, which is a little more than a Job's longest pause.
	takeUp, slowTakeUp = 3 * time.Second, 70 * time.Second
	// wakeDelay lets a controller that is creating pods go on by itself.
	wakeDelay = 300 * time.Millisecond
	// eagerFor is how long unused room is more than one pod's.
	eagerFor = 20 * time.Second
)

var refusalPattern = regexp.MustCompile(`exceeded quota: ` + QuotaName + `, requested: (\S{1,1000}), used: `)

// refusal is one controller's. Anyone in the namespace can forge it, so it moves only the tenant's own room. It lasts
// until the controller has all its pods, or leaves its room unused: an Event tells of one pod, and after 25 of them the
// controller's further Events are dropped.
type refusal struct {
	kind, name string
	// lacks is what one pod takes.
	lacks amounts
	heard time.Time
	// offered, unless zero, is since when there has been room for it, and no new pod.
	offered time.Time
	// wakeAt, unless zero, is when to wake the controller. woken means that it has been, since it was offered the room.
	wakeAt time.Time
	woken  bool
}

func (r refusal) holds(now time.Time) bool {
	patience := slowTakeUp
	if r.woken {
		patience = takeUp
	}
	return now.Sub(r.heard) < longestRetry && (r.offered.IsZero() || now.Sub(r.offered) < patience)
}

// eager reports whether its namespace gets all the spare room, since more pods are likely to follow.
func (r refusal) eager(now time.Time) bool {
	return r.offered.IsZero() || now.Sub(r.offered) < eagerFor
}

// under gives the refusal as it stands under a quota whose use has just risen by so much.
func (r refusal) under(quota *corev1.ResourceQuota, risen amounts, now time.Time) refusal {
	if len(risen) > 0 {
		// It may have all its pods now, or have failed again and paused.
		r.lacks, r.offered, r.wakeAt, r.woken = r.lacks.completed(risen), now, now.Add(wakeDelay), false
	}
	if !r.lacks.fit(quota) {
		r.offered, r.woken = time.Time{}, false
	} else if r.offered.IsZero() {
		r.offered, r.wakeAt = now, now
	}
	return r
}

// completed adds what a pod takes of the resources that its refusal did not name, if a rise is a number of such pods.
func (a amounts) completed(risen amounts) amounts {
	var pods int64
	for key, amount := range a {
		if pods = cmp.Or(pods, risen[key]/amount); pods == 0 || risen[key] != pods*amount {
			return a
		}
	}
	whole := amounts{}
	for key, amount := range risen {
		whole[key] = max(amount/pods, 1)
	}
	return whole
}

func (a amounts) fit(quota *corev1.ResourceQuota) bool {
	for key, amount := range a {
		if units(quota.Status.Used, key)+amount > units(quota.Status.Hard, key) {
			return false
		}
	}
	return true
}

// Refused adds an Event from the namespace of a quota, if that tells of a recent refusal by it.
func (a Activity) Refused(event *corev1.Event, quota *corev1.ResourceQuota, now time.Time) Activity {
	about := event.InvolvedObject
	r := refusal{kind: about.Kind, name: about.Name, lacks: lacking(event.Message), heard: now}
	if r.lacks == nil || len(r.kind+r.name) > 2*validation.DNS1123SubdomainMaxLength ||
		now.Sub(cmp.Or(event.LastTimestamp, event.CreationTimestamp).Time) > oldNews {
		return a
	}
	others := slices.DeleteFunc(a.holding(now), func(old refusal) bool {
		same := old.kind == r.kind && old.name == r.name
		for key, amount := range old.lacks {
			if _, budgeted := quota.Status.Hard[key]; same && budgeted && r.lacks[key] == 0 {
				r.lacks[key] = amount
			}
		}
		return same
	})
	a.refusals = append([]refusal{r.under(quota, nil, now)}, others[:min(len(others), maxRefusals-1)]...)
	return a
}

// holding gives a new list of the refusals that still hold.
func (a Activity) holding(now time.Time) []refusal {
	return slices.DeleteFunc(slices.Clone(a.refusals), func(r refusal) bool { return !r.holds(now) })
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

// asleep names the workloads in a namespace that are due to be woken. Left alone, their controllers double their pause
// after each refusal, and the pods that they did get make them try, and fail, a dozen times in the first second.
func (a Activity) asleep(namespace string, now time.Time) (refs []resource.Ref) {
	for _, r := range a.holding(now) {
		for _, kind := range []resource.Kind{resource.ReplicaSet, resource.StatefulSet} {
			if !r.wakeAt.IsZero() && !now.Before(r.wakeAt) && r.kind == kind.String() &&
				len(validation.IsDNS1123Subdomain(r.name)) == 0 {
				refs = append(refs, resource.Ref{Kind: kind, Namespace: namespace, Name: r.name})
			}
		}
	}
	return refs
}

// Woken notes the answer to waking a workload's controller. One that may not be woken is waited for like a Job's.
func (a Activity) Woken(ref resource.Ref, workload resource.Object, err error, now time.Time) Activity {
	a.refusals = a.holding(now)
	i := slices.IndexFunc(a.refusals, func(r refusal) bool { return r.kind == ref.Kind.String() && r.name == ref.Name })
	switch {
	case i < 0:
	case apierrors.IsNotFound(err) || err == nil && !lacksPods(workload):
		a.refusals = slices.Delete(a.refusals, i, i+1)
	default:
		r := &a.refusals[i]
		if r.wakeAt, r.woken = (time.Time{}), err == nil && !r.offered.IsZero(); r.woken {
			r.offered = now
		}
	}
	return a
}

func lacksPods(workload resource.Object) bool {
	switch w := workload.(type) {
	case *appsv1.ReplicaSet:
		return w.Status.Replicas < ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		return w.Status.Replicas < ptr.Deref(w.Spec.Replicas, 1)
	}
	return false
}
