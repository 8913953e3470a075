package model_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

const fuzzConfig = `
version: 1
meshes: {main: {namespace: istio-system, mode: ambient, networkMode: policy}}
messaging: {events: {restart: true, brokers: [{name: kafka, preset: kafka, podSelector: name=kafka}]}}
`

func FuzzApplied(f *testing.F) {
	cfg, err := config.Parse([]byte(fuzzConfig))
	if err != nil {
		f.Fatal(err)
	}
	env := addresses.Environment("home", cfg, nil)
	asks := []map[string]string{
		{labels.Tenant: "acme"},
		{labels.Tenant: "acme", labels.Messaging: "unknown", labels.Mesh: "main"},
		{labels.Messaging: "events", labels.Notebooks: "true"},
	}
	for _, ask := range asks {
		f.Add(converge(f, env, ask, nil).Annotations[labels.Applied])
	}
	f.Add(`{"format":1,"labels":{"tier":{"feature":"tenant","value":"a","earlier":"b"}},"fences":[{` +
		`"name":"hedgerow-messaging-old","feature":"messaging","pods":{"key":"name","operator":"Exists"},` +
		`"rules":[{"from":[{"ipBlock":{"cidr":"10.0.0.0/8"}},{"podSelector":{"matchLabels":{"a":"b"}}}],` +
		`"ports":[{"protocol":"TCP","port":9092,"endPort":9094}]}],"since":"2030-01-01T00:00:00Z","progress":{` +
		`"token":"a","stale":["0a"],"earlier":[{"pods":{"key":"app","operator":"In","values":["k"]}}],` +
		`"rolling":[{"kind":"StatefulSet","name":"kafka","since":"2030-01-01T00:00:00Z"}]}}]}`)

	f.Fuzz(func(t *testing.T, text string) {
		annotations := map[string]string{labels.Applied: text}
		applied, err := model.ParseApplied(&metav1.ObjectMeta{Annotations: annotations})
		if err != nil {
			return
		}
		if encoded := applied.Encode(); encoded != "" {
			again, err := model.ParseApplied(&metav1.ObjectMeta{Annotations: map[string]string{labels.Applied: encoded}})
			if err != nil || again.Encode() != encoded {
				t.Fatalf("%s reads back as %s (%v)", encoded, again.Encode(), err)
			}
		}
		for _, ask := range asks {
			if _, err := model.ParseApplied(converge(t, env, ask, annotations)); err != nil {
				t.Fatalf("the planner left a record that cannot be read: %v", err)
			}
		}
	})
}

// converge carries out the plans for a namespace with a running broker, wants each policy valid, and returns the
// Namespace as it ends.
func converge(t testing.TB, env *model.Environment, ask, annotations map[string]string) *corev1.Namespace {
	cluster := snapshot.New()
	cluster.Put(resource.Namespace, &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "bus", Labels: ask, Annotations: annotations},
	})
	cluster.Put(resource.Pod, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "bus", Name: "kafka-0", Labels: map[string]string{"name": "kafka"}},
	})
	view := plan.View{Features: all.Features, Environment: env, Cluster: cluster,
		Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	outcome := plan.Converge(t.Context(), view, "bus", cluster)
	for _, failure := range outcome.Failed {
		t.Fatalf("%s: %v", failure.Change, failure.Err)
	}
	for _, change := range outcome.Done {
		if policy, ok := change.After.(*networkingv1.NetworkPolicy); ok {
			if err := reach.Validate(policy); err != nil {
				t.Fatalf("%s writes a malformed policy: %v", change, err)
			}
		}
	}
	return outcome.Namespace
}
