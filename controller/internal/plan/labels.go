package plan

import (
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// wantedLabels gives the labels that the Namespace should have, each with the feature that answers for it.
func (p *planner) wantedLabels() map[string]model.AppliedLabel {
	want := map[string]model.AppliedLabel{}
	for _, d := range p.desired {
		for key, value := range d.Labels.Set {
			if _, taken := want[key]; !taken {
				want[key] = model.AppliedLabel{Feature: d.Name, Value: value}
			}
		}
	}
	for key, record := range p.in.Applied.Labels {
		d := p.desiredBy(record.Feature)
		revoked := key == d.ReservedLabel && d.Labels.Revoke
		if _, taken := want[key]; !taken && !revoked && d.Frozen {
			want[key] = record
		}
	}
	return want
}

// relabel gives the step that brings one feature's labels up to date, or nil, and reports whether it sets any.
func (p *planner) relabel(d *desired, want map[string]model.AppliedLabel, applied model.Applied) (s *step, sets bool) {
	current := p.Namespace.Labels
	next := relabelling{labels: k8slabels.Merge(current, d.Labels.Permanent), records: map[string]model.AppliedLabel{}}
	maps.Copy(next.records, p.in.Applied.Labels)

	for key, label := range want {
		if label.Feature == d.Name {
			next.set(key, label)
		}
	}
	sets = !maps.Equal(next.labels, current)
	for key, record := range p.in.Applied.Labels {
		if _, wanted := want[key]; !wanted && record.Feature == d.Name {
			next.restore(key)
		}
	}
	if _, wanted := want[d.ReservedLabel]; !wanted {
		delete(next.labels, d.ReservedLabel)
	}

	if maps.Equal(next.labels, current) &&
		maps.EqualFunc(next.records, applied.Labels, func(a, b model.AppliedLabel) bool { return reflect.DeepEqual(a, b) }) {
		return nil, false
	}
	applied.Labels = next.records
	return p.patchNamespace(d.Name, next.labels, applied), sets
}

// unforge gives the step that corrects a forged reserved label while the feature's labels wait, or nil. Other
// namespaces admit this one by that label. If labels come last it is put back as on record, and otherwise as wanted.
func (p *planner) unforge(d *desired, want map[string]model.AppliedLabel, applied model.Applied) *step {
	if d.Labels.Last {
		want = applied.Labels
	}
	reserved, kept := want[d.ReservedLabel]
	if current, present := p.Namespace.Labels[d.ReservedLabel]; !present || current == reserved.Value {
		return nil
	}
	set := maps.Clone(p.Namespace.Labels)
	if set[d.ReservedLabel] = reserved.Value; !kept {
		applied.Labels = maps.Clone(applied.Labels)
		delete(applied.Labels, d.ReservedLabel)
		delete(set, d.ReservedLabel)
	}
	return p.patchNamespace(d.Name, set, applied)
}

// relabelling is a Namespace's labels, with the record of those that hedgerow put there.
type relabelling struct {
	labels  map[string]string
	records map[string]model.AppliedLabel
}

func (r relabelling) set(key string, label model.AppliedLabel) {
	current, present := r.labels[key]
	if record, recorded := r.records[key]; recorded {
		label.Earlier = record.Earlier
	} else if present && !labels.IsOwn(key) {
		if current == label.Value {
			return // Someone else's label agrees with the wanted one, and stays theirs.
		}
		label.Earlier = &current
	}
	r.labels[key], r.records[key] = label.Value, label
}

// restore puts back what was there before, unless someone has changed the label since.
func (r relabelling) restore(key string) {
	record := r.records[key]
	delete(r.records, key)
	switch current, present := r.labels[key]; {
	case !present || current != record.Value:
	case record.Earlier != nil:
		r.labels[key] = *record.Earlier
	default:
		delete(r.labels, key)
	}
}

// patchNamespace gives the step that sets the Namespace's labels and its record.
func (p *planner) patchNamespace(feature labels.Feature, set map[string]string, applied model.Applied) *step {
	after := p.Namespace.DeepCopy()
	after.Labels = set
	delete(after.Annotations, labels.Applied)
	if text := applied.Encode(); text != "" {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, labels.Applied, text)
	}
	return &step{Change: model.Change{
		Verb: model.Patch, Kind: resource.Namespace, Before: p.Namespace, After: after, Feature: feature,
	}}
}
