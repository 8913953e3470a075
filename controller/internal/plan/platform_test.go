package plan_test

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

func webhookWorld(t *testing.T) *world {
	text := strings.Replace(baseConfig, "  bolt:", "  hook: {network: {ingress: {apiServer: true}}}\n  bolt:", 1)
	w := newWorld(t, text+"cluster: {platform: cilium}\n")
	w.label(here, "tenant=hook")
	w.converge(here)
	return w
}

// admittedByEntity gives the selectors of the pods that Cilium's policy opens to nodes.
func (w *world) admittedByEntity() []metav1.LabelSelector {
	w.t.Helper()
	ref := resource.Ref{Kind: resource.CiliumPolicy, Namespace: here, Name: "hedgerow-tenant"}
	policy, ok := w.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	var specs []struct{ EndpointSelector metav1.LabelSelector }
	if text, err := json.Marshal(policy.Object["specs"]); err != nil || json.Unmarshal(text, &specs) != nil {
		w.t.Fatalf("cannot read %v", policy)
	}
	var selectors []metav1.LabelSelector
	for _, spec := range specs {
		selectors = append(selectors, spec.EndpointSelector)
	}
	return selectors
}

func TestCiliumsPolicyLeavesANewBrokerOutAlsoWhileTheProfileIsHeld(t *testing.T) {
	w, broker := webhookWorld(t), map[string]string{"name": "kafka"}
	if !matchesAny(w.admittedByEntity(), broker) {
		t.Fatal("the rule should open every pod before there is a fence")
	}
	w.label(here, "profile=typo", "messaging=events")
	w.converge(here)
	if open := w.admittedByEntity(); matchesAny(open, broker) || !matchesAny(open, nil) {
		t.Errorf("it opens %v, want all but the broker", open)
	}
}

func TestAHeldProfileKeepsItsEntitiesWhenTheAPIServerMoves(t *testing.T) {
	w := newWorld(t, "{version: 1, cluster: {platform: cilium}, "+
		"profiles: {default: {network: {ingress: {apiServer: true}}}}}")
	w.label(here, "tenant=acme")
	w.converge(here)
	w.label(here, "profile=typo")
	w.configure(strings.Replace(w.config, "cilium", "cilium, apiServer: {cidrs: 172.18.0.9, ports: 6443}", 1))
	w.wantWrites(here)
}

func TestAFenceThatCannotAdmitTheAPIServerOnCiliumSaysSo(t *testing.T) {
	for _, asked := range []string{
		"notebooks: {from: {apiServer: true}}",
		"connections: {allow: {from: {apiServer: true}, to: {namespace: " + here + ", podSelector: notebook-name}}}",
	} {
		w := newWorld(t, "{version: 1, cluster: {platform: cilium}, "+asked+"}")
		w.label(here, "notebooks=true")
		w.wantReasons(w.converge(here), model.AddressesUnknown)
		if open := w.admittedByEntity(); open != nil {
			t.Errorf("with %s, nodes are admitted to %v", asked, open)
		}
	}
}

func TestCiliumsPolicyComesOnlyAfterTheWalls(t *testing.T) {
	w := newWorld(t, baseConfig+"cluster: {platform: cilium}\n")
	w.label(here, "tenant=acme")
	w.refuse = named("tenant-egress")
	w.wantWrites(here, "create NetworkPolicy tenant-ingress", "create LimitRange tenant", "create ResourceQuota tenant")
}

func TestCiliumsPolicyGoesOnlyAfterTheWalls(t *testing.T) {
	w := webhookWorld(t)
	w.label(here, "tenant-")
	w.refuse = named("tenant-egress")
	if w.converge(here); w.admittedByEntity() == nil {
		t.Error("it went while the egress wall stood")
	}
	w.refuse = nil
	w.wantWrites(here, "delete NetworkPolicy tenant-egress", "delete CiliumNetworkPolicy tenant")
}

