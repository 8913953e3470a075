package reach_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

// The beginnings of policies for parseTiered.
const (
	adminOverAll    = "ClusterNetworkPolicy tier: Admin, priority: 5, subject: {namespaces: {}}, "
	baselineOverAll = "ClusterNetworkPolicy tier: Baseline, priority: 5, subject: {namespaces: {}}, "
	anpOverAll      = "AdminNetworkPolicy priority: 5, subject: {namespaces: {}}, "
	banpOverAll     = "BaselineAdminNetworkPolicy subject: {namespaces: {}}, "
)

// parseTiered reads texts, each a kind and the inside of a YAML flow mapping, as policies named t0, t1 and so on.
func parseTiered(texts ...string) (parsed []*reach.ClusterPolicy, err error) {
	for i, text := range texts {
		kind, spec, _ := strings.Cut(text, " ")
		obj := &unstructured.Unstructured{}
		manifest := fmt.Appendf(nil, "{kind: %s, metadata: {name: t%d}, spec: {%s}}", kind, i, spec)
		if err := yaml.Unmarshal(manifest, &obj.Object); err != nil {
			return nil, err
		}
		policy, err := reach.ParseClusterPolicy(obj)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, policy)
	}
	return parsed, nil
}

func underTiers(t rapid.TB, network *reach.Network, texts ...string) *reach.Network {
	t.Helper()
	parsed, err := parseTiered(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return network.WithTiers(parsed)
}

// fromAll gives ingress rules for every pod, each written as an action and any further fields.
func fromAll(rules ...string) string {
	return "ingress: [{from: [{namespaces: {}}], action: " +
		strings.Join(rules, "}, {from: [{namespaces: {}}], action: ") + "}]"
}

func TestTiersDecideInOrder(t *testing.T) {
	const only80, on81 = "podSelector: {}, ingress: [{ports: [{port: 80}]}]",
		", protocols: [{tcp: {destinationPort: {number: 81}}}]"
	first := strings.Replace(adminOverAll, "5", "4", 1)
	for _, c := range []struct {
		name, policy, want string
		tiers              []string
	}{
		{"an Admin deny beats a policy", only80, closed, []string{adminOverAll + fromAll("Deny")}},
		{"an Admin accept beats a policy", only80, "80-81/TCP", []string{adminOverAll + fromAll("Accept"+on81)}},
		{"Allow is Accept", only80, open, []string{anpOverAll + fromAll("Allow")}},
		{"the first rule counts", "", "81/TCP", []string{adminOverAll + fromAll("Accept"+on81, "Deny")}},
		{"the lower priority counts", "", closed, []string{adminOverAll + fromAll("Accept"), first + fromAll("Deny")}},
		{"at a tie, denying comes last", "", open, []string{adminOverAll + fromAll("Deny"), anpOverAll + fromAll("Allow")}},
		{"a pass skips its tier", only80, "80/TCP", []string{first + fromAll("Pass"), adminOverAll + fromAll("Deny")}},
		{"a pass leads to Baseline", "", closed, []string{adminOverAll + fromAll("Pass"), banpOverAll + fromAll("Deny")}},
		{"a Baseline pass allows", "", "81/TCP", []string{baselineOverAll + fromAll("Pass"+on81, "Deny")}},
		{"a policy beats Baseline", only80, "80/TCP", []string{baselineOverAll + fromAll("Accept"+on81, "Deny")}},
		{"an egress policy does not", "policyTypes: [Egress]", closed, []string{banpOverAll + fromAll("Deny")}},
		{"the old Baseline is last", "", closed, []string{banpOverAll + fromAll("Allow"), baselineOverAll + fromAll("Deny")}},
		{"an accept is for one end", "", closed, []string{
			first + fromAll("Accept"), adminOverAll + "egress: [{action: Deny, to: [{namespaces: {}}]}]",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			network := reach.New(namespaces(), policies(t, slices.DeleteFunc([]string{c.policy},
				func(spec string) bool { return spec == "" })...))
			got := underTiers(t, network, c.tiers...).Ports(pod("away", "web"), pod("home", "db"))
			if got.String() != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestTierPorts(t *testing.T) {
	to := pod("home", "db")
	to.Ports = []corev1.ContainerPort{{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP}}
	for ports, want := range map[string]string{
		"protocols: [{udp: {destinationPort: {range: {start: 5, end: 9}}}}]":    "5-9/UDP",
		"protocols: [{sctp: {}}, {tcp: {destinationPort: {number: 1}}}]":        "1/TCP, every SCTP port",
		"protocols: [{destinationNamedPort: dns}, {destinationNamedPort: no1}]": "53/UDP",
		"ports: [{portNumber: {port: 80}}, {namedPort: dns}]":                   "80/TCP, 53/UDP",
		"ports: [{portRange: {start: 5, end: 9, protocol: SCTP}}]":              "5-9/SCTP",
	} {
		text := adminOverAll + fromAll("Accept, "+ports, "Deny")
		if strings.HasPrefix(ports, "ports") {
			text = anpOverAll + fromAll("Allow, "+ports, "Deny")
		}
		if got := underTiers(t, reach.New(nil, nil), text).IngressPorts(pod("away", "web"), to); got.String() != want {
			t.Errorf("%s: got %s, want %s", ports, got, want)
		}
	}
}

func TestTierPeersAndSubjects(t *testing.T) {
	ends := map[string]reach.Endpoint{
		"home/db": pod("home", "db"), "away/web": pod("away", "web", "10.0.0.1"), "host": host("10.0.0.2"),
	}
	const web = "{pods: {podSelector: {matchLabels: {app: web}}}}"
	for _, c := range []struct{ subject, rules, denied string }{
		{web, "{action: Deny, to: [{namespaces: {}}]}", "away/web home/db"},
		{web, "{action: Deny, to: [" + web + "]}", "away/web"},
		{web, "{action: Deny, to: [{namespaces: {matchLabels: {team: a}}}]}", "home/db"},
		{web, "{action: Deny, to: [{networks: [fd00::/8, 10.0.0.0/8]}]}", "away/web host"},
		{web, "{action: Deny, to: [{nodes: {}}, " + web + "]}", "away/web"},
		{web, "{action: Accept, to: [{domainNames: [a.example]}]}, {action: Deny, to: [{networks: [0.0.0.0/0]}]}",
			"away/web host"},
		{web, "{action: Pass, to: [{novel: {}}], protocols: [{udp: {}}]}", "away/web home/db host"},
		{web, "{action: Accept, to: [" + web + ", {}]}, {action: Deny, to: [" + web + "]}", "away/web"},
		{"{namespaces: {matchLabels: {team: b}}}", "{action: Deny, to: [{namespaces: {}}]}", ""},
		{"{pods: {podSelector: {matchLabels: {app: db}}}}", "{action: Deny, to: [{namespaces: {}}]}", ""},
	} {
		network := underTiers(t, reach.New(namespaces(), nil),
			"ClusterNetworkPolicy tier: Admin, priority: 0, subject: "+c.subject+", egress: ["+c.rules+"]")
		var denied []string
		for name, end := range ends {
			if network.EgressPorts(pod("home", "web"), end).IsEmpty() {
				denied = append(denied, name)
			}
		}
		if slices.Sort(denied); strings.Join(denied, " ") != c.denied {
			t.Errorf("%s, %s: denied %v, want %s", c.subject, c.rules, denied, c.denied)
		}
	}
}

func TestTiersSpareOutsideHostsAndLoopback(t *testing.T) {
	network := underTiers(t, reach.New(nil, nil),
		adminOverAll+fromAll("Deny")+", egress: [{action: Deny, to: [{namespaces: {}}]}]")
	self := reach.Endpoint{Namespace: "home", Name: "web-0"}
	for _, from := range []reach.Endpoint{host("10.0.0.2"), self} {
		if !network.Check(from, self, reach.Port{Number: 1}).Allowed() || network.Ports(from, self).String() != open ||
			len(network.Rulings(from, self)) > 0 {
			t.Errorf("a tier decides on %+v", from)
		}
	}
}

func TestMalformedClusterPolicyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Pod ":                           "no cluster-scoped network policy",
		"ClusterNetworkPolicy tier: Top": `unknown tier "Top"`,
		"AdminNetworkPolicy subject: {namespaces: {}}":                              "spec.priority is missing",
		"AdminNetworkPolicy priority: high":                                         "priority",
		"AdminNetworkPolicy priority: 1":                                            "either namespaces or pods",
		"AdminNetworkPolicy priority: 1, subject: {namespaces: {a: b}}":             `"subject.namespaces.a"`,
		adminOverAll + fromAll("Allow"):                                             `[0]: unknown action "Allow"`,
		banpOverAll + fromAll("Deny", "Pass"):                                       `[1]: unknown action "Pass"`,
		adminOverAll + fromAll("Accept, protocol: []"):                              `unknown field "ingress[0].protocol"`,
		adminOverAll + fromAll("Deny, protocols: [{}]"):                             "port 0 is empty",
		anpOverAll + fromAll("Deny, ports: [{portNumber: {port: 0}}]"):              "out of range",
		adminOverAll + "egress: [{action: Deny}]":                                   "spec.egress[0]: it has no peer",
		adminOverAll + "egress: [{action: Deny, to: [{networks: [ten]}]}]":          `"ten" is not a CIDR`,
		adminOverAll + "egress: [{action: Deny, to: [{pods: {}, namespaces: {}}]}]": "has both",
	} {
		if _, err := parseTiered(text); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), " t0: ") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func drawTiered(t *rapid.T) string {
	pods := []string{
		"{namespaces: {}}", "{namespaces: {matchLabels: {team: a}}}", "{pods: {podSelector: {matchLabels: {app: web}}}}",
	}
	rules := func(key string, peers ...string) string {
		return strings.Join(property.UpTo(t, 3, func(t *rapid.T) string {
			return fmt.Sprintf("{action: %s, %s: [%s], protocols: [%s]}", property.OneOf(t, "Accept", "Deny", "Pass"),
				key, property.OneOf(t, peers...), property.OneOf(t, "", "{udp: {}}", "{destinationNamedPort: http}",
					"{tcp: {destinationPort: {range: {start: 2, end: 4}}}}"))
		}), ", ")
	}
	return fmt.Sprintf("ClusterNetworkPolicy tier: %s, priority: %d, subject: %s, ingress: [%s], egress: [%s]",
		property.OneOf(t, "Admin", "Baseline"), property.OneOf(t, 1, 2), property.OneOf(t, pods...),
		rules("from", pods...), rules("to", append(pods, "{networks: [10.0.0.0/9]}", "{networks: ['::/0']}")...))
}

func TestUnderTiersPortsAndRulingsAgreeWithCheck(t *testing.T) {
	decided := 0
	rapid.Check(t, func(t *rapid.T) {
		plain := reach.New(namespaces(), property.UpTo(t, 2, drawPolicy))
		network := underTiers(t, plain, append(property.UpTo(t, 3, drawTiered), drawTiered(t))...)
		from, to := property.OneOf(t, everyone()...), property.OneOf(t, everyone()...)
		set, rulings := network.Ports(from, to), network.Rulings(from, to)
		for _, port := range probes() {
			verdict := network.Check(from, to, port)
			if verdict.Allowed() != set.Contains(port) {
				t.Fatalf("Ports is %s, but Check of %s is %+v", set, port, verdict)
			}
			if len(from.IPs) > 1 || len(to.IPs) > 1 {
				continue // A verdict is about one address family.
			}
			var got, want []reach.TierRule
			for _, r := range rulings {
				if r.Ports.Contains(port) {
					got = append(got, r.TierRule)
				}
			}
			for _, d := range []reach.Decision{verdict.Egress, verdict.Ingress} {
				if d.DecidedBy != nil && d.Allowed == verdict.Allowed() {
					want = append(want, *d.DecidedBy)
				}
			}
			if decided += len(want); !slices.Equal(got, want) {
				t.Fatalf("on %s the rulings name %v, and Check %v", port, got, want)
			}
			if cmp.Or(verdict.Egress.DecidedBy, verdict.Ingress.DecidedBy) == nil &&
				verdict.Allowed() != plain.Check(from, to, port).Allowed() {
				t.Fatalf("the tiers turn the verdict on %s, and no rule is named", port)
			}
		}
	})
	if decided == 0 {
		t.Error("no drawn tier decided anything")
	}
}
