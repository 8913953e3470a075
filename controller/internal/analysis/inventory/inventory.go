// Package inventory takes stock of a cluster, or of manifests that stand for one: the objects that the planner reads,
// the workloads that make connections, and whatever else bears on an answer about them.
package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// MaxListed is how many names a message lists before it counts the rest.
const MaxListed = 5

// Inventory is what was found.
type Inventory struct {
	// Objects also holds pods, workloads and Services, so it can answer a plan's live reads.
	Objects *snapshot.Snapshot
	// Backends and Foreign are sorted.
	Backends []Backend
	Foreign  []Foreign
}

// Backend is a Service that the API server calls.
type Backend struct {
	// Kind and Name are those of the webhook configuration or the APIService.
	Kind, Name         string
	Namespace, Service string
	// Port is the Service's, not its pods'.
	Port int32
}

// Foreign is an object that can allow or refuse a connection, and that package reach does not evaluate.
type Foreign struct {
	// Product is the name by which people know whatever enforces it.
	Product string
	Kind    string
	// Namespace is empty for an object that holds for the whole cluster.
	Namespace, Name string
}

type foreignKind struct {
	schema.GroupKind
	product    string
	namespaced bool
}

func foreignKinds() []foreignKind {
	kind := func(product, group, name string, namespaced bool) foreignKind {
		return foreignKind{schema.GroupKind{Group: group, Kind: name}, product, namespaced}
	}
	return []foreignKind{
		kind("Cilium", "cilium.io", "CiliumNetworkPolicy", true),
		kind("Cilium", "cilium.io", "CiliumClusterwideNetworkPolicy", false),
		kind("Calico", "crd.projectcalico.org", "NetworkPolicy", true),
		kind("Calico", "crd.projectcalico.org", "GlobalNetworkPolicy", false),
		kind("Calico", "projectcalico.org", "NetworkPolicy", true),
		kind("Calico", "projectcalico.org", "GlobalNetworkPolicy", false),
		kind("Kubernetes", "policy.networking.k8s.io", "AdminNetworkPolicy", false),
		kind("Kubernetes", "policy.networking.k8s.io", "BaselineAdminNetworkPolicy", false),
		kind("Kubernetes", "policy.networking.k8s.io", "ClusterNetworkPolicy", false),
		kind(Istio, "security.istio.io", "AuthorizationPolicy", true),
	}
}

// Istio is the Product of an AuthorizationPolicy.
const Istio = "Istio"

func (k foreignKind) describe(obj model.Object) Foreign {
	foreign := Foreign{Product: k.product, Kind: k.Kind, Name: obj.GetName()}
	if k.namespaced {
		foreign.Namespace = obj.GetNamespace()
	}
	return foreign
}

func backendKinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
		{Group: "apiregistration.k8s.io", Kind: "APIService"},
	}
}

// backendsOf lists the Services that a webhook configuration or an APIService names.
func backendsOf(obj *unstructured.Unstructured) []Backend {
	var backends []Backend
	add := func(parent any, path ...string) {
		fields, _ := parent.(map[string]any)
		service, _, _ := unstructured.NestedMap(fields, path...)
		backend := Backend{Kind: obj.GetKind(), Name: obj.GetName(), Port: 443}
		backend.Namespace, _ = service["namespace"].(string)
		backend.Service, _ = service["name"].(string)
		if port, given := service["port"].(int64); given {
			backend.Port = int32(port)
		}
		if backend.Service != "" {
			backends = append(backends, backend)
		}
	}
	add(obj.Object, "spec", "service")
	webhooks, _ := obj.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		add(webhook, "clientConfig", "service")
	}
	return backends
}

// tidy sorts, and drops what was found twice: Calico serves its objects in two groups.
func (inv *Inventory) tidy() {
	slices.SortFunc(inv.Backends, func(a, b Backend) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Service, b.Service), cmp.Compare(a.Port, b.Port))
	})
	slices.SortFunc(inv.Foreign, func(a, b Foreign) int {
		return cmp.Or(cmp.Compare(a.Product, b.Product), cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	inv.Backends, inv.Foreign = slices.Compact(inv.Backends), slices.Compact(inv.Foreign)
}