func TestNoPluginIsGivenWhatItCannotTake(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		stumble(t, w)
		for _, fence := range w.wantedFences() {
			for _, open := range w.admittedByEntity() {
				if selector.Overlap(fence, open) {
					t.Fatalf("Cilium's policy opens %v, and so the protected pods %v", open, fence)
				}
			}
		}
		for _, obj := range w.List(model.Query{Kind: resource.NetworkPolicy, Scope: here}) {
			text, _ := json.Marshal(obj.(*networkingv1.NetworkPolicy).Spec)
			if w.env.Platform.IPv4Only && (strings.Contains(string(text), "::") || strings.Contains(string(text), "fd16:")) {
				t.Fatalf("%s has an IPv6 block: %s", obj.GetName(), text)
			}
		}
	})
}

func TestBreakGlassNamesWhatAnyPolicyExcepts(t *testing.T) {
	w := newWorld(t, baseConfig+"cluster: {platform: aws-vpc-cni}\n")
	w.label(here, "tenant=acme")
	w.add(resource.NetworkPolicy, `{metadata: {namespace: here, name: theirs},
		spec: {egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.8.0.0/16]}}]}]}}`)
	w.annotate(here, "hedgerow.dev/open-until", "2030-01-01T01:00:00Z")
	w.converge(here)
	open := w.Get(resource.Ref{Kind: resource.NetworkPolicy, Namespace: here, Name: model.OpenEgress})
	rules := open.(*networkingv1.NetworkPolicy).Spec.Egress
	if len(rules) != 2 || len(rules[1].To) != 1 || rules[1].To[0].IPBlock.CIDR != "10.8.0.0/16" {
		t.Errorf("got the rules %v", rules)
	}
}

func TestIstiosLabelsCountWhoeverSetThem(t *testing.T) {
	istiod := func(namespace string) reach.Endpoint { return podIn(namespace, map[string]string{"app": "istiod"}) }
	probe := reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr("169.254.7.127")}}
	broker, client := podIn(here, map[string]string{"name": "kafka"}), podIn(here, map[string]string{"app": "orders"})
	for set, want := range map[string]struct{ proxies, ambient bool }{
		"example.com/plain=true":                       {},
		"istio-injection=enabled":                      {proxies: true},
		"istio.io/rev=canary":                          {proxies: true},
		"istio.io/rev=canary istio-injection=disabled": {},
		"istio.io/dataplane-mode=ambient":              {proxies: true, ambient: true},
	} {
		t.Run(set, func(t *testing.T) {
			w := newWorld(t, baseConfig)
			w.label("rival", "tenant=bolt")
			w.label(here, append(strings.Fields(set), "tenant=acme", "messaging=events")...)
			outcome, network := w.converge(here), w.network()
			for _, namespace := range []string{"istio-system", "aks-istio-system"} {
				if got := network.EgressPorts(client, istiod(namespace)); (got.String() == "15012/TCP") != want.proxies {
					t.Errorf("istiod in %s is reached on %s", namespace, got)
				}
			}
			tunnel := reach.Port{Number: model.TunnelPort, Protocol: "TCP"}
			for what, got := range map[string]bool{
				"a probe reaches a pod":       !network.Ports(probe, client).IsEmpty(),
				"a probe reaches the broker":  !network.Ports(probe, broker).IsEmpty(),
				"the client has the tunnel":   network.Ports(client, broker).Contains(tunnel),
				"ports are said not to count": len(outcome.Problems) == 1 && outcome.Problems[0].Reason == model.PortsNotEnforced,
			} {
				if got != want.ambient {
					t.Errorf("%s: %t", what, got)
				}
			}
			if !network.EgressPorts(client, istiod("rival")).IsEmpty() || !network.Ports(podIn(here, nil), broker).IsEmpty() {
				t.Error("another tenant's istiod is reached, or the broker by a stranger")
			}
		})
	}
}

func TestAWaypointBeforeAFenceIsAWarning(t *testing.T) {
	for set, want := range map[string]bool{
		"messaging=events istio.io/use-waypoint=waypoint": true,
		"notebooks=true istio.io/use-waypoint=waypoint":   true,
		"messaging=events istio.io/use-waypoint=none":     false,
		"tenant=acme istio.io/use-waypoint=waypoint":      false,
	} {
		w := newWorld(t, baseConfig)
		w.label(here, strings.Fields(set)...)
		if got := slices.ContainsFunc(w.converge(here).Problems, func(p model.Problem) bool {
			return p.Reason == model.WaypointBeforeFence && p.Warning
		}); got != want {
			t.Errorf("with %s, warned: %t", set, got)
		}
	}
}
