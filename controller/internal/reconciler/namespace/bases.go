package namespace

import (
	"sync"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
)

// bases remembers what each namespace's last plan read of its environment. A namespace that has no entry is in the
// queue, or gone.
type bases struct {
	features       *feature.Set
	environmentFor func(namespace string) *model.Environment

	mu     sync.Mutex
	byName map[string]basis
}

type basis struct {
	plan.Basis
	env *model.Environment
	// behind means that the plan left writes undone, or that one for env has yet to be made.
	behind bool
}

func newBases(features *feature.Set, environmentFor func(string) *model.Environment) *bases {
	return &bases{features: features, environmentFor: environmentFor, byName: map[string]basis{}}
}

// record takes in a plan, and reports whether a change of the environment since it began has already outdated it.
func (b *bases) record(name string, env *model.Environment, p plan.Plan) (outdated bool) {
	read := p.Basis()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byName[name] = (basis{read, env, len(p.Changes) > 0}); p.Namespace == nil {
		delete(b.byName, name)
	}
	now := b.environmentFor(name)
	return now != env && plan.Compare(b.features, env, now).Affects(read)
}

// outdated names the namespaces whose plans may now come out otherwise. The others' plans hold for their present
// environment, so that an old one can be freed.
func (b *bases) outdated() (names []string) {
	differences := map[[2]*model.Environment]*plan.Difference{}
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, last := range b.byName {
		now := b.environmentFor(name)
		change := [2]*model.Environment{last.env, now}
		if differences[change] == nil {
			differences[change] = plan.Compare(b.features, last.env, now)
		}
		difference := differences[change]
		b.byName[name] = basis{last.Basis, now, last.behind || difference.Rewrites(last.Basis)}
		if difference.Affects(last.Basis) {
			names = append(names, name)
		}
	}
	return names
}

// Rewrites gives a function, for one goroutine, that is false of the namespaces which are known to have what another
// environment would ask for.
func (r *Reconciler) Rewrites(next *model.Environment) func(namespace string) bool {
	differences := map[*model.Environment]*plan.Difference{}
	return func(name string) bool {
		r.bases.mu.Lock()
		last, planned := r.bases.byName[name]
		r.bases.mu.Unlock()
		if !planned || last.behind {
			return true
		}
		if differences[last.env] == nil {
			differences[last.env] = plan.Compare(r.Features, last.env, next)
		}
		return differences[last.env].Rewrites(last.Basis)
	}
}
