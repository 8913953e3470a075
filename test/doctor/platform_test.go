package doctor

import (
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func daemonSet(name string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: kube-system}, spec: {
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: d}]}}}}`,
		name)
}

// define serves a kind with any content, until the test ends.
func define(t *testing.T, kind, name, scope string) {
	t.Helper()
	plural, group, _ := strings.Cut(name, ".")
	create(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: %s, scope: %s, names: {plural: %s, kind: %s}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		name, group, scope, plural, kind))
	cluster.MustKubectl(t, "wait", "crd", name, "--for=condition=Established")
}

func TestFlannel(t *testing.T) {
	create(t, daemonSet("kube-flannel-ds"))
	want(t, "", "ok platform: detected flannel, from DaemonSet kube-system/kube-flannel-ds", "ok platform: on flannel, ",
		"fault enforcement: Flannel")

	t.Run("a name in the config is no evidence", func(t *testing.T) {
		configure(t, "cluster: {platform: [cilium]}")
		want(t, "", "warning platform: replaces that with cilium", "ok platform: on cilium, ", "fault enforcement: Flannel")
	})
	t.Run("an unread sign is not an absent one", func(t *testing.T) {
		create(t, clusterRole("partial", `{apiGroups: ["", networking.k8s.io, rbac.authorization.k8s.io, discovery.k8s.io],
  resources: ["*"], verbs: [get, list]}`))
		want(t, account(t, "partial", "partial"), "unknown platform: may not read these objects", "unknown enforcement")
	})
	t.Run("k3s", func(t *testing.T) {
		define(t, "Addon", "addons.k3s.cattle.io", "Namespaced")
		want(t, "", "unknown enforcement: k3s")
	})
	t.Run("with Calico", func(t *testing.T) {
		create(t, daemonSet("calico-node"))
		want(t, "", "ok enforcement: calico")
	})
}

func TestVPCCNI(t *testing.T) {
	define(t, "PolicyEndpoint", "policyendpoints.networking.k8s.aws", "Namespaced")
	create(t, daemonSet("aws-node"))
	want(t, "", "fault enforcement: enable-network-policy-controller")

	create(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: amazon-vpc-cni, namespace: kube-system},
  data: {enable-network-policy-controller: "true"}}`)
	want(t, "", "unknown enforcement: has created no PolicyEndpoint")

	endpoint := func(policy string) string {
		return fmt.Sprintf(`{apiVersion: networking.k8s.aws/v1, kind: PolicyEndpoint,
  metadata: {name: %[1]s-x1, namespace: shop}, spec: {policyRef: {name: %[1]s, namespace: shop}}}`, policy)
	}
	tenant(t, "shop")
	create(t, endpoint("hedgerow-tenant-ingress"))
	want(t, "", "fault enforcement: no PolicyEndpoint for shop/hedgerow-tenant-egress, and")

	create(t, endpoint("hedgerow-tenant-egress"))
	want(t, "", "ok enforcement: is working")
}

func TestOpenShift(t *testing.T) {
	define(t, "Network", "networks.config.openshift.io", "Cluster")
	define(t, "ClusterNetwork", "clusternetworks.network.openshift.io", "Cluster")
	for _, test := range []struct{ network, plugin, want string }{
		{"OpenShiftSDN", "redhat/openshift-ovs-multitenant", "fault enforcement: ovs-multitenant"},
		{"OpenShiftSDN", "redhat/openshift-ovs-subnet", "fault enforcement: ovs-subnet"},
		{"OpenShiftSDN", "redhat/openshift-ovs-networkpolicy", "ok enforcement: OpenShiftSDN"},
		{"OVNKubernetes", "redhat/openshift-ovs-subnet", "ok enforcement: OVNKubernetes"},
		{"Other", "", "unknown enforcement"},
	} {
		cluster.MustKubectlInput(t, fmt.Sprintf(`---
{apiVersion: config.openshift.io/v1, kind: Network, metadata: {name: cluster}, spec: {networkType: %s}}
---
{apiVersion: network.openshift.io/v1, kind: ClusterNetwork, metadata: {name: default}, pluginName: %q}`,
			test.network, test.plugin), "apply", "--validate=false", "-f", "-")
		want(t, "", test.want)
	}
}

func TestUnknownAddresses(t *testing.T) {
	for _, object := range [][]string{
		{"service/kube-dns", "--namespace=kube-system"}, {"endpointslice/kubernetes", "--namespace=default"},
	} {
		saved := cluster.MustKubectl(t, append([]string{"get", "-o", "yaml"}, object...)...)
		cluster.MustKubectlInput(t, saved, "delete", "-f", "-")
		t.Cleanup(func() { cluster.MustKubectlInput(t, saved, "create", "-f", "-") })
	}
	// The daemon remembers where they were. One that is yet to be installed does not.
	want(t, "", "ok addresses: "+harness.DNSServiceIP, "ok addresses: "+harness.APIEndpointIP)
	lines := want(t, "--namespace=elsewhere", "warning addresses: cluster.dns", "warning addresses: cluster.apiServer")
	if text := strings.Join(lines, "\n"); strings.Contains(text, "ok addresses") {
		t.Errorf("an address is known:\n%s", text)
	}
}

func TestPublicPodAddresses(t *testing.T) {
	create(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: d}]},
  metadata: {name: dns, namespace: kube-system, labels: {k8s-app: kube-dns}}}`,
		`{apiVersion: v1, kind: Pod,
  metadata: {name: daemon, namespace: hedgerow-system, labels: {app.kubernetes.io/name: hedgerow}},
  spec: {securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, containers: [
    {name: c, image: d, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`)
	address := func(namespace, name, ip string) {
		cluster.MustKubectl(t, "patch", "pod", name, "--namespace", namespace, "--subresource=status", "--patch",
			fmt.Sprintf(`{"status": {"podIP": "10.244.0.5", "podIPs": [{"ip": "10.244.0.5"}, {"ip": %q}]}}`, ip))
	}
	address("kube-system", "dns", "2600:1f00::53")
	want(t, "", "fault pod-addresses: 2600:1f00::53")
	address(harness.Namespace, "daemon", "2600:1f00::5")
	want(t, "", "fault pod-addresses: 2600:1f00::5,")

	configure(t, `cluster: {privateCIDRs: ["2600:1f00::/40"]}`)
	want(t, "", "ok pod-addresses")
}
