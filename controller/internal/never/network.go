package never

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Work is counted in the units of reach.Search.Find. A wall that shuts a pair of namespaces takes some tens.
const (
	questionBudget = 500_000
	// ConfigBudget is for all entries of a config together, and is a second or two of work.
	ConfigBudget = 20_000_000
	// Reading a policy costs one unit for each bytesPerUnit of its size.
	bytesPerUnit = 4
)

type direction = networkingv1.PolicyType

// Network is a cluster's policies, each read when it is first needed. It is for one goroutine.
type Network struct {
	cluster  model.Cluster
	topology *model.Topology
	budget   int
	// plain leaves the backstop out. backstopped gives the search that does not, or nil if there is no backstop.
	plain       *reach.Search
	backstopped func() *reach.Search
	unreadTiers error
	// hosts are the addresses of DNS and the API server.
	hosts []netip.Prefix
	sites map[string]*site
}

// A site is what has been read of one namespace's policies.
type site struct {
	// policies has, for each that is unread, one of that name that allows everything.
	policies []*networkingv1.NetworkPolicy
	unread   []string
	// hosts are the single addresses that hedgerow's policies name.
	hosts []netip.Prefix
}

// New returns a network that does about that much work in all. memo may be nil.
func New(cluster model.Cluster, topology *model.Topology, memo *feature.Memo, budget int) *Network {
	n := &Network{cluster: cluster, topology: topology, budget: budget, sites: map[string]*site{}}
	for _, rule := range slices.Concat(topology.DNS, topology.APIServer) {
		n.hosts = appendHosts(n.hosts, rule.To)
	}
	objects, err := tier.Objects(cluster)
	others := slices.DeleteFunc(slices.Clone(objects), func(obj *unstructured.Unstructured) bool { return tier.Own(obj) })
	search := func(objects []*unstructured.Unstructured) (*reach.Search, error) {
		tiers, err := parseTiers(objects, memo)
		return reach.NewSearch(n.labels, func(name string) []*networkingv1.NetworkPolicy { return n.site(name).policies },
			tiers), err
	}
	var malformed error
	if n.plain, malformed = search(others); cmp.Or(err, malformed) != nil {
		n.unreadTiers = fmt.Errorf("not every cluster-scoped policy can be read: %w", cmp.Or(err, malformed))
	}
	n.backstopped = sync.OnceValue(func() *reach.Search {
		// The backstop only denies, so it is safe to go without it.
		if all, err := search(objects); err == nil && len(others) < len(objects) {
			return all
		}
		return nil
	})
	return n
}

// Spent reports whether the budget has run out, so that a larger one may decide more.
func (n *Network) Spent() bool { return n.budget < 0 }

func parseTiers(objects []*unstructured.Unstructured, memo *feature.Memo) ([]*reach.ClusterPolicy, error) {
	type parsed struct {
		policy *reach.ClusterPolicy
		err    error
	}
	var tiers []*reach.ClusterPolicy
	for _, obj := range objects {
		p := feature.Recall(memo, obj, func(obj *unstructured.Unstructured) (p parsed) {
			if resource.IsStub(obj) {
				return parsed{err: fmt.Errorf("%s is too large; make it smaller", obj.GetName())}
			}
			p.policy, p.err = reach.ParseClusterPolicy(obj)
			return p
		})
		if p.err != nil {
			return nil, p.err
		}
		tiers = append(tiers, p.policy)
	}
	return tiers, nil
}

func (n *Network) namespace(name string) resource.Object {
	return n.cluster.Get(resource.Ref{Kind: resource.Namespace, Name: name})
}

func (n *Network) has(g reach.Group) bool {
	return g.Namespace == "" || n.namespace(g.Namespace) != nil
}

func (n *Network) labels(name string) map[string]string {
	if namespace := n.namespace(name); namespace != nil {
		return namespace.GetLabels()
	}
	return nil
}

func (n *Network) site(name string) *site {
	if s := n.sites[name]; s != nil {
		return s
	}
	s, kind := &site{}, resource.NetworkPolicy
	n.sites[name] = s
	objects := n.cluster.List(model.Query{Kind: kind, Scope: name})
	for _, obj := range objects {
		n.budget -= obj.(*networkingv1.NetworkPolicy).Spec.Size() / bytesPerUnit
	}
	// The daemon has only stubs of what is past a limit, and a command must say the same.
	crowded := !n.Spent() && kind.Crowded(slices.DeleteFunc(slices.Clone(objects), kind.Marked))
	for _, obj := range objects {
		policy := obj.(*networkingv1.NetworkPolicy)
		switch own := kind.Marked(obj); {
		case n.Spent() || resource.IsStub(obj) || !own && (crowded || kind.Oversized(obj)):
			policy, s.unread = wideOpen(policy), append(s.unread, policy.Name)
		case own:
			for _, rule := range policy.Spec.Ingress {
				s.hosts = appendHosts(s.hosts, rule.From)
			}
			for _, rule := range policy.Spec.Egress {
				s.hosts = appendHosts(s.hosts, rule.To)
			}
		}
		s.policies = append(s.policies, policy)
	}
	return s
}

// wideOpen gives the most that a policy could allow.
func wideOpen(policy *networkingv1.NetworkPolicy) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: policy.Name},
		Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: policy.Spec.PolicyTypes, Ingress: []model.IngressRule{{}}, Egress: []model.EgressRule{{}},
		},
	}
}

// unread fails if an end allows a connection by a policy that was not read.
func (n *Network) unread(end reach.Endpoint, d reach.Decision) error {
	switch {
	case d.Policy == "" || !slices.Contains(n.site(end.Namespace).unread, d.Policy):
		return nil
	case n.Spent():
		return errComplex
	}
	return fmt.Errorf("NetworkPolicy %s/%s may open it, and is too large to be read (the limits are %s); make the "+
		"policies there smaller or fewer", end.Namespace, d.Policy, resource.Limits)
}

func appendHosts(hosts []netip.Prefix, peers []model.Peer) []netip.Prefix {
	for _, peer := range peers {
		if peer.IPBlock == nil {
			continue
		}
		if block, err := netip.ParsePrefix(peer.IPBlock.CIDR); err == nil && block.IsSingleIP() {
			hosts = append(hosts, block)
		}
	}
	return hosts
}

// withoutHosts takes from the addresses that a pod may have those that are known to be no pod's. What an administrator
// gives as one address is a machine's. What a tenant gives may be a pod's, and be meant to be.
func (n *Network) withoutHosts(q reach.Question) reach.Question {
	exclude := func(from *reach.Group, by reach.Group, d direction) {
		if from.Namespace != "" && by.Namespace != "" && (q.Only == "" || q.Only == d) {
			from.Except = slices.Concat(n.hosts, n.site(by.Namespace).hosts)
		}
	}
	exclude(&q.To, q.From, model.Egress)
	exclude(&q.From, q.To, model.Ingress)
	return q
}
