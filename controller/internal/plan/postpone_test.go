package plan_test

import (
	"context"
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// planCounter counts plans by their first read.
type planCounter struct {
	model.Cluster
	plans int
}

func (c *planCounter) Get(ref resource.Ref) resource.Object {
	if ref.Kind == resource.Namespace {
		c.plans++
	}
	return c.Cluster.Get(ref)
}

func TestOnlyAnUpdateOfLimitsIsPlannedOnce(t *testing.T) {
	w := newWorld(t, "version: 1")
	w.label(here, "tenant=acme")
	for _, step := range []struct {
		profile string
		plans   int
	}{
		{"quota: {pods: 1}", 2},
		{"quota: {pods: 2}", 1},
		{"quota: {pods: 2}, containerDefaults: {limits: {cpu: 2}}", 1},
		{"quota: {pods: 3}, network: {sameTenant: false}", 2},
		{"quota: {pods: 4}, network: {sameTenant: false}, access: {clusterRole: edit, groups: devs}", 2},
	} {
		w.configure(fmt.Sprintf("version: 1\nprofiles: {default: {%s}}", step.profile))
		view, counter := w.view(), &planCounter{Cluster: w.Snapshot}
		view.Cluster = counter
		if outcome := plan.Converge(t.Context(), view, here, w); counter.plans != step.plans || len(outcome.Changes) > 0 {
			t.Errorf("%s: %d plans did %v, and left %v", step.profile, counter.plans, outcome.Done, outcome.Changes)
		}
	}
}

// unlabelling is an admission webhook that takes a label off whatever is written.
type unlabelling struct{ *world }

func (u unlabelling) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	change.After = change.After.DeepCopyObject().(resource.Object)
	delete(change.After.GetLabels(), labels.Tenant)
	return u.world.Write(ctx, change)
}

func TestAQuotaThatIsNotStoredAsSentIsNoSuccess(t *testing.T) {
	w := newWorld(t, "version: 1")
	w.label(here, "tenant=acme")
	w.converge(here)
	w.configure("version: 1\nprofiles: {default: {quota: {pods: 1}}}")
	if outcome := plan.Converge(t.Context(), w.view(), here, unlabelling{w}); len(outcome.Failed) == 0 {
		t.Errorf("nothing failed in %v", outcome.Done)
	}
}

// Other members admit a namespace by its label, so traffic is cut for as long as that is late.
func TestNoLabelIsPostponed(t *testing.T) {
	w := newWorld(t, `version: 1
tenants: {acme: {namespaceLabels: {pod-security.kubernetes.io/enforce: baseline}}}
meshes: {main: {namespace: istio-system}}
messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}`)
	w.label(here, "tenant=acme", "mesh=main", "messaging=events")
	view := w.view()
	view.Postpone = func() bool { return true }
	if outcome := plan.Converge(t.Context(), view, here, w); !outcome.Pending {
		t.Errorf("the plan after %v was not postponed", outcome.Done)
	}
	w.wantWrites(here)
}
