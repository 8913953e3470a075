package inventory

import (
	"hash/maphash"
	"maps"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A Sharer has objects share their equal maps. Even the smallest map takes over 300 bytes, so those of a workload are
// half of its size, and they repeat: its labels in its selector and its pods, and its resources in other workloads.
// The zero value is ready, and safe for concurrent use.
type Sharer struct {
	texts     pool[map[string]string, string, string]
	resources pool[corev1.ResourceList, corev1.ResourceName, apiresource.Quantity]
}

// Share takes an object that is complete: none of its maps may be changed afterwards.
func (s *Sharer) Share(obj resource.Object) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		s.workload(&obj.ObjectMeta, obj.Spec.Selector, &obj.Spec.Template)
	case *appsv1.ReplicaSet:
		s.workload(&obj.ObjectMeta, obj.Spec.Selector, &obj.Spec.Template)
	case *appsv1.StatefulSet:
		s.workload(&obj.ObjectMeta, obj.Spec.Selector, &obj.Spec.Template)
	case *corev1.Pod:
		s.pod(&obj.ObjectMeta, &obj.Spec)
	case *networkingv1.NetworkPolicy:
		s.texts.share(&obj.Labels)
	case *corev1.ResourceQuota:
		s.texts.share(&obj.Labels)
	case *corev1.LimitRange:
		s.texts.share(&obj.Labels)
	case *corev1.Service:
		s.texts.share(&obj.Labels, &obj.Spec.Selector)
	}
}

func (s *Sharer) workload(meta *metav1.ObjectMeta, pods *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	if s.texts.share(&meta.Labels, &meta.Annotations); pods != nil {
		s.texts.share(&pods.MatchLabels)
	}
	s.pod(&template.ObjectMeta, &template.Spec)
}

func (s *Sharer) pod(meta *metav1.ObjectMeta, spec *corev1.PodSpec) {
	s.texts.share(&meta.Labels, &meta.Annotations)
	for i := range spec.Containers {
		s.resources.share(&spec.Containers[i].Resources.Requests, &spec.Containers[i].Resources.Limits)
	}
}

// A pool holds maps by the sums of their entries' hashes.
type pool[M ~map[K]V, K, V comparable] struct {
	mu    sync.Mutex
	seed  maphash.Seed
	known map[uint64]M
}

// share replaces each map with an equal one that it has seen before, if there is one.
func (p *pool[M, K, V]) share(fields ...*M) {
	type entry struct {
		key   K
		value V
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil {
		p.seed, p.known = maphash.MakeSeed(), map[uint64]M{}
	}
	for _, m := range fields {
		var sum uint64
		for key, value := range *m {
			sum += maphash.Comparable(p.seed, entry{key, value})
		}
		if known := p.known[sum]; len(known) > 0 && maps.Equal(known, *m) {
			*m = known
		} else {
			p.known[sum] = *m
		}
	}
}
