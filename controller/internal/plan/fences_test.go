package plan_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

func kafka() reach.Endpoint  { return podIn(here, map[string]string{"name": "kafka"}) }
func orders() reach.Endpoint { return podIn(here, map[string]string{"app": "orders"}) }

// running gives a namespace whose broker runs, with a stranger and a labelled client beside it.
func running(t *testing.T, config string, set ...string) *world {
	w := newWorld(t, config)
	w.label("stranger")
	w.label("remote", "tenant=bolt", labels.ClientPrefix+here+"=true")
	w.label(here, append(set, "messaging=events")...)
	w.add(resource.Pod, `metadata: {namespace: here, name: kafka-0, labels: {name: kafka}}`)
	return w
}

func (w *world) wantPorts(from, to reach.Endpoint, open bool) {
	w.t.Helper()
	if ports := w.network().IngressPorts(from, to); ports.IsEmpty() == open {
		w.t.Fatalf("%v reaches %v on %s", from, to, ports)
	}
}

// wantFenced asserts that the broker admits its client, and no other pod.
func (w *world) wantFenced() {
	w.t.Helper()
	w.wantPorts(orders(), kafka(), true)
	w.wantPorts(podIn(here, nil), kafka(), false)
	w.wantPorts(podIn("stranger", nil), kafka(), false)
}

// fences gives the policies that are on record as fences.
func (w *world) fences() (policies []*networkingv1.NetworkPolicy) {
	applied, _ := model.ParseApplied(w.namespace(here))
	for _, fence := range applied.Fences {
		if policy := w.Get(resource.Ref{Kind: resource.NetworkPolicy, Namespace: here, Name: fence.Name}); policy != nil {
			policies = append(policies, policy.(*networkingv1.NetworkPolicy).DeepCopy())
		}
	}
	return policies
}

func (w *world) deleteFences() {
	for _, fence := range w.fences() {
		w.Remove(resource.RefTo(resource.NetworkPolicy, fence))
	}
}

func (w *world) listsFenced(feature string) bool {
	fenced, _ := resource.Condition(w.namespace(here), labels.ConditionFenced)
	return strings.Contains(fenced.Message, feature)
}

func TestAWalledBrokerWithoutItsFenceIsShut(t *testing.T) {
	config := strings.Replace(baseConfig, "profiles:\n", "profiles:\n  inward: {network: {isolate: ingress}}\n", 1)
	for _, walls := range []string{"tenant=acme", "tenant=acme profile=inward", "mesh=main"} {
		for name, meanwhile := range map[string]func(*world){
			"plain": func(*world) {},
			"held":  func(w *world) { w.label(here, "profile=typo", "mesch=x") },
			"open":  func(w *world) { w.openFor(time.Hour) },
		} {
			t.Run(walls+" "+name, func(t *testing.T) {
				w := running(t, config, strings.Fields(walls)...)
				w.refuse = named("messaging-kafka")
				w.converge(here)
				w.wantPorts(podIn("stranger", nil), kafka(), false)
				w.wantPorts(podIn(here, nil), podIn(here, nil), true)

				w.refuse = nil
				w.converge(here)
				if got := len(w.All(resource.NetworkPolicy)); got != 3 {
					t.Errorf("there are %d policies, want the fence, a wall, and one that denies by default", got)
				}
				meanwhile(w)
				w.converge(here)
				w.wantFenced()
				w.deleteFences()
				w.wantPorts(podIn("stranger", nil), kafka(), false)
			})
		}
	}
}

func TestDenyingByDefaultNeverStandsWithoutItsWall(t *testing.T) {
	for _, wall := range []string{"tenant=acme", "mesh=main"} {
		w := running(t, baseConfig, wall)
		w.afterOne = func(model.Change) { w.wantPorts(podIn(here, nil), podIn(here, nil), true) }
		for _, step := range [][2]string{{wall, "-ingress"}, {wall, "nothing"}, {"tenant- mesh-", "deny"}} {
			w.label(here, strings.Fields(step[0])...)
			w.refuse = named(step[1])
			w.converge(here)
		}
	}
}

