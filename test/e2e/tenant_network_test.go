package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// Addresses outside every special-purpose range. Like all ends in these tests, they are judged and never dialled.
const (
	publicIPv4 = "93.184.216.34"
	publicIPv6 = "2606:2800:220:1::1"
)

func TestTenantIsolation(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	dev, prod := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant)
	rival, plain := newNamespace(t, tenantIs+unique("globex")), newNamespace(t)
	waitReady(t, dev, prod, rival)

	app := podIn(dev, "app=web")
	flows := []flow{
		allowed(app, podIn(dev)), allowed(app, podIn(prod)), allowed(podIn(prod), app),
		denied(app, podIn(rival)), denied(podIn(rival), app),
		denied(app, podIn(plain)), denied(podIn(plain), app),
		denied(podIn(plain, tenantIs+tenant), app),
		denied(hostAt(publicIPv4), app), denied(hostAt(publicIPv6), app),
		allowed(app, hostAt(publicIPv4)), allowed(app, hostAt(publicIPv6)),
		allowedOnly(app, podIn("kube-system", "k8s-app=kube-dns"), "53", "53/UDP"),
		denied(app, podIn("kube-system", "k8s-app=kube-proxy")),
		denied(app, podIn(plain, "k8s-app=kube-dns")),
		allowedOnly(app, hostAt(harness.DNSServiceIP), "53", "53/UDP"),
		allowedOnly(app, hostAt("169.254.1.1"), "53", "53/UDP"),
		allowedOnly(app, hostAt(harness.APIServiceIP), "443"),
		allowedOnly(app, hostAt(harness.APIEndpointIP), "6443"),
	}
	for _, special := range []string{
		"10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "127.0.0.1", "198.18.0.1", "224.0.0.1",
		"240.0.0.1", "192.0.2.1", "fd00::1", "fe80::1", "::1", "ff02::1", "2001:db8::1",
	} {
		flows = append(flows, denied(app, hostAt(special)))
	}
	wantReachNow(t, flows...)
}

func TestNetworkSwitches(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns, peer := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant, profileIs+"adopt")
	app, sibling, outsider := podIn(ns), podIn(peer), podIn("default")
	internet, apiServer := hostAt(publicIPv4), hostAt(harness.APIServiceIP)
	dns := allowed(app, hostAt(harness.DNSServiceIP), "53/UDP")
	waitReady(t, ns)

	for _, step := range []struct {
		network string
		flows   []flow
	}{
		{"sameTenant: false", []flow{denied(sibling, app), denied(app, sibling), allowed(app, podIn(ns, "app=db")), dns}},
		{"internet: false", []flow{denied(app, internet), denied(app, hostAt(publicIPv6)), allowed(app, sibling), dns}},
		{"apiServer: false", []flow{denied(app, apiServer), allowed(app, internet), dns}},
		{"isolate: ingress", []flow{allowed(app, outsider), denied(outsider, app), allowed(sibling, app)}},
		{"isolate: none", []flow{allowed(app, outsider), allowed(outsider, app)}},
		{"isolate: both", []flow{denied(app, outsider), denied(outsider, app), dns}},
	} {
		t.Log(step.network)
		setConfig(t, `tenants: {%s: {network: {%s}}}`, tenant, step.network)
		wantReach(t, step.flows...)
	}
}

func TestTenantRules(t *testing.T) {
	t.Parallel()
	tenant, profile := unique("acme"), unique("web")
	gateway, monitoring := newNamespace(t), newNamespace(t, "role="+tenant)
	setConfig(t, `
profiles:
  %[2]s: {network: {ingress: [{namespace: %[3]s, to: app=web, ports: [8080, http]}]}}
tenants:
  %[1]s:
    profile: %[2]s
    network:
      ingress:
        - {namespaceSelector: role=%[1]s, podSelector: app=prometheus, ports: [9090]}
        - {apiServer: true, to: app=webhook, ports: [9443]}
        - {any: true, to: app=public, ports: [443]}
      egress:
        - {cidrs: [10.20.0.0/16, "fd00:20::/48"], ports: [5432, 8000-8002, 53/UDP]}
        - {cidrs: 10.30.0.7}
`, tenant, profile, gateway)
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)

	web, db := podIn(ns, "app=web"), podIn(ns, "app=db")
	web.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 3000}}
	wantReachNow(t,
		allowedOnly(podIn(gateway), web, "8080", "3000"), denied(podIn(gateway), db), denied(web, podIn(gateway)),
		allowedOnly(podIn(monitoring, "app=prometheus"), db, "9090"),
		denied(podIn(monitoring, "app=grafana"), db), denied(podIn(gateway, "app=prometheus"), db),
		allowedOnly(hostAt(harness.APIEndpointIP), podIn(ns, "app=webhook"), "9443"),
		denied(hostAt(harness.APIEndpointIP), db),
		allowedOnly(hostAt(publicIPv4), podIn(ns, "app=public"), "443"),
		allowedOnly(db, hostAt("10.20.3.4"), "5432", "8000", "8001", "8002", "53/UDP"),
		allowedOnly(db, hostAt("fd00:20::5"), "5432", "8000", "8001", "8002", "53/UDP"),
		allowed(db, hostAt("10.30.0.7")), denied(db, hostAt("10.30.0.8")))
}

