package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// cliStatus spells out the documented output of status, so that a change to it fails a test.
type cliStatus struct {
	Converged bool `json:"converged"`
	Config    struct {
		State    string `json:"state"`
		Revision string `json:"revision"`
		Error    string `json:"error"`
	} `json:"config"`
	Daemon struct {
		State string `json:"state"`
	} `json:"daemon"`
	Namespaces []cliNamespace `json:"namespaces"`
	Meshes     []cliMesh      `json:"meshes"`
}

type cliNamespace struct {
	Name     string   `json:"name"`
	Tenant   string   `json:"tenant"`
	Profile  string   `json:"profile"`
	Mesh     string   `json:"mesh"`
	ClientOf []string `json:"clientOf"`
	Ready    bool     `json:"ready"`
	Reason   string   `json:"reason"`
}

type cliMesh struct {
	Name    string   `json:"name"`
	Members []string `json:"members"`
	Waiting []string `json:"waiting"`
}

// cli runs a command, and wants this exit code and all the phrases in its output.
func cli(t *testing.T, line string, code int, phrases ...string) harness.Result {
	t.Helper()
	result, err := cluster.Hedgerow(harness.Context(t), strings.Fields(line)...)
	harness.Must(t, err)
	if result.Code != code {
		t.Fatalf("hedgerow %s: exit code %d, want %d\n%s%s", line, result.Code, code, result.Stdout, result.Stderr)
	}
	harness.Must(t, mentions(result.Stdout+result.Stderr, phrases...))
	return result
}

func statusOf(t *testing.T, args string, code int) cliStatus {
	t.Helper()
	var status cliStatus
	harness.Must(t, json.Unmarshal([]byte(cli(t, "status -o json "+args, code).Stdout), &status))
	return status
}

func waitConverged(t *testing.T, namespaces ...string) cliStatus {
	t.Helper()
	return statusOf(t, fmt.Sprintf("--wait --timeout %s %s", harness.Patience, strings.Join(namespaces, " ")), 0)
}

func TestStatusShowsWhoHasWhat(t *testing.T) {
	t.Parallel()
	tenant, profile, mesh, listed := unique("tenant"), unique("profile"), unique("mesh"), unique("listed")
	controlPlane := newNamespace(t)
	t.Cleanup(func() { deleteNamespace(t, listed) })
	setConfig(t, `
profiles: {%[1]s: {quota: {pods: 7}}}
tenants: {%[2]s: {profile: %[1]s, namespaces: [%[3]s]}}
meshes: {%[4]s: {namespace: %[5]s}}`, profile, tenant, listed, mesh, controlPlane)
	member := createNamespace(t, unique("member"), tenantIs+tenant, profileIs+"default", meshIs+mesh, clientOf(listed))

	status := waitConverged(t, member, controlPlane, listed, member)
	harness.Must(t, same([]cliNamespace{
		{Name: listed, Tenant: tenant, Profile: profile, Ready: true, Reason: "Reconciled"},
		{Name: member, Tenant: tenant, Profile: "default", Mesh: mesh, ClientOf: []string{listed}, Ready: true,
			Reason: "Reconciled"},
		{Name: controlPlane, Reason: "Unmanaged"},
	}, status.Namespaces))
	harness.Must(t, same([]cliMesh{{Name: mesh, Members: []string{member}, Waiting: []string{}}}, status.Meshes))
	harness.Must(t, same("leading", status.Daemon.State))

	label(t, member, "hedgerow.dev/tenant-", "hedgerow.dev/profile-", "hedgerow.dev/mesh-",
		"client.hedgerow.dev/"+listed+"-")
	harness.Must(t, same([]cliNamespace{{Name: member, Reason: "Unmanaged"}}, waitConverged(t, member).Namespaces))
	harness.Must(t, same(0, len(ownedPolicies(t, member))))
}

func TestStatusSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, meshIs+"nowhere")
	cli(t, "status "+namespace, 1, "UnknownMesh", "nowhere", "Not converged")
	cli(t, "status --wait --timeout 200ms "+namespace, 1, "UnknownMesh", "Gave up after 200ms")
	cli(t, "status kube-sytem", 2, `"kube-sytem" does not exist`, `"kube-system"`)
	cli(t, "status --namespace elsewhere", 2, "elsewhere does not exist", "--namespace")
	cli(t, "check --namespace default", 2, "default has neither ConfigMap", "--namespace")
}

