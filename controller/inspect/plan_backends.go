package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// warnOfBackend warns if the API server would lose some pod behind a webhook or an aggregated API.
func (f *forecast) warnOfBackend(list *problemList, backend inventory.Backend) {
	ref := model.Ref{Kind: model.Service, Namespace: backend.Namespace, Name: backend.Service}
	service, found := f.present.Objects.Get(ref).(*corev1.Service)
	if !found {
		return
	}
	callers := f.callers()
	for _, pod := range inventory.Behind(service, f.workloads[backend.Namespace]) {
		for _, port := range service.Spec.Ports {
			target, ok := inventory.Target(port, pod)
			if ok && port.Port == backend.Port && !pod.Spec.HostNetwork && slices.ContainsFunc(callers,
				func(caller reach.Endpoint) bool { return f.change.Cut(caller, pod.Endpoint).Contains(target) }) {
				list.warn(backend.Namespace, reasonBackendCutOff, "the API server would no longer reach Service %s on port "+
					"%d, the backend of %s %s; %s",
					backend.Service, backend.Port, backend.Kind, backend.Name, f.backendRemedy(service, target))
				return
			}
		}
	}
}

func (f *forecast) backendRemedy(service *corev1.Service, target reach.Port) string {
	if !f.stage.world.view.Platform.CallersUnknown() {
		return "add {apiServer: true} to the tenant's network.ingress"
	}
	return fmt.Sprintf("on this platform no rule can name where its calls come from, so add {any: true, to: %s, "+
		"ports: [%d]} to the tenant's network.ingress", scalar(k8slabels.Set(service.Spec.Selector).String()), target.Number)
}

// callers gives every source that the API server's calls to pods may have.
func (f *forecast) callers() []reach.Endpoint {
	env, ends := f.stage.world.view.Environment, f.apiServers()
	if env.Platform.CallersUnknown() || len(ends)+len(env.Platform.Callers) == 0 {
		return []reach.Endpoint{{}} // Some host, which only a rule for everyone admits.
	}
	peers := env.Platform.Callers
	if env.Platform.Entities {
		// Only a rule that names the Service too, as `apiServer: true` does, is repeated by entity.
		peers = slices.Concat(peers, env.APIServerPeers())
	}
	for _, peer := range peers {
		if end, ok := exampleOf(peer); ok {
			ends = append(ends, end)
		}
	}
	return ends
}
