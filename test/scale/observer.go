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
const patience = 20 * time.Minute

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
	quotas      cache.Store

	mu   sync.Mutex
	seen map[sighting][]time.Time
	// objects counts the creations in each namespace, and complete has when that came to objectsEach.
	objects  map[string]int
	complete map[string]time.Time
}

// resources are those of the objects that the daemon writes, but for the quota.
func (c scenario) resources() []schema.GroupVersionResource {
	resources := []schema.GroupVersionResource{
		{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
		{Version: "v1", Resource: "limitranges"},
	}
	if c.labels[labels.Team] != "" {
		resources = append(resources,
			schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1alpha1", Resource: "poddefaults"})
	}
	if c.full {
		resources = append(resources, schema.GroupVersionResource{Version: "v1", Resource: "secrets"})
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
	added := func(obj any) { o.create(obj.(metav1.Object).GetNamespace()) }
	for _, resource := range r.scenario.resources() {
		handlers[factory.ForResource(resource).Informer()] = cache.ResourceEventHandlerFuncs{AddFunc: added}
	}
	core := informers.NewSharedInformerFactory(r.admin, 0).Core().V1()
	o.quotas = core.ResourceQuotas().Informer().GetStore()
	// Each timed change is one of pods. The quota controller and a budget change other fields.
	pods := func(obj any) int64 { return obj.(*corev1.ResourceQuota).Spec.Hard.Pods().Value() }
	handlers[core.ResourceQuotas().Informer()] = cache.ResourceEventHandlerFuncs{
		AddFunc: added,
		UpdateFunc: func(old, obj any) {
			if pods(old) != pods(obj) {
				o.note(quotaUpdated)
			}
		},
	}
	handlers[core.Namespaces().Informer()] = cache.ResourceEventHandlerFuncs{UpdateFunc: func(old, obj any) {
		if !ready(old.(*corev1.Namespace)) && ready(obj.(*corev1.Namespace)) {
			o.note(turnedReady)
		}
	}}
	return o, follow(ctx, handlers)
}

// follow runs informers until ctx ends, and returns once they have listed.
func follow(ctx context.Context, handlers map[cache.SharedInformer]cache.ResourceEventHandlerFuncs) error {
	for informer, handler := range handlers {
		registration, err := informer.AddEventHandler(handler)
		if err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
		if !cache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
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

// lastReady gives when a namespace last turned Ready. One may do so more than once.
func (o *observer) lastReady() time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen[turnedReady][len(o.seen[turnedReady])-1]
}

// completed gives when a namespace had all its objects.
func (o *observer) completed(namespace string) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.complete[namespace]
}
