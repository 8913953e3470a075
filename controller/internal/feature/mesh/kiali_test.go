package mesh_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func mainMesh() map[string]*config.Mesh {
	return map[string]*config.Mesh{"main": {Namespace: "istio-system"}}
}

// tell wants one change, after which there is nothing more to do.
func tell(t *testing.T, kiali resource.Object, meshes map[string]*config.Mesh) *unstructured.Unstructured {
	t.Helper()
	change, err := mesh.TellKiali(kiali, meshes, nil)
	if err != nil || change == nil {
		t.Fatalf("got %v, %v; want a change", change, err)
	}
	if again, err := mesh.TellKiali(change.After, meshes, nil); again != nil || err != nil {
		t.Fatalf("a second time gives %v, %v; want nothing", again, err)
	}
	return change.After.(*unstructured.Unstructured)
}

func TestKialiIsToldInItsOwnFieldAndPutBack(t *testing.T) {
	for _, row := range []struct {
		kiali    string
		one, two bool
	}{
		{kiali: "spec: {version: v1.73}\nstatus: {environment: {operatorVersion: v2.4.0}}", one: true},
		{kiali: "spec: {version: v2.4, deployment: {accessible_namespaces: [a]}}", two: true},
		{kiali: "spec: {version: default}\nstatus: {specVersion: v1.89}", one: true},
		{kiali: "spec: {version: default}\nstatus: {environment: {operatorVersion: v2.4.0}}", two: true},
		{kiali: "spec: {deployment: {accessible_namespaces: ['**']}}", one: true},
		{kiali: "spec: {deployment: {discovery_selectors: {default: [], overrides: {west: []}}}}", two: true},
		{kiali: "spec: {deployment: {discovery_selectors: {overrides: {west: []}}}}", one: true, two: true},
		{kiali: "spec: {deployment: {cluster_wide_access: true}}", one: true, two: true},
		{kiali: "spec: {}", one: true, two: true},
	} {
		t.Run(row.kiali, func(t *testing.T) {
			before := parse(t, mesh.Kiali, row.kiali).(*unstructured.Unstructured)
			told := tell(t, before, mainMesh())
			list, _, _ := unstructured.NestedStringSlice(told.Object, "spec", "deployment", "accessible_namespaces")
			selectors, _, _ := unstructured.NestedSlice(told.Object, "spec", "deployment", "discovery_selectors", "default")
			equal(t, "1.x is told", row.one, strings.Join(list, " ") == "istio-system")
			equal(t, "2.x is told", row.two, len(selectors) == 1)

			restored := tell(t, told, nil)
			equal(t, "spec", before.Object["spec"], restored.Object["spec"])
			equal(t, "annotations", 0, len(restored.GetAnnotations()))
		})
	}
}

func TestKialiKeyWithNothingUnderItIsNoFault(t *testing.T) {
	for _, text := range []string{"spec:", "spec: {deployment: }", "spec: {deployment: {discovery_selectors: }}"} {
		told := tell(t, parse(t, mesh.Kiali, text), mainMesh())
		selectors, _, _ := unstructured.NestedSlice(told.Object, "spec", "deployment", "discovery_selectors", "default")
		equal(t, text, 1, len(selectors))
	}
}

func TestMalformedKialiIsRefusedByField(t *testing.T) {
	for text, want := range map[string]string{
		"spec: [a]":             "spec.deployment",
		"spec: {deployment: a}": "spec.deployment",
		"spec: {deployment: {discovery_selectors: [a]}}":          "discovery_selectors",
		"metadata: {annotations: {hedgerow.dev/applied: '{'}}":    "hedgerow.dev/applied",
		"metadata: {annotations: {hedgerow.dev/applied: 'null'}}": "hedgerow.dev/applied",
	} {
		change, err := mesh.TellKiali(parse(t, mesh.Kiali, text), mainMesh(), nil)
		if change != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, %v; want an error that names %s", text, change, err, want)
		}
	}
}

func TestOnlyAKialiThatSeesEverythingIsWarnedOfAndWaitsForAMember(t *testing.T) {
	for kiali, everything := range map[string]bool{
		"spec: {}": true,
		"spec: {version: v1.73, deployment: {accessible_namespaces: ['**']}}":           true,
		"spec: {version: v2.4, deployment: {accessible_namespaces: [a]}}":               true,
		"spec: {deployment: {discovery_selectors: {default: []}}}":                      true,
		"spec: {deployment: {accessible_namespaces: [a]}}":                              false,
		"spec: {deployment: {discovery_selectors: {default: [{matchLabels: {a: b}}]}}}": false,
		"spec: {version: v2.4, deployment: {cluster_wide_access: false}}":               false,
	} {
		t.Run(kiali, func(t *testing.T) {
			w := newWorld(t, "")
			ref := w.put(mesh.Kiali, "metadata: {name: kiali, namespace: istio-system}\n%s", kiali)
			warned := func() bool {
				return len(plan.Namespace(plan.View{Features: all.Features, Environment: w.env, Cluster: w.Snapshot},
					"istio-system").Problems) > 0
			}
			change := func() *model.Change {
				change, err := mesh.TellKiali(w.Get(ref), config.NewReader(w.env.Config,
					"").MeshesShownBy(ref.Namespace+"/"+ref.Name), w.All(resource.Namespace))
				equal(t, "error", nil, err)
				return change
			}
			equal(t, "warned", everything, warned())
			equal(t, "left alone", everything, change() == nil)

			w.converge()
			w.Put(mesh.Kiali, change().After)
			equal(t, "warned once it is managed", false, warned())

			w.relabel(labels.Mesh, "")
			w.converge()
			w.Put(mesh.Kiali, change().After)
			_, managed := w.Get(ref).GetAnnotations()[labels.Applied]
			equal(t, "managed with no member left", true, managed)
		})
	}
}
