// Package inventory reads a cluster, or manifests that stand for one: the objects that the planner reads,
// the workloads that make connections, and whatever else bears on an answer about them.
package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// Some lists the first five names for a message, and counts the rest.
func Some(names []string) string { return quote.List(names, 5) }

// Inventory is what was found.
type Inventory struct {
	// Objects also holds pods, workloads and Services, so it can answer a plan's live reads.
	Objects *snapshot.Snapshot
	// Foreign is sorted.
	Foreign []Foreign
	// Unlisted names the foreign kinds that the caller may not list, in some namespace or at all.
	Unlisted []schema.GroupKind
	Extras   Extras
	// Omitted says what was passed over or assumed in reading, and could change an answer.
	Omitted []string

	missed missed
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

// tidy notes what is missing, sorts, and drops what was found twice: Calico serves its objects in two groups.
func (inv *Inventory) tidy() {
	inv.Omitted = append(inv.Omitted, inv.missed.notes()...)
	slices.SortFunc(inv.Foreign, func(a, b Foreign) int {
		return cmp.Or(cmp.Compare(a.Product, b.Product), cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	inv.Foreign = slices.Compact(inv.Foreign)
}
