package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const reconciles = "hedgerow_reconcile_duration_seconds_count"

func TestResyncAndRestartWriteNothing(t *testing.T) {
	serial(t)
	tenant, mesh, stack := unique("acme"), unique("mesh"), unique("events")
	// Each value here is one that the API server completes or spells differently.
	setConfig(t, meshAndStack+`
profiles:
  limits-only: {extends: none, containerDefaults: {limits: {cpu: 1000m, memory: 1024Mi}}}
tenants:
  %[4]s:
    id: id-%[4]s
    quota: {requests.cpu: 1000m, requests.memory: 0.5Gi}
    namespaceLabels: {tier: gold}
    access: [{clusterRole: edit, groups: [devs], users: [lead], serviceAccounts: [ci/deployer]}]
    network:
      ingress: [{namespace: default, ports: [80, http]}]
      egress: [{cidrs: [10.20.0.1, "fd00:20:0::/48"], ports: [8000-8100, 53/udp]}]
`, mesh, newNamespace(t), stack, tenant)
	home := newNamespace(t, tenantIs+tenant, meshIs+mesh, messagingIs+stack)
	client := newNamespace(t, tenantIs+tenant, profileIs+"limits-only", clientOf(home))
	failing, warned := newNamespace(t, meshIs+"absent"), newNamespace(t, tenantIs+tenant)
	createPolicy(t, warned, "allow-all", `{podSelector: {}, ingress: [{}]}`)
	waitReady(t, home, client)
	waitReason(t, failing, "UnknownMesh")
	waitWarning(t, warned, "IsolationWidened")
	wantQuietResync(t, home, client, failing, warned)
}

func TestDefaultedPodSettingAndNotebookCostNoWrite(t *testing.T) {
	serial(t)
	setConfig(t, "notebooks: {preset: odh}")
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "proxy", "d", `
env:
tolerations: []
sidecars:
  - name: proxy
    image: example.invalid/proxy
    ports: [{containerPort: 9000}, {containerPort: 9001, protocol: UDP}]
    readinessProbe: {grpc: {port: 9000}}
    resources: {limits: {cpu: 0.5, memory: 1024Mi, example.com/gpu: 1}}`)
	createNotebook(t, user, "lab")
	label(t, user, notebooksOn)
	wantReach(t, allowedOnly(podIn(user), notebookIn(user, "lab"), "8443"))
	waitPodDefaults(t, descs{"proxy": "d"}, user)
	waitReason(t, user, "Reconciled", "notebooks", "team")
	wantQuietResync(t, team, user)
}

func TestFullConfigsTenantIsAcceptedAndCostsNoWrite(t *testing.T) {
	serial(t)
	text := harness.ReadFile(t, cluster.Root, "controller", "internal", "config", "testdata", "full.yaml")
	// A further profile has a key of each form that the config takes, in spellings that the API server changes.
	const wide = `
profiles:
  wide:
    quota: {cpu: 1.5, memory: 1e9, ephemeral-storage: 0.5Ki, requests.ephemeral-storage: 1500M, limits.cpu: 0.0001,
      requests.storage: 1.5Ti, replicationcontrollers: 0, resourcequotas: 1k, hugepages-2Mi: 1024Mi,
      requests.hugepages-1Gi: 2Gi, requests.nvidia.com/gpu: 4, count/jobs.batch: 1000, count/pods: "9",
      gold.storageclass.storage.k8s.io/requests.storage: 500Gi,
      gold.storageclass.storage.k8s.io/persistentvolumeclaims: 5}
    containerDefaults: {limits: {ephemeral-storage: 0.5Gi, hugepages-2Mi: 4Mi, nvidia.com/gpu: 1}}
`
	putConfig(t, strings.Replace(text, "\nprofiles:\n", wide, 1))
	namespaces := []string{"acme-dev", "acme-prod"}
	for _, listed := range namespaces {
		t.Cleanup(func() { deleteNamespace(t, listed) })
		cluster.Eventually(t, func() error {
			_, err := cluster.Client.CoreV1().Namespaces().Get(harness.Context(t), listed, metav1.GetOptions{})
			return err
		})
	}
	for _, profile := range []string{"default", "unlimited", "wide"} {
		namespaces = append(namespaces, newNamespace(t, tenantIs+"acme", profileIs+profile))
	}
	waitReady(t, namespaces...)
	waitQuota(t, "acme-dev", quantities{"pods": "200", "secrets": "100"})
	waitQuota(t, namespaces[len(namespaces)-1], quantities{"requests.nvidia.com/gpu": "4", "hugepages-2Mi": "1Gi"})
	wantQuietResync(t, namespaces...)
}

// wantQuietResync restarts the daemon and lets it resync. That may cost no write, and in these namespaces no read but
// of pods.
func wantQuietResync(t *testing.T, namespaces ...string) {
	t.Helper()
	settle(t)

	mark := cluster.Audit.Mark()
	restartDaemon(t, "--resync", "1s")
	// One round goes over every namespace at most, so this many reconciles need a resync.
	all, err := cluster.Client.CoreV1().Namespaces().List(harness.Context(t), metav1.ListOptions{})
	harness.Must(t, err)
	cluster.Eventually(t, func() error {
		if got, want := scrape(t).Sum(reconciles), float64(3*len(all.Items)); got < want {
			return fmt.Errorf("%v reconciles, want %v", got, want)
		}
		return nil
	})
	stopDaemon(t)

	requests := cluster.RequestsSince(t, mark)
	wantNoRequests(t, requests.Writes().Outside(harness.Namespace))
	for _, ns := range namespaces {
		wantNoRequests(t, requests.In(ns).Where(func(r harness.Request) bool { return r.Resource != "pods" }))
	}
}

func TestQuotaUsageEnqueuesNothing(t *testing.T) {
	serial(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitEvent(t, ns, "Applied")
	// Earlier tests' namespaces are enqueued as they go, and afterwards if the daemon had requeued them.
	waitNoneTerminating(t)
	restartDaemon(t)
	settle(t)
	mark, before := cluster.Audit.Mark(), scrape(t).Sum(reconciles)

	for used := range 100 {
		_, err := cluster.Client.CoreV1().ResourceQuotas(ns).Patch(harness.Context(t), limitsName, types.MergePatchType,
			fmt.Appendf(nil, `{"status": {"used": {"configmaps": "%d"}}}`, used), metav1.PatchOptions{}, "status")
		harness.Must(t, err)
	}
	settle(t)
	harness.Must(t, same(before, scrape(t).Sum(reconciles)))
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(ns))
}

func waitNoneTerminating(t *testing.T) {
	t.Helper()
	cluster.Eventually(t, func() error {
		list, err := cluster.Client.CoreV1().Namespaces().
			List(harness.Context(t), metav1.ListOptions{FieldSelector: "status.phase=Terminating"})
		if err == nil && len(list.Items) > 0 {
			return fmt.Errorf("%s is still terminating", list.Items[0].Name)
		}
		return err
	})
}

func TestNewNamespaceOpensNoWatch(t *testing.T) {
	serial(t)
	mark := cluster.Audit.Mark()
	ns, _ := newBrokerHome(t)
	settle(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).Verb("watch").In(ns))
}
