package evidence

import (
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// lookup resolves a host name as a pod in a namespace would. It gives nil for a name that is no Service's.
func (f *finder) lookup(namespace, host string) (_ *corev1.Service, pod string) {
	for _, name := range inventory.Meanings(host, namespace) {
		if service := f.service(name.Namespace, name.Service); name.Resolves(service) {
			return service, name.Pod
		}
	}
	return nil, ""
}

// frontsAPIServer reports whether a Service is the one in front of the API server.
func frontsAPIServer(namespace, name string) bool {
	api := resource.APIServerService.Info()
	return namespace == api.Namespace && name == api.Only
}

// needNamed records the connections of a client that resolves a Service's name, or the name of one pod behind it.
func (f *finder) needNamed(from []Party, service *corev1.Service, pod string, ref intstr.IntOrString, e Evidence) {
	if frontsAPIServer(service.Namespace, service.Name) {
		return // No walls shut out the API server.
	}
	if !inventory.Headless(service) {
		f.needBackend(from, backend{namespace: service.Namespace, name: service.Name, port: ref}, e)
		return
	}
	// The name gives the pods' own addresses, so nothing maps the port.
	port, ok := portOf(service, ref)
	if ref.IntVal != 0 {
		port = corev1.ServicePort{Port: ref.IntVal, Protocol: port.Protocol}
	} else if !ok {
		f.gapBetween(from, service.Namespace, gapNoPort, e.String())
		return
	}
	to := keepPods(f.behind(service), func(owner Party, p inventory.Pod) bool {
		return pod == "" || owner.Workload.AnswersTo(p, pod)
	})
	f.needEach(from, to, port, service.Namespace, e)
}

// hostIn gives a gap's subject.
func hostIn(host string, port int32, e Evidence) string {
	if port != 0 {
		host = net.JoinHostPort(host, strconv.Itoa(int(port)))
	}
	return host + " (" + e.String() + ")"
}
