package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	workers = 16
	// ingressPolicy is the one that is deleted, to time its repair.
	ingressPolicy = "hedgerow-tenant-ingress"
	// restBetween lets whatever follows a single event finish before the next is timed.
	restBetween = 100 * time.Millisecond
)

// rig is a fresh control plane with unlabelled namespaces, and what the daemon's run and the floor's do alike on it.
type rig struct {
	*harness.Cluster
	settings
	scenario scenario
	admin    kubernetes.Interface
	observer *observer
}

// timings are what both the daemon and the floor are timed on.
type timings struct {
	burst, quota, newcomer, repair time.Duration
	// These are the control plane's CPU times for the first two.
	burstCost, quotaCost time.Duration
}

func protobuf(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType, config.QPS = runtime.ContentTypeProtobuf, -1
	return kubernetes.NewForConfig(config)
}

func withCluster(ctx context.Context, s settings, use func(*rig) error) (err error) {
	// The quota controller's own writes would take the two cores from what is measured.
	cluster, err := harness.Start(ctx, harness.Options{NoControllerManager: true, Binary: s.binary})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	r := &rig{Cluster: cluster, settings: s}
	if r.admin, err = protobuf(cluster.Config); err != nil {
		return err
	}
	return use(r)
}

// withRig adds what a scenario needs. The controllers are those to run beside the quota controller, if it needs that.
func withRig(ctx context.Context, c scenario, s settings, use func(*rig) error, controllers ...string) error {
	return withCluster(ctx, s, func(r *rig) (err error) {
		r.scenario = c
		if err := r.install(ctx, c.setup); err != nil {
			return err
		}
		if c.full {
			if err := r.startQuotaController(ctx, controllers...); err != nil {
				return err
			}
		}
		unlabelled := func(ctx context.Context, i int) error { return r.create(ctx, nameOf(i), nil) }
		if err := each(ctx, s.namespaces, unlabelled); err != nil {
			return err
		}
		if err := r.addNoise(ctx); err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if r.observer, err = observe(ctx, r); err != nil {
			return err
		}
		return use(r)
	})
}

func (r *rig) install(ctx context.Context, manifests []string) error {
	for _, manifest := range manifests {
		if _, err := r.KubectlInput(ctx, manifest, "create", "--validate=false", "-f", "-"); err != nil {
			return err
		}
	}
	return nil
}

// startQuotaController starts other controllers too, and returns once the quota controller works.
func (r *rig) startQuotaController(ctx context.Context, others ...string) error {
	if _, err := r.StartControllers(ctx, append(others, "resourcequota-controller")); err != nil {
		return err
	}
	if _, err := r.Kubectl(ctx, "create", "quota", "probe", "--hard=pods=1"); err != nil {
		return err
	}
	_, err := r.Kubectl(ctx, "wait", "quota/probe", "--for=jsonpath={.status.hard.pods}=1", "--timeout="+patience.String())
	return err
}

// awaitQuotaController keeps what the controller has left to do out of the next measurement.
func (r *rig) awaitQuotaController(ctx context.Context) error {
	if !r.scenario.full {
		return nil
	}
	return harness.Poll(ctx, patience, func(context.Context) error {
		for _, obj := range r.observer.quotas.List() {
			quota := obj.(*corev1.ResourceQuota)
			if !maps.EqualFunc(quota.Spec.Hard, quota.Status.Hard, resource.Quantity.Equal) {
				return fmt.Errorf("the quota of %s is not enforced as it is written", quota.Namespace)
			}
		}
		return nil
	})
}

// each calls do for 0 to n-1, on as many workers as the daemon has.
func each(ctx context.Context, n int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func (r *rig) labelsOf(i int) map[string]string {
	set := map[string]string{labels.Tenant: tenantOf(i)}
	maps.Copy(set, r.scenario.labels)
	return set
}

func (r *rig) create(ctx context.Context, name string, set map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}
	_, err := r.admin.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	return err
}

func (r *rig) label(ctx context.Context, name string, set map[string]string) error {
	return r.patchLabels(ctx, name, set)
}

// patchLabels takes a map, in which nil removes a label.
func (r *rig) patchLabels(ctx context.Context, name string, set any) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": set}})
	if err == nil {
		_, err = r.admin.CoreV1().Namespaces().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

func (r *rig) setConfig(ctx context.Context, text string) error {
	_, err := r.admin.CoreV1().ConfigMaps(harness.Namespace).Update(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "hedgerow-config"},
		Data:       map[string]string{"config.yaml": text},
	}, metav1.UpdateOptions{})
	return err
}

// timed does something, and gives the time until the observer has seen a number of further events of a sort.
func (r *rig) timed(ctx context.Context, sort sighting, count int, do func() error) (time.Duration, error) {
	target, start := r.observer.count(sort)+count, time.Now()
	if err := do(); err != nil {
		return 0, err
	}
	end, err := r.observer.await(ctx, sort, target)
	return end.Sub(start), err
}

// meter returns a function that gives the CPU time which the control plane has used since.
func (r *rig) meter() func() time.Duration {
	before := r.ControlPlaneCPU()
	return func() time.Duration { return r.ControlPlaneCPU() - before }
}

// timeBurst labels every namespace. then is the floor's part, as in the two below.
func (r *rig) timeBurst(ctx context.Context, then func(context.Context, int) error) (time.Duration, error) {
	return r.timed(ctx, created, r.namespaces*r.scenario.objects, func() error {
		return each(ctx, r.namespaces, func(ctx context.Context, i int) error {
			if err := r.label(ctx, nameOf(i), r.labelsOf(i)); err != nil {
				return err
			}
			return then(ctx, i)
		})
	})
}

func (r *rig) timeNewcomer(ctx context.Context, then func(context.Context, int) error) (time.Duration, error) {
	return r.median(ctx, r.scenario.objects, func(sample int) error {
		i := r.namespaces + sample
		if err := r.create(ctx, nameOf(i), r.labelsOf(i)); err != nil {
			return err
		}
		return then(ctx, i)
	})
}

func (r *rig) timeRepair(ctx context.Context, then func(context.Context, int) error) (time.Duration, error) {
	return r.median(ctx, 1, func(sample int) error {
		i := sample % r.namespaces
		policies := r.admin.NetworkingV1().NetworkPolicies(nameOf(i))
		if err := policies.Delete(ctx, ingressPolicy, metav1.DeleteOptions{}); err != nil {
			return err
		}
		return then(ctx, i)
	})
}

func (r *rig) median(ctx context.Context, objects int, do func(sample int) error) (time.Duration, error) {
	var times []time.Duration
	for sample := range r.samples {
		time.Sleep(restBetween)
		took, err := r.timed(ctx, created, objects, func() error { return do(sample) })
		if err != nil {
			return 0, fmt.Errorf("sample %d: %w", sample, err)
		}
		times = append(times, took)
	}
	return percentile(times, 50), nil
}
