package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/drift"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

func (w *world) openFor(d time.Duration) {
	w.annotate(here, labels.OpenUntil, w.now.Add(d).Format(time.RFC3339))
}

func (w *world) unannotate(key string) {
	namespace := w.namespace(here)
	delete(namespace.Annotations, key)
	w.Put(resource.Namespace, namespace)
}

// sync converges the namespace and sets its conditions, as the daemon does.
func (w *world) sync() plan.Outcome {
	outcome := w.converge(here)
	namespace := w.namespace(here)
	namespace.Status = corev1.NamespaceStatus{Conditions: status.Conditions(outcome.Plan, status.Problems(outcome), w.now)}
	w.Put(resource.Namespace, namespace)
	return outcome
}

// wantOpen syncs, and asserts whether a stranger gets in and is got at, and what the Warning says.
func (w *world) wantOpen(open bool, phrase string) {
	w.t.Helper()
	w.sync()
	want, network := reach.PortSet{}, w.network()
	if open {
		want = reach.AllPorts()
	}
	in := network.IngressPorts(podIn("stranger", nil), podIn(here, nil))
	out := network.EgressPorts(podIn(here, nil), podIn("stranger", nil))
	if in.String() != want.String() || out.String() != want.String() {
		w.t.Fatalf("the ports are %s in and %s out, want %s", in, out, want)
	}
	if told, _ := resource.Condition(w.namespace(here), labels.ConditionWarning); !strings.Contains(told.Message, phrase) {
		w.t.Fatalf("the Warning is %q, which lacks %q", told.Message, phrase)
	}
}

func walled(t *testing.T) *world {
	w := newWorld(t, baseConfig)
	w.label("stranger")
	w.label(here, "tenant=acme")
	w.wantOpen(false, "")
	return w
}

func TestGlassClosesOnTimeWhateverIsHeld(t *testing.T) {
	for name, hold := range map[string]func(*world){
		"nothing":           func(*world) {},
		"paused":            func(w *world) { w.annotate(here, labels.Paused, "true") },
		"unknown label":     func(w *world) { w.label(here, "tennant=acme") },
		"unknown profile":   func(w *world) { w.label(here, "profile=typo") },
		"no config":         func(w *world) { w.env.Config = nil },
		"unreadable record": func(w *world) { w.annotate(here, labels.Applied, "{") },
		"excluded":          func(w *world) { w.configure("{version: 1, cluster: {exclude: here}}") },
		"a refused policy": func(w *world) {
			w.label(here, "mesh=main")
			w.refuse = named("create")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := walled(t)
			w.openFor(24 * time.Hour)
			w.wantOpen(true, "all traffic is allowed")
			if revisit := w.sync().After; revisit != 24*time.Hour {
				t.Errorf("it looks again in %s, want 24h", revisit)
			}
			hold(w)
			w.now = w.now.Add(24 * time.Hour)
			w.wantOpen(false, "which is past")
		})
	}
}

func TestGlassThatWasTooFarAheadStaysRefused(t *testing.T) {
	for name, meanwhile := range map[string][2]func(*world){
		"plain": {func(*world) {}, func(*world) {}},
		"paused": {
			func(w *world) { w.annotate(here, labels.Paused, "true") }, func(w *world) { w.unannotate(labels.Paused) },
		},
		"unreadable record": {
			func(w *world) { w.annotate(here, labels.Applied, "{") }, func(w *world) { w.unannotate(labels.Applied) },
		},
		"excluded": {
			func(w *world) { w.configure("{version: 1, cluster: {exclude: here}}") }, func(w *world) { w.configure(baseConfig) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := walled(t)
			w.openFor(24*time.Hour + time.Second)
			for _, step := range meanwhile {
				step(w)
				w.wantOpen(false, "over 24 hours ahead")
				w.now = w.now.Add(10 * time.Hour)
			}
			w.openFor(time.Hour)
			w.wantOpen(true, "all traffic is allowed")
		})
	}
}

