package preview

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// TryNextPods gives, by namespace, the pods and claims that the change would have the API server refuse. The notes say
// what was left out.
func (o *Outcome) TryNextPods(names sets.Set[string]) (refusals map[string][]admission.Refusal, notes []string) {
	workloads := maps.Clone(o.Workloads)
	for _, e := range o.done.Edits {
		if e.Ref.Kind == resource.StatefulSet || e.Ref.Kind == resource.Deployment { // The daemon runs brokers.
			workloads[e.Ref.Namespace] = inventory.Workloads(o.future.Objects, e.Ref.Namespace)
		}
	}
	found := admission.New(&o.start.Inventory)
	earlier := found
	if o.present != o.start {
		earlier = admission.New(&o.present.Inventory)
	}
	before := namespacesOf(earlier, o.present, o.earlier, nil)
	after := namespacesOf(found, o.future, workloads, o.done.Edits)
	refusals = map[string][]admission.Refusal{}
	var untried []string
	for name := range names {
		old, next := before(name), after(name)
		if caused := admission.Caused(old, next); len(caused) > 0 {
			refusals[name] = caused
		}
		untried = append(untried, admission.Untried(old, next)...)
	}
	if len(found.Unreadable) > 0 {
		notes = append(notes,
			"these objects cannot be read, so quotas were tried without them: "+inventory.Some(found.Unreadable))
	}
	if slices.Sort(untried); len(untried) > 0 {
		notes = append(notes, "an operator has yet to make the pods of these, so check by hand that they fit the quota, "+
			"the default limits and the pod security level: "+inventory.Some(untried))
	}
	return refusals, notes
}

// namespacesOf gives a world's namespaces by name, each under the limits that its tenant's ledger has. The edits are
// those that led to the world.
func namespacesOf(
	found *admission.Cluster, w *rehearsal.World, workloads inventory.ByNamespace, edits []rehearsal.Edit,
) func(name string) *admission.Namespace {
	copies := map[string][]rehearsal.Edit{}
	for _, e := range edits {
		if e.Ref.Kind.Phase() == resource.PhaseCopy {
			copies[e.Ref.Namespace] = append(copies[e.Ref.Namespace], e)
		}
	}
	open := func(name string) *admission.Namespace {
		n := found.Namespace(w.Objects, name, workloads[name])
		for _, e := range copies[name] {
			switch {
			case e.Before == nil && e.After != nil:
				n.CountCopies(e.Ref.Kind, 1)
			case e.Before != nil && e.After == nil:
				n.CountCopies(e.Ref.Kind, -1)
			}
		}
		return n
	}
	limited := map[string]map[string]*admission.Namespace{}
	return func(name string) *admission.Namespace {
		// A namespace that is about to move still has the quota of its former tenant.
		tenant := w.TenantLabel(name)
		if quota := budget.QuotaIn(w.Objects, name); quota != nil {
			tenant = resource.Label(quota, labels.Tenant)
		}
		if limited[tenant] == nil {
			t := admission.Tenant{Name: tenant, Ledger: w.Ledger(tenant)}
			limited[tenant] = map[string]*admission.Namespace{}
			for _, entry := range t.Ledger.Entries {
				limited[tenant][entry.Name] = open(entry.Name)
				t.Namespaces = append(t.Namespaces, limited[tenant][entry.Name])
			}
			t.Limit(w.Caps)
		}
		if n := limited[tenant][name]; n != nil {
			return n
		}
		return open(name)
	}
}

func (c *comparison) warnOfAdmission(edits []rehearsal.Edit) {
	var notes []string
	c.Refusals, notes = c.TryNextPods(c.shown)
	for _, note := range notes {
		c.note("%s", note)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Refusals)) {
		for _, warning := range admission.Warnings(c.Refusals[name]) {
			c.Warnings.add(name, warning)
		}
	}
	c.noteSecrets(edits)
	for _, e := range edits {
		if after, ok := e.After.(*corev1.LimitRange); ok {
			before, _ := e.Before.(*corev1.LimitRange)
			c.warnOfLimits(after.Namespace, changedLimits(cmp.Or(before, &corev1.LimitRange{}), after))
		}
	}
}

