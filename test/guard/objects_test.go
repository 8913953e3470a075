package guard

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	wall       = "hedgerow-tenant-ingress"
	podSetting = `labels: {hedgerow.dev/pod-setting: "true"}`
	ourLabels  = "labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: team}"
)

func TestTenantCannotRemoveItsWalls(t *testing.T) {
	source := home(t, "walls-team", "hedgerow.dev/team=walls", "hedgerow.dev/space=team")
	root.may(t, configMaps.create(source, "name: proxy, "+podSetting, "data: {desc: Proxy}"))
	ns := home(t, "walls", "hedgerow.dev/tenant=acme", "hedgerow.dev/mesh=main", "hedgerow.dev/notebooks=true",
		"hedgerow.dev/team=walls", "hedgerow.dev/space=user")
	access, err := cluster.Client.RbacV1().RoleBindings(ns).List(t.Context(),
		metav1.ListOptions{LabelSelector: "hedgerow.dev/feature=tenant"})
	harness.Must(t, err)

	for _, owned := range []struct {
		kind       kind
		name, edit string
	}{
		{policies, wall, openPolicy},
		{policies, "hedgerow-notebooks", openPolicy},
		{quotas, "hedgerow-tenant", "spec: {hard: {pods: 999}}"},
		{limitRanges, "hedgerow-tenant", "spec: {limits: []}"},
		{bindings, access.Items[0].Name, "subjects: [{kind: User, name: friend}]"},
		{podDefaults, "proxy", "spec: {desc: Mine}"},
		{attachments, "istio-cni", "spec: {config: mine}"},
	} {
		at := owned.kind.at(ns, owned.name)
		tenant.may(t, get(at))
		tenant.mayNot(t, manage, remove(at), patch(at, owned.edit), patch(at, "metadata: {labels: null}"),
			annotate(at, "hedgerow.dev/carve-outs=9"), patch(at, "metadata: {finalizers: [example.com/hold]}"),
			patch(at, "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}"),
			remove(owned.kind.at(ns)).dry())
		root.may(t, patch(at, owned.edit).dry(), remove(at).dry())
	}
	tenant.mayNot(t, manage,
		patch(quotas.at(ns, "hedgerow-tenant", "status"), "status: {hard: {pods: 999}}"),
		policies.create(ns, "name: hedgerow-mine", openPolicy),
		policies.create(ns, "generateName: hedgerow-", openPolicy),
		quotas.create(ns, "name: hedgerow-mine", ""),
		limitRanges.create(ns, "name: hedgerow-mine", ""),
		bindings.create(ns, "name: hedgerow-mine", viewBinding),
		podDefaults.create(ns, "name: mine, "+ourLabels, ""),
		attachments.create(ns, "name: mine, "+ourLabels, ""))
	platformAdmin.may(t, remove(policies.at(ns, wall)))
	tenant.may(t, get(policies.at(ns, wall)))
}

func TestCiliumPolicyIsGuardedLikeTheWalls(t *testing.T) {
	// The guard goes by the name, so a namespace that the daemon leaves alone will do.
	ns := home(t, "cilium")
	at, create := cilium.at(ns, "hedgerow-tenant"), cilium.create(ns, "name: hedgerow-tenant", "spec: {egress: []}")
	tenant.mayNot(t, manage, create)
	root.may(t, create)
	tenant.mayNot(t, manage, patch(at, openCilium), patch(at, "spec: null"), remove(at), remove(cilium.at(ns)))
	plugin.mayNot(t, manage, patch(at, openCilium))
	plugin.may(t, patch(at, "status: {conditions: []}"))
	platformAdmin.may(t, remove(at))
}

func TestOrdinaryWork(t *testing.T) {
	ns := home(t, "work", "hedgerow.dev/tenant=acme")
	for k, content := range map[kind]string{
		policies: openPolicy, cilium: openCilium, bindings: viewBinding, pods: plainPod,
		quotas: "", limitRanges: "", configMaps: "", podDefaults: "", attachments: "",
	} {
		tenant.may(t, k.create(ns, "name: mine", content), label(k.at(ns, "mine"), "a=b"), remove(k.at(ns, "mine")))
	}
	tenant.may(t, configMaps.create(ns, "name: hedgerow-notes", ""), remove(configMaps.at(ns)))
}

