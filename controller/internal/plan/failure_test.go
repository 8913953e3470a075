package plan_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Each of these is a mistake or a change that comes while something else is already failing.

func TestAnUnknownProfileLetsNobodyIntoHalfAProfile(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("shop", "tenant=acme")
	w.refuse = named("NetworkPolicy")
	w.converge("shop")
	w.label("shop", "profile=strikt")
	w.wantWrites("shop")
}

func TestADropThatWasLeftLyingUncoversNothing(t *testing.T) {
	w := shop(t, "messaging=events")
	w.annotate("shop", labels.Drop, "messaging")
	w.converge("shop")
	w.add(resource.Pod, kafkaPod)
	w.configure(strings.Replace(baseConfig, "name=kafka", "name=kafak", 1))
	w.wantReasons(w.converge("shop"), model.WaitingForPods)

	w.annotate("shop", labels.Drop, "")
	w.wantReasons(w.converge("shop"), model.WaitingForPods)
	w.annotate("shop", labels.Drop, "messaging")
	w.wantWrites("shop", "patch Namespace shop", "delete NetworkPolicy messaging-kafka-*", "patch Namespace shop")
}

func TestAForgedMembershipGoesWhileACopyIsRefused(t *testing.T) {
	for want, joined := range map[string]bool{"main": true, "": false} {
		w := shop(t, "mesh=main")
		if !joined {
			w = newWorld(t, baseConfig)
		}
		w.add(resource.RoleBinding,
			`{metadata: {name: t, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}},
			roleRef: {kind: ClusterRole, name: x}}`)
		w.refuse = named("RoleBinding")
		w.label("shop", "mesh=main", labels.MemberOf+"=other")
		if got := w.converge("shop").Namespace.Labels[labels.MemberOf]; got != want {
			t.Errorf("member-of is %q, want %q", got, want)
		}
	}
}

type unlistedNotebooks struct{ model.Cluster }

func (u unlistedNotebooks) Served(kind resource.Kind) error {
	if kind == notebook.Kind {
		return errRefused
	}
	return u.Cluster.Served(kind)
}

func TestNotebooksThatCannotBeListedKeepTheirProxies(t *testing.T) {
	w := newWorld(t, baseConfig+"notebooks: {preset: odh}\n")
	w.label("shop", "notebooks=true")
	notebook := w.add(notebook.Kind, `{kind: Notebook, metadata: {name: nb, namespace: shop, uid: u}}`)
	w.converge("shop")
	w.Remove(notebook)
	view := w.view()
	view.Cluster = unlistedNotebooks{view.Cluster}
	outcome := plan.Converge(context.Background(), view, "shop", w)
	if w.wantReasons(outcome, model.APIMissing); len(outcome.Done) > 0 || len(outcome.Owned) != 2 {
		t.Errorf("wrote %v, and has %d policies", outcome.Done, len(outcome.Owned))
	}
}

func TestAccessIsRevokedWhileTheQuotaIsRefused(t *testing.T) {
	w := shop(t, "tenant=acme")
	w.configure(strings.NewReplacer("acme-devs", "new-devs", "profiles:\n", "profiles:\n  default: {quota: {pods: 5}}\n").
		Replace(baseConfig))
	w.refuse = named("ResourceQuota")
	if outcome := w.wantWrites("shop", "update RoleBinding tenant-access-acme-edit"); len(outcome.Changes) != 2 {
		t.Errorf("still to do: %v; want the quota and the new group", outcome.Changes)
	}
	w.refuse = nil
	w.wantWrites("shop", "update ResourceQuota tenant", "update RoleBinding tenant-access-acme-edit")
}

func TestAClientKeepsItsWayToBrokersWhoseRecordIsUnreadable(t *testing.T) {
	w := shop(t, "messaging=events")
	w.label("bus", "messaging=events")
	w.converge("bus")
	w.label("app", "tenant=acme", labels.ClientPrefix+"shop=true", labels.ClientPrefix+"bus=true")
	w.converge("app")
	w.annotate("bus", labels.Applied, "x")
	w.wantReasons(w.wantWrites("app"), model.BrokersMissing)
}

func TestARefusedRestartIsRecordedOnce(t *testing.T) {
	w := newWorld(t, strings.Replace(baseConfig, "  events:\n", "  events:\n    restart: true\n", 1))
	w.label("shop", "messaging=events")
	w.add(resource.Pod, `{metadata: {name: k, namespace: shop, uid: p, labels: {name: kafka},
		ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: k, uid: s, controller: true}]}}`)
	w.add(resource.StatefulSet,
		`{metadata: {name: k, namespace: shop}, status: {replicas: 1, readyReplicas: 1, updatedReplicas: 1}}`)
	w.refuse = named("StatefulSet")
	w.converge("shop")
	w.now = w.now.Add(10 * time.Second)
	if outcome := w.wantWrites("shop"); len(outcome.Failed) != 1 {
		t.Errorf("got the failures %v, want the restart's", outcome.Failed)
	}
}

func TestARuleNeverStandsWithoutItsWall(t *testing.T) {
	w := newWorld(t, "version: 1\nprofiles: {default: {quota: none, containerDefaults: none}}\n"+
		"tenants: {acme: {network: {isolate: ingress, ingress: [{namespace: gateway}]}}}")
	w.label("shop", "tenant=acme")
	w.refuse = named("tenant-ingress")
	w.wantWrites("shop")
	w.refuse = nil
	w.converge("shop")
	w.label("shop", "tenant-")
	w.refuse = named("tenant-rules")
	w.wantWrites("shop")
}