// noteSecrets names the namespaces whose quota of Secrets is new or lower.
func (c *comparison) noteSecrets(edits []rehearsal.Edit) {
	most := func(obj resource.Object) apiresource.Quantity {
		if quota, ok := obj.(*corev1.ResourceQuota); ok {
			if amount, limited := quota.Spec.Hard[corev1.ResourceSecrets]; limited {
				return amount
			}
		}
		return *apiresource.NewQuantity(math.MaxInt64, apiresource.DecimalSI)
	}
	var names []string
	for _, e := range edits {
		if after := most(e.After); after.Cmp(most(e.Before)) < 0 {
			names = append(names, e.Ref.Namespace)
		}
	}
	if names != nil {
		c.note("Secrets are not read, so check with kubectl get secrets that they fit the quota in %s", inventory.Some(names))
	}
}

// changedLimits gives the default limits that are new, or have another amount.
func changedLimits(before, after *corev1.LimitRange) corev1.ResourceList {
	old, limits := admission.ContainerDefaults(before).Limits, admission.ContainerDefaults(after).Limits
	maps.DeleteFunc(limits, func(name corev1.ResourceName, limit apiresource.Quantity) bool {
		earlier, had := old[name]
		return had && earlier.Equal(limit)
	})
	return limits
}

// warnOfLimits warns of the containers that would get new default limits at their next start.
func (c *comparison) warnOfLimits(namespace string, limits corev1.ResourceList) {
	var defaulted, refused, amounts []string
	for _, w := range c.Workloads[namespace] {
		if w.Sketchy() {
			continue
		}
		for _, container := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
			lacks, exceeds := defaultedBy(container.Resources, limits)
			if lacks {
				defaulted = append(defaulted, w.Name+"/"+container.Name)
			}
			if exceeds {
				refused = append(refused, w.Name+"/"+container.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		amounts = append(amounts, fmt.Sprintf("%s %s", name, new(limits[name])))
	}
	if len(refused) > 0 {
		c.warn(namespace, "RequestAboveLimit", "containers request more than the default limits (%s), so their next pods "+
			"would be refused: %s; give them limits of their own",
			strings.Join(amounts, ", "), inventory.Some(refused))
	}
	if len(defaulted) > 0 {
		c.warn(namespace, "DefaultLimits", "containers would get default limits (%s) at their next start: %s; "+
			"if those are too low, give them limits of their own, or change containerDefaults",
			strings.Join(amounts, ", "), inventory.Some(defaulted))
	}
}

// defaultedBy reports whether a container would get one of the default limits, and whether it requests more than that.
func defaultedBy(container corev1.ResourceRequirements, limits corev1.ResourceList) (lacks, exceeds bool) {
	for name, limit := range limits {
		if _, has := container.Limits[name]; !has {
			lacks, exceeds = true, exceeds || limit.Cmp(container.Requests[name]) < 0
		}
	}
	return lacks, exceeds
}

// withQuotaRefusal corrects a namespace's problems if an existing quota has no room for the NetworkPolicies that it
// would gain. The API server would refuse those, and a rehearsal refuses nothing.
func (c *comparison) withQuotaRefusal(namespace string, problems []model.Problem) []model.Problem {
	present, policies := c.present.Objects, model.Query{Kind: resource.NetworkPolicy, Scope: namespace}
	count := len(c.future.Objects.List(policies))
	if count <= len(present.List(policies)) {
		return problems
	}
	quotas := c.future.Objects.List(model.Query{Kind: resource.ResourceQuota, Scope: namespace})
	for _, quota := range snapshot.As[*corev1.ResourceQuota](quotas) {
		limit, limited := quota.Spec.Hard[corev1.ResourceName("count/"+resource.NetworkPolicy.Resource())]
		if !limited || limit.CmpInt64(int64(count)) >= 0 ||
			present.Get(resource.RefTo(resource.ResourceQuota, quota)) == nil {
			continue
		}
		if present.Get(resource.Ref{Kind: resource.NetworkPolicy, Namespace: namespace, Name: model.OpenIngress}) == nil {
			problems = slices.DeleteFunc(problems, func(p model.Problem) bool { return p.Reason == model.Opened })
		}
		return append(problems, model.Problem{Reason: model.WriteFailed, Message: "ResourceQuota " + quota.Name +
			" has no room for all the new NetworkPolicies, so part of this plan would be refused; raise its " +
			"count/networkpolicies.networking.k8s.io"})
	}
	return problems
}
