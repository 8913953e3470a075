package plan

import (
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// wantedLabels gives the labels that the Namespace should have, each with the feature that answers for it.
func (p *planner) wantedLabels() map[string]model.AppliedLabel {
	want := map[string]model.AppliedLabel{}
	for _, wish := range p.wishes {
		for key, value := range wish.Labels {
			if _, taken := want[key]; !taken {
				want[key] = model.AppliedLabel{Feature: wish.Feature, Value: value}
			}
		}
	}
	for key, record := range p.in.Applied.Labels {
		// No mistake holds the id of a former tenant.
		stale := key == labels.TenantID && p.in.Intent.Tenant != "" && p.wish(record.Feature).Marks[key] != record.Value
		if _, taken := want[key]; !taken && !stale && p.wish(record.Feature).Hold {
			want[key] = record
		}
	}
	return want
}

// relabel gives the step that brings one feature's labels up to date, or nil, and reports whether it sets any.
func (p *planner) relabel(
	wish *model.Wish, want map[string]model.AppliedLabel, applied model.Applied,
) (s *step, sets bool) {
	current := p.in.Namespace.Labels
	next := relabelling{labels: map[string]string{}, records: map[string]model.AppliedLabel{}}
	maps.Copy(next.labels, current)
	maps.Copy(next.labels, wish.Permanent)
	maps.Copy(next.records, p.in.Applied.Labels)

	for key, label := range want {
		if label.Feature == wish.Feature {
			next.set(key, label)
		}
	}
	sets = !maps.Equal(next.labels, current)
	for key, record := range p.in.Applied.Labels {
		if _, wanted := want[key]; !wanted && record.Feature == wish.Feature {
			next.restore(key)
		}
	}
	if _, wanted := want[wish.Badge]; !wanted {
		delete(next.labels, wish.Badge)
	}

	if maps.Equal(next.labels, current) &&
		maps.EqualFunc(next.records, applied.Labels, func(a, b model.AppliedLabel) bool { return reflect.DeepEqual(a, b) }) {
		return nil, false
	}
	applied.Labels = next.records
	return p.patchNamespace(wish.Feature, next.labels, applied), sets
}

// unforge gives the step that takes a false badge away while the feature's labels wait, or nil. Other namespaces admit
// this one by that label. A badge that comes last is put back as it is on record, and one that comes first as wanted.
func (p *planner) unforge(wish *model.Wish, want map[string]model.AppliedLabel, applied model.Applied) *step {
	if wish.LabelsLast {
		want = applied.Labels
	}
	badge, kept := want[wish.Badge]
	if current, present := p.in.Namespace.Labels[wish.Badge]; !present || current == badge.Value {
		return nil
	}
	set := maps.Clone(p.in.Namespace.Labels)
	if set[wish.Badge] = badge.Value; !kept {
		applied.Labels = maps.Clone(applied.Labels)
		delete(applied.Labels, wish.Badge)
		delete(set, wish.Badge)
	}
	return p.patchNamespace(wish.Feature, set, applied)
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
			return // Someone else's label agrees with ours, and stays theirs.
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
	after := p.in.Namespace.DeepCopy()
	after.Labels = set
	delete(after.Annotations, labels.Applied)
	if text := applied.Encode(); text != "" {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, labels.Applied, text)
	}
	return &step{Change: model.Change{
		Verb: model.Patch, Kind: model.Namespace, Before: p.in.Namespace, After: after, Feature: feature,
	}}
}
