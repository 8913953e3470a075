package plan

import (
	"maps"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// reannotate gives the Namespace's annotations with one feature's brought up to date, and reports whether it sets any.
func (p *planner) reannotate(d *desired) (next relabelling, sets bool) {
	current, recorded := p.Namespace.Annotations, p.in.Applied.Annotations
	if len(d.Annotations)+len(recorded) == 0 {
		return relabelling{values: current}, false
	}
	next = newRelabelling(current, recorded)
	for key, value := range d.Annotations {
		if _, known := recorded[key]; known || p.knowsAnnotations(d) {
			next.set(key, model.AppliedLabel{Feature: d.Name, Value: value}, true)
		}
	}
	sets = !maps.Equal(next.values, current)
	for key, record := range recorded {
		if _, wanted := d.Annotations[key]; !wanted && record.Feature == d.Name && !d.Frozen {
			next.restore(key)
		}
	}
	return next, sets
}

// knowsAnnotations reports whether the plan rests on a live read of the Namespace, and asks for one. The caches have
// only the annotations that are on record, and what another one had before must be put back one day.
func (p *planner) knowsAnnotations(d *desired) bool {
	live, answered := p.in.Read(model.Read{Kind: resource.Namespace, Name: p.Namespace.Name})
	if live.Err != nil {
		d.Fail(model.WriteFailed, "no annotation is added, because the namespace could not first be read from the API "+
			"server: %v", live.Err)
		d.RequeueAfter(podPoll)
	}
	return answered && live.Err == nil
}
