package preview

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

func (c *comparison) warn(namespace string, reason model.Reason, format string, args ...any) {
	c.Warnings.add(namespace, model.Warning(reason, format, args...))
}

func (c *comparison) addWarnings(edits []rehearsal.Edit) {
	for _, backend := range c.present.Backends {
		if c.shown.Has(backend.Namespace) {
			c.warnOfBackend(backend)
		}
	}
	c.warnOfAdmission(edits)
	for _, e := range edits {
		switch after := e.After.(type) {
		case *appsv1.StatefulSet, *appsv1.Deployment:
			if e.Before != nil && !equality.Semantic.DeepEqual(inventory.Template(e.Before), inventory.Template(after)) {
				c.warn(e.Ref.Namespace, "BrokerRestart", "%s would be restarted, and its clients would have to reconnect; "+
					"apply the change when that is acceptable", e.Ref)
			}
		}
	}
}

// warnOfBackend warns if the API server would lose some pod behind a webhook or an aggregated API.
func (c *comparison) warnOfBackend(backend inventory.Backend) {
	ref := resource.Ref{Kind: resource.Service, Namespace: backend.Namespace, Name: backend.Service}
	service, found := c.present.Objects.Get(ref).(*corev1.Service)
	if !found {
		return
	}
	callers := c.apiServerCallers()
	for _, pod := range inventory.Behind(service, c.workloads[backend.Namespace]) {
		for _, port := range service.Spec.Ports {
			target, ok := inventory.Target(port, pod)
			if ok && port.Port == backend.Port && !pod.OnHostNetwork() && slices.ContainsFunc(callers,
				func(caller reach.Endpoint) bool { return c.network.Cut(caller, pod.Endpoint).Contains(target) }) {
				c.warn(backend.Namespace, "BackendCutOff", "the API server would no longer reach Service %s on port %d, the "+
					"backend of %s %s; %s", backend.Service, backend.Port, backend.Kind, backend.Name,
					c.backendRemedy(service, target))
				return
			}
		}
	}
}

func (c *comparison) backendRemedy(service *corev1.Service, target reach.Port) string {
	if !c.future.View.Platform.CallersUnknown() {
		return "add {apiServer: true} to the tenant's network.ingress"
	}
	return fmt.Sprintf("on this platform no rule can name where its calls come from, so add {any: true, to: %s, ports: "+
		"[%d]} to the tenant's network.ingress", explain.Scalar(k8slabels.Set(service.Spec.Selector).String()), target.Number)
}