func TestAFenceTooLargeForTheRecordStands(t *testing.T) {
	var addresses []string
	for i := range 8000 {
		addresses = append(addresses, fmt.Sprintf("10.200.%d.%d", i/250, i%250))
	}
	clients := "clients: [{cidrs: [" + strings.Join(addresses, ",") + "]}, "
	w := running(t, strings.Replace(baseConfig, "clients: [", clients, 1), "istio.io/dataplane-mode=ambient")
	w.refuse = func(change model.Change) bool {
		return change.After != nil && validation.ValidateAnnotationsSize(change.After.GetAnnotations()) != nil
	}
	last := reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(addresses[len(addresses)-1])}}
	w.converge(here)
	w.wantFenced()
	if rules := w.converge("remote").Done; !slices.ContainsFunc(rules, named("messaging-clients")) {
		t.Errorf("a labelled client gets no way to the broker: %v", rules)
	}

	w.label(here, "messaging=typo")
	w.wantWrites(here)
	w.wantPorts(last, kafka(), true)

	w.deleteFences()
	w.wantReasons(w.converge(here), model.UnknownStack, model.WaitingForPods, model.PortsNotEnforced)
	w.wantFenced()
	w.wantPorts(last, kafka(), false)
	w.label(here, "messaging=events")
	w.converge(here)
	w.wantPorts(last, kafka(), true)
}

func TestAFenceOutlivesItsRecord(t *testing.T) {
	for name, change := range map[string]func(*world){
		"mistyped":   func(w *world) { w.label(here, "messaging=evnets") },
		"unlabelled": func(w *world) { w.label(here, "messaging-", "notebooks-", "tenant-") },
		"renamed":    func(w *world) { w.label(here, "messaging=renamed") },
		"unknown":    func(w *world) { w.configure("version: 1") },
		"paused and open": func(w *world) {
			w.label(here, "messaging-")
			w.annotate(here, labels.Paused, "true")
			w.openFor(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, baseConfig, "tenant=acme", "notebooks=true")
			w.add(resource.Pod, `metadata: {namespace: here, name: n-0, labels: {notebook-name: nb}}`)
			w.sync()
			w.unannotate(labels.Applied)
			change(w)
			w.afterOne = func(model.Change) {
				w.wantFenced()
				w.wantPorts(podIn("remote", nil), kafka(), true)
				w.wantPorts(podIn(here, nil), podIn(here, map[string]string{"notebook-name": "nb"}), false)
			}
			if len(w.sync().Done) == 0 || !w.listsFenced("messaging, notebooks") {
				t.Errorf("nothing was written, or the conditions are %v", w.namespace(here).Status.Conditions)
			}
			w.wantWrites(here)
		})
	}
}

func TestALostRecordAdoptsNoForgery(t *testing.T) {
	w := running(t, baseConfig, "tenant=acme")
	w.sync()
	edited := w.fences()[0]
	edited.Spec.Ingress = append(edited.Spec.Ingress, model.IngressRule{Ports: []model.Port{model.TCP(9092)}})
	w.Put(resource.NetworkPolicy, edited)
	name := resource.Name(labels.FeatureMessaging, "web", resource.Hash("app=web"))
	forged := w.add(resource.NetworkPolicy, `{metadata: {namespace: here, name: `+name+`},
		spec: {podSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}, ingress: [{}]}}`)
	w.unannotate(labels.Applied)
	w.label(here, "messaging=evnets")
	w.sync()
	if w.wantFenced(); w.Get(forged) != nil {
		t.Errorf("%s stays", forged)
	}
}

func TestFencedDoesNotListAFenceThatWentWithItsRecord(t *testing.T) {
	w := running(t, baseConfig, "tenant=acme")
	w.sync()
	fence := w.fences()[0]
	w.deleteFences()
	w.unannotate(labels.Applied)
	w.label(here, "messaging=evnets")
	if w.sync(); w.listsFenced("messaging") {
		t.Error("Fenced lists messaging")
	}
	// From then on, even a true copy is drift.
	w.Put(resource.NetworkPolicy, fence)
	w.wantWrites(here, "delete NetworkPolicy messaging-kafka-*")
}

func TestAFenceIsRecordedWhileLabelsWait(t *testing.T) {
	w := running(t, baseConfig, "mesh=main")
	w.add(resource.RoleBinding, `{metadata: {name: t, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}},
		roleRef: {kind: ClusterRole, name: x}}`)
	w.refuse = named("RoleBinding")
	w.converge(here)
	if applied, _ := model.ParseApplied(w.namespace(here)); !applied.Fences[0].Progress.Surveyed {
		t.Errorf("the survey is not on record: %+v", applied)
	}
}

