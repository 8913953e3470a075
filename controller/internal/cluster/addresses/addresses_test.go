package addresses_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// objects holds one manifest per kind, as the inside of a YAML flow mapping.
type objects map[resource.Kind]string

func discover(t *testing.T, given objects) []addresses.Known {
	t.Helper()
	cluster := snapshot.New()
	for kind, text := range given {
		obj := kind.New()
		if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), obj); err != nil {
			t.Fatal(err)
		}
		obj.SetNamespace(kind.Info().Namespace)
		cluster.Put(kind, obj)
	}
	known, _ := addresses.Follow(nil, addresses.Discover(cluster), time.Now())
	return known
}

// opened says on which ports a pod that has only these egress rules reaches each of a few ends.
func opened(t *testing.T, rules []model.EgressRule) map[string]string {
	t.Helper()
	np := &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tenant"},
		Spec:       networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{"Egress"}, Egress: rules},
	}
	if err := reach.Validate(np); err != nil {
		t.Fatal(err)
	}
	ends := map[string]reach.Endpoint{}
	for _, namespace := range []string{"kube-system", "openshift-dns", "other"} {
		ends[namespace+"/dns"] = reach.Endpoint{Namespace: namespace, Labels: map[string]string{"app": "dns"}}
		ends[namespace+"/web"] = reach.Endpoint{Namespace: namespace, Labels: map[string]string{"app": "web"}}
	}
	for _, ip := range []string{"10.96.0.1", "10.96.0.10", "fd00::10", "172.18.0.2", "172.18.0.3", "172.18.0.4"} {
		ends[ip] = reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(ip)}}
	}
	network, open := reach.New(nil, []*networkingv1.NetworkPolicy{np}), map[string]string{}
	for name, end := range ends {
		if ports := network.Ports(reach.Endpoint{Namespace: "tenant"}, end); !ports.IsEmpty() {
			open[name] = ports.String()
		}
	}
	return open
}

