package status

import (
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/queue"
)

func TestReadyWaitsForUnfinishedWorkAndFencedDoesNot(t *testing.T) {
	for name, c := range map[string]struct {
		deferred, unjudged, othersWait bool
		want                           []corev1.NamespaceConditionType
	}{
		"all is done":                {want: []corev1.NamespaceConditionType{labels.ConditionReady, labels.ConditionFenced}},
		"a write was put off":        {deferred: true, want: []corev1.NamespaceConditionType{labels.ConditionFenced}},
		"a policy is not judged yet": {unjudged: true, want: []corev1.NamespaceConditionType{labels.ConditionFenced}},
		"another namespace is open":  {othersWait: true},
	} {
		keys, cluster := queue.New("test", nil), snapshot.New()
		if c.othersWait {
			keys.Add("other", queue.Urgent)
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
		cluster.Put(resource.Namespace, namespace)
		outcome := plan.Outcome{Deferred: c.deferred, Plan: plan.Plan{
			Namespace: namespace, Involved: true, Unjudged: c.unjudged,
			Features: []plan.Summary{{Feature: labels.FeatureTenant, Asked: "tenant acme"}},
			Fenced:   []labels.Feature{labels.FeatureTenant}, Config: config.NewReader(nil, ""),
		}}
		reporter := NewReporter(&writer.Writer{Metrics: metrics.New(prometheus.NewRegistry(), "test")}, keys, nil)
		if _, err := reporter.Report(t.Context(), outcome, &Pending{}, cluster); err != nil {
			t.Fatal(err)
		}
		var got []corev1.NamespaceConditionType
		for _, condition := range cluster.Get(resource.RefTo(resource.Namespace,
			namespace)).(*corev1.Namespace).Status.Conditions {
			got = append(got, condition.Type)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("when %s, the conditions are %v, want %v", name, got, c.want)
		}
	}
}
