package evidence

import (
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A serviceName is what a DNS name means in the cluster. pod is the host name of one pod behind a headless Service.
type serviceName struct{ pod, service, namespace string }

// qualified reads [POD.]SERVICE.NAMESPACE.svc, which any cluster domain may follow.
func qualified(host string) (serviceName, bool) {
	switch labels := strings.Split(host, "."); {
	case len(labels) > 2 && labels[2] == "svc":
		return serviceName{"", labels[0], labels[1]}, true
	case len(labels) > 3 && labels[3] == "svc":
		return serviceName{labels[0], labels[1], labels[2]}, true
	}
	return serviceName{}, false
}

// lookup resolves a host name as a pod in a namespace would. It gives nil for a name that is no Service's.
func (f *finder) lookup(namespace, host string) (_ *corev1.Service, pod string) {
	for _, search := range []string{"." + namespace + ".svc", ".svc", ""} {
		name, _ := qualified(host + search)
		if service := f.service(name.namespace, name.service); service != nil && (name.pod == "" || headless(service)) {
			return service, name.pod
		}
	}
	return nil, ""
}

func headless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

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
	if !headless(service) {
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
