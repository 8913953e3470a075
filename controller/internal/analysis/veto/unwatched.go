package veto

import (
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// unwatched shows the daemon and the commands the same of the kinds that are not cached. There are no pods, so that a
// fence which waits for its pods to go counts as gone. A mesh's control plane is read, since nobody joins without it.
type unwatched struct {
	model.WholeCluster
	read    func(model.Read) model.Answer
	answers map[model.Read][]resource.Object
}

func (u *unwatched) Get(ref resource.Ref) resource.Object {
	switch ref.Kind.Info().Watch {
	case resource.Never:
		return nil
	case resource.WhenNamed:
		// It is not watched until a config that names it is in force.
		if obj := u.WholeCluster.Get(ref); obj != nil {
			return obj
		}
		return model.Answer{Objects: u.live(model.ReadOf(ref))}.First()
	}
	return u.WholeCluster.Get(ref)
}

func (u *unwatched) List(query model.Query) []resource.Object {
	switch {
	case query.Kind == resource.Deployment:
		all := slices.Clone(u.live(model.Read{Kind: query.Kind, Namespace: query.Scope}))
		return slices.DeleteFunc(all, func(obj resource.Object) bool { return !query.Matches(obj) })
	case query.Kind.Info().Watch == resource.Never:
		return nil
	}
	return u.WholeCluster.List(query)
}

// live takes what cannot be read to be absent. That may let a config pass, and its entry is then reported as broken.
func (u *unwatched) live(read model.Read) []resource.Object {
	objects, known := u.answers[read]
	if !known {
		objects = u.read(read).Objects
		u.answers[read] = objects
	}
	return objects
}
