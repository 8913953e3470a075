package model

import "slices"

// Named lists the objects of the WhenNamed kinds that plans may read.
func (e *Environment) Named() []Ref {
	if e.Config == nil {
		return nil
	}
	var refs []Ref
	for _, mesh := range e.Config.Meshes {
		if ref := (Ref{ControlPlane, mesh.Namespace, mesh.ControlPlane}); ref.Name != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}
