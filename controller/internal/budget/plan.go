package budget

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// settleTime is how long a quota may take to follow its grant. A grant that was revoked counts for as long, and a
	// quota that takes longer is left as it is.
	settleTime = 10 * time.Second
	// abandonAfter is how long a namespace keeps a grant for which no quota can be created. One that has not failed is
	// only waiting for its turn, and keeps it.
	abandonAfter = time.Minute
	// After two joins within joinSpell, room is moved only once there has been none for joinPause, and none in any tenant
	// for burstPause; or else after joinSpell.
	joinSpell, joinPause, burstPause = 30 * time.Second, 3 * time.Second, time.Second
	// longestJoin is how long a namespace waits for room to move, however many join after it.
	longestJoin = 2 * time.Minute
)

// Result is the next step for one tenant.
type Result struct {
	// Change, unless nil, writes the ledger.
	Change *model.Change
	// Concerned names the namespaces that must be planned again once it is written.
	Concerned []string
	// Joined means that it gives a namespace its first entry.
	Joined bool
	// Asleep names the workloads that were refused a pod, and have room for it now.
	Asleep []resource.Ref
	// Due, unless zero, is the first moment at which time alone may change the result. It leaves out the Activities,
	// which may do so until they are idle.
	Due time.Time
}

// planner holds one Result in the making.
type planner struct {
	env     *model.Environment
	cluster model.Cluster
	tenant  string
	limits  config.Limits
	recent  Recent
	now     time.Time

	old     *Ledger
	members []*member
	due     time.Time
}

// passed reports whether a span has passed since a time. If not, the next plan is due when it has.
func (p *planner) passed(since time.Time, span time.Duration) bool {
	end := since.Add(span)
	if end.After(p.now) && (p.due.IsZero() || end.Before(p.due)) {
		p.due = end
	}
	return !end.After(p.now)
}

// Recent is what the daemon has lately seen, and has not stored. The zero value is a cluster at rest.
type Recent struct {
	// Activities are by namespace.
	Activities map[string]Activity
	// Joined is when a namespace last joined any tenant. While many do, more may be coming to this one.
	Joined time.Time
}

// Plan gives the next step for a tenant.
func Plan(env *model.Environment, cluster model.Cluster, tenant string, recent Recent, now time.Time) Result {
	if env = env.For("", tenant); env.Config == nil {
		return Result{}
	}
	ref := LedgerOf(env.Home, tenant)
	stored, _ := cluster.Get(ref).(*corev1.ConfigMap)
	p := &planner{
		env: env, cluster: cluster, tenant: tenant, limits: env.Config.Limits(tenant), old: Decode(stored),
		recent: recent, now: now.UTC().Truncate(time.Millisecond),
	}
	next := &Ledger{Budget: p.limits.Budget}
	if !p.limits.IsZero() {
		p.findMembers(env.Reader())
		p.seat()
		next.Over = p.share()
	}
	result := Result{Due: p.due}
	allConcerned := !resource.SameQuantities(p.old.Budget, next.Budget) || !slices.Equal(p.old.Over, next.Over)
	for _, m := range p.members {
		if m.namespace == nil && m.quota == nil && m.Revoked == nil {
			continue
		}
		next.Entries = append(next.Entries, m.Entry)
		old := p.old.Entry(m.Name)
		// A quota that was kept above its grant for its pods' sake must follow when those go.
		if allConcerned || old.Place != m.Place || old.Joining != m.Joining || !resource.SameQuantities(old.Grant, m.Grant) ||
			m.quota != nil && !m.untouchable && Exceeds(resource.Pick(m.quota.Spec.Hard, m.grants), m.Grant) {
			result.Concerned = append(result.Concerned, m.Name)
		}
		if m.Place == Served && !m.untouchable {
			result.Asleep = append(result.Asleep, m.activity.asleep(m.Name, now)...)
		}
		result.Joined = result.Joined || old.Name == ""
	}
	result.Change = write(stored, next.encode(ref, tenant, p.limits.MaxNamespaces), len(next.Entries) > 0)
	return result
}

// write gives the change that makes the stored ledger, which may be nil, as wanted, or nil.
func write(stored, encoded *corev1.ConfigMap, wanted bool) *model.Change {
	change := &model.Change{Verb: model.Create, Kind: resource.Ledger, After: encoded, Feature: labels.FeatureTenant}
	if stored == nil {
		if !wanted {
			return nil
		}
		return change
	}
	change.Verb, change.Before = model.Update, stored
	switch resource.KeepOthersMetadata(encoded, stored); {
	case !wanted:
		change.Verb, change.After = model.Delete, nil
	case maps.Equal(stored.Data, encoded.Data) && resource.SameMetadata(stored, encoded):
		return nil
	}
	return change
}