func TestNetworkPluginKeepsItsFinalizers(t *testing.T) {
	at := policies.at(home(t, "plugin", "hedgerow.dev/tenant=acme"), wall)
	plugin.may(t, patch(at, "metadata: {finalizers: [example.com/plugin]}"), patch(at, "metadata: {finalizers: null}"))
	plugin.mayNot(t, manage, patch(at, openPolicy), label(at, "a=b"), remove(at),
		patch(at, "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}"))
}

func TestMeshTemplates(t *testing.T) {
	const template = "labels: {hedgerow.dev/mesh-template: other}"
	ns := home(t, "control-plane")
	for k, content := range map[kind]string{policies: openPolicy, bindings: viewBinding} {
		root.may(t, k.create(ns, "name: template, "+template, content))
		tenant.may(t, k.create(ns, "name: plain", content))
		tenant.mayNot(t, manage, k.create(ns, "name: mine, "+template, content),
			label(k.at(ns, "plain"), "hedgerow.dev/mesh-template=other"),
			label(k.at(ns, "template"), "hedgerow.dev/mesh-template-"), remove(k.at(ns, "template")))
	}
}

func TestPodSettings(t *testing.T) {
	ns := home(t, "vision", "hedgerow.dev/team=vision", "hedgerow.dev/space=team")
	at := configMaps.at(ns, "proxy")
	lead.may(t, configMaps.create(ns, "name: proxy, "+podSetting, "data: {desc: Proxy}"))
	tenant.may(t, configMaps.create(ns, "name: plain", ""))
	tenant.mayNot(t, use("teams", "vision"), configMaps.create(ns, "name: mine, "+podSetting, ""),
		patch(at, "data: {desc: Mine}"), label(at, "hedgerow.dev/pod-setting-"), annotate(at, "hedgerow.dev/paused=true"),
		label(configMaps.at(ns, "plain"), "hedgerow.dev/pod-setting=true"), remove(at), remove(configMaps.at(ns)))
	lead.may(t, patch(at, "data: {desc: New}"), remove(at))

	other := home(t, "speech", "hedgerow.dev/team=speech", "hedgerow.dev/space=team")
	lead.mayNot(t, use("teams", "speech"), configMaps.create(other,
		`name: proxy, labels: {hedgerow.dev/pod-setting: "true", hedgerow.dev/team: vision}`, ""))

	teamless := home(t, "teamless")
	early := configMaps.create(teamless, "name: early, "+podSetting, "")
	lead.mayNot(t, manage, early)
	root.may(t, early)
	tenant.may(t, label(configMaps.at(teamless, "early"), "hedgerow.dev/pod-setting-").dry(),
		remove(configMaps.at(teamless, "early")))
}

// waitPodsCounted waits until the quota controller has written this count.
func waitPodsCounted(t *testing.T, namespace string, want int64) {
	t.Helper()
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		quota, err := cluster.Client.CoreV1().ResourceQuotas(namespace).Get(ctx, "hedgerow-tenant", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if used, counted := quota.Status.Used["pods"]; !counted || used.Value() != want {
			return fmt.Errorf("the quota's status is %v, and should count %d pods", quota.Status.Used, want)
		}
		return nil
	})
}

func TestBackstopIsGuardedLikeTheWalls(t *testing.T) {
	const group = "policy.networking.k8s.io"
	const marks = "{app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: backstop}"
	for _, c := range []struct {
		kind       kind
		name, mark string
	}{
		{kind{group + "/v1alpha2", "ClusterNetworkPolicy", "clusternetworkpolicies"}, "hedgerow-backstop-baseline", "{}"},
		{kind{group + "/v1alpha1", "AdminNetworkPolicy", "adminnetworkpolicies"}, "hedgerow-backstop-never-1", "{}"},
		{kind{group + "/v1alpha1", "BaselineAdminNetworkPolicy", "baselineadminnetworkpolicies"}, "default", marks},
	} {
		// The daemon lacks the right to prune them here.
		at, create := c.kind.at("", c.name), c.kind.create("", "name: "+c.name+", labels: "+c.mark, "spec: {}")
		plugin.may(t, c.kind.create("", "name: default", "spec: {}"), remove(c.kind.at("", "default")))
		plugin.mayNot(t, manage, create)
		root.may(t, create)
		plugin.mayNot(t, manage, patch(at, "spec: {priority: 99}"), label(at, "hedgerow.dev/feature=other"), remove(at))
		root.may(t, remove(at))
	}
}
