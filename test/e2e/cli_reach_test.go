package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// waitCLI is cli for an answer that has yet to come about.
func waitCLI(t *testing.T, line string, code int, phrases ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		result, err := cluster.Hedgerow(harness.Context(t), strings.Fields(line)...)
		harness.Must(t, err)
		if result.Code != code {
			return fmt.Errorf("hedgerow %s: exit code %d, want %d\n%s%s", line, result.Code, code, result.Stdout, result.Stderr)
		}
		return mentions(result.Stdout+result.Stderr, phrases...)
	})
}

// hasRow looks for the cells side by side in a table, however it is padded.
func hasRow(table string, cells ...string) error {
	return mentions(strings.Join(strings.Fields(table), " "), strings.Join(cells, " "))
}

func TestReachGivesALabelThatWorks(t *testing.T) {
	t.Parallel()
	stack := unique("stack")
	setConfig(t, "messaging: {%s: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}", stack)
	home, client := newNamespace(t, "hedgerow.dev/messaging="+stack), newNamespace(t, tenantIs+unique("tenant"))
	createPod(t, home, "kafka-0", "app=kafka")
	createPod(t, client, "web", "app=web")
	waitConverged(t, home, client)

	question := fmt.Sprintf("reach %s/web %s/kafka-0 --port 9092", client, home)
	cli(t, question, 1, "egress   refused in "+client, "ingress  refused in "+home,
		"kubectl label namespace "+client+" "+clientOf(home))
	label(t, client, clientOf(home))
	waitConverged(t, home, client)
	cli(t, question, 0, client+"/hedgerow-messaging-clients, spec.egress[0]", home+"/hedgerow-messaging-kafka-")
	harness.Must(t, hasRow(cli(t, "map "+home+" "+client, 0).Stdout, client+"/web", home+"/kafka-0", "9092/TCP"))

	cli(t, fmt.Sprintf("reach %s/wbe %s/kafka-0 --port 1", client, home), 2, `"wbe" (did you mean "web"?)`)
	cli(t, "map kube-sytem", 2, `"kube-sytem" does not exist`, `"kube-system"`)
}

func TestReachAndMapForetellWhatTheDaemonDoes(t *testing.T) {
	t.Parallel()
	tenant := unique("tenant")
	from, to := newNamespace(t, tenantIs+unique("tenant")), newNamespace(t)
	createPod(t, from, "web", "app=web")
	createPod(t, to, "db", "app=db")
	waitConverged(t, from, to)
	rules := fmt.Sprintf("tenants: {%s: {network: {ingress: {namespace: %s, ports: [5432]}}}}", tenant, from)
	answers := func(flags string) (all []map[string]any) {
		reach := fmt.Sprintf("reach %s/web %s/db --port ", from, to)
		for _, question := range []string{reach + "5432", reach + "80", "map " + from + " " + to} {
			result, err := cluster.HedgerowInput(harness.Context(t), "version: 1\n"+rules,
				strings.Fields(question+" -o json "+flags)...)
			harness.Must(t, err)
			var answer map[string]any
			if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil {
				t.Fatalf("%s: %v: %s", question, err, result.Stderr)
			}
			delete(answer, "notes")
			all = append(all, answer)
		}
		return all
	}
	today := answers("")
	cluster.MustKubectl(t, "create", "serviceaccount", "planner", "-n", to)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), to, "planner")
	harness.Must(t, err)
	grantDocumentedRights(t, to+":planner", "hedgerow plan")
	proposal := fmt.Sprintf("--kubeconfig=%s --label %s:%s%s", kubeconfig, to, tenantIs, tenant)
	waitCLI(t, "map "+to+" "+proposal, 0) // The authorizer learns of new bindings through a watch.
	foretold := answers(proposal + " --config -")
	for i := range today {
		if same(today[i], foretold[i]) == nil {
			t.Errorf("the proposal changed nothing in %v", today[i])
		}
	}

	setConfig(t, "%s", rules)
	label(t, to, tenantIs+tenant)
	waitConverged(t, from, to)
	harness.Must(t, same(answers(""), foretold))
}