func TestRuleOpensOnlyItsOwnEnd(t *testing.T) {
	t.Parallel()
	caller, callee := unique("acme"), unique("globex")
	from, to := newNamespace(t, tenantIs+caller), newNamespace(t, tenantIs+callee)
	const ingress = `%s: {quota: {pods: 9}, network: {ingress: [{namespace: %s, ports: [80]}]}}`
	setConfig(t, `tenants: {`+ingress+`}`, callee, from)
	waitReady(t, from)
	waitQuota(t, to, quantities{"pods": "9"})
	wantReachNow(t, denied(podIn(from), podIn(to)))

	setConfig(t, `tenants: {`+ingress+`, %s: {network: {egress: [{namespace: %s}]}}}`, callee, from, caller, to)
	wantReach(t, allowedOnly(podIn(from), podIn(to), "80"), denied(podIn(to), podIn(from)))
}

func TestWiderPolicyOfSomeoneElseIsAWarning(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"))
	createPolicy(t, ns, "narrower", `{podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress]}`)
	waitWarning(t, ns, "PolicyCancelled", "narrower")
	waitMetric(t, 0, "hedgerow_namespace_problem", "target_namespace="+ns, "reason=IsolationWidened")
	deletePolicy(t, ns, "narrower")

	createPolicy(t, ns, "allow-all", `{podSelector: {}, ingress: [{}]}`)
	waitWarning(t, ns, "IsolationWidened", "allow-all")
	waitReady(t, ns)
	waitMetric(t, 1, "hedgerow_namespace_problem", "target_namespace="+ns, "reason=IsolationWidened")

	deletePolicy(t, ns, "allow-all")
	waitNoCondition(t, ns, warningCondition)
}

func TestClusterAddressesOfBothFamilies(t *testing.T) {
	serial(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	setConfig(t, `
cluster:
  privateCIDRs: [93.184.0.0/16, "2606:2800::/32"]
  dns: [{cidrs: [10.77.0.10, "fd00:77::10"], ports: [53/UDP]}]
  apiServer: [{cidrs: [10.77.0.1], ports: [8443]}]
`)
	app := podIn(ns)
	wantReach(t,
		denied(app, hostAt(publicIPv4)), allowed(app, hostAt("93.185.0.1")),
		denied(app, hostAt(publicIPv6)), allowed(app, hostAt("2606:2801::1")),
		allowedOnly(app, hostAt("10.77.0.10"), "53/UDP"), allowedOnly(app, hostAt("fd00:77::10"), "53/UDP"),
		allowedOnly(app, hostAt(harness.DNSServiceIP), "53", "53/UDP"),
		allowedOnly(app, hostAt("10.77.0.1"), "8443"), allowedOnly(app, hostAt(harness.APIServiceIP), "443"))
	waitReady(t, ns)
}

func setAPIEndpoints(t *testing.T, endpoints string) {
	t.Helper()
	_, err := cluster.Client.DiscoveryV1().EndpointSlices("default").Patch(harness.Context(t), "kubernetes",
		types.MergePatchType,
		fmt.Appendf(nil, `{"endpoints": [%s]}`, endpoints), metav1.PatchOptions{})
	harness.Must(t, err)
}

func TestAPIServerAddressIsFollowedAndThenKept(t *testing.T) {
	serial(t)
	const moved = "172.18.0.3"
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	t.Cleanup(func() { setAPIEndpoints(t, `{"addresses": ["`+harness.APIEndpointIP+`"]}`) })
	flows := []flow{
		allowedOnly(podIn(ns), hostAt(moved), "6443"),
		allowedOnly(podIn(ns), hostAt(harness.APIEndpointIP), "6443"),
		denied(podIn(ns), hostAt("172.18.0.4")),
	}

	setAPIEndpoints(t, `{"addresses": ["`+moved+`"]}`)
	wantReach(t, flows...)
	settle(t)

	mark := cluster.Audit.Mark()
	setAPIEndpoints(t, "")
	settle(t)
	restartDaemon(t)
	settle(t)
	wantReachNow(t, flows...)
	wantNoRequests(t, objectWrites(t, mark, ns))
}

func TestUnknownDNSAddressOmitsTheRuleAndWarns(t *testing.T) {
	serial(t)
	services := cluster.Client.CoreV1().Services("kube-system")
	dns, err := services.Get(harness.Context(t), "kube-dns", metav1.GetOptions{})
	harness.Must(t, err)
	stopDaemon(t)
	deleteState(t)
	harness.Must(t, services.Delete(harness.Context(t), dns.Name, metav1.DeleteOptions{}))
	dns.ResourceVersion, dns.UID = "", ""
	restore := func() {
		if _, err := services.Get(harness.Context(t), dns.Name, metav1.GetOptions{}); err != nil {
			_, err = services.Create(harness.Context(t), dns, metav1.CreateOptions{})
			harness.Must(t, err)
		}
	}
	t.Cleanup(restore)
	startDaemon(t)

	ns := newNamespace(t, tenantIs+unique("acme"))
	waitWarning(t, ns, "AddressesUnknown", "DNS")
	waitReady(t, ns)
	wantReachNow(t, denied(podIn(ns), hostAt(harness.DNSServiceIP)), denied(podIn(ns), podIn("default")))

	restore()
	waitNoCondition(t, ns, warningCondition)
	wantReachNow(t, allowedOnly(podIn(ns), hostAt(harness.DNSServiceIP), "53", "53/UDP"))
}
