package plan

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// intent gives what a namespace asks for. An uninstall still heeds a pause and a dropped fence, but never deletes a
// workload.
func intent(view View, namespace *corev1.Namespace) (asked labels.Intent, requested []labels.Feature) {
	asked = labels.Parse(namespace.Labels, namespace.Annotations)
	if view.Retiring {
		drop := slices.DeleteFunc(asked.Drop, func(word string) bool { return word == labels.DropWorkloads })
		return labels.Intent{Paused: asked.Paused, Drop: drop}, nil
	}
	requested = asked.Features()
	// A feature's own label is no mistake, even if package labels does not know it.
	asked.Mistakes = slices.DeleteFunc(asked.Mistakes, func(m labels.Mistake) bool {
		i := slices.IndexFunc(view.Features.List, func(f feature.Feature) bool { return f.Info().Label == m.Key })
		if i < 0 || !m.UnknownKey || m.Annotation {
			return false
		}
		requested = append(requested, view.Features.List[i].Info().Name)
		return true
	})
	return asked, requested
}

// invited reports whether the Namespace itself, or the config, shows any sign of hedgerow.
func (p *planner) invited() bool {
	for key := range p.Namespace.Labels {
		if labels.IsOwn(key) {
			return true
		}
	}
	_, recorded := p.Namespace.Annotations[labels.Applied]
	_, fenced := resource.Condition(p.Namespace, labels.ConditionFenced)
	return recorded || fenced || !p.Intent.OpenUntil.IsZero() ||
		p.Intent.Drops(labels.DropWorkloads) || p.Config.Lister(p.Namespace.Name) != ""
}

// findOwned lists the owned objects. Where hedgerow was never invited, a name alone does not make an object its own.
func (p *planner) findOwned(kinds []resource.Kind) {
	byName := p.invited() && !p.Config.Excludes(p.Namespace.Name)
	p.existing, p.in.Owned = map[resource.Ref]resource.Object{}, map[labels.Feature][]resource.Item{}
	for _, kind := range kinds {
		// Asking makes the namespace depend on the answer, which an uninvited one has no use for.
		if byName && kind.Phase() == resource.PhaseCopy && errors.Is(p.in.Cluster.Served(kind), model.ErrUnlisted) {
			p.unlisted = append(p.unlisted, kind)
		}
		for _, obj := range p.in.Here(kind) {
			if owner, ok := kind.Owner(obj); ok && (byName || resource.Labelled(obj)) {
				item := resource.Item{Kind: kind, Object: obj}
				p.Owned, p.in.Owned[owner], p.existing[item.Ref()] = append(p.Owned, item), append(p.in.Owned[owner], item), obj
			}
		}
	}
}

// halt reports whether nothing may be written here, and says why.
func (p *planner) halt(view View, unreadable error) bool {
	asks := len(p.in.Requested) > 0 || p.Intent.Holds("")
	switch {
	case asks && p.Config.Excludes(p.Namespace.Name):
		p.Fail(model.Excluded, "hedgerow keeps out of its own namespace and of those under cluster.exclude; "+
			"remove the hedgerow.dev labels, or change cluster.exclude in the config")
	case p.Intent.Paused:
		p.Fail(model.Paused, "the namespace is paused, so nothing is written here; remove the annotation %s to "+
			"resume", labels.Paused)
	case view.Config == nil:
		p.Fail(model.NoConfig, "no config has been accepted, so everything stays as it is; "+
			"create or correct ConfigMap %s/%s (`hedgerow check` says what is wrong)", view.Home, resource.ConfigName)
	case unreadable != nil:
		p.Fail(model.InvalidLabel, "the annotation %s cannot be read (%v), so everything stays as it is; "+
			"restore it, or remove it to have it rebuilt from the config", labels.Applied, unreadable)
	default:
		return false
	}
	p.Halted = true
	p.Involved = asks || len(p.Owned) > 0 || p.Namespace.Annotations[labels.Applied] != "" ||
		p.Config.Lister(p.Namespace.Name) != ""
	for _, name := range p.in.Requested {
		p.Features = append(p.Features, Summary{Feature: name, Asked: string(name), Present: true})
	}
	for _, f := range p.features.List {
		if name := f.Info().Name; p.in.WasFenced(name) {
			p.Fenced = append(p.Fenced, name)
		}
	}
	return true
}

// Unserved reports whether a namespace asks for a feature and has never been answered.
func Unserved(namespace *corev1.Namespace) bool {
	_, answered := resource.Condition(namespace, labels.ConditionReady)
	return !answered && len(labels.Parse(namespace.Labels, nil).Features()) > 0
}