func TestGlassThatTheFirstReleaseRefusedStaysRefused(t *testing.T) {
	w := walled(t)
	w.openFor(time.Hour)
	namespace := w.namespace(here)
	namespace.Status.Conditions = []corev1.NamespaceCondition{{
		Type: labels.ConditionWarning, Message: "the annotation hedgerow.dev/open-until was over 24 hours ahead when it " +
			"was set to 2030-01-01T01:00:00Z, so it opens nothing; set a nearer time",
	}}
	w.Put(resource.Namespace, namespace)
	for range 2 { // The second time, only the new condition tells.
		w.wantOpen(false, "over 24 hours ahead")
	}
}

func TestGlassSaysWhyItOpensNothing(t *testing.T) {
	w := walled(t)
	w.openFor(time.Hour)
	w.annotate(here, labels.Applied, "{")
	w.wantOpen(false, "opens nothing while "+labels.Applied)
	w.unannotate(labels.Applied)
	w.configure("{version: 1, cluster: {exclude: here}}")
	w.wantOpen(false, "opens nothing in an excluded namespace")

	w = newWorld(t, baseConfig)
	w.annotate(here, labels.Paused, "true")
	w.openFor(48 * time.Hour)
	w.wantOpen(true, "over 24 hours ahead") // It has no walls.
}

func TestGlassOpensOtherPeoplesWalls(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("stranger")
	w.add(resource.NetworkPolicy, `{metadata: {namespace: here, name: deny}, spec: {policyTypes: [Ingress, Egress]}}`)
	w.openFor(time.Hour)
	w.wantOpen(true, "all traffic is allowed")
	w.unannotate(labels.OpenUntil)
	w.wantOpen(false, "")
}

func TestReopeningAfterAPauseIsNoDrift(t *testing.T) {
	w, tracker := walled(t), drift.NewTracker()
	var repairs []model.Change
	w.afterOne = func(change model.Change) {
		if tracker.Wrote(change, w.now) {
			repairs = append(repairs, change)
		}
	}
	w.openFor(time.Hour)
	tracker.Converged(w.sync().Owned)
	w.annotate(here, labels.Paused, "true")
	w.unannotate(labels.OpenUntil)
	w.sync()
	w.unannotate(labels.Paused)
	w.openFor(time.Hour)
	if w.sync(); len(repairs) > 0 {
		t.Errorf("these count as repairs: %v", repairs)
	}
}

// Whatever has happened to a namespace, open or not, an opening differs from none only outside the fences.
func TestGlassOpensAllButProtectedPods(t *testing.T) {
	history(t, func(t *rapid.T, w *world) {
		stumble(t, w)
		w.unannotate(labels.OpenUntil)
		stumble(t, w)
		closed := w.network()
		applied, _ := model.ParseApplied(w.namespace(here))

		w.openFor(time.Hour)
		if rapid.Bool().Draw(t, "paused") {
			w.annotate(here, labels.Paused, "true")
		}
		stumble(t, w)
		w.wantWrites(here)
		open := w.network()
		w.unannotate(labels.Paused)

		for _, set := range podLabels() {
			protected := slices.ContainsFunc(applied.Fences, func(fence model.AppliedFence) bool {
				return selector.Matches(model.Selecting(fence.Pods), set)
			})
			for _, far := range farEnds() {
				want := reach.AllPorts()
				if protected {
					want = closed.IngressPorts(far, podIn(here, set))
				}
				if got := open.IngressPorts(far, podIn(here, set)); got.String() != want.String() {
					t.Fatalf("pod %v admits %s from %v, want %s", set, got, far, want)
				}
				if shut := reach.AllPorts().Subtract(open.EgressPorts(podIn(here, set), far)); !shut.IsEmpty() {
					t.Fatalf("pod %v cannot reach %v on %s", set, far, shut)
				}
			}
		}
	})
}
