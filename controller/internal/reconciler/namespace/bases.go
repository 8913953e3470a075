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
}

func newBases(features *feature.Set, environmentFor func(string) *model.Environment) *bases {
	return &bases{features: features, environmentFor: environmentFor, byName: map[string]basis{}}
}

// record takes in a plan, and reports whether a change of the environment since it began has already outdated it.
func (b *bases) record(name string, env *model.Environment, p plan.Plan) (outdated bool) {
	read := p.Basis()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byName[name] = (basis{read, env}); p.Namespace == nil {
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
		if b.byName[name] = (basis{last.Basis, now}); differences[change].Affects(last.Basis) {
			names = append(names, name)
		}
	}
	return names
}
