package reach_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

// A setting is the policies of the namespaces home and away, and those of the tiers.
type setting struct {
	policies []*networkingv1.NetworkPolicy
	tiers    []string
}

func drawSetting(t *rapid.T) (s setting) {
	s.policies = property.UpTo(t, 5, func(t *rapid.T) *networkingv1.NetworkPolicy {
		np := drawPolicy(t)
		np.Namespace = property.OneOf(t, "home", "away")
		return np
	})
	// A Pass, and most Accepts, matter only ahead of a Deny.
	if last := property.OneOf(t, "", adminOverAll, baselineOverAll); last != "" {
		s.tiers = []string{drawTiered(t), drawTiered(t), drawTiered(t), last + fromAll("Deny")}
	}
	return s
}

func (s setting) open(t rapid.TB) (*reach.Search, *reach.Network) {
	tiers, err := parseTiered(s.tiers...)
	if err != nil {
		t.Fatal(err)
	}
	labels := func(name string) map[string]string {
		all := namespaces()
		return all[slices.IndexFunc(all, func(ns *corev1.Namespace) bool { return ns.Name == name })].Labels
	}
	policies := func(name string) []*networkingv1.NetworkPolicy {
		return slices.DeleteFunc(slices.Clone(s.policies), func(np *networkingv1.NetworkPolicy) bool {
			return np.Namespace != name
		})
	}
	return reach.NewSearch(labels, policies, tiers), reach.New(namespaces(), s.policies).WithTiers(tiers)
}

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func drawGroup(t *rapid.T) reach.Group {
	g := reach.Group{Namespace: property.OneOf(t, "home", "away", "")}
	g.Addresses = property.OneOf(t, prefixes("10.0.0.0/8", "fd00::/8"), prefixes("0.0.0.0/0"), prefixes("::/0"))
	g.Except = property.OneOf(t, nil, prefixes("10.0.0.0/9"))
	if g.Namespace != "" {
		g.Pods, g.Addresses = *drawSelector(t, "app", "web", "db"), property.OneOf(t, g.Addresses, nil)
	}
	return g
}

func belongs(end reach.Endpoint, g reach.Group) bool {
	in := func(all []netip.Prefix) bool {
		return slices.ContainsFunc(all, func(p netip.Prefix) bool { return p.Contains(end.IPs[0]) })
	}
	return end.Namespace == g.Namespace && selector.Matches(g.Pods, end.Labels) &&
		(len(end.IPs) == 0) == (len(g.Addresses) == 0) && (len(end.IPs) == 0 || in(g.Addresses) && !in(g.Except))
}

// members has one for each that the drawn policies can tell apart.
func members(g reach.Group) (all []reach.Endpoint) {
	for _, end := range []reach.Endpoint{host(), host("9.0.0.1"), host("10.0.0.1"), host("10.200.0.1"), host("fd00::1")} {
		if end.Namespace = g.Namespace; g.Namespace != "" {
			for _, app := range []string{"web", "db", "other"} {
				all = append(all, reach.Endpoint{Namespace: g.Namespace, IPs: end.IPs, Labels: map[string]string{"app": app}})
			}
		}
		all = append(all, end)
	}
	return slices.DeleteFunc(all, func(end reach.Endpoint) bool { return !belongs(end, g) })
}

// connections has one for each that the drawn policies can tell apart, on any port.
func connections(q reach.Question) (all []reach.Connection) {
	for _, from := range members(q.From) {
		for _, to := range members(q.To) {
			if len(from.IPs) > 0 && len(to.IPs) > 0 && from.IPs[0].Is4() != to.IPs[0].Is4() {
				continue
			}
			for _, port := range probes() {
				c := reach.Connection{From: from, To: to, Port: port}
				if all = append(all, c); to.Namespace != "" {
					c.To.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: port.Number, Protocol: port.Protocol}}
					all = append(all, c)
				}
			}
		}
	}
	return all
}

