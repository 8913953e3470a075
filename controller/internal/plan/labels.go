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

// relabel gives the step that brings one feature's labels and annotations up to date, or nil, and reports whether it
// sets any.
func (p *planner) relabel(d *desired, want map[string]model.AppliedLabel, applied model.Applied) (s *step, sets bool) {
	current := p.Namespace.Labels
	if _, reserved := current[d.ReservedLabel]; !reserved && !p.in.Applied.HasKeys(d.Name) &&
		len(d.Labels.Set)+len(d.Labels.Permanent)+len(d.Annotations) == 0 {
		return nil, false
	}
	next := newRelabelling(current, p.in.Applied.Labels)
	maps.Copy(next.values, d.Labels.Permanent)
	for key, label := range want {
		if label.Feature == d.Name {
			next.set(key, label, false)
		}
	}
	annotations, sets := p.reannotate(d)
	sets = sets || !maps.Equal(next.values, current)
	for key, record := range p.in.Applied.Labels {
		if _, wanted := want[key]; !wanted && record.Feature == d.Name {
			next.restore(key)
		}
	}
	if _, wanted := want[d.ReservedLabel]; !wanted {
		delete(next.values, d.ReservedLabel)
	}

	if next.is(current, applied.Labels) && annotations.is(p.Namespace.Annotations, applied.Annotations) {
		return nil, false
	}
	applied.Labels, applied.Annotations = next.records, annotations.records
	return p.patchNamespace(d.Name, next.values, annotations.values, applied), sets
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
	return p.patchNamespace(d.Name, set, p.Namespace.Annotations, applied)
}

// relabelling is a Namespace's labels or its annotations, with the record of those that hedgerow put there.
type relabelling struct {
	values  map[string]string
	records map[string]model.AppliedLabel
}

func newRelabelling(values map[string]string, records map[string]model.AppliedLabel) relabelling {
	r := relabelling{values: k8slabels.Merge(values, nil), records: map[string]model.AppliedLabel{}}
	maps.Copy(r.records, records)
	return r
}

func (r relabelling) is(values map[string]string, records map[string]model.AppliedLabel) bool {
	return maps.Equal(r.values, values) &&
		maps.EqualFunc(r.records, records, func(a, b model.AppliedLabel) bool { return reflect.DeepEqual(a, b) })
}

// set leaves off the record a value of someone else's that agrees with the wanted one, unless always says otherwise.
func (r relabelling) set(key string, label model.AppliedLabel, always bool) {
	current, present := r.values[key]
	if record, recorded := r.records[key]; recorded {
		label.Earlier = record.Earlier
	} else if present && !labels.IsOwn(key) {
		if current == label.Value && !always {
			return
		}
		label.Earlier = &current
	}
	r.values[key], r.records[key] = label.Value, label
}

// restore puts back what was there before, unless someone has changed the label since.
func (r relabelling) restore(key string) {
	record := r.records[key]
	delete(r.records, key)
	switch current, present := r.values[key]; {
	case !present || current != record.Value:
	case record.Earlier != nil:
		r.values[key] = *record.Earlier
	default:
		delete(r.values, key)
	}
}

// patchNamespace gives the step that sets the Namespace's labels, its annotations and its record.
func (p *planner) patchNamespace(
	feature labels.Feature, set, annotations map[string]string, applied model.Applied,
) *step {
	after := p.Namespace.DeepCopy()
	after.Labels, after.Annotations = set, maps.Clone(annotations)
	delete(after.Annotations, labels.Applied)
	if text := applied.Encode(); text != "" {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, labels.Applied, text)
	}
	return &step{Change: model.Change{
		Verb: model.Patch, Kind: resource.Namespace, Before: p.Namespace, After: after, Feature: feature,
	}}
}
