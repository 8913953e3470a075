package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/proxy"
)

// A developer runs commands with nothing but one of Kubernetes' own roles in one namespace.
type developer struct{ account, kubeconfig string }

func newDeveloper(t *testing.T, role, namespace string) developer {
	t.Helper()
	cluster.MustKubectl(t, "create", "serviceaccount", role, "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, role)
	harness.Must(t, err)
	d := developer{namespace + ":" + role, kubeconfig}
	cluster.MustKubectl(t, "create", "rolebinding", role, "-n", namespace, "--clusterrole", role,
		"--serviceaccount", d.account)
	waitCLI(t, d.line("map "+namespace), 0) // The authorizer learns of new bindings through a watch.
	return d
}

func (d developer) line(line string) string { return line + " --kubeconfig=" + d.kubeconfig }

// asks is cli, and also wants that the developer is not sent for more rights.
func (d developer) asks(t *testing.T, line string, code int, phrases ...string) string {
	t.Helper()
	result := cli(t, d.line(line), code, phrases...)
	for _, advice := range []string{"grant", "hedgerow-viewer"} {
		if text := result.Stdout + result.Stderr; strings.Contains(text, advice) {
			t.Errorf("hedgerow %s: %q is in\n%s", line, advice, text)
		}
	}
	return result.Stdout
}

func TestADeveloperSeesTheirConditions(t *testing.T) {
	serial(t)
	own, plain := newNamespace(t, tenantIs+"acme"), newNamespace(t)
	d := newDeveloper(t, "view", own)
	wait := fmt.Sprintf("status --wait --timeout %s %s", harness.Patience, own)
	d.asks(t, wait, 0, "hedgerow.dev/Ready is True (Reconciled): tenant acme", "as last reported")
	d.asks(t, "status -o json "+own, 0, `"fromConditions": true`, `"ready": true`, `"state": "unknown"`)
	d.asks(t, "status", 2, "name your namespace")
	d.asks(t, "status "+plain, 2, "the role view in "+plain)

	stopDaemon(t)
	label(t, own, meshIs+"nowhere")
	d.asks(t, "status "+own, 1, own+" (Pending)", "has yet to report")
	startDaemon(t)
	waitReason(t, own, "UnknownMesh")
	d.asks(t, "status --wait --timeout 100ms "+own, 1, "Ready is False (UnknownMesh)", "Gave up")
}

func TestADeveloperLearnsWhatTheirEndDoes(t *testing.T) {
	t.Parallel()
	tenant := unique("tenant")
	own, far := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant)
	createPod(t, own, "web", "app=web")
	createPod(t, own, "db", "app=db")
	cluster.MustKubectl(t, "expose", "pod", "db", "-n", own, "--port=80", "--target-port=5432")
	serviceIP := cluster.MustKubectl(t, "get", "service", "db", "-n", own, "-o=jsonpath={.spec.clusterIP}")
	waitReady(t, own, far)
	d, web := newDeveloper(t, "edit", own), "reach "+own+"/web "

	d.asks(t, web+"http://db", 0, "5432/TCP at the pod")
	d.asks(t, web+serviceIP+":80", 0, "Service "+own+"/db")
	d.asks(t, web+"198.17.0.1:443", 0, "counts as outside the cluster")
	d.asks(t, "reach 198.17.0.1 "+own+"/web -p 80", 1, "ingress  refused")
	d.asks(t, web+"10.20.0.5:5432", 2, "10.20.0.5 may be in a namespace that you may not read")
	d.asks(t, "reach 10.20.0.5 db."+far+":80", 2, "write your own end as NAMESPACE/NAME")
	d.asks(t, web+"https://api.example.com", 2, "give its IP address")
	d.asks(t, web+"db:80 --label "+own+":a=b", 2, "ask a platform admin")
	d.asks(t, "reach "+far+"/a "+far+"/b -p 80 -o json", 2, "ask for the role view there")
	cli(t, "__complete "+d.line("reach")+" "+own+"/w", 0, own+"/web")

	// The namespaces are of one tenant, so this is allowed, but only the far one's labels tell.
	cli(t, web+far+"/app=db -p 5432", 0)
	out, in := web+"db."+far+".svc.cluster.local:5432", "reach "+far+"/api "+own+"/web -p 80"
	for _, line := range []string{out, in} {
		d.asks(t, line, 2, "Not known", "a namespace with "+tenantIs+tenant, "you may not read the namespace "+far)
		if answer := d.asks(t, line+" -o json", 2, `"unknown": true`); strings.Contains(answer, `"allowed": true`) {
			t.Errorf("a guess: %s", answer)
		}
	}
}

