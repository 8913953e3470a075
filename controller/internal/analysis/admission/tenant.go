package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/labels"
)

// Used gives what a quota with no scope would count. With planned, workloads count as having all their pods.
func (n *Namespace) Used(planned bool) corev1.ResourceList {
	pods, claims := n.podSets(), n.claimSets()
	if !planned {
		for i := range pods {
			pods[i].next = nil
		}
	}
	whole := &corev1.ResourceQuota{}
	return corev1.ResourceList(steadyOf(n.consumers(whole, pods, claims), n.reported()[scopeKey(whole)]))
}

// Tenant is the namespaces in one ledger, before or after a change.
type Tenant struct {
	Name   string
	Ledger *budget.Ledger
	// Namespaces has one for each of the ledger's entries.
	Namespaces []*Namespace
}

// Limit has the tenant's namespaces judged by its limits, and not by their shares of the moment, which follow demand.
// caps gives the quota of a namespace's profile.
func (t Tenant) Limit(caps func(namespace string) corev1.ResourceList) {
	places := 0
	for _, entry := range t.Ledger.Entries {
		if entry.Place == budget.Served {
			places++
		}
	}
	overBudget := t.checkBudget()
	for i, n := range t.Namespaces {
		switch entry := t.Ledger.Entries[i]; {
		case entry.Place == budget.Waiting:
			places++
			// One with the profile adopt has no quota to shut it out.
			if own := slices.IndexFunc(n.quotas, isOwn); own >= 0 {
				n.ofTenant, n.quotas = []Refusal{t.shutOut(n, places)}, slices.Delete(n.quotas, own, own+1)
			}
		case entry.Grant != nil:
			n.ofTenant = overBudget
			n.unshare(caps(n.name))
		}
	}
}

func isOwn(quota *corev1.ResourceQuota) bool { return quota.Name == budget.QuotaName }

// unshare puts the profile's amount, or else no limit, in the place of each that comes from a budget.
func (n *Namespace) unshare(caps corev1.ResourceList) {
	for i, quota := range n.quotas {
		if !isOwn(quota) {
			continue
		}
		capped := &corev1.ResourceQuota{ObjectMeta: quota.ObjectMeta, Spec: quota.Spec}
		capped.Spec.Hard = maps.Clone(quota.Spec.Hard)
		for name := range strings.FieldsSeq(quota.Annotations[labels.Budget]) {
			key := corev1.ResourceName(name)
			if _, has := capped.Spec.Hard[key]; !has {
				continue
			}
			// The key stays, since it makes the API server refuse a container that states no amount.
			most, limited := caps[key]
			if !limited {
				most = apiresource.MustParse("4Ei")
			}
			capped.Spec.Hard[key] = most
		}
		n.quotas[i] = capped
	}
}

// checkBudget is checkRoom for all the namespaces that share the budget.
func (t Tenant) checkBudget() (refusals []Refusal) {
	if t.Ledger.Budget == nil {
		return nil
	}
	var consumers []consumer
	whole, steady := &corev1.ResourceQuota{}, usage{}
	for i, n := range t.Namespaces {
		if t.Ledger.Entries[i].Grant == nil {
			continue
		}
		own := n.consumers(whole, n.podSets(), n.claimSets())
		steady.add(steadyOf(own, n.reported()[scopeKey(whole)]), 1)
		for _, c := range own {
			if c.name = n.name + "/" + c.name; c.occasion != "" {
				c.occasion += " in " + n.name
			}
			consumers = append(consumers, c)
		}
	}
	for _, s := range shortages(t.Ledger.Budget, consumers, steady) {
		r := s.refusal("the budget of tenant "+t.Name, "raise the budget, or use less")
		r.Fix = s.fix("budget", "the tenant")
		refusals = append(refusals, r)
	}
	return refusals
}

// shutOut is the refusal of a namespace that would be served if its tenant had so many places.
func (t Tenant) shutOut(n *Namespace, places int) Refusal {
	var subjects []string
	for _, set := range n.podSets() {
		subjects = append(subjects, set.name)
	}
	if subjects == nil {
		subjects = []string{"any pod"}
	}
	return Refusal{
		rule: rule{QuotaExceeded, "past the maxNamespaces of tenant " + t.Name + ", the namespace would have no room for",
			"raise maxNamespaces, or delete another of its namespaces"},
		Subjects: sorted(subjects), detail: "its quota would allow 0 pods",
		Fix: &Fix{[]string{"maxNamespaces"}, number(places), fmt.Sprintf("%s is namespace number %d", n.name, places)},
	}
}
