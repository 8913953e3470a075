package budget

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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
	// A controller that leaves its room unused for takeUp after it was woken has all its pods. One that cannot be woken
	// gets slowTakeUp, which is a little more than a Job's longest pause.
	takeUp, slowTakeUp = 3 * time.Second, 70 * time.Second
	// eagerFor is how long unused room is more than one pod's.
	eagerFor = 20 * time.Second
)

var refusalPattern = regexp.MustCompile(`exceeded quota: ` + QuotaName + `, requested: (\S{1,1000}), used: `)

// refusal is one controller's. Anyone in the namespace can forge it, so it moves only the tenant's own room. It lasts
// until room goes unused, and not just until the next pod: an Event tells of one pod, and later Events are dropped.
type refusal struct {
	kind, name string
	// lacks is what one pod takes of the resources that it did not fit. step is the least by which the use of each
	// resource has risen since, and so about what it takes of the others.
	lacks, step amounts
	heard       time.Time
	// offered, unless zero, is since when the room has gone unused. woken means that the controller was told of it, and
	// tight that it may be too little after all.
	offered      time.Time
	woken, tight bool
}

func (r refusal) holds(now time.Time) bool {
	patience := slowTakeUp
	if r.woken && r.tight {
		patience = 3 * takeUp // It outlasts the others, and then has their room too.
	} else if r.woken {
		patience = takeUp
	}
	return now.Sub(r.heard) < longestRetry && (r.offered.IsZero() || now.Sub(r.offered) < patience)
}

// eager reports whether its namespace gets all the spare room, since nothing tells how many more pods are to come.
func (r refusal) eager(now time.Time) bool {
	return r.offered.IsZero() || now.Sub(r.offered) < eagerFor
}

// under gives the refusal as it stands under a quota. risen is by how much use has just risen, and raised means that the
// quota has.
func (r refusal) under(quota *corev1.ResourceQuota, risen amounts, raised bool, now time.Time) refusal {
	r.step = maps.Clone(r.step)
	for key, amount := range risen {
		r.step[key] = min(amount, cmp.Or(r.step[key], amount))
	}
	// More room is news to a controller that may have lacked some other resource.
	news := r.offered.IsZero() || raised && (r.tight || len(r.step) == 0)
	switch r.tight = !r.step.fit(quota); {
	case !r.lacks.fit(quota):
		r.offered, r.woken = time.Time{}, false
	case news:
		r.offered, r.woken = now, false
	case len(risen) > 0:
		r.offered = now
	}
	return r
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
	r := refusal{kind: about.Kind, name: about.Name, lacks: lacking(event.Message), step: amounts{}, heard: now}
	if r.lacks == nil || len(r.kind+r.name) > 2*validation.DNS1123SubdomainMaxLength ||
		now.Sub(cmp.Or(event.LastTimestamp, event.CreationTimestamp).Time) > oldNews {
		return a
	}
	others := slices.DeleteFunc(a.holding(now), func(old refusal) bool { return old.kind == r.kind && old.name == r.name })
	a.refusals = append([]refusal{r.under(quota, nil, false, now)}, others[:min(len(others), maxRefusals-1)]...)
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

// Wakeable lists the kinds whose controllers can be woken. Left alone they double their pause after each refusal, and
// the pods that they did get make them try, and fail, a dozen times in the first second.
func Wakeable() []resource.Kind { return []resource.Kind{resource.ReplicaSet, resource.StatefulSet} }

// asleep names the workloads in a namespace that have room now, and have not been told.
func (a Activity) asleep(namespace string, now time.Time) (refs []resource.Ref) {
	for _, r := range a.holding(now) {
		for _, kind := range Wakeable() {
			if !r.offered.IsZero() && !r.woken && r.kind == kind.String() && len(validation.IsDNS1123Subdomain(r.name)) == 0 {
				refs = append(refs, resource.Ref{Kind: kind, Namespace: namespace, Name: r.name})
			}
		}
	}
	return refs
}

// Woken notes that a workload's controller has been made to try again.
func (a Activity) Woken(workload resource.Ref, now time.Time) Activity {
	a.refusals = a.holding(now)
	for i, r := range a.refusals {
		if r.kind == workload.Kind.String() && r.name == workload.Name && !r.offered.IsZero() {
			a.refusals[i].offered, a.refusals[i].woken = now, true
		}
	}
	return a
}
