package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// capped is the base case, with room for a large pod. Each key of the budget is at most half of ten such quotas.
	capped = `version: 1
profiles:
  default: {quota: {requests.cpu: 8, requests.memory: 16Gi, pods: 20}, network: {isolate: ingress}}
`
	budgetPods = 100
	budgets    = `tenants: {"*": {budget: {requests.cpu: 32, requests.memory: 64Gi, pods: %d}}}`
	// largePod is the CPU of a pod that fits the profile's quota, and is more than twice an even share of the budget.
	largePod = "7"
	// restFor takes a tenant past the last of the daemon's timers.
	restFor = time.Minute
)

// burst is what it took to label every namespace at once, with the real quota controller.
type burst struct {
	// ready is the time until the last namespace turned Ready, and over that until the daemon's last write.
	ready, over time.Duration
	writes      harness.Requests
}

// budgetParts gives one burst with no budgets and two with, each on a control plane of its own.
func budgetParts(s settings) []part {
	var plain burst
	inTurn := func(i int) int { return i }
	// scattered has each tenant's namespaces come one at a time, spread over the whole burst.
	scattered := make([]int, s.namespaces)
	for i := range scattered {
		scattered[i] = i
	}
	slices.SortStableFunc(scattered, func(a, b int) int { return a%tenantSize - b%tenantSize })
	return []part{
		func(t *trial, ctx context.Context) (err error) {
			t.enter("a burst with no budgets")
			plain, err = t.burst(ctx, "", inTurn)
			return err
		},
		func(t *trial, ctx context.Context) error {
			if err := t.compareBurst(ctx, "a burst with budgets", inTurn, plain, 2); err != nil {
				return err
			}
			return inOrder(ctx, t.countAtRest, t.timeLargePods)
		},
		func(t *trial, ctx context.Context) error {
			order := func(i int) int { return scattered[i] }
			return t.compareBurst(ctx, "the same with each tenant's namespaces far apart", order, plain, noTarget)
		},
	}
}

func (t *trial) compareBurst(ctx context.Context, work string, order func(int) int, plain burst, limit float64) error {
	if t.enter(work); plain.writes == nil {
		return errors.New("there is no burst without budgets to compare with")
	}
	b, err := t.burst(ctx, fmt.Sprintf(budgets, budgetPods), order)
	if err != nil {
		return err
	}
	refused := b.writes.Where(func(r harness.Request) bool { return r.Code >= 300 })
	t.figures = append(t.figures, figure{
		work: work + ": further writes for each namespace", limit: limit, unit: "writes",
		value: float64(len(b.writes)-len(plain.writes)) / float64(t.namespaces),
		basis: byKind(b.writes, 1) + " against " + byKind(plain.writes, 1) + "; refused " + byKind(refused, 1),
	}, figure{
		work: "... until all are Ready", value: b.ready.Seconds(), limit: noTarget, unit: "s",
		basis: fmt.Sprintf("against %s; the last write after %s, against %s",
			round(plain.ready), round(b.over), round(plain.over)),
	})
	return t.wantSharedOut(ctx)
}

// burst adds a section to the config, and labels the namespaces in an order. It counts every write but the Lease's.
func (t *trial) burst(ctx context.Context, section string, order func(int) int) (b burst, err error) {
	if err := errors.Join(
		t.setConfig(ctx, capped+section),
		each(ctx, t.namespaces, func(ctx context.Context, i int) error { return t.create(ctx, nameOf(i), nil) }),
	); err != nil {
		return b, err
	}
	if err := errors.Join(t.startQuotaController(ctx, "replicaset-controller"), t.start(ctx)); err != nil {
		return b, err
	}
	if t.observer, err = observe(ctx, t.rig); err != nil {
		return b, err
	}
	mark, start := t.Audit.Mark(), time.Now()
	if _, err := t.timed(ctx, turnedReady, t.namespaces, func() error {
		return each(ctx, t.namespaces, func(ctx context.Context, i int) error {
			return t.label(ctx, nameOf(order(i)), t.labelsOf(order(i)))
		})
	}); err != nil {
		return b, err
	}
	if err := inOrder(ctx, t.awaitSilence, t.allReady); err != nil {
		return b, err
	}
	if b.writes, err = t.writesSince(mark); err != nil {
		return b, err
	}
	b.ready, b.over = t.observer.lastReady().Sub(start), b.writes[len(b.writes)-1].Time.Sub(start)
	return b, nil
}

