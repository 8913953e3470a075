package audit

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// cluster is the allowances of some namespaces.
type cluster struct {
	groups
	world   *rehearsal.World
	env     *model.Environment
	network *reach.Network
	// tenants holds each namespace's, or "".
	tenants map[string]string
	// podRanges hold every address that a pod may have, and podIPs those that pods do have.
	podRanges []netip.Prefix
	podIPs    map[netip.Addr]bool

	allowances []*allowance
	byKey      map[allowanceKey]*allowance
	peers      map[string]peer
	united     map[string]union
	// builtin holds the origins of the rules that the walls have without the config's asking, by ruleKey.
	builtin map[string]Origin
	// unlisted holds the domains that the config names, and no policy opens.
	unlisted []string
}

func newCluster(w *rehearsal.World, names []string) *cluster {
	c := &cluster{
		groups: newGroups(), world: w, env: w.View.Environment, network: w.Network(), tenants: map[string]string{},
		podIPs: map[netip.Addr]bool{}, byKey: map[allowanceKey]*allowance{}, peers: map[string]peer{},
		united: map[string]union{}, builtin: map[string]Origin{},
	}
	if c.env == nil {
		saved, _ := inventory.SavedState(w.Objects) // Without it, rules are known only by their policies' names.
		c.env = saved.Environment("")
	}
	var ranges []netip.Prefix
	for _, revision := range c.env.Revisions() {
		maps.Copy(c.builtin, builtinRules(revision))
		ranges = append(ranges, revision.PodRanges...)
	}
	c.podRanges = addresses.PodRanges(ranges...)
	for _, name := range names {
		if namespace := w.Objects.Namespace(name); namespace != nil {
			c.add(namespace)
			c.tenants[name] = cmp.Or(namespace.Labels[labels.Tenant], c.envOf(name).Reader().Lister(name))
		}
	}
	return c
}

// envOf gives the revision that a namespace follows.
func (c *cluster) envOf(namespace string) *model.Environment {
	return c.env.For(namespace, c.labels[namespace][labels.Tenant])
}

// readPods widens the ranges of pods where one has an address outside them. It gives the workloads on the host's
// network, with those of tenants first.
func (c *cluster) readPods() []string {
	hostNetworked := map[bool][]string{}
	workloads := inventory.WorkloadsOf(c.world.Objects, c.names)
	for _, name := range c.names {
		for _, workload := range workloads[name] {
			if ofTenant := c.tenants[name] != ""; slices.ContainsFunc(workload.Ends(), inventory.Pod.OnHostNetwork) {
				hostNetworked[ofTenant] = append(hostNetworked[ofTenant], workload.End().String())
			}
			for _, pod := range workload.Pods {
				c.addPod(pod)
			}
		}
	}
	return append(hostNetworked[true], hostNetworked[false]...)
}

func (c *cluster) addPod(pod inventory.Pod) {
	if pod.OnHostNetwork() {
		return
	}
	for _, ip := range pod.IPs {
		if c.podIPs[ip] = true; !addresses.InAny(c.podRanges, ip) {
			// The size of the range is not known. One for each pod would make the list as long as the cluster is large.
			c.podRanges = append(c.podRanges, netip.PrefixFrom(ip, ip.BitLen()/2).Masked())
		}
	}
}

// mayCoverPods takes a single address in hedgerow's own policy for a machine's, unless a pod has it now.
func (c *cluster) mayCoverPods(b addresses.Block, own bool) bool {
	switch {
	case c.env.Platform.Entities: // Cilium matches no pod by its address.
		return false
	case own && b.CIDR.IsSingleIP():
		return c.podIPs[b.CIDR.Addr()]
	}
	return b.OverlapsAny(c.podRanges)
}

func (c *cluster) policies(namespace string) []*networkingv1.NetworkPolicy {
	query := model.Query{Kind: resource.NetworkPolicy, Scope: namespace}
	return snapshot.As[*networkingv1.NetworkPolicy](c.world.Objects.List(query))
}

// isolating gives the selectors of a namespace's policies in one direction, and whether they leave no pod out.
func (c *cluster) isolating(namespace string, d direction) (selectors []metav1.LabelSelector, all bool) {
	for _, policy := range c.policies(namespace) {
		if model.Governs(policy, d) {
			selectors = append(selectors, policy.Spec.PodSelector)
		}
	}
	return selectors, selector.Covered(everyPod(), selectors...)
}

func (c *cluster) ofTenants(g *Group) *Group {
	return c.filter(g, func(name string) bool { return c.tenants[name] != "" })
}