func TestStatusShowsAWriteThatWasRefused(t *testing.T) {
	t.Parallel()
	tenant := unique("tenant")
	setConfig(t, "tenants: {%s: {access: [{clusterRole: cluster-admin, groups: [devs]}]}}", tenant)
	namespace := newNamespace(t, tenantIs+tenant)
	waitReason(t, namespace, "WriteFailed")
	cli(t, "status "+namespace, 1, "WriteFailed: ", "cluster-admin", "create RoleBinding")
}

func TestStatusIsNotFooledByAStaleCondition(t *testing.T) {
	serial(t)
	profile := unique("profile")
	setConfig(t, "profiles: {%s: {quota: {pods: 7}}}", profile)
	changed, mistaken := newNamespace(t, tenantIs+"acme"), newNamespace(t, tenantIs+"acme")
	steady, plain := newNamespace(t, tenantIs+"acme"), newNamespace(t)
	waitConverged(t, changed, mistaken, steady)
	stopDaemon(t)

	label(t, changed, profileIs+profile)
	label(t, mistaken, meshIs+"nowhere")
	waitReady(t, changed, mistaken)
	cli(t, "status "+changed, 1, "Pending", "update ResourceQuota", "no replica holds the Lease")
	cli(t, "status "+mistaken, 1, "UnknownMesh")
	cli(t, "status "+steady, 0, "Reconciled", "no replica holds the Lease")
	all := statusOf(t, "", 1).Namespaces
	for name, want := range map[string]bool{changed: true, steady: true, plain: false} {
		if got := slices.ContainsFunc(all, func(n cliNamespace) bool { return n.Name == name }); got != want {
			t.Errorf("%s is shown: %t, want %t", name, got, want)
		}
	}

	revision := cluster.State(t).Data["revision"]
	setConfig(t, "profiles: {%s: {quota: {pods: 8}}}", profile)
	status := statusOf(t, steady, 1)
	harness.Must(t, same([]string{"pending", revision}, []string{status.Config.State, status.Config.Revision}))
	cli(t, "check --print", 0, "pending", "pods: 7")

	startDaemon(t)
	waitConverged(t, changed)
	harness.Must(t, same("8", cluster.MustKubectl(t, "get", "quota", "-n", changed, "-o",
		"jsonpath={.items[0].spec.hard.pods}")))
}

func TestCheckAndStatusReportARejectedConfig(t *testing.T) {
	serial(t)
	profile, namespace := unique("profile"), newNamespace(t, tenantIs+"acme")
	setConfig(t, "profiles: {%s: {quota: {pods: 7}}}", profile)
	waitConverged(t, namespace)
	revision := cluster.State(t).Data["revision"]
	cli(t, "check", 0, "accepted, revision "+revision)

	// What kubectl prints is the same config, and so has the same revision.
	for _, format := range []string{"yaml", "json"} {
		manifest := cluster.MustKubectl(t, "get", "configmap", configName, "-n", harness.Namespace, "-o", format)
		result, err := cluster.HedgerowInput(harness.Context(t), manifest, "check", "-")
		harness.Must(t, err)
		harness.Must(t, mentions(result.Stdout, "valid, revision "+revision))
	}

	putConfig(t, "version: 1\ntenant: {}\n")
	stays := "revision " + revision + " stays in force"
	printed := cli(t, "check --print", 1, "hedgerow-system/hedgerow-config:2: tenant: ", stays).Stdout
	harness.Must(t, mentions(printed, profile))
	cli(t, "status "+namespace, 1, "rejected", stays, "line 2: tenant: ", "Reconciled")

	deleteConfig(t)
	cli(t, "check", 1, "hedgerow-config does not exist", stays)
}

func TestStatusNeedsOnlyTheDocumentedRights(t *testing.T) {
	t.Parallel()
	namespace, reader := newNamespace(t, tenantIs+"acme"), unique("reader")
	cluster.MustKubectl(t, "create", "serviceaccount", reader, "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, reader)
	harness.Must(t, err)
	asReader := "--kubeconfig=" + kubeconfig
	cli(t, "check "+asReader, 2, "forbidden", "configmaps", reader)
	if result := cli(t, "status "+asReader, 2, "forbidden", reader); result.Stdout != "" {
		t.Errorf("an answer came without the rights for it:\n%s", result.Stdout)
	}

	grantDocumentedRights(t, namespace+":"+reader, "hedgerow status")
	// The authorizer learns of new bindings through a watch.
	cluster.Eventually(t, func() error {
		result, err := cluster.Hedgerow(harness.Context(t), "status", asReader, "-o", "json", namespace)
		harness.Must(t, err)
		return mentions(result.Stdout+result.Stderr, `"ready": true`, `"state": "unknown"`)
	})
}
