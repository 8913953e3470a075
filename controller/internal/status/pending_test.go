package status

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func policyChange(verb model.Verb, feature labels.Feature, name string) model.Change {
	policy := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
	return model.Change{Verb: verb, Kind: resource.NetworkPolicy, Before: policy, Feature: feature}
}

func TestWritesBecomeEvents(t *testing.T) {
	const tenant, mesh = labels.FeatureTenant, labels.FeatureMesh
	p := plan.Plan{Namespace: &corev1.Namespace{}, Involved: true, Features: []plan.Summary{
		{Feature: tenant, Asked: "tenant acme", Present: true}, {Feature: mesh},
	}}
	var many []model.Change
	for i := range 3 * mostEvents {
		many = append(many, policyChange(model.Update, tenant, fmt.Sprint("policy-", i)))
	}
	for name, c := range map[string]struct {
		changes []model.Change
		repair  bool
		want    []model.Reason
	}{
		"nothing":      {},
		"many writes":  {changes: many, want: []model.Reason{model.AppliedEvent}},
		"many repairs": {changes: many, repair: true, want: slices.Repeat([]model.Reason{model.DriftRepaired}, mostEvents)},
		"an opt-out": {
			changes: []model.Change{policyChange(model.Delete, mesh, "hedgerow-mesh-ingress")},
			want:    []model.Reason{model.RemovedEvent},
		},
		"break-glass opens and closes": {
			changes: []model.Change{
				policyChange(model.Create, tenant, model.OpenIngress), policyChange(model.Create, tenant, model.OpenEgress),
				policyChange(model.Delete, tenant, model.OpenIngress), policyChange(model.Delete, tenant, model.OpenEgress),
			},
			want: []model.Reason{model.Closed},
		},
	} {
		var n Pending
		for _, change := range c.changes {
			n.add(change, c.repair)
		}
		var got []model.Reason
		for _, event := range n.events(p, nil) {
			got = append(got, event.Reason)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the Events are %v, want %v", name, got, c.want)
		}
	}
}
