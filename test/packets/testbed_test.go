//go:build packets && linux

package packets

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingv1apply "k8s.io/client-go/applyconfigurations/networking/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// controlNamespace holds the two ends of the control probe, and nothing that is under test.
const controlNamespace = "control"

// testbed is a cluster in the node, with its hosts and its enforcer. There can be only one at a time.
type testbed struct {
	*harness.Cluster
	enforcer harness.Program
	daemon   *harness.Daemon
	pods     byte
	// tiers are the cluster-scoped policies that the cluster serves.
	tiers []schema.GroupVersionResource
	// control must always connect.
	control probe
}

func newTestbed(t *testing.T) *testbed {
	t.Helper()
	b := &testbed{Cluster: harness.StartFor(t, harness.Options{NoControllerManager: true})}

	b.namespace(t, controlNamespace, "")
	caller, listener := b.pod(t, controlNamespace, "caller", ""), b.pod(t, controlNamespace, "listener", "")
	b.control = probesBetween(caller, listener, reach.Port{Number: 1024, Protocol: corev1.ProtocolTCP})[0]
	b.moveControl(t)
	// The kernel removes an unused namespace lazily, and the next test needs the routes.
	t.Cleanup(func() { harness.Must(t, run("", "ip", "link", "delete", "group", linkGroup)) })
	return b
}

// namespace creates a Namespace. Labels are written "key=value,key=value".
func (b *testbed) namespace(t *testing.T, name, labelList string) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: parseLabels(t, labelList)}}
	_, err := b.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	harness.Must(t, err)
}

// pod creates a Pod, and returns its host.
func (b *testbed) pod(t *testing.T, namespace, name, labelList string, ports ...corev1.ContainerPort) *host {
	t.Helper()
	pod, err := b.Client.CoreV1().Pods(namespace).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: parseLabels(t, labelList)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Ports: ports}}},
	}, metav1.CreateOptions{})
	harness.Must(t, err)
	return b.connect(t, pod)
}

// connect gives a Pod its host, and reports it as running. The nth pod's two addresses end in n.
func (b *testbed) connect(t *testing.T, pod *corev1.Pod) *host {
	t.Helper()
	b.pods++
	ipv4, ipv6 := fmt.Sprint("10.244.1.", b.pods), fmt.Sprintf("fd00:10:244::%x", b.pods)
	pod.Status.Phase, pod.Status.PodIPs = corev1.PodRunning, []corev1.PodIP{{IP: ipv4}, {IP: ipv6}}
	b.saveStatus(t, pod)
	return newHost(t, reach.Endpoint{
		Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, IPs: parseIPs(ipv4, ipv6),
		Ports: pod.Spec.Containers[0].Ports,
	})
}

func (b *testbed) saveStatus(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	saved, err := b.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	harness.Must(t, err)
	*pod = *saved
}

// outside returns a host that is no pod. Its addresses exist only behind the node, whoever has them in the world.
func outside(t *testing.T, name string, ips ...string) *host {
	t.Helper()
	return newHost(t, reach.Endpoint{Name: name, IPs: parseIPs(ips...)})
}

// enforce starts the enforcer, and shows that every probe connects while no policy selects its ends. So what is
// blocked later is blocked by a policy. All pods must exist by now: catchUp does not cover them.
func (b *testbed) enforce(t *testing.T, probes []probe) {
	t.Helper()
	b.startEnforcer(t)
	wantAgreement(t, b.send(t, probes), "a cluster without policies", func(probe) bool { return true })
	if t.Failed() {
		t.FailNow()
	}
}

// enforceAround has the hosts serve some ports, and calls enforce. It returns every probe between two hosts of which
// at least one is in one of the namespaces.
func (b *testbed) enforceAround(t *testing.T, hosts []*host, portList string, namespaces ...string) []probe {
	t.Helper()
	var probes []probe
	ports := parsePorts(t, portList)
	for _, to := range hosts {
		to.serve(t, ports...)
		for _, from := range hosts {
			if from != to && (slices.Contains(namespaces, from.Namespace) || slices.Contains(namespaces, to.Namespace)) {
				probes = append(probes, probesBetween(from, to, ports...)...)
			}
		}
	}
	b.enforce(t, probes)
	return probes
}

// startEnforcer returns once a new enforcer has read the cluster.
func (b *testbed) startEnforcer(t *testing.T) {
	t.Helper()
	var err error
	b.enforcer, err = b.StartProgram(t.Context(), "enforcer")
	harness.Must(t, err)
	b.catchUp(t)
}

// catchUp returns once the enforcer has seen every write to a NetworkPolicy or a Namespace so far. A watch delivers in
// order, so it is enough to write one more of each, and wait for the packet that needs both.
func (b *testbed) catchUp(t *testing.T) {
	t.Helper()
	b.moveControl(t)
	if err := harness.Poll(t.Context(), harness.Patience, func(context.Context) error {
		return b.control.connect(grace)
	}); err != nil {
		t.Fatalf("%v\nThe enforcer's log ends:\n%s", err, b.enforcer.Tail(10))
	}
}

// moveControl puts the control probe on the next port, which only a new policy and a new Namespace label open together.
func (b *testbed) moveControl(t *testing.T) {
	t.Helper()
	b.control.port.Number++
	b.control.to.serve(t, b.control.port)
	mark := map[string]string{"port": fmt.Sprint(b.control.port.Number)}
	options := metav1.ApplyOptions{FieldManager: "packets"}

	rule := networkingv1apply.NetworkPolicyIngressRule().
		WithFrom(networkingv1apply.NetworkPolicyPeer().
			WithNamespaceSelector(metav1apply.LabelSelector().WithMatchLabels(mark))).
		WithPorts(networkingv1apply.NetworkPolicyPort().WithPort(intstr.FromInt32(b.control.port.Number)))
	policy := networkingv1apply.NetworkPolicy("control", controlNamespace).
		WithSpec(networkingv1apply.NetworkPolicySpec().WithIngress(rule))
	_, err := b.Client.NetworkingV1().NetworkPolicies(controlNamespace).Apply(t.Context(), policy, options)
	harness.Must(t, err)
	namespace := corev1apply.Namespace(controlNamespace).WithLabels(mark)
	_, err = b.Client.CoreV1().Namespaces().Apply(t.Context(), namespace, options)
	harness.Must(t, err)
}

// wantReachToAgree compares the packets with controller/reach's reading of the live cluster.
func (b *testbed) wantReachToAgree(t *testing.T, connected map[probe]bool) {
	t.Helper()
	var policies []*reach.ClusterPolicy
	for _, resource := range b.tiers {
		list, err := b.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		for _, object := range list.Items {
			policy, err := reach.ParseClusterPolicy(&object)
			harness.Must(t, err)
			policies = append(policies, policy)
		}
	}
	network := b.Network(t).WithTiers(policies)
	wantAgreement(t, connected, "controller/reach", func(p probe) bool { return p.allowedBy(network) })
}

func parseLabels(t *testing.T, list string) map[string]string {
	t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(list)
	harness.Must(t, err)
	return set
}

func parseIPs(texts ...string) []netip.Addr {
	var ips []netip.Addr
	for _, text := range texts {
		ips = append(ips, netip.MustParseAddr(text))
	}
	return ips
}
