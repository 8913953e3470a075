package inventory

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Tiers is the cluster-scoped policies that can be judged, and what is wrong with the rest.
type Tiers struct {
	Policies []*reach.ClusterPolicy
	// Unread names the resources that the caller may not list.
	Unread []string
	// AdminUnread means that one of those can hold policies of the Admin tier.
	AdminUnread bool
	// Malformed has an error for each policy that the API server stored, and that cannot be understood.
	Malformed []error
}

// Tiers reads the objects as they are now, so it includes what a rehearsal has written.
func (inv *Inventory) Tiers() (t Tiers) {
	objects, _ := tier.Objects(inv.Objects) // Unread says the same, kind by kind.
	for _, kind := range tier.Kinds() {
		if apierrors.IsForbidden(inv.Objects.Served(kind)) {
			t.Unread = append(t.Unread, kind.Resource())
			t.AdminUnread = t.AdminUnread || kind != tier.BaselinePolicy
		}
	}
	for _, obj := range objects {
		if policy, err := reach.ParseClusterPolicy(obj); err != nil {
			t.Malformed = append(t.Malformed, err)
		} else {
			t.Policies = append(t.Policies, policy)
		}
	}
	return t
}
