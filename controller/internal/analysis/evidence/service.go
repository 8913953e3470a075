package evidence

import (
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// service gives a Service, or nil.
func (f *finder) service(namespace, name string) *corev1.Service {
	ref := resource.Ref{Kind: resource.Service, Namespace: namespace, Name: name}
	service, _ := f.Objects.Get(ref).(*corev1.Service)
	return service
}

// needService records a connection to each workload behind a port of a Service, and reports whether there is any.
func (f *finder) needService(from Party, service *corev1.Service, port corev1.ServicePort, e Evidence) (found bool) {
	for _, w := range f.workloads[service.Namespace] {
		for _, pod := range inventory.Behind(service, []*inventory.Workload{w}) {
			if target, ok := inventory.Target(port, pod); ok {
				f.need(from, podsOf(w, pod), target, e)
				found = true
			}
		}
	}
	return found
}
