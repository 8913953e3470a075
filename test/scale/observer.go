package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"hedgerow.dev/hedgerow/labels"
)

// patience bounds each wait.
const patience = 10 * time.Minute

// sighting is a sort of event that the observer counts.
type sighting int

const (
	created sighting = iota
	quotaUpdated
	turnedReady
	revoked
	secretUpdated
)

// observer watches the cluster as a third party, in the same way for the daemon and the floor.
type observer struct {
	objectsEach int

	mu   sync.Mutex
	seen map[sighting][]time.Time
	// objects counts the creations in each namespace, and complete has when that came to objectsEach.
	objects  map[string]int
	complete map[string]time.Time
}

func (c scenario) resources() []schema.GroupVersionResource {
	resources := []schema.GroupVersionResource{
		{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
		{Version: "v1", Resource: "limitranges"},
		{Version: "v1", Resource: "resourcequotas"},
	}
	if c.labels[labels.Team] != "" {
		resources = append(resources,
			schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1alpha1", Resource: "poddefaults"})
	}
	return resources
}

func observe(ctx context.Context, r *rig) (*observer, error) {
	o := &observer{
		objectsEach: r.scenario.objects,
		seen:        map[sighting][]time.Time{}, objects: map[string]int{}, complete: map[string]time.Time{},
	}
	client, err := metadata.NewForConfig(r.Config)
	if err != nil {
		return nil, err
	}
	handlers := map[cache.SharedInformer]cache.ResourceEventHandlerFuncs{}
	factory := metadatainformer.NewSharedInformerFactory(client, 0)
	for _, resource := range r.scenario.resources() {
		handler := cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) { o.create(obj.(metav1.Object).GetNamespace()) }}
		if resource.Resource == "resourcequotas" {
			handler.UpdateFunc = func(_, _ any) { o.note(quotaUpdated) }
		}
		handlers[factory.ForResource(resource).Informer()] = handler
	}
	namespaces := informers.NewSharedInformerFactory(r.admin, 0).Core().V1().Namespaces().Informer()
	handlers[namespaces] = cache.ResourceEventHandlerFuncs{UpdateFunc: func(old, obj any) {
		if !ready(old.(*corev1.Namespace)) && ready(obj.(*corev1.Namespace)) {
			o.note(turnedReady)
		}
	}}
	return o, follow(ctx, handlers)
}

// follow runs informers until ctx ends, and returns once they have listed.
func follow(ctx context.Context, handlers map[cache.SharedInformer]cache.ResourceEventHandlerFuncs) error {
	for informer, handler := range handlers {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return ctx.Err()
		}
	}
	return nil
}

func ready(namespace *corev1.Namespace) bool {
	for _, condition := range namespace.Status.Conditions {
		if condition.Type == labels.ConditionReady {
			return condition.Status == corev1.ConditionTrue && strings.HasPrefix(namespace.Name, "ns-")
		}
	}
	return false
}

func (o *observer) note(sort sighting) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seen[sort] = append(o.seen[sort], time.Now())
}

func (o *observer) create(namespace string) {
	o.note(created)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.objects[namespace]++; o.objects[namespace] == o.objectsEach {
		o.complete[namespace] = time.Now()
	}
}

func (o *observer) count(sort sighting) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.seen[sort])
}

// await gives the time at which the count of a sort came to target, however late it is asked.
func (o *observer) await(ctx context.Context, sort sighting, target int) (time.Time, error) {
	for deadline := time.Now().Add(patience); o.count(sort) < target; time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return time.Time{}, fmt.Errorf("gave up at %d of %d events", o.count(sort), target)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen[sort][target-1], nil
}

// completed gives when a namespace had all its objects.
func (o *observer) completed(namespace string) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.complete[namespace]
}
