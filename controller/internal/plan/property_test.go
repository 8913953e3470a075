package plan_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 100) }

// history runs a property over a drawn world, once after each of a few changes. The property converges the world.
func history(t *testing.T, check func(*rapid.T, *world)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range rapid.IntRange(3, 8).Draw(t, "rounds") {
			for range rapid.IntRange(1, 3).Draw(t, "changes") {
				disturb(t, w)
			}
			check(t, w)
		}
	})
}

func TestNoStepIsWiderThanBothEnds(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		if rapid.Bool().Draw(t, "tampered") {
			tamper(t, w)
		}
		before := w.network()
		var steps []*reach.Network
		var changes []string
		w.afterOne = func(change model.Change) {
			if change.Kind == resource.NetworkPolicy {
				steps, changes = append(steps, w.network()), append(changes, change.String())
			}
		}
		stumble(t, w)
		after := w.network()
		for _, set := range podLabels() {
			for _, far := range farEnds() {
				for direction, ports := range map[string]func(*reach.Network) reach.PortSet{
					"from": func(n *reach.Network) reach.PortSet { return n.IngressPorts(far, podIn(here, set)) },
					"to":   func(n *reach.Network) reach.PortSet { return n.EgressPorts(podIn(here, set), far) },
				} {
					either := ports(before).Union(ports(after))
					for i, step := range steps {
						if extra := ports(step).Subtract(either); !extra.IsEmpty() {
							t.Fatalf("after %q, pod %v admits %s %s %v", changes[:i+1], set, extra, direction, far)
						}
					}
				}
			}
		}
	})
}

// wantedFences gives the selectors of the pods that the labels and the config ask to protect.
func (w *world) wantedFences() []metav1.LabelSelector {
	intent := labels.Parse(w.namespace(here).Labels, nil)
	var fences []metav1.LabelSelector
	if stack := w.env.Config.Stacks[intent.Messaging]; stack != nil {
		for _, broker := range stack.Brokers {
			fences = append(fences, model.Selecting(broker.Pods))
		}
	}
	if intent.Notebooks {
		fences = append(fences, model.Selecting(
			metav1.LabelSelectorRequirement{Key: "notebook-name", Operator: metav1.LabelSelectorOpExists}))
	}
	return fences
}

func matchesAny(selectors []metav1.LabelSelector, set map[string]string) bool {
	return slices.ContainsFunc(selectors, func(s metav1.LabelSelector) bool { return selector.Matches(s, set) })
}

// unbidden gives the ports on which a pod that no fence names reaches a pod here. A notebook's proxy is open to all.
func unbidden(network *reach.Network, from string, set map[string]string) reach.PortSet {
	ports := network.IngressPorts(podIn(from, nil), podIn(here, set))
	if set["notebook-name"] != "" {
		ports = ports.Subtract(reach.NewPortSet(reach.PortRange{First: 8443, Last: 8443}))
	}
	return ports
}

func TestAProtectedPodIsReachedOnlyAsItsFenceSays(t *testing.T) {
	// A pod that has been protected stays so while it runs, whatever the labels and the config say since.
	var running map[resource.Object]bool
	var current *world
	history(t, func(t *rapid.T, w *world) {
		if w != current || w.namespace(here).Annotations[labels.Drop] != "" {
			current, running = w, map[resource.Object]bool{}
		}
		check := func(set map[string]string) {
			network := w.network()
			for _, from := range []string{here, "sibling", "member", "gateway", "stranger"} {
				client := w.namespace(from).Labels[labels.ClientPrefix+here] != ""
				if ports := unbidden(network, from, set); !ports.IsEmpty() && !client {
					t.Fatalf("any pod in %s reaches the protected pod %v on %s", from, set, ports)
				}
			}
		}
		pods := w.List(model.Query{Kind: resource.Pod, Scope: here})
		w.afterOne = func(model.Change) {
			for _, pod := range pods {
				if running[pod] {
					check(pod.GetLabels())
				}
			}
		}
		stumble(t, w)

		fences := w.wantedFences()
		for _, pod := range pods {
			running[pod] = running[pod] || matchesAny(fences, pod.GetLabels())
		}
		w.afterOne(model.Change{})
		for _, set := range podLabels() {
			if matchesAny(fences, set) {
				check(set)
			}
		}
	})
}

func TestNoLabelLetsAPodOutOfItsTenant(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		stumble(t, w)
		intent := labels.Parse(w.namespace(here).Labels, nil)
		settings, _, known := w.env.Config.Settings(intent.Tenant, intent.Profile)
		if intent.Tenant == "" || !known || len(intent.Mistakes) > 0 || settings.Network.Isolate == config.IsolateNone {
			return
		}
		network := w.network()
		for _, set := range podLabels() {
			if ports := unbidden(network, "stranger", set); !ports.IsEmpty() {
				t.Fatalf("another tenant reaches pod %v on %s", set, ports)
			}
			ports := network.EgressPorts(podIn(here, set), podIn("stranger", set))
			if settings.Network.Isolate == config.IsolateBoth && !ports.IsEmpty() {
				t.Fatalf("pod %v reaches another tenant on %s", set, ports)
			}
		}
	})
}

func TestPlanningAgainGivesNothing(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		tamper(t, w)
		stumble(t, w)
		w.wantWrites(here)
		for _, read := range w.reads {
			if read.Kind != resource.Pod {
				t.Fatalf("a converged namespace cost a read of %s", read.Kind)
			}
		}
	})
}

func TestOptingOutLeavesNothing(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		stumble(t, w)
		if !rapid.Bool().Draw(t, "opt out") {
			return
		}
		namespace := w.namespace(here)
		maps.DeleteFunc(namespace.Labels, func(key, _ string) bool {
			return labels.IsOwn(key) && key != labels.MemberOf && key != labels.TenantID
		})
		w.Put(resource.Namespace, namespace)
		for _, pod := range w.All(resource.Pod) {
			w.Remove(resource.RefTo(resource.Pod, pod))
		}
		stumble(t, w)

		namespace = w.namespace(here)
		if namespace.Labels["example.com/colour"] == "blue" {
			delete(namespace.Labels, "example.com/colour")
		}
		delete(namespace.Annotations, labels.Drop)
		if !maps.Equal(namespace.Labels, map[string]string{corev1.LabelMetadataName: here}) ||
			len(namespace.Annotations) > 0 {
			t.Fatalf("the Namespace keeps %v and %v", namespace.Labels, namespace.Annotations)
		}
		for _, kind := range all.Features.Kinds(nil) {
			if left := w.List(model.Query{Kind: kind, Scope: here}); len(left) > 0 && kind.Owned() {
				t.Fatalf("%s is left", resource.RefTo(kind, left[0]))
			}
		}
	})
}

// The daemon enqueues only the namespaces that Affects names, so one that it passes over must have nothing to do.
func TestAConfigChangeThatEnqueuesNobodyChangesNothing(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		stumble(t, w)
		old, before := w.env, w.converge(here)
		// Only one section changes, or nearly every namespace would be affected.
		lines := strings.Split(w.config, "\n")
		section := rapid.IntRange(1, len(lines)-1).Draw(t, "section")
		lines[section] = strings.Split(drawConfig(t), "\n")[section]
		w.configure(strings.Join(lines, "\n"))
		if plan.Compare(all.Features, old, w.env).Affects(before.Basis()) {
			return
		}
		if after := w.wantWrites(here).Problems; !slices.Equal(before.Problems, after) {
			t.Fatalf("the problems were %v, and are %v", before.Problems, after)
		}
	})
}
