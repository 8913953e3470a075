package doctor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestSoundInstallation(t *testing.T) {
	want(t, "", "ok platform: no cloud", "ok platform: link-local", "unknown enforcement: --probe",
		"ok addresses: "+harness.DNSServiceIP, "ok addresses: "+harness.APIEndpointIP, "unknown pod-addresses",
		"ok daemon: leads", "ok config: accepted", "ok rights", "warning guard: not installed")
}

// The daemon's ServiceAccount is the one that the audit log follows, so it is lent every right.
func TestNothingIsWritten(t *testing.T) {
	stopDaemon(t)
	create(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: lent},
  roleRef: {kind: ClusterRole, name: cluster-admin},
  subjects: [{kind: ServiceAccount, name: hedgerow, namespace: hedgerow-system}]}`)
	mark := cluster.Audit.Mark()
	want(t, "--kubeconfig="+cluster.DaemonKubeconfig, "fault daemon: no daemon holds the Lease", "ok rights")
	requests := cluster.RequestsSince(t, mark)
	reviews := requests.Writes().Resource("subjectaccessreviews") // The server stores none.
	if len(reviews) == 0 || len(requests.Writes()) != len(reviews) {
		t.Errorf("want access reviews and no other write:\n%s", requests.Writes())
	}
}

func TestShippedViewerSeesAllButTheRights(t *testing.T) {
	lines := want(t, account(t, "viewer", "hedgerow-viewer"), "ok platform: no cloud", "ok daemon", "ok config",
		"warning guard", "unknown rights: subjectaccessreviews", "unknown pod-addresses: no pod")
	if text := strings.Join(lines, "\n"); strings.Count(text, "could not be read") != 1 {
		t.Errorf("more than the rights could not be read:\n%s", text)
	}
}

func TestWhatCannotBeReadIsNoPass(t *testing.T) {
	create(t, clusterRole("nothing", ""))
	lines := want(t, account(t, "nobody", "nothing"), "unknown platform: forbidden", "unknown enforcement",
		"unknown addresses", "unknown daemon", "unknown config", "unknown rights", "unknown guard")
	if slices.ContainsFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "unknown ") }) {
		t.Errorf("something was told without a right to read it: %q", lines)
	}
}

func TestBeforeInstalling(t *testing.T) {
	create(t, daemonSet("cilium"))
	want(t, "--namespace=elsewhere", "warning daemon: not installed in namespace elsewhere",
		"ok platform: detected cilium", "ok enforcement", "ok addresses: "+harness.DNSServiceIP)

	tenant(t, "orphan")
	want(t, "--namespace=elsewhere", "fault daemon: nothing maintains the walls of orphan")
}

func TestConfigThatIsNotInForce(t *testing.T) {
	configure(t, "tenats: {}")
	want(t, "", "fault config: tenats")

	stopDaemon(t)
	configure(t, "tenants: {acme: {}}")
	want(t, "", "warning config: yet to accept", "fault daemon: Lease")
}

func TestMissingRights(t *testing.T) {
	rules := cluster.MustKubectl(t, "get", "role", "hedgerow", "--namespace", harness.Namespace, "-o", "jsonpath={.rules}")
	setRules := func(rules string) {
		cluster.MustKubectl(t, "patch", "role", "hedgerow", "--namespace", harness.Namespace, "--patch",
			`{"rules": `+rules+`}`)
	}
	t.Cleanup(func() { setRules(rules) })
	setRules(strings.ReplaceAll(rules, `"hedgerow-config"`, `"another"`))
	want(t, "", "fault rights: ServiceAccount hedgerow may not get configmaps hedgerow-config;")
}

func TestGuard(t *testing.T) {
	guard := filepath.Join(cluster.Root, "manifests/guard")
	t.Cleanup(func() { cluster.MustKubectl(t, "delete", "--ignore-not-found", "-k", guard) })
	cluster.MustKubectl(t, "apply", "-k", guard)
	want(t, "", "ok guard")

	optIn := filepath.Join(guard, "components/require-tenant")
	t.Cleanup(func() { cluster.MustKubectl(t, "delete", "-k", optIn) })
	cluster.MustKubectl(t, "apply", "-k", optIn)
	configure(t, "cluster: {exclude: [kube-*, gke-*]}")
	want(t, "", "warning guard: does not refuse the excluded names gke-*,")

	cluster.MustKubectl(t, "patch", "validatingadmissionpolicybinding", "hedgerow-namespaces",
		"--patch", `{"spec": {"validationActions": ["Warn"]}}`)
	cluster.MustKubectl(t, "delete", "validatingadmissionpolicy", "hedgerow-objects")
	cluster.MustKubectl(t, "delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", "hedgerow-pod-settings")
	want(t, "", "fault guard: hedgerow-namespaces, hedgerow-objects, hedgerow-pod-settings")
}

// tenant makes a namespace, and returns once it has its walls. It opts out when the test ends.
func tenant(t *testing.T, name string) {
	t.Helper()
	cluster.MustKubectl(t, "create", "namespace", name)
	cluster.MustKubectl(t, "label", "namespace", name, "hedgerow.dev/tenant=acme")
	t.Cleanup(func() { cluster.MustKubectl(t, "label", "namespace", name, "hedgerow.dev/tenant-") })
	cluster.MustKubectl(t, "wait", "namespace", name, "--for=condition=hedgerow.dev/Ready", "--timeout",
		harness.Patience.String())
}