// wantAsBruteForce returns whether the first setting allows a connection that the others refuse.
func wantAsBruteForce(t *rapid.T, allowing setting, refusing ...setting) bool {
	q := reach.Question{From: drawGroup(t), To: drawGroup(t), Ports: property.UpTo(t, 2, drawPort)}
	search, network := allowing.open(t)
	var searches []*reach.Search
	var networks []*reach.Network
	for _, s := range refusing {
		search, network := s.open(t)
		searches, networks = append(searches, search), append(networks, network)
	}
	onlyAsked := &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
		Egress: []networkingv1.NetworkPolicyEgressRule{{Ports: q.Ports}},
	}}
	asked := reach.New(nil, []*networkingv1.NetworkPolicy{onlyAsked})
	answers := func(c reach.Connection) bool {
		allows := func(n *reach.Network) bool { return n.Check(c.From, c.To, c.Port).Allowed() }
		return allows(network) && !slices.ContainsFunc(networks, allows) &&
			asked.Check(pod("default", "any"), c.To, c.Port).Egress.Allowed
	}

	found, err := search.Find(q, new(500_000), searches...)
	switch {
	case err != nil:
		t.Fatal(err)
	case found == nil:
		all := connections(q)
		if i := slices.IndexFunc(all, answers); i >= 0 {
			t.Fatalf("missed %+v", all[i])
		}
	case !answers(*found) || !found.Verdict.Allowed() || !belongs(found.From, q.From) || !belongs(found.To, q.To):
		t.Fatalf("%+v does not answer %+v", found, q)
	}
	return found != nil
}

func TestFindAgreesWithBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) { outcomes[wantAsBruteForce(t, drawSetting(t))]++ })
	if min(outcomes[true], outcomes[false]) < 50 {
		t.Errorf("too few cases had one of the outcomes: %v", outcomes)
	}
}

func TestFindOfWhatIsOpenedAgreesWithBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		before := drawSetting(t)
		after := setting{append(drawSetting(t).policies, before.policies[len(before.policies)/2:]...), before.tiers}
		outcomes[wantAsBruteForce(t, after, append(property.UpTo(t, 1, drawSetting), before)...)]++
	})
	if min(outcomes[true], outcomes[false]) < 20 {
		t.Errorf("too few cases had one of the outcomes: %v", outcomes)
	}
}

func TestManyRulesThatStayAreQuicklyDismissed(t *testing.T) {
	var rules []string
	for i := range 100 {
		rules = append(rules, fmt.Sprintf("{from: [{podSelector: {matchLabels: {k%d: v}}}], ports: [{port: %d}]}", i, 1+i))
	}
	spec := "ingress: [" + strings.Join(rules, ",") + "]"
	s := setting{policies: policies(t, spec, strings.NewReplacer("ingress", "policyTypes: [Egress], egress",
		"from", "to").Replace(spec))}
	before, _ := s.open(t)
	after, _ := s.open(t)
	home := reach.Group{Namespace: "home"}
	if found, err := after.Find(reach.Question{From: home, To: home}, new(500_000), before); found != nil || err != nil {
		t.Errorf("found %+v, %v", found, err)
	}
}

// A pod that no policy isolates would put each of n+1 pigeons into one of n holes of its own.
func TestAHardQuestionIsUndecided(t *testing.T) {
	ask := func(n int) (*reach.Connection, error) {
		var specs []string
		for pigeon := range n + 1 {
			var holes []string
			for hole := range n {
				holes = append(holes, fmt.Sprint("h", hole))
				for other := range pigeon {
					specs = append(specs, fmt.Sprintf("podSelector: {matchLabels: {p%d: h%d, p%d: h%[2]d}}", pigeon, hole, other))
				}
			}
			specs = append(specs, fmt.Sprintf("podSelector: {matchExpressions: [{key: p%d, operator: NotIn, values: [%s]}]}",
				pigeon, strings.Join(holes, ",")))
		}
		search, _ := setting{policies: policies(t, specs...)}.open(t)
		return search.Find(reach.Question{From: reach.Group{Namespace: "away"}, To: reach.Group{Namespace: "home"}},
			new(100_000))
	}
	if found, err := ask(3); found != nil || err != nil {
		t.Errorf("with 3 holes: %+v, %v", found, err)
	}
	if found, err := ask(9); found != nil || !errors.Is(err, reach.ErrUndecided) {
		t.Errorf("with 9 holes: %+v, %v", found, err)
	}
}
