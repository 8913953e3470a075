package uninstall

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
)

// peoplesOwn is what has the installation's label and stays.
func peoplesOwn() []string {
	return []string{
		"configmaps/hedgerow-system/events-workloads", "configmaps/hedgerow-system/hedgerow-config",
		"namespaces/hedgerow-system",
	}
}

// rehearsed makes a dry run and then the real one, which must be as the dry run said.
func rehearsed(t *testing.T, daemon *harness.Daemon, flags string, code int) report {
	t.Helper()
	before := inventory(t).versions()
	predicted := uninstall(t, flags+" --dry-run", code)
	wantSame(t, "the cluster after a dry run", before, inventory(t).versions())

	stopWithDeployment(t, daemon)
	done := uninstall(t, flags, code)
	wantSame(t, "dryRun of the two", []bool{true, false}, []bool{predicted.DryRun, done.DryRun})
	wantSame(t, "the changes, against the dry run", predicted.Changes, done.Changes)
	wantSame(t, "what is left, against the dry run", predicted.Left, done.Left)
	wantSame(t, "what stays of the installation", peoplesOwn(), inventory(t).labelled("name"))
	return done
}

// content gives what people can see of each object, so that one that was changed and put back compares equal.
func (all objects) content(keys []string) objects {
	some := objects{}
	for _, key := range keys {
		if obj := all[key].DeepCopy(); obj != nil {
			obj.SetResourceVersion("")
			obj.SetGeneration(0)
			obj.SetManagedFields(nil)
			some[key] = obj
		}
	}
	return some
}

// startAfresh takes away what another test has left of hedgerow.
func startAfresh(t *testing.T) {
	t.Helper()
	kubectl(t, "annotate namespace bus ada --overwrite hedgerow.dev/drop=messaging,notebooks")
	hedgerow(t, "uninstall --purge", 0)
	kubectl(t, "annotate namespace bus ada hedgerow.dev/drop-")
	kubectl(t, "apply --validate=false -f testdata/cluster.yaml")
}

func TestPurgeLeavesOnlyWorkloadsAndFencesOverPods(t *testing.T) {
	startAfresh(t)
	written := []string{
		"namespaces/shop", "namespaces/vision", "namespaces/istio-system", "kialis/istio-system/kiali",
		"rolebindings/istio-system/viewers", "networkpolicies/shop/own-policy", "configmaps/vision/gpu",
		"notebooks/ada/lab", "pods/bus/kafka-0", "secrets/default/regcred", "configmaps/default/corp-ca",
	}
	pristine := inventory(t)
	daemon := install(t)
	running := inventory(t)
	wantSame(t, "a label that the tenant overrides", "restricted",
		running["namespaces/shop"].GetLabels()["pod-security.kubernetes.io/warn"])
	wantSame(t, "an annotation that it overrides", "acme", running["namespaces/shop"].GetAnnotations()["cost-centre"])

	done := rehearsed(t, daemon, "--purge", 1)
	kinds := slices.Compact(mapped(done.Changes, func(c change) string { return c.Kind }))
	wantSame(t, "the order", []string{
		"ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy", "Deployment", "ClusterRoleBinding", "RoleBinding",
	}, kinds[:5])
	now := inventory(t)
	wantSame(t, "what people wrote", pristine.content(written), now.content(written))
	var fences []string
	for _, key := range now.labelled("managed-by") {
		if name, ok := strings.CutPrefix(key, "networkpolicies/"); ok {
			fences = append(fences, name)
			wantSame(t, "the version of "+key, running.versions()[key], now.versions()[key])
		}
	}
	if len(done.Left) != 2 || len(fences) != 3 {
		t.Fatalf("want the broker's fence, and the notebooks' with its exception; got %q and %+v", fences, done.Left)
	}
	hedgerow(t, "uninstall --purge", 1, "run this again",
		"left in ada: WaitingForPods: NetworkPolicy hedgerow-notebooks", "hedgerow.dev/drop=notebooks",
		"left in bus: WaitingForPods: NetworkPolicy hedgerow-messaging-kafka", "hedgerow.dev/drop=messaging")

	kubectl(t, "annotate namespace bus --overwrite hedgerow.dev/drop=workloads,messaging")
	kubectl(t, "delete pod -n ada lab-0")
	hedgerow(t, "uninstall --purge", 0, "hedgerow is uninstalled")
	kubectl(t, "annotate namespace bus --overwrite hedgerow.dev/drop=workloads")

	now, written = inventory(t), append(written, "namespaces/bus", "namespaces/ada")
	wantSame(t, "what people wrote", pristine.content(written), now.content(written))
	const broker = "statefulsets/bus/kafka"
	wantSame(t, "what stays of the daemon's work", []string{broker}, now.labelled("managed-by"))
	wantSame(t, "the broker's version", running.versions()[broker], now.versions()[broker])
	wantSame(t, "the Leases", "", kubectl(t, "get leases -o name -n "+harness.Namespace))
	wantSame(t, "a further run", []change{}, uninstall(t, "--purge", 0).Changes)
}

