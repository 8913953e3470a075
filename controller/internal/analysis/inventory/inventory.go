// Package inventory reads a cluster, or manifests that stand for one: the objects that the planner reads,
// the workloads that make connections, and whatever else bears on an answer about them.
package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Some lists the first five names for a message, and counts the rest.
func Some(names []string) string { return quote.List(names, 5) }

// Inventory is what was found.
type Inventory struct {
	// Objects also holds pods, workloads and Services, so it can answer a plan's live reads.
	Objects *snapshot.Snapshot
	// Backends and Foreign are sorted.
	Backends []Backend
	Foreign  []Foreign
	Extras   Extras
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
	product    string
	namespaced bool
}

func foreignKinds() map[schema.GroupKind]foreignKind {
	return map[schema.GroupKind]foreignKind{
		{Group: "cilium.io", Kind: "CiliumNetworkPolicy"}:             {"Cilium", true},
		{Group: "cilium.io", Kind: "CiliumClusterwideNetworkPolicy"}:  {"Cilium", false},
		{Group: "crd.projectcalico.org", Kind: "NetworkPolicy"}:       {"Calico", true},
		{Group: "crd.projectcalico.org", Kind: "GlobalNetworkPolicy"}: {"Calico", false},
		{Group: "projectcalico.org", Kind: "NetworkPolicy"}:           {"Calico", true},
		{Group: "projectcalico.org", Kind: "GlobalNetworkPolicy"}:     {"Calico", false},
		{Group: "security.istio.io", Kind: "AuthorizationPolicy"}:     {Istio, true},
	}
}

// Istio is the Product of an AuthorizationPolicy.
const Istio = "Istio"

func backendKinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
		{Group: "apiregistration.k8s.io", Kind: "APIService"},
	}
}

// addBackends records the Services that a webhook configuration or an APIService names.
func (inv *Inventory) addBackends(obj resource.Object) {
	content := obj.(*unstructured.Unstructured).Object
	add := func(parent map[string]any, key string) {
		name, _, _ := unstructured.NestedString(parent, key, "service", "name")
		namespace, _, _ := unstructured.NestedString(parent, key, "service", "namespace")
		port, _, _ := unstructured.NestedInt64(parent, key, "service", "port")
		if kind := obj.GetObjectKind().GroupVersionKind().Kind; name != "" {
			inv.Backends = append(inv.Backends, Backend{kind, obj.GetName(), namespace, name, int32(cmp.Or(port, 443))})
		}
	}
	add(content, "spec")
	webhooks, _ := content["webhooks"].([]any)
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		add(fields, "clientConfig")
	}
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