func TestADeveloperIsRefusedOnlyForSure(t *testing.T) {
	t.Parallel()
	own, far, other := newNamespace(t), newNamespace(t), newNamespace(t)
	createPolicy(t, own, "out", `{podSelector: {}, policyTypes: [Egress], egress: [
  {to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+far+`}}}], ports: [{port: 8080}]},
  {to: [{namespaceSelector: {matchLabels: {open: "yes"}}}], ports: [{port: 53, protocol: UDP}]},
  {to: [{ipBlock: {cidr: 198.17.0.1/32}}], ports: [{port: 6443}]}]}`)
	createPolicy(t, own, "in", "{podSelector: {matchLabels: {app: named}}, ingress: [{ports: [{port: http}]}]}")
	d, from := newDeveloper(t, "edit", own), "reach "+own+"/ "

	d.asks(t, from+"db."+other+".svc:8080", 1, "Refused", "egress   refused in "+own, "ingress  not known",
		"assumes that it leads to pods in its own namespace")
	d.asks(t, from+"https://kubernetes.default.svc", 2, "a target port that other rules name: 6443/TCP")
	d.asks(t, from+far+"/pod/db -p 80", 1, "egress   refused")
	d.asks(t, from+far+"/pod/db -p 8080", 2, "egress   allowed by NetworkPolicy "+own+"/out")
	d.asks(t, from+"db."+far+".svc:80", 2, "a target port that other rules name: 8080/TCP")
	d.asks(t, from+far+"/db -p http", 2, "give the port's number")
	d.asks(t, from+other+"/db -p 53/UDP", 2, "a namespace with open=yes")
	d.asks(t, "reach "+far+"/a "+own+"/app=named -p 80", 1, "an imagined pod has no port names")

	grantRights(t, d.account, "", []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get"}},
	})
	waitCLI(t, d.line(from+other+"/db -p 53/UDP"), 1, "egress   refused")
}

func TestADeveloperIsToldWhatUnreadPoliciesCouldDo(t *testing.T) {
	const group = "policy.networking.k8s.io"
	installCRD(t, crd{
		group: group, version: "v1alpha1", kind: "BaselineAdminNetworkPolicy", plural: "baselineadminnetworkpolicies",
	})
	own := newNamespace(t)
	createPolicy(t, own, "db", "{podSelector: {matchLabels: {app: db}}}")
	d := newDeveloper(t, "edit", own)
	refused, open := fmt.Sprintf("reach %[1]s/ %[1]s/app=db -p 80", own), fmt.Sprintf("reach %[1]s/ %[1]s/ -p 80", own)
	d.asks(t, refused, 1, "ingress  refused")
	d.asks(t, open, 2, "the Baseline tier, which you may not list")

	installCRD(t, crd{group: group, version: "v1alpha1", kind: "AdminNetworkPolicy", plural: "adminnetworkpolicies"})
	d.asks(t, refused, 2, "no rule of db", "the Admin tier", "could allow what the NetworkPolicies refuse")
	d.asks(t, "map "+own, 0, "caveat: you may not list adminnetworkpolicies")
}

func TestStatusWaitsThroughErrorsThatMayPass(t *testing.T) {
	t.Parallel()
	namespace, kubeconfig := newNamespace(t, tenantIs+"acme"), filepath.Join(t.TempDir(), "kubeconfig")
	way, err := proxy.Start(newDeveloper(t, "edit", namespace).kubeconfig, kubeconfig)
	harness.Must(t, err)
	defer way.Close()
	line := fmt.Sprintf("status %s --kubeconfig=%s --wait --timeout ", namespace, kubeconfig)

	faults := []proxy.Fault{proxy.Fail, proxy.DropRequest, proxy.DropAnswer}
	way.Apply(func(r proxy.Request) (fault proxy.Fault) {
		if r.Resource == "namespaces" && r.Namespace == namespace && len(faults) > 0 {
			fault, faults = faults[0], faults[1:]
		}
		return fault
	})
	cli(t, line+harness.Patience.String(), 0, "Converged")
	way.Apply(func(proxy.Request) proxy.Fault { return proxy.Fail })
	harness.Must(t, same(0, len(faults)))
	cli(t, line+"200ms", 2, "gave up after 200ms", "the proxy says so")
}