func mapped[T, U any](from []T, f func(T) U) []U {
	to := make([]U, len(from))
	for i, item := range from {
		to[i] = f(item)
	}
	return to
}

func TestKeepChangesNothingAndAReinstallWritesNothing(t *testing.T) {
	daemon := install(t)
	before := inventory(t)
	notes := strings.Join(rehearsed(t, daemon, "--keep", 0).Notes, "\n")
	if !strings.Contains(notes, "copies of ConfigMap corp-ca, Secret regcred stay") ||
		!strings.Contains(notes, "hedgerow-ledger-acme") {
		t.Errorf("the notes do not say what stays: %s", notes)
	}
	want := before.versions()
	for _, key := range before.labelled("name") {
		if !slices.Contains(peoplesOwn(), key) {
			delete(want, key)
		}
	}
	wantSame(t, "the cluster", want, inventory(t).versions())

	// The manifests hold a config of their own, which install replaces before it starts the daemon.
	mark := cluster.Audit.Mark()
	daemon = install(t)
	requests := cluster.RequestsSince(t, mark)
	wantSame(t, "the writes of a new daemon", "", requests.Writes().Where(func(r harness.Request) bool {
		return r.Resource != "leases" && r.Resource != "events"
	}).String())

	t.Run("break-glass is closed", func(t *testing.T) {
		kubectl(t, "annotate namespace shop hedgerow.dev/open-until="+time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
		kubectl(t, "wait namespace/shop --for=condition=hedgerow.dev/Warning")
		kubectl(t, `patch -n shop networkpolicy hedgerow-open-egress -p {"metadata":{"finalizers":["example.com/slow"]}}`)
		stopWithDeployment(t, daemon)
		hedgerow(t, "uninstall --keep", 1, "delete NetworkPolicy shop/hedgerow-open-ingress", "example.com/slow")
		kubectl(t, `patch -n shop networkpolicy hedgerow-open-egress -p {"metadata":{"finalizers":null}}`)
		hedgerow(t, "uninstall --keep", 0)
		wantSame(t, "the daemon's work", before.labelled("managed-by"), inventory(t).labelled("managed-by"))
		kubectl(t, "annotate namespace shop hedgerow.dev/open-until-")
	})
}

func TestAnInterruptedRunCanBeMadeAgain(t *testing.T) {
	daemon := install(t)
	kubectl(t, "annotate namespace shop hedgerow.dev/paused=true")
	binary, err := cluster.Binary(t.Context())
	harness.Must(t, err)
	var stderr strings.Builder
	cmd := exec.Command(binary, "uninstall", "--purge", "--kubeconfig", cluster.Kubeconfig)
	cmd.Stderr = &stderr
	first, err := child.Start(cmd)
	harness.Must(t, err)

	// Nobody stops the daemon, so the run waits for it.
	harness.Must(t, harness.Poll(t.Context(), harness.Patience, deploymentGone))
	harness.Must(t, first.Signal(os.Interrupt))
	code, err := first.Wait(t.Context())
	harness.Must(t, err)
	if code != 2 || !strings.Contains(stderr.String(), "run it again") {
		t.Errorf("want exit code 2 and the next step, got %d and: %s", code, &stderr)
	}
	halfway := inventory(t)
	ofGuard := func(key string) bool { return strings.HasPrefix(key, "validating") }
	if slices.ContainsFunc(halfway.labelled("name"), ofGuard) {
		t.Errorf("the guard outlasts the Deployment: %q", halfway.labelled("name"))
	}
	hedgerow(t, "uninstall --purge --namespace default", 2, "the daemon is in namespace hedgerow-system, not default")

	_, err = daemon.Stop(t.Context())
	harness.Must(t, err)
	hedgerow(t, "uninstall --purge", 1, "left in shop: Paused", "left in bus: WaitingForPods")
	inShop := func(all objects) map[string]string {
		versions := all.versions()
		maps.DeleteFunc(versions, func(key, _ string) bool { return all[key].GetNamespace() != "shop" })
		return versions
	}
	wantSame(t, "the paused namespace", inShop(halfway), inShop(inventory(t)))

	kubectl(t, "annotate namespace shop hedgerow.dev/paused-")
	hedgerow(t, "uninstall --purge", 1, "delete ResourceQuota shop/hedgerow-tenant")
	now := inventory(t)
	wantSame(t, "what stays in it", []string{"networkpolicies/shop/own-policy"}, slices.Collect(maps.Keys(inShop(now))))
	wantSame(t, "what stays of the installation", peoplesOwn(), now.labelled("name"))
}

// account gives the kubeconfig of a new ServiceAccount, once that has the rules. They must let it list pods.
func account(t *testing.T, name, rules string) string {
	t.Helper()
	apply(t, fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]}`,
		name, rules))
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), "default", name)
	harness.Must(t, err)
	cluster.Eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "--kubeconfig", kubeconfig, "auth", "can-i", "list", "pods")
		return err
	})
	return kubeconfig
}

// deadServer gives a kubeconfig for a listener on loopback that never answers, and the listener.
func deadServer(t *testing.T) (string, net.Listener) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	harness.Must(t, err)
	for _, server := range config.Clusters {
		server.Server = "https://" + listener.Addr().String()
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Must(t, clientcmd.WriteToFile(*config, path))
	return path, listener
}

func TestTheLastAdviceSparesASharedNamespace(t *testing.T) {
	startAfresh(t)
	apply(t, shipped)
	said := hedgerow(t, "uninstall --keep", 0, "you run: kubectl ").Stdout
	_, advice, _ := strings.Cut(said, "you run: kubectl ")
	wantSame(t, "what the advice deletes", "configmap/hedgerow-config\n", kubectl(t, advice+" --dry-run=server -o name"))
}

func TestAMistakeChangesNothing(t *testing.T) {
	apply(t, shipped)
	// It may read all, and delete all that goes before the ClusterRoles.
	almost := account(t, "almost", `{apiGroups: ["*"], resources: ["*"], verbs: [get, list]},
  {apiGroups: ["", apps, policy, admissionregistration.k8s.io, monitoring.coreos.com], resources: ["*"],
    verbs: [delete]},
  {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, rolebindings, roles], verbs: [delete]}`)
	dead, listener := deadServer(t)
	before := inventory(t).versions()
	refused := func(flags string, phrases ...string) {
		t.Helper()
		wantSame(t, "the output of "+flags, "", hedgerow(t, "uninstall "+flags, 2, phrases...).Stdout)
	}
	refused("", "one of --keep and --purge")
	refused("--keep --purge", "one of --keep and --purge")
	refused("--keep shop", "shop")
	refused("--keep --request-timeout 0", "is not above zero")
	refused("--keep --namespace Shop", "not a valid namespace name")
	refused("--purge --namespace shop", "hedgerow-system, not shop", "--namespace")
	refused("--purge --kubeconfig "+almost, `cannot delete resource "clusterroles"`,
		"grant that right", "nothing was changed")
	refused("--keep --request-timeout 200ms --kubeconfig "+dead, listener.Addr().String(),
		"check that the API server is up")
	harness.Must(t, listener.Close())
	refused("--keep --kubeconfig "+dead, "connection refused", "check that the API server is up")
	wantSame(t, "the cluster", before, inventory(t).versions())
}

func TestPurgeFindsTheCopiesOfADroppedEntry(t *testing.T) {
	startAfresh(t)
	const state = `{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-state, namespace: hedgerow-system},
  data: {config.yaml: "version: 1", copies: '[{"apiVersion": "v1", "kind": "Secret", "name": "old", "listed": true}]'}}`
	apply(t, state+`
---
{apiVersion: v1, kind: Secret, metadata: {name: old, namespace: shop,
  labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: tenant, hedgerow.dev/copy: "true"}}}`)
	blind := account(t, "blind", `
  {apiGroups: [""], verbs: ["*"], resources: [namespaces, configmaps, services, serviceaccounts, resourcequotas,
    limitranges, pods]},
  {verbs: ["*"], resources: ["*"], apiGroups: [apps, policy, networking.k8s.io, policy.networking.k8s.io, cilium.io,
    rbac.authorization.k8s.io, admissionregistration.k8s.io, monitoring.coreos.com, coordination.k8s.io,
    discovery.k8s.io, kiali.io, kubeflow.org, k8s.cni.cncf.io]}`)
	hedgerow(t, "uninstall --purge --kubeconfig "+blind, 1, "CopiesHeld: you may not list Secret old")
	hedgerow(t, "uninstall --purge", 0, "delete Secret shop/old")
}
