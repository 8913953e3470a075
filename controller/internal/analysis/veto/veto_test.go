package veto_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// The egress of shop leaves out the pods that are fenced in bus, so it follows an edit that its own plan did not read.
const fenced = `version: 1
messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}
connections:
  allow: [{from: {namespace: shop}, to: {namespace: bus}}]
  never: [{from: {tenant: shop}, to: {namespace: bus, podSelector: app=kafka}}]
`

func TestANamespaceThatFollowsARewrittenOneIsRehearsedToo(t *testing.T) {
	environment := func(text string) *model.Environment {
		cfg, err := config.Parse([]byte(text))
		harness.Must(t, err)
		return state.State{Config: cfg}.Environment("home")
	}
	cluster := snapshot.New()
	view := plan.View{Features: all.Features, Environment: environment(fenced), Cluster: cluster, Now: time.Now()}
	for _, ns := range [][3]string{{"bus", labels.Messaging, "events"}, {"shop", labels.Tenant, "shop"}} {
		cluster.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: ns[0], Labels: map[string]string{corev1.LabelMetadataName: ns[0], ns[1]: ns[2]},
		}})
		plan.Converge(t.Context(), view, ns[0], cluster)
	}
	// The fence would stay for as long as this pod, and no longer.
	cluster.Put(resource.Pod, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "bus", Name: "kafka-0", Labels: map[string]string{"app": "kafka"},
	}})
	before := cluster.All(resource.NetworkPolicy)

	text := strings.Replace(fenced, "app=kafka", "app=renamed", 1)
	mistakes, err := veto.Proposal{
		Present: view, Objects: cluster, Live: cluster, Next: environment(text),
		Rewrites: func(name string) bool { return name == "bus" },
	}.Check(t.Context(), text)
	harness.Must(t, err)
	if len(mistakes) != 1 || mistakes[0].Line != 5 || !strings.Contains(mistakes[0].Message, "app=kafka in bus") {
		t.Errorf("the mistakes are %v", mistakes)
	}
	for i, policy := range cluster.All(resource.NetworkPolicy) {
		if policy != before[i] {
			t.Errorf("the check has written %s", policy.GetName())
		}
	}
}