func TestAFormerTenantsIDWaitsForNothing(t *testing.T) {
	for _, change := range []string{"tenant=bolt", "tenant-", "tenant=bolt tennant=x"} {
		w := newWorld(t, strings.Replace(baseConfig, "acme: {", "acme: {id: t-1, ", 1))
		w.label(here, "tenant=acme", "profile=strict")
		w.converge(here)
		w.label(here, strings.Fields(change)...)
		w.refuse = named("RoleBinding")
		if id, stays := w.converge(here).Namespace.Labels[labels.TenantID]; stays {
			t.Errorf("after %s the id is %s", change, id)
		}
	}
}

func TestOpenedIsSaidOnlyOfPoliciesThatStand(t *testing.T) {
	for _, paused := range []string{"false", "true"} {
		w := walled(t)
		w.annotate(here, labels.Paused, paused)
		w.openFor(time.Hour)
		for _, step := range []struct {
			refused string
			later   time.Duration
			want    model.Reason
		}{
			{"create", 0, ""}, {"open-egress", 0, model.WriteFailed}, {"nothing", 0, model.Opened},
			{"delete", time.Hour, model.Opened}, {"nothing", 0, model.InvalidLabel},
		} {
			w.now, w.refuse = w.now.Add(step.later), named(step.refused)
			w.sync()
			if told, _ := resource.Condition(w.namespace(here), labels.ConditionWarning); told.Reason != string(step.want) {
				t.Errorf("with %s refused the Warning is %+v, want %q", step.refused, told, step.want)
			}
		}
	}
}

// Whichever fences are refused or deleted, walls keep another tenant out.
func TestNoMissingFenceOpensAWalledPod(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		w.refuse = named(pick(t, "refused", "nothing", "messaging-", "notebooks", "Namespace"))
		w.converge(here)
		w.refuse = nil
		if rapid.Bool().Draw(t, "deleted") {
			w.deleteFences()
		}
		wall := w.Get(resource.Ref{Kind: resource.NetworkPolicy, Namespace: here, Name: tenant.IngressWall})
		if network := w.network(); wall != nil {
			for _, set := range podLabels() {
				if ports := unbidden(network, "stranger", set); !ports.IsEmpty() {
					t.Fatalf("another tenant reaches pod %v on %s", set, ports)
				}
			}
		}
	})
}

func TestOthersTextKeepsNoGlassFromOpening(t *testing.T) {
	w := walled(t)
	w.openFor(25 * time.Hour)
	w.sync()
	namespace := w.namespace(here)
	for i, condition := range namespace.Status.Conditions {
		namespace.Status.Conditions[i].Message = "team: a pod setting says " + condition.Message
	}
	w.Put(resource.Namespace, namespace)
	w.now = w.now.Add(24 * time.Hour)
	w.wantOpen(true, "all traffic is allowed")
}

// A pod behind a fence stays there when the record is lost, whatever else changes with it.
func TestNoLostRecordUncoversAPod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.label(here, pick(t, "walls", "tenant=a", "mesh=m1", "tenant-"), pick(t, "fence", "messaging=s1", "notebooks=true"))
		set := rapid.SampledFrom(podLabels()).Draw(t, "pod")
		w.Put(resource.Pod, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: here, Name: "kept", Labels: set}})
		w.sync()
		protected := matchesAny(w.wantedFences(), set)

		w.unannotate(labels.Applied)
		w.label(here, strings.Fields(pick(t, "with it", "messaging- notebooks-", "messaging=typo notebooks=maybe"))...)
		disturb(t, w)
		w.unannotate(labels.Drop)
		w.afterOne = func(change model.Change) {
			if protected && !unbidden(w.network(), "sibling", set).IsEmpty() {
				t.Fatalf("after %s, any pod of the tenant reaches %v", change, set)
			}
		}
		stumble(t, w)
	})
}

func TestAFirstFenceWaitsForNoLiveRead(t *testing.T) {
	w := walled(t)
	w.label(here, "notebooks=true")
	w.blind = func(model.Read) bool { return true }
	w.wantWrites(here, "patch Namespace here", "create NetworkPolicy notebooks",
		"update NetworkPolicy tenant-ingress", "update NetworkPolicy tenant-egress")
}
