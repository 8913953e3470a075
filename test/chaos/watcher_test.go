package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// The resources that are watched.
const (
	namespaces = "namespaces"
	pods       = "pods"
	policies   = "networkpolicies"
	bindings   = "rolebindings"
	quotas     = "resourcequotas"
	limits     = "limitranges"
	configMaps = "configmaps"
)

func watched() []string {
	return []string{namespaces, pods, policies, bindings, quotas, limits, configMaps}
}

func (r *rig) resource(name string) dynamic.NamespaceableResourceInterface {
	group := map[string]string{policies: "networking.k8s.io", bindings: "rbac.authorization.k8s.io"}[name]
	return r.Dynamic.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: name})
}

// key names an object.
type key struct{ resource, namespace, name string }

func keyOf(resource string, obj metav1.Object) key {
	return key{resource, obj.GetNamespace(), obj.GetName()}
}

func (k key) String() string { return k.resource + " " + k.namespace + "/" + k.name }

// write is one revision of the cluster.
type write struct {
	key
	revision int
	deleted  bool
	object   *unstructured.Unstructured
}

// watcher replays every write in the order of resourceVersions, which with one etcd holds across kinds, and judges
// those that were not the test's own.
type watcher struct {
	*rig
	state   state
	ledger  *ledger  // nil in a test that has no rollouts
	auditor *auditor // nil with it
	judged  int
	ownPuts map[string]bool    // by resourceVersion
	ownDels map[types.UID]bool // The answer to a delete does not tell its resourceVersion.
	stop    func()

	mu      sync.Mutex
	backlog []write
	reached map[string]int // by resource, the latest revision
	failure error
}

func newWatcher(r *rig) *watcher {
	w := &watcher{rig: r, ownPuts: map[string]bool{}, ownDels: map[types.UID]bool{}, reached: map[string]int{}}
	w.state = w.start()
	r.t.Cleanup(func() { w.stop() })
	w.furnish(bystander) // Its objects are the markers of catchUp.
	return w
}

// start lists and watches everything, and returns what it listed.
func (w *watcher) start() state {
	ctx, cancel := context.WithCancel(w.t.Context())
	var streams sync.WaitGroup
	w.stop = func() {
		cancel()
		streams.Wait()
	}
	listed := state{}
	for _, resource := range watched() {
		list, err := w.resource(resource).List(ctx, metav1.ListOptions{})
		harness.Must(w.t, err)
		for i := range list.Items {
			shrink(&list.Items[i])
			listed[keyOf(resource, &list.Items[i])] = &list.Items[i]
		}
		stream, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(),
			&cache.ListWatch{WatchFuncWithContext: w.resource(resource).Watch})
		harness.Must(w.t, err)
		streams.Go(func() {
			for event := range stream.ResultChan() {
				w.receive(resource, event)
			}
		})
	}
	return listed
}

func (w *watcher) receive(resource string, event watch.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	obj, ok := event.Object.(*unstructured.Unstructured)
	if !ok || event.Type == watch.Error {
		w.failure = fmt.Errorf("the watch of %s failed: %v", resource, event.Object)
		return
	}
	shrink(obj)
	w.reached[resource] = revisionOf(obj)
	w.backlog = append(w.backlog, write{keyOf(resource, obj), revisionOf(obj), event.Type == watch.Deleted, obj})
}

func revisionOf(obj metav1.Object) int {
	revision, _ := strconv.Atoi(obj.GetResourceVersion()) // This API server's are numbers.
	return revision
}

// across calls outage, during which nobody may write. A new API server cannot replay its predecessor's events, so the
// watches start afresh, and must find the cluster as they left it.
func (w *watcher) across(outage func()) {
	w.t.Helper()
	w.catchUp()
	w.stop()
	harness.Must(w.t, w.replay(slices.Max(slices.Collect(maps.Values(w.reached)))))
	outage()
	if !maps.EqualFunc(w.state, w.start(), func(a, b *unstructured.Unstructured) bool {
		return a.GetResourceVersion() == b.GetResourceVersion()
	}) {
		w.t.Fatal("the watcher has missed a write")
	}
}

