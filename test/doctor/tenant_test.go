package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

// says waits until a command ends with the code and has every phrase. It must never show the Secret.
func says(t *testing.T, line string, code int, phrases ...string) {
	t.Helper()
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		result, err := cluster.Hedgerow(ctx, strings.Fields(line)...)
		output := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
		if strings.Contains(output, "hunter2") || strings.Contains(output, "aHVudGVyMg") {
			t.Errorf("hedgerow %s shows the Secret:\n%s", line, result.Stdout)
		}
		if result.Code != code || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(output, p) }) {
			return fmt.Errorf("hedgerow %s: want exit code %d and %q, got %d (%w):\n%s%s", line, code, phrases, result.Code,
				err, result.Stdout, result.Stderr)
		}
		return nil
	})
}

func trying(t *testing.T, config string) string {
	t.Helper()
	return " --config " + harness.WriteTree(t, map[string]string{"c.yaml": "version: 1\n" + config}) + "/c.yaml "
}

func TestCommandsKnowCopies(t *testing.T) {
	const copies = "tenants: {acme: {copy: [{kind: Secret, name: regcred, from: %s}]}}\n" +
		"connections: {never: [{from: {tenant: acme}, to: {namespace: default}}]}"
	viewer := account(t, "onlooker", "hedgerow-viewer")
	tenant(t, "copier")
	create(t, `{apiVersion: v1, kind: Secret, metadata: {name: regcred, namespace: default}, stringData: {k: hunter2}}`)
	next := trying(t, fmt.Sprintf(copies, "default"))
	says(t, "plan --all"+next, 1, "create Secret regcred in copier", "(not shown)")
	says(t, "plan --all"+next+viewer, 1, "create Secret regcred in copier", "(not read)", "you may not list these")

	configure(t, fmt.Sprintf(copies, "defualt"))
	says(t, "check", 0, `there is no namespace "defualt"`, `"default"`)
	want(t, "", `fault copies: {apiGroups: [""], resources: [secrets], resourceNames: ["regcred"], verbs: [list, watch,`,
		"fault copies: may not list, watch, create, patch, update, delete Secret regcred")
	create(t, clusterRole("copier", `{apiGroups: [""], resources: [secrets], resourceNames: [regcred],
  verbs: [list, watch, create, patch, update, delete]}`),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: copier},
  roleRef: {kind: ClusterRole, name: copier},
  subjects: [{kind: ServiceAccount, name: hedgerow, namespace: hedgerow-system}]}`)
	want(t, "", "ok copies: Secret regcred")
	says(t, "status "+viewer, 1, "SourceMissing")

	configure(t, fmt.Sprintf(copies, "default"))
	says(t, "status", 0)
	says(t, "status "+viewer, 0, "not allowed to list Secret regcred")
	says(t, "plan "+viewer, 0, "No change.", "Secret regcred")
	says(t, "plan -o json"+trying(t, ""), 1, `"verb": "delete", "kind": "Secret"`)
	says(t, "plan"+trying(t, "")+viewer, 1, "delete Secret regcred in copier")
	says(t, "map copier"+next+viewer, 0, "Secret regcred")
	want(t, viewer, "ok connections")

	configure(t, "")
	cluster.MustKubectl(t, "wait", "--for=delete", "-n", "copier", "secret/regcred")
}

func TestClusterScopedCopyIsRejectedWithoutTheDaemon(t *testing.T) {
	const config = "tenants: {acme: {copy: [{apiVersion: example.com/v1, kind: Widget, name: w, from: default}]}}"
	create(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	says(t, "plan --fail-on problem"+trying(t, config), 1, "c.yaml:2", "a Widget is cluster-scoped")
	stopDaemon(t)
	configure(t, config)
	says(t, "check", 1, "a Widget is cluster-scoped")
}

func TestCommandsKnowBudgets(t *testing.T) {
	limits := func(cpu, namespaces int) string {
		return fmt.Sprintf(`tenants: {"*": {budget: {requests.cpu: %d}, maxNamespaces: %d}}`, cpu, namespaces)
	}
	configure(t, limits(4, 2))
	says(t, "status", 0)
	tenant(t, "busy")
	tenant(t, "idle")
	create(t, `{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: busy},
  spec: {containers: [{name: app, image: app, resources: {limits: {cpu: 1500m}}}]}}`)
	says(t, "status --wait", 0, "acme namespaces 2 2", "acme requests.cpu 1500m 4")
	says(t, "status -o json idle", 0, `"budget": "4", "granted": "4", "used": "1500m"`)
	says(t, "plan"+trying(t, limits(1, 2))+"idle", 1, "OverBudget", "busy/app (requests.cpu is 1500m, over 1)")
	says(t, "learn"+trying(t, limits(1, 2)), 0, "acme: budget: # 1 pod takes 1500m requests.cpu: 2")

	// A refusal gives one namespace all the spare room for half a minute.
	create(t, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: refused, namespace: busy}, reason: FailedCreate,
  type: Warning, involvedObject: {kind: ReplicaSet, name: app, namespace: busy}, lastTimestamp: %q,
  message: "exceeded quota: hedgerow-tenant, requested: requests.cpu=2, used: requests.cpu=1500m"}`,
		time.Now().UTC().Format(time.RFC3339)))
	cluster.MustKubectl(t, "wait", "-n", "idle", "quota/hedgerow-tenant", `--for=jsonpath={.spec.hard.requests\.cpu}=0`)
	if result, err := cluster.Hedgerow(t.Context(), "plan"); err != nil || result.Code != 0 {
		t.Errorf("room that follows demand is a change: %+v (%v)", result, err)
	}

	t.Run("the probe's pods are admitted", func(t *testing.T) {
		p := startProbe(t)
		harness.Must(t, p.Signal(os.Interrupt))
		p.wantEnd(t, 2, "the probe stopped")
	})
	t.Run("no place for the probe", func(t *testing.T) {
		configure(t, limits(4, 0))
		want(t, "", "ok config")
		want(t, "--probe", "fault probe: maxNamespaces: 0")
	})
}
