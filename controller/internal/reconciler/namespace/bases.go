package namespace

import (
	"sync"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
)

// bases remembers what each namespace's last plan read of its environment. A namespace that has no entry is in the
// queue, or gone.
type bases struct {
	mu     sync.Mutex
	byName map[string]basis
}

type basis struct {
	plan.Basis
	env *model.Environment
}

// record takes in a plan, and reports whether a change of the environment since it began has already outdated it.
func (b *bases) record(shared *reconciler.Shared, name string, env *model.Environment, p plan.Plan) (outdated bool) {
	read := p.Basis()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byName[name] = (basis{read, env}); p.Namespace == nil {
		delete(b.byName, name)
	}
	now := shared.EnvironmentFor(name)
	return now != env && plan.Compare(shared.Features, env, now).Affects(read)
}

// outdated names the namespaces whose plans may now come out otherwise. The others' plans hold for their present
// environment, so that an old one can be freed.
func (b *bases) outdated(shared *reconciler.Shared) (names []string) {
	differences := map[[2]*model.Environment]*plan.Difference{}
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, last := range b.byName {
		now := shared.EnvironmentFor(name)
		change := [2]*model.Environment{last.env, now}
		if differences[change] == nil {
			differences[change] = plan.Compare(shared.Features, last.env, now)
		}
		if b.byName[name] = (basis{last.Basis, now}); differences[change].Affects(last.Basis) {
			names = append(names, name)
		}
	}
	return names
}