// wantSharedOut fails unless each whole tenant's quotas enforce its budget, so that work left undone is not cheap.
func (t *trial) wantSharedOut(ctx context.Context) error {
	list, err := t.admin.CoreV1().ResourceQuotas("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	sums := map[string]int64{}
	for _, quota := range list.Items {
		sums[quota.Labels[labels.Tenant]] += quota.Status.Hard.Pods().Value()
	}
	for i := tenantSize - 1; i < t.namespaces; i += tenantSize {
		if sum := sums[tenantOf(i)]; sum != budgetPods {
			return fmt.Errorf("the quotas of %s allow %d pods, and its budget is %d", tenantOf(i), sum, budgetPods)
		}
	}
	return nil
}

func (t *trial) countAtRest(ctx context.Context) error {
	t.enter("at rest, and a change of leader")
	mark := t.Audit.Mark()
	if _, err := t.writesOver(ctx, mark, restFor); err != nil {
		return err
	}
	if _, err := t.daemon.Stop(ctx); err != nil {
		return err
	}
	if err := t.start(ctx); err != nil {
		return err
	}
	writes, err := t.writesOver(ctx, mark, silence)
	if err == nil {
		t.figures = append(t.figures, figure{
			work: "... at rest, and on a change of leader", value: float64(len(writes)), unit: "writes",
			basis: fmt.Sprintf("%s in %s", byKind(writes, 1), restFor+silence),
		})
	}
	return err
}

// timeLargePods goes from tenant to tenant, so that each pod finds the room shared evenly.
func (t *trial) timeLargePods(ctx context.Context) error {
	t.enter("pods that are larger than their namespace's share")
	var waits []time.Duration
	for tenant := range min(t.turns(), t.namespaces/tenantSize) {
		took, err := t.timeLargePod(ctx, nameOf(tenant*tenantSize))
		if err != nil {
			return err
		}
		waits = append(waits, took)
	}
	t.figures = append(t.figures, figure{
		work: "a ReplicaSet's pod that is larger than its share, the slowest", value: slices.Max(waits).Seconds(),
		limit: 30, unit: "s", basis: fmt.Sprintf("%s, the median of %d", spread(waits), len(waits)),
	})
	return nil
}

func (t *trial) timeLargePod(ctx context.Context, namespace string) (time.Duration, error) {
	set, cpu := map[string]string{"app": "large"}, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(largePod)}
	pod := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Name: "large", Labels: set}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "main", Image: "app", Resources: corev1.ResourceRequirements{Limits: cpu}}},
	}}
	pods := t.admin.CoreV1().Pods(namespace)
	if _, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); !apierrors.IsForbidden(err) {
		return 0, errors.Join(fmt.Errorf("the quota of %s does not refuse a pod of %s CPUs", namespace, largePod), err)
	}
	start := time.Now()
	if _, err := t.admin.AppsV1().ReplicaSets(namespace).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: pod.ObjectMeta,
		Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: set}, Template: pod},
	}, metav1.CreateOptions{}); err != nil {
		return 0, err
	}
	err := harness.Poll(ctx, patience, func(ctx context.Context) error {
		list, err := pods.List(ctx, metav1.ListOptions{})
		if err == nil && len(list.Items) == 0 {
			return fmt.Errorf("%s has no pod", namespace)
		}
		return err
	})
	return time.Since(start), err
}
