package budget

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

func TestAConditionWakesTheTenantOnlyIfTheNamespaceHasFailed(t *testing.T) {
	cfg, err := config.Parse([]byte("version: 1\ntenants: {acme: {budget: {pods: 10}}}"))
	if err != nil {
		t.Fatal(err)
	}
	old := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{labels.Tenant: "acme"}}}
	for ready, want := range map[corev1.ConditionStatus]int{corev1.ConditionTrue: 0, corev1.ConditionFalse: 1} {
		synctest.Test(t, func(t *testing.T) {
			r := &Reconciler{Shared: &reconciler.Shared{}, queue: queue.New("", nil)}
			r.Latest.Store(&model.Environment{Config: cfg})
			next := old.DeepCopy()
			next.Status.Conditions = []corev1.NamespaceCondition{{Type: labels.ConditionReady, Status: ready}}
			r.Enqueue(store.Event{Kind: resource.Namespace, Old: old, New: next})
			if time.Sleep(2 * gather); r.queue.Len() != want {
				t.Errorf("when Ready turns %s, %d tenants are enqueued; want %d", ready, r.queue.Len(), want)
			}
		})
	}
}