// check judges every write so far.
func (w *watcher) check() {
	w.t.Helper()
	harness.Must(w.t, w.replay(w.catchUp()))
}

// catchUp returns a revision up to which every watch has delivered: it writes a marker of each kind, and waits for it.
func (w *watcher) catchUp() int {
	w.t.Helper()
	marks := map[string]int{}

	for _, resource := range watched() {
		marker := key{resource, bystander, theirs}
		if resource == namespaces {
			marker = key{resource: resource, name: bystander}
		}
		marked, err := w.patch(marker, "{}")
		harness.Must(w.t, err)
		marks[resource] = revisionOf(marked)
	}
	w.Eventually(w.t, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		for resource, mark := range marks {
			if w.reached[resource] < mark {
				return cmp.Or(w.failure, fmt.Errorf("the watch of %s has not caught up", resource))
			}
		}
		return nil
	})
	return marks[watched()[0]]
}

func (w *watcher) replay(upTo int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.SortFunc(w.backlog, func(a, b write) int { return cmp.Compare(a.revision, b.revision) })
	for len(w.backlog) > 0 && w.backlog[0].revision <= upTo {
		next := w.backlog[0]
		w.backlog = w.backlog[1:]
		if err := w.judge(next); err != nil {
			return fmt.Errorf("revision %d, a write to %s: %w", next.revision, next.key, err)
		}
	}
	return nil
}

func (w *watcher) judge(next write) (err error) {
	before := w.state[next.key]
	going := next.deleted || next.object.GetDeletionTimestamp() != nil // A pod goes in two writes.
	own := w.ownPuts[next.object.GetResourceVersion()] || going && w.ownDels[next.object.GetUID()]
	byDaemon := !own && !onlyCounts(before, next)
	if w.ledger != nil && next.resource == namespaces && next.object.GetLabels()[labels.Profile] == typo {
		w.ledger.mistyped[next.name] = true
	}
	if byDaemon {
		w.judged++
		if err = w.state.judge(next); err == nil && w.ledger != nil {
			err = w.ledger.judge(before, next)
		}
	} else {
		w.state.apply(next)
	}
	if err == nil && w.auditor != nil {
		err = w.auditor.judge(before, next, byDaemon)
	}
	return err
}

// The test makes its own writes through these, so that they are not taken for a daemon's.

func (w *watcher) create(resource string, obj *unstructured.Unstructured) {
	w.t.Helper()
	harness.Must(w.t, w.tryCreate(resource, obj))
}

func (w *watcher) tryCreate(resource string, obj *unstructured.Unstructured) error {
	stored, err := w.resource(resource).Namespace(obj.GetNamespace()).Create(w.t.Context(), obj, metav1.CreateOptions{})
	if err == nil {
		w.ownPuts[stored.GetResourceVersion()] = true
	}
	return err
}

// patch always changes the object. Otherwise the answer would carry the resourceVersion of a daemon's write.
func (w *watcher) patch(k key, merge string) (*unstructured.Unstructured, error) {
	patch := object(w.t, merge)
	harness.Must(w.t, unstructured.SetNestedField(patch.Object, strconv.Itoa(len(w.ownPuts)), "metadata", "annotations",
		theirKey))
	body, err := patch.MarshalJSON()
	harness.Must(w.t, err)
	stored, err := w.resource(k.resource).Namespace(k.namespace).
		Patch(w.t.Context(), k.name, types.MergePatchType, body, metav1.PatchOptions{})
	if err == nil {
		w.ownPuts[stored.GetResourceVersion()] = true
	}
	return stored, err
}

func (w *watcher) remove(resource string, obj metav1.Object) error {
	err := w.resource(resource).Namespace(obj.GetNamespace()).Delete(w.t.Context(), obj.GetName(),
		metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(obj.GetUID()))})
	if err == nil {
		w.ownDels[obj.GetUID()] = true
	}
	return err
}
