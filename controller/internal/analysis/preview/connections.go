package preview

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The names of the landmarks: the ends of connections that are not workloads.
const (
	DNS       = "dns"
	APIServer = "apiServer"
	Internet  = "internet"
)

func networkState(w *rehearsal.World, network *reach.Network) impact.State {
	return impact.State{
		Namespaces: snapshot.As[*corev1.Namespace](w.Objects.All(resource.Namespace)),
		Policies:   snapshot.As[*networkingv1.NetworkPolicy](w.Objects.All(resource.NetworkPolicy)),
		Network:    network,
	}
}

// caveats says why the network may change otherwise than the Connections say.
func (c *comparison) caveats(namespaces []string) []explain.Caveat {
	var deciding []reach.TierRule
	for _, connection := range c.Connections {
		deciding = append(deciding, connection.DecidedBy...)
	}
	var ends []inventory.Pod
	for _, name := range namespaces {
		for _, w := range c.Workloads[name] {
			ends = append(ends, w.Ends()...)
		}
	}
	// To hold each pod's address against each ipBlock is too much for a whole cluster.
	return slices.Concat(explain.TierCaveats(c.future, namespaces, deciding), explain.DomainCaveats(c.future, namespaces),
		explain.AddressCaveats(c.future, namespaces, ends), explain.PluginCaveats(c.future, namespaces, nil))
}

// ends gives the workloads whose connections are compared.
func (c *comparison) ends() (ends []impact.Workload) {
	keys := c.network.PodKeys()
	for _, inNamespace := range c.Workloads {
		for _, w := range inNamespace {
			ends = append(ends, variantsOf(w, keys)...)
		}
	}
	return ends
}

// variantsOf gives a workload as one end, or as several, named after pods, if its pods differ in a label that a policy
// looks at. Policies are not sure to apply to host-network pods, so those are left out.
func variantsOf(w *inventory.Workload, keys []string) []impact.Workload {
	var variants []impact.Workload
	for _, pod := range w.Ends() {
		if pod.OnHostNetwork() {
			continue
		}
		i := slices.IndexFunc(variants, func(v impact.Workload) bool {
			return !slices.ContainsFunc(keys, func(key string) bool {
				a, inA := v.End.Labels[key]
				b, inB := pod.Labels[key]
				return a != b || inA != inB
			})
		})
		if i < 0 {
			end := reach.Endpoint{Namespace: w.Namespace, Labels: pod.Labels, Ports: pod.Ports}
			i, variants = len(variants), append(variants, impact.Workload{Name: pod.Name, End: end})
		}
		variants[i].End.IPs = append(variants[i].End.IPs, pod.IPs...)
	}
	if len(variants) == 1 {
		variants[0].Name = w.Name
	}
	return variants
}

func (c *comparison) landmarks() []impact.Landmark {
	old, next := c.present.View, c.future.View
	internet := reach.Endpoint{IPs: rehearsal.Internet(c.present, c.future)}
	return []impact.Landmark{
		{Name: DNS, Targets: targetsOf(old.DNS, next.DNS)},
		{Name: APIServer, Targets: targetsOf(old.APIServer, next.APIServer), Sources: c.future.APIServers()},
		{
			Name: Internet, Sources: []reach.Endpoint{internet},
			Targets: []impact.Target{{End: internet, Ports: reach.AllPorts()}},
		},
	}
}

// targetsOf gives an end for each peer of the rules that lead to a landmark, before and after the change.
func targetsOf(old, next []model.EgressRule) []impact.Target {
	if !reflect.DeepEqual(old, next) {
		next = slices.Concat(old, next)
	}
	var targets []impact.Target
	for _, rule := range next {
		for _, end := range rehearsal.Examples(rule.To) {
			targets = append(targets, impact.Target{End: end, Ports: numberedPorts(rule.Ports)})
		}
	}
	return targets
}

func numberedPorts(ports []model.Port) reach.PortSet {
	if len(ports) == 0 {
		return reach.AllPorts()
	}
	var ranges []reach.PortRange
	for _, port := range ports {
		if number := port.Port; number != nil && number.Type == intstr.Int {
			ranges = append(ranges, reach.PortRange{
				First: number.IntVal, Last: ptr.Deref(port.EndPort, number.IntVal), Protocol: ptr.Deref(port.Protocol, ""),
			})
		}
	}
	return reach.NewPortSet(ranges...)
}
