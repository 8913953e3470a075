package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
)

// replay holds the objects that the daemon wrote, by namespace, ready to be created again. Each run of the
// floor uses the same ones, and changes none.
type replay map[string][]runtime.Object

func (r *rig) record(ctx context.Context) (replay, error) {
	written := replay{}
	for _, kind := range append(r.scenario.resources(), corev1.SchemeGroupVersion.WithResource("resourcequotas")) {
		list, err := r.Dynamic.Resource(kind).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			item.SetResourceVersion("")
			item.SetUID("")
			item.SetManagedFields(nil)
			delete(item.Object, "status")
			var obj runtime.Object = &item
			if typed, err := scheme.Scheme.New(item.GroupVersionKind()); err == nil {
				if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, typed); err != nil {
					return nil, err
				}
				obj = typed
			}
			written[item.GetNamespace()] = append(written[item.GetNamespace()], obj)
		}
	}
	return written, nil
}

// floor writes with the daemon's own credentials, so that the API server does the same work for it.
type floor struct {
	*rig
	client  kubernetes.Interface
	dynamic dynamic.Interface
	written replay
}

func (r *rig) daemonClients() (kubernetes.Interface, dynamic.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", r.DaemonKubeconfig)
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1
	typed, typedErr := protobuf(config)
	untyped, err := dynamic.NewForConfig(config)
	return typed, untyped, errors.Join(typedErr, err)
}

func runFloor(ctx context.Context, r *rig, written replay) (t timings, err error) {
	f := &floor{rig: r, written: written}
	if f.client, f.dynamic, err = r.daemonClients(); err != nil {
		return t, err
	}
	cost := r.meter()
	if t.burst, err = r.timeBurst(ctx, f.createAll); err != nil {
		return t, err
	}
	t.burstCost = cost()
	if err := r.awaitQuotaController(ctx); err != nil {
		return t, err
	}
	cost = r.meter()
	if t.quota, err = r.timed(ctx, quotaUpdated, r.namespaces, func() error {
		return each(ctx, r.namespaces, f.raiseQuota)
	}); err != nil {
		return t, err
	}
	t.quotaCost = cost()
	if err := r.awaitQuotaController(ctx); err != nil {
		return t, err
	}
	if t.newcomer, err = r.timeNewcomer(ctx, f.createAll); err != nil {
		return t, err
	}
	t.repair, err = r.timeRepair(ctx, f.restorePolicy)
	return t, err
}

func (f *floor) createAll(ctx context.Context, i int) error {
	for _, obj := range f.written[nameOf(i)] {
		if err := f.createOne(ctx, nameOf(i), obj); err != nil {
			return err
		}
	}
	return nil
}

func (f *floor) createOne(ctx context.Context, namespace string, obj runtime.Object) (err error) {
	switch obj := obj.(type) {
	case *networkingv1.NetworkPolicy:
		_, err = f.client.NetworkingV1().NetworkPolicies(namespace).Create(ctx, obj, metav1.CreateOptions{})
	case *corev1.LimitRange:
		_, err = f.client.CoreV1().LimitRanges(namespace).Create(ctx, obj, metav1.CreateOptions{})
	case *corev1.ResourceQuota:
		_, err = f.client.CoreV1().ResourceQuotas(namespace).Create(ctx, obj, metav1.CreateOptions{})
	case *corev1.Secret:
		// A right that is limited by name allows only this way to create one.
		secret := applycorev1.Secret(obj.Name, namespace).WithLabels(obj.Labels).WithAnnotations(obj.Annotations).
			WithType(obj.Type).WithData(obj.Data)
		_, err = f.client.CoreV1().Secrets(namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "floor"})
	case *unstructured.Unstructured:
		kind, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		_, err = f.dynamic.Resource(kind).Namespace(namespace).Create(ctx, obj, metav1.CreateOptions{})
	default:
		err = fmt.Errorf("the floor cannot write a %T", obj)
	}
	return err
}

// raiseQuota sends no resourceVersion, and so needs neither a read nor a watch.
func (f *floor) raiseQuota(ctx context.Context, i int) error {
	for _, obj := range f.written[nameOf(i)] {
		if quota, ok := obj.(*corev1.ResourceQuota); ok {
			quota = quota.DeepCopy()
			quota.Spec.Hard[corev1.ResourcePods] = resource.MustParse("99")
			_, err := f.client.CoreV1().ResourceQuotas(quota.Namespace).Update(ctx, quota, metav1.UpdateOptions{})
			return err
		}
	}
	return fmt.Errorf("namespace %s has no quota", nameOf(i))
}

func (f *floor) restorePolicy(ctx context.Context, i int) error {
	for _, obj := range f.written[nameOf(i)] {
		if policy, ok := obj.(*networkingv1.NetworkPolicy); ok && policy.Name == ingressPolicy {
			return f.createOne(ctx, policy.Namespace, policy)
		}
	}
	return fmt.Errorf("namespace %s has no policy %s", nameOf(i), ingressPolicy)
}
