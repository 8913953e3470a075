package readiness

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/test/harness"
)

// labelled takes labels in which "/" is short for "hedgerow.dev/".
func labelled(t *testing.T, text string) *corev1.Namespace {
	t.Helper()
	set, err := k8slabels.ConvertSelectorToLabelsMap(strings.ReplaceAll(text, "/", "hedgerow.dev/"))
	harness.Must(t, err)
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: set}}
}

// readyConditions gives those that the daemon writes once a namespace has all that it asks for.
func readyConditions(t *testing.T, namespace *corev1.Namespace) []corev1.NamespaceCondition {
	t.Helper()
	const config = "version: 1\nprofiles: {big: {}}\nmeshes: {default: {namespace: istio, enabled: false}}\n"
	files, err := inventory.FromFiles([]string{"-"}, strings.NewReader(config), "hedgerow-system", "")
	harness.Must(t, err)
	files.Objects.Put(resource.Namespace, namespace)
	source, err := rehearsal.FromFiles(files)
	harness.Must(t, err)
	w, err := source.Open(t.Context(), inventory.Need{Planner: true})
	harness.Must(t, err)
	return status.Conditions(plan.Answered(t.Context(), w.View, namespace.Name, w.Objects), nil, time.Now())
}

func TestAConditionCountsOnlyForTheLabelsThatItWasWrittenFor(t *testing.T) {
	all := []string{
		"/tenant=acme", "/tenant=default,/profile=big", "/tenant=default,/profile=default", "/tenant=acme,/mesh=default",
		"/tenant=acme,/notebooks=true", "/tenant=acme,client./acme=true", "/tenant=acme,client./acme=true,client./b=true",
		"/messaging=acme", "/messaging=acme,client./acme=true", "/team=acme,/space=team", "/team=acme,/space=user",
	}
	for _, before := range all {
		conditions := readyConditions(t, labelled(t, before))
		for _, now := range append([]string{"", before + ",/tenat=x", before + ",/notebooks=yes"}, all...) {
			namespace := labelled(t, now)
			namespace.Status.Conditions = conditions
			if got := reported(namespace); got.Ready != (now == before) {
				t.Errorf("%q with the condition %q: the reason is %s", now, conditions[0].Message, got.Reason)
			}
		}
	}
}
