package budget

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// auditor adds up a tenant's quotas after every watch event. A quota counts with the greater of its spec and its
// status, which is what the API server enforces.
type auditor struct {
	mu             sync.Mutex
	budget, events int64
	// lowered is a budget that takes over once the sum has come down to it. Until then the sum must not rise.
	lowered int64
	quotas  map[string]int64
}

// audit fails the test if the sum ever exceeds a budget, in thousandths of a CPU.
func (s *tenant) audit(budget int64) *auditor {
	s.Helper()
	a := &auditor{budget: budget, quotas: map[string]int64{}}
	present, stream := s.watchQuotas()
	for i := range present {
		a.observe(s, &present[i], false)
	}
	var watching sync.WaitGroup
	stopping := make(chan struct{})
	watching.Go(func() {
		for event := range stream.ResultChan() {
			if quota, ok := event.Object.(*corev1.ResourceQuota); ok {
				a.observe(s, quota, event.Type == watch.Deleted)
			}
		}
		select {
		case <-stopping:
		default:
			s.Error("the watch of the quotas ended early")
		}
	})
	s.Cleanup(func() {
		close(stopping)
		stream.Stop()
		if watching.Wait(); a.events == 0 || a.lowered != 0 {
			s.Errorf("after %d events the sum is %dm, and has yet to come down to %dm", a.events, a.sum(), a.lowered)
		}
		s.Logf("the sum was checked after each of %d events", a.events)
	})
	return a
}

// watchQuotas gives the tenant's quotas, and every later change. A busy API server ends a watch, so this one resumes.
func (s *tenant) watchQuotas() ([]corev1.ResourceQuota, watch.Interface) {
	s.Helper()
	quotas, own := cluster.Client.CoreV1().ResourceQuotas(""), labels.Tenant+"="+s.name
	list, err := quotas.List(harness.Context(s), metav1.ListOptions{LabelSelector: own})
	harness.Must(s, err)
	stream, err := watchtools.NewRetryWatcherWithContext(harness.Context(s), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = own
			return quotas.Watch(ctx, options)
		},
	})
	harness.Must(s, err)
	return list.Items, stream
}

func (a *auditor) observe(s *tenant, quota *corev1.ResourceQuota, gone bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events++
	if a.quotas[quota.Namespace] = max(milli(quota.Spec.Hard), milli(quota.Status.Hard)); gone {
		delete(a.quotas, quota.Namespace)
	}
	sum := a.sum()
	if sum > a.budget {
		s.Errorf("the quotas add up to %dm, and may be at most %dm: %v", sum, a.budget, a.quotas)
	}
	if a.lowered != 0 {
		if a.budget = max(min(a.budget, sum), a.lowered); sum <= a.lowered {
			a.lowered = 0
		}
	}
}

func (a *auditor) sum() (sum int64) {
	for _, amount := range a.quotas {
		sum += amount
	}
	return sum
}

func (a *auditor) lower(budget int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lowered = budget
}
