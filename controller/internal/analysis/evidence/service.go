package evidence

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

const (
	gapNoService = "these name a Service that was not found, so add its manifest or correct the name"
	gapNoPort    = "these do not say which port they use, or name one that the Service lacks, so check the port"
	gapNoPods    = "these lead to a Service with no known pods on that port, so add the workload's manifest, " +
		"or allow its endpoints by hand"
	gapHostName = "these host names are not Services and cannot be judged, so check that their addresses stay allowed"
)

func (f *finder) services() []*corev1.Service {
	return snapshot.As[*corev1.Service](f.Objects.All(resource.Service))
}

// service gives a Service, or nil.
func (f *finder) service(namespace, name string) *corev1.Service {
	ref := resource.Ref{Kind: resource.Service, Namespace: namespace, Name: name}
	service, _ := f.Objects.Get(ref).(*corev1.Service)
	return service
}

// behind gives the pods that a Service selects.
func (f *finder) behind(service *corev1.Service) []Party {
	if pods, selects := inventory.SelectorOf(service); selects {
		return f.pods().find(inNamespaces(service.Namespace), pods)
	}
	return nil
}

// connections follows a Service's port to those of the pods that have its target.
func connections(from Party, to []Party, port corev1.ServicePort) (needs []Need) {
	for _, party := range to {
		first := len(needs)
		for _, pod := range party.Pods {
			target, ok := inventory.Target(port, pod)
			if i := slices.IndexFunc(needs[first:], func(n Need) bool { return n.Port == target }); i >= 0 {
				needs[first+i].To.Pods = append(needs[first+i].To.Pods, pod)
			} else if ok {
				needs = append(needs, Need{From: from, To: podsOf(party.Workload, pod), Port: target})
			}
		}
		if len(needs) > first && len(needs[first].To.Pods) == len(party.Pods) {
			needs[first].To.Pods = slices.Clip(party.Pods) // A copy for each client would add up.
		}
	}
	return needs
}

// needPods records the connections of each client, and reports whether any of the pods has the port.
func (f *finder) needPods(from, to []Party, port corev1.ServicePort, e Evidence) bool {
	needs := connections(Party{}, to, port)
	for _, client := range from {
		for _, n := range needs {
			f.need(client, n.To, n.Port, e)
		}
	}
	return len(needs) > 0
}

// declares reports whether one of a pod's containers lists a port.
func declares(pod inventory.Pod, port reach.Port) bool {
	return slices.ContainsFunc(pod.Ports, func(p corev1.ContainerPort) bool {
		return port == reach.Port{Number: p.ContainerPort, Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP)}
	})
}

// A backend is a port of a Service, as another object names it.
type backend struct {
	namespace, name string
	// port is the Service's, by name or number. The zero value stands for its only port.
	port intstr.IntOrString
	// atPod means that the port is the pods', and need not be one of the Service's.
	atPod bool
}

// needBackend records the connections to a backend, or else a gap.
func (f *finder) needBackend(from []Party, b backend, e Evidence) {
	service := f.service(b.namespace, b.name)
	if service == nil {
		f.gapBetween(from, b.namespace, gapNoService, e.String())
		return
	}
	port, ok := corev1.ServicePort{TargetPort: b.port}, true
	if !b.atPod {
		port, ok = portOf(service, b.port)
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		f.needAlias(from, service, cmp.Or(b.port.IntVal, port.Port), e)
		return
	}
	if !ok {
		f.gapBetween(from, b.namespace, gapNoPort, e.String())
		return
	}
	f.needEach(from, f.behind(service), port, b.namespace, e)
}

// needEach is needPods, with a gap if no pod has the port.
func (f *finder) needEach(from, to []Party, port corev1.ServicePort, namespace string, e Evidence) {
	if !f.needPods(from, to, port, e) {
		f.gapBetween(from, namespace, gapNoPods, e.String())
	}
}

// needAlias follows an ExternalName Service, though not to another one, since aliases can form a loop.
func (f *finder) needAlias(from []Party, alias *corev1.Service, port int32, e Evidence) {
	host := strings.TrimSuffix(alias.Spec.ExternalName, ".")
	// DNS: the target of a CNAME is not completed by the search list, so only a full name is a Service's.
	name, full := inventory.Qualified(host)
	if target := f.service(name.Namespace, name.Service); full && target != nil &&
		target.Spec.Type != corev1.ServiceTypeExternalName {
		f.needNamed(from, target, name.Pod, intstr.FromInt32(port), e)
		return
	}
	f.gapBetween(from, alias.Namespace, gapHostName, hostIn(host, port, e))
}

// portOf finds a Service's port by name or number, or for the zero value its only one. Of two with one number, it gives
// the one for TCP.
func portOf(service *corev1.Service, ref intstr.IntOrString) (found corev1.ServicePort, ok bool) {
	ports := service.Spec.Ports
	if ref == (intstr.IntOrString{}) && len(ports) == 1 {
		return ports[0], true
	}
	for _, port := range ports {
		named := ref == intstr.FromString(port.Name) || ref == intstr.FromInt32(port.Port)
		if named && (!ok || port.Protocol == corev1.ProtocolTCP) {
			found, ok = port, true
		}
	}
	return found, ok
}

// keepPods gives the parties that have pods which pass a test, with only those pods.
func keepPods(parties []Party, keep func(Party, inventory.Pod) bool) (kept []Party) {
	for _, party := range parties {
		pods := slices.DeleteFunc(slices.Clone(party.Pods), func(pod inventory.Pod) bool { return !keep(party, pod) })
		if len(pods) > 0 {
			kept = append(kept, podsOf(party.Workload, pods...))
		}
	}
	return kept
}
