package e2e

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// wantThroughout runs change, which must wait for its own effect, and wants the flows to hold before it and after each
// single write to a Namespace or NetworkPolicy in the meantime.
func wantThroughout(t *testing.T, flows []flow, change func()) {
	t.Helper()
	names := namespacesOf(flows)
	state := networkState{map[string]*corev1.Namespace{}, map[string]*networkingv1.NetworkPolicy{}}
	namespaces, err := cluster.Client.CoreV1().Namespaces().List(harness.Context(t), metav1.ListOptions{})
	harness.Must(t, err)
	policies, err := cluster.Client.NetworkingV1().NetworkPolicies("").List(harness.Context(t), metav1.ListOptions{})
	harness.Must(t, err)
	for i := range namespaces.Items {
		state.apply(watch.Event{Object: &namespaces.Items[i]})
	}
	for i := range policies.Items {
		state.apply(watch.Event{Object: &policies.Items[i]})
	}
	harness.Must(t, judge(state.network(), flows))
	namespaceWatch, err := cluster.Client.CoreV1().Namespaces().
		Watch(harness.Context(t), metav1.ListOptions{ResourceVersion: namespaces.ResourceVersion})
	harness.Must(t, err)
	policyWatch, err := cluster.Client.NetworkingV1().NetworkPolicies("").
		Watch(harness.Context(t), metav1.ListOptions{ResourceVersion: policies.ResourceVersion})
	harness.Must(t, err)
	namespaceEvents, policyEvents := record(t, namespaceWatch), record(t, policyWatch)

	change()

	// A last write of each kind shows when its watch has caught up.
	marker := unique("marker")
	annotate(t, "default", "marker="+marker)
	createPolicy(t, "default", marker, `{podSelector: {matchLabels: {marker: none}}}`)
	deletePolicy(t, "default", marker)
	events := slices.Concat(
		namespaceEvents(func(o metav1.Object) bool { return o.GetAnnotations()["marker"] == marker }),
		policyEvents(func(o metav1.Object) bool { return o.GetName() == marker }))
	// With one etcd, resource versions order the writes of all kinds.
	slices.SortFunc(events, func(a, b watch.Event) int { return cmp.Compare(revisionOf(t, a), revisionOf(t, b)) })
	for _, event := range events {
		object := event.Object.(metav1.Object)
		if !slices.Contains(names, cmp.Or(object.GetNamespace(), object.GetName())) {
			continue
		}
		state.apply(event)
		if err := judge(state.network(), flows); err != nil {
			t.Fatalf("after %T %s was %s:\n%v", object, object.GetName(), event.Type, err)
		}
	}
}

// record drains a watch, which the API server would close if it fell behind. The result returns the events up to the
// first that last accepts.
func record(t *testing.T, w watch.Interface) func(last func(metav1.Object) bool) []watch.Event {
	t.Cleanup(w.Stop)
	buffer := make(chan watch.Event, 1<<14)
	go func() {
		for event := range w.ResultChan() {
			select {
			case buffer <- event:
			case <-t.Context().Done():
			}
		}
	}()
	return func(last func(metav1.Object) bool) (events []watch.Event) {
		defer w.Stop()
		for timeout := time.After(harness.Patience); ; {
			select {
			case event := <-buffer:
				object, ok := event.Object.(metav1.Object)
				if !ok {
					t.Fatalf("the watch failed: %v", event.Object)
				}
				if last(object) {
					return events
				}
				events = append(events, event)
			case <-timeout:
				t.Fatal("the watch never caught up")
			}
		}
	}
}

func revisionOf(t *testing.T, event watch.Event) int {
	revision, err := strconv.Atoi(event.Object.(metav1.Object).GetResourceVersion())
	harness.Must(t, err)
	return revision
}

type networkState struct {
	namespaces map[string]*corev1.Namespace
	policies   map[string]*networkingv1.NetworkPolicy
}

func (s networkState) apply(event watch.Event) {
	switch object := event.Object.(type) {
	case *corev1.Namespace:
		s.namespaces[object.Name] = object
	case *networkingv1.NetworkPolicy:
		key := object.Namespace + "/" + object.Name
		if s.policies[key] = object; event.Type == watch.Deleted {
			delete(s.policies, key)
		}
	}
}

func (s networkState) network() *reach.Network {
	return reach.New(slices.Collect(maps.Values(s.namespaces)), slices.Collect(maps.Values(s.policies)))
}