func TestWhatDiscoveryOpens(t *testing.T) {
	type open = map[string]string
	for _, c := range []struct {
		name           string
		objects        objects
		config         string
		dns, apiServer open
	}{
		{name: "nothing found opens nothing", dns: open{}, apiServer: open{}},
		{
			name: "dual-stack CoreDNS, without its metrics port",
			objects: objects{resource.DNSService: `spec: {selector: {app: dns}, clusterIP: 10.96.0.10,
				clusterIPs: [10.96.0.10, "fd00::10"], ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 9153}]}`},
			dns:       open{"10.96.0.10": "53/TCP, 53/UDP", "fd00::10": "53/TCP, 53/UDP", "kube-system/dns": "53/TCP, 53/UDP"},
			apiServer: open{},
		},
		{
			name: "pods on another port",
			objects: objects{resource.DNSService: `spec: {selector: {app: dns}, clusterIP: 10.96.0.10,
				ports: [{port: 53, targetPort: 1053, protocol: UDP}]}`},
			dns: open{"10.96.0.10": "53/UDP", "kube-system/dns": "1053/UDP"}, apiServer: open{},
		},
		{
			name: "OpenShift's named port, where names are not resolved",
			objects: objects{resource.OpenShiftDNSService: `spec: {selector: {app: dns}, clusterIP: None,
				ports: [{port: 53, targetPort: dns, protocol: UDP}]}`},
			dns: open{"openshift-dns/dns": "5353/UDP"}, apiServer: open{},
		},
		{
			name:    "a Service without a selector opens no pod",
			objects: objects{resource.DNSService: `spec: {clusterIP: 10.96.0.10, ports: [{port: 53}]}`},
			dns:     open{"10.96.0.10": "53/TCP"}, apiServer: open{},
		},
		{
			name: "each API server address has its own port",
			objects: objects{
				resource.APIServerService: `spec: {clusterIP: 10.96.0.1, ports: [{port: 443, targetPort: 6443}]}`,
				resource.APIServerEndpoints: `ports: [{port: 6443}, {name: unset}],
					endpoints: [{addresses: [172.18.0.3]}, {addresses: ["::ffff:172.18.0.2"]}, {addresses: [api.example]}]`,
			},
			dns: open{}, apiServer: open{"10.96.0.1": "443/TCP", "172.18.0.2": "6443/TCP", "172.18.0.3": "6443/TCP"},
		},
		{
			name:    "the config adds",
			objects: objects{resource.APIServerService: `spec: {clusterIP: 10.96.0.1, ports: [{port: 443}]}`},
			config:  "cluster: {dns: [{cidrs: [10.96.0.10]}], apiServer: [{cidrs: [172.18.0.4], ports: [8443]}]}",
			dns:     open{"10.96.0.10": "53/TCP, 53/UDP"}, apiServer: open{"10.96.0.1": "443/TCP", "172.18.0.4": "8443/TCP"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg, err := config.Parse([]byte("version: 1\n" + c.config))
			if err != nil {
				t.Fatal(err)
			}
			env := addresses.Environment("home", cfg, discover(t, c.objects))
			if diff := cmp.Diff(c.dns, opened(t, env.DNS)); diff != "" {
				t.Errorf("DNS (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(c.apiServer, opened(t, env.APIServer)); diff != "" {
				t.Errorf("API server (-want +got):\n%s", diff)
			}
		})
	}
}

func TestDamagedAddressYieldsNoRule(t *testing.T) {
	for _, selector := range []string{"", "not a selector"} {
		damaged := addresses.Address{Role: addresses.DNSPods, Namespace: "kube-system", Selector: selector}
		if env := addresses.Environment("home", nil, []addresses.Known{{Address: damaged}}); len(env.DNS) > 0 {
			t.Errorf("selector %q gives %v", selector, env.DNS)
		}
	}
}

// endpoints gives an API server at 172.18.0.N for each N in hosts.
func endpoints(hosts string) []addresses.Address {
	var found []addresses.Address
	for host := range strings.FieldsSeq(hosts) {
		found = append(found, addresses.Address{
			Role: addresses.APIServerEndpoint, IP: netip.MustParseAddr("172.18.0." + host),
			Port: intstr.FromInt32(6443), Protocol: "TCP",
		})
	}
	return found
}

func TestFollow(t *testing.T) {
	// Times are minutes from the start, and an expiry of 0 is none.
	type look struct {
		at          int
		found, want string
		expiry      int
	}
	for name, looks := range map[string][]look{
		"sorted, once each":   {{0, "3 1 3 2", "1 2 3", 0}},
		"gone after an hour":  {{0, "1 2", "1 2", 0}, {10, "2", "1 2", 70}, {69, "2", "1 2", 70}, {70, "2", "2", 0}},
		"a return resets it":  {{0, "1 2", "1 2", 0}, {1, "2", "1 2", 61}, {2, "1 2", "1 2", 0}, {90, "2", "1 2", 150}},
		"the earliest expiry": {{0, "1 2", "1 2", 0}, {1, "1", "1 2", 61}, {5, "3", "1 2 3", 61}, {61, "3", "1 3", 65}},
		"no answer keeps all": {{0, "1", "1", 0}, {1, "", "1", 0}, {999, "", "1", 0}, {1000, "2", "1 2", 1060}},
	} {
		t.Run(name, func(t *testing.T) {
			minute := func(n int) time.Time { return time.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }
			// Another role is always found, and must not count as an answer about this one.
			other := addresses.Address{Role: addresses.DNSService, IP: netip.MustParseAddr("10.96.0.10")}
			var known []addresses.Known
			for _, l := range looks {
				var expiry, wantExpiry time.Time
				known, expiry = addresses.Follow(known, append(endpoints(l.found), other), minute(l.at))
				var hosts []string
				for _, k := range known {
					if k.Address != other {
						hosts = append(hosts, fmt.Sprint(k.IP.As4()[3]))
					}
				}
				if l.expiry != 0 {
					wantExpiry = minute(l.expiry)
				}
				if got := strings.Join(hosts, " "); got != l.want || !expiry.Equal(wantExpiry) {
					t.Fatalf("at minute %d: %q until %s, want %q until %s", l.at, got, expiry, l.want, wantExpiry)
				}
			}
		})
	}
}

func TestRollingControlPlaneChangesNoRule(t *testing.T) {
	known, _ := addresses.Follow(nil, endpoints("1 2 3"), time.Now())
	want := addresses.Environment("home", nil, known).APIServer
	if len(want) != 1 || len(want[0].To) != 3 {
		t.Fatalf("three hosts with one port should share a rule: %v", want)
	}
	for _, up := range []string{"3 2", "1 3", "", "2 1", "3 2 1"} {
		known, _ = addresses.Follow(known, endpoints(up), time.Now())
		if diff := cmp.Diff(want, addresses.Environment("home", nil, known).APIServer); diff != "" {
			t.Fatalf("with %q up:\n%s", up, diff)
		}
	}
}
