package namespace

import (
	"fmt"
	"slices"
	"sync"

	"hedgerow.dev/hedgerow/controller/internal/brake"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
)

// bases remembers what each namespace's last plan read of its environment, and how it went. A namespace that has no
// entry is in the queue, or gone.
type bases struct {
	features *feature.Set
	latest   func() *model.Environment

	mu     sync.Mutex
	byName map[string]basis
}

type basis struct {
	plan.Basis
	// tenant is the namespace's label, and env the revision that it selects.
	tenant string
	env    *model.Environment
	// behind means that the plan left writes undone, or that one for env has yet to be made.
	behind   bool
	standing brake.Standing
}

func newBases(features *feature.Set, latest func() *model.Environment) *bases {
	return &bases{features: features, latest: latest, byName: map[string]basis{}}
}

// record takes in an outcome, and reports whether a change of the environment since it began has already outdated it.
func (b *bases) record(name string, env *model.Environment, outcome plan.Outcome) (outdated bool) {
	last := basis{Basis: outcome.Basis(), behind: len(outcome.Changes) > 0, standing: standing(outcome)}
	if outcome.Namespace != nil {
		last.tenant = outcome.Namespace.Labels[labels.Tenant]
	}
	last.env = env.For(name, last.tenant)
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.latest().For(name, last.tenant)
	outdated = now != last.env && plan.Compare(b.features, last.env, now).Affects(last.Basis)
	last.standing.Behind = last.standing.Behind || outdated
	if b.byName[name] = last; outcome.Namespace == nil {
		delete(b.byName, name)
	}
	return outdated
}

// outdated names the namespaces whose plans may now come out otherwise. The others' plans hold for their present
// environment, so that an old one can be freed.
func (b *bases) outdated() (names []string) {
	compare := b.comparer()
	b.mu.Lock()
	defer b.mu.Unlock()
	latest := b.latest()
	for name, last := range b.byName {
		now := latest.For(name, last.tenant)
		difference := compare(last.env, now)
		if last.env, last.behind = now, last.behind || difference.Rewrites(last.Basis); difference.Affects(last.Basis) {
			names, last.standing.Behind = append(names, name), true
		}
		b.byName[name] = last
	}
	slices.Sort(names)
	return names
}

// comparer gives a plan.Compare, for one goroutine, that compares each pair once.
func (b *bases) comparer() func(old, next *model.Environment) *plan.Difference {
	differences := map[[2]*model.Environment]*plan.Difference{}
	return func(old, next *model.Environment) *plan.Difference {
		change := [2]*model.Environment{old, next}
		if differences[change] == nil {
			differences[change] = plan.Compare(b.features, old, next)
		}
		return differences[change]
	}
}

func (b *bases) get(name string) basis {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byName[name]
}

// Rewrites gives a function, for one goroutine, that is false of the namespaces which are known to have what another
// environment would ask for.
func (r *Reconciler) Rewrites(next *model.Environment) func(namespace string) bool {
	compare := r.bases.comparer()
	return func(name string) bool {
		last := r.bases.get(name)
		return last.env == nil || last.behind || compare(last.env, next.For(name, last.tenant)).Rewrites(last.Basis)
	}
}

// Standing says how a namespace's last sync went.
func (r *Reconciler) Standing(name string) brake.Standing { return r.bases.get(name).standing }

// standing is the Ready condition as a rollout sees it. Brokers that are being restarted have not failed, and
// ConnectionForbidden blocks no config.
func standing(outcome plan.Outcome) brake.Standing {
	overtaken := slices.ContainsFunc(outcome.Failed, func(f plan.Failure) bool { return kube.Stale(f.Err) })
	s := brake.Standing{
		Planned: true, Behind: overtaken, Unfinished: outcome.Pending || outcome.Unjudged || len(outcome.Changes) > 0,
	}
	if overtaken {
		outcome.Failed = nil
	}
	for _, problem := range status.Problems(outcome) {
		switch {
		case problem.Warning || problem.Reason == model.ConnectionForbidden:
		case problem.Reason == model.RollingOut || problem.Awaited:
			s.Unfinished = true
		case s.Failure == "":
			s.Failure = fmt.Sprintf("%s (%s)", problem, problem.Reason)
		}
	}
	s.Ready = outcome.Involved && s.Failure == ""
	return s
}