func TestReachResolvesLivePodsAndServices(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.MustKubectl(t, "create", "deployment", "web", "-n", namespace, "--image=example.com/web", "--port=8080")
	cluster.MustKubectl(t, "expose", "deployment", "web", "-n", namespace, "--port=80", "--target-port=8080")
	createPolicy(t, namespace, "web", `{podSelector: {matchLabels: {app: web}},
  ingress: [{from: [{podSelector: {matchLabels: {app: caller}}}], ports: [{port: 8080}]}]}`)
	createPod(t, namespace, "caller", "app=caller")
	cluster.MustKubectl(t, "patch", "pod", "caller", "-n", namespace, "--subresource=status",
		"-p", `{"status": {"podIP": "10.245.99.7", "podIPs": [{"ip": "10.245.99.7"}]}}`)
	serviceIP := strings.TrimSpace(cluster.MustKubectl(t, "get", "service", "web", "-n", namespace,
		"-o=jsonpath={.spec.clusterIP}"))

	waitCLI(t, "reach 10.245.99.7 "+serviceIP+" --port 80 -o json", 0, `"name": "caller"`, `"number": 8080`, `"web-`)
	live := cli(t, "map "+namespace, 0).Stdout
	harness.Must(t, hasRow(live, namespace+"/caller", namespace+"/web", "8080/TCP"))
	for _, format := range []string{"yaml", "json"} {
		dump := cluster.MustKubectl(t, "get", "all,networkpolicies", "-n", namespace, "-o", format)
		result, err := cluster.HedgerowInput(harness.Context(t), dump, "map", "-f", "-", namespace)
		harness.Must(t, err)
		harness.Must(t, same(live, result.Stdout+result.Stderr))
	}
}

func TestReachNeedsOnlyTheDocumentedRights(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, tenantIs+unique("tenant"))
	waitConverged(t, namespace)
	cluster.MustKubectl(t, "create", "serviceaccount", "reader", "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, "reader")
	harness.Must(t, err)
	rules := documentedRights(t, "hedgerow reach and map", "the namespaces you name")
	question := fmt.Sprintf("reach --kubeconfig=%s --port 80 %s/ ", kubeconfig, namespace)

	grantRights(t, namespace+":reader", namespace, slices.DeleteFunc(slices.Clone(rules), func(r rbacv1.PolicyRule) bool {
		return r.APIGroups[0] == "networking.k8s.io"
	}))
	for _, line := range []string{question + namespace + "/", "map --kubeconfig=" + kubeconfig + " " + namespace} {
		waitCLI(t, line, 2, "list networkpolicies", "forbidden", "ask for the role view there")
		harness.Must(t, same("", cli(t, line, 2).Stdout))
	}

	grantRights(t, namespace+":reader", namespace, rules)
	waitCLI(t, question+namespace+"/", 0, "hedgerow-tenant-ingress")
	cli(t, question+"10.0.0.1", 2, "Not known")

	createPolicy(t, namespace, "closed", "{podSelector: {}}")
	label(t, namespace, profileIs+"adopt")
	waitCLI(t, question+namespace+"/", 1, "refused", "what would allow it could not be worked out", "forbidden")
}

func TestReachNoticesAnotherProductsPolicy(t *testing.T) {
	serial(t)
	namespace := newNamespace(t)
	apply := func(manifest string) error {
		_, err := cluster.KubectlInput(harness.Context(t), manifest, "apply", "-n", namespace, "-f", "-")
		return err
	}
	harness.Must(t, apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ciliumnetworkpolicies.cilium.io}
spec:
  group: cilium.io
  scope: Namespaced
  names: {kind: CiliumNetworkPolicy, plural: ciliumnetworkpolicies}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`))
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "customresourcedefinition", "ciliumnetworkpolicies.cilium.io")
	})
	const policy = "apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nmetadata: {name: l7}"
	cluster.Eventually(t, func() error { return apply(policy) })

	cli(t, fmt.Sprintf("reach %[1]s/ %[1]s/ --port 80", namespace), 0, "caveat: CiliumNetworkPolicy "+namespace+"/l7")
	harness.Must(t, same(false, strings.Contains(cli(t, "map default", 0).Stdout, "caveat")))
	d := newDeveloper(t, "edit", namespace)
	d.asks(t, fmt.Sprintf("reach %[1]s/ %[1]s/ --port 80", namespace), 0, "caveat: you may not list CiliumNetworkPolicy")

	// A name that may be outside the cluster may also be one of the domains of a declared connection.
	harness.Must(t, apply(strings.Replace(policy, "l7", "hedgerow-connections", 1)))
	createPolicy(t, namespace, "closed", "{podSelector: {}, policyTypes: [Egress]}")
	grantRights(t, d.account, namespace, []rbacv1.PolicyRule{
		{APIGroups: []string{"cilium.io"}, Resources: []string{"ciliumnetworkpolicies"}, Verbs: []string{"list"}},
	})
	waitCLI(t, d.line("reach "+namespace+"/ https://api.example.test"), 1, "may also reach the domains")
}
