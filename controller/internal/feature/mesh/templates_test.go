package mesh_test

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func TestCopyOutlivesItsSourceWhileTheControlPlaneIsUnsteady(t *testing.T) {
	const template = `metadata: {name: a, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}`
	istiod := func(w *world, status string) resource.Ref {
		return w.put(resource.NamedDeployment,
			`{metadata: {name: istiod, namespace: istio-system, generation: 2}, status: {%s}}`,
			status)
	}
	const steady = "observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1"
	for name, unsettle := range map[string]func(*world){
		"down": func(w *world) { istiod(w, "observedGeneration: 2, replicas: 1, updatedReplicas: 1") },
		"edited": func(w *world) {
			istiod(w, "observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1")
		},
		"rolling": func(w *world) {
			istiod(w, "observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1")
		},
		"deleted": func(w *world) { w.Remove(istiod(w, steady)) },
		"namespace terminating": func(w *world) {
			w.put(resource.Namespace, `metadata: {name: istio-system, deletionTimestamp: "2030-01-01T00:00:00Z"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "controlPlane: istiod, networkMode: policy")
			istiod(w, steady)
			policy := w.put(resource.NetworkPolicy, "%s\nspec: {policyTypes: [Ingress]}", template)
			binding := w.put(resource.RoleBinding, "%s\nroleRef: {kind: ClusterRole, name: view}", template)
			copies := func() []bool {
				const name = "hedgerow-mesh-copy-a"
				return []bool{w.has(resource.NetworkPolicy, name), w.has(resource.RoleBinding, name)}
			}
			w.converge()

			unsettle(w)
			w.Remove(policy)
			w.Remove(binding)
			equal(t, "writes", 0, len(w.converge(model.CopiesHeld, model.CopiesHeld).Done))
			equal(t, "copies", []bool{true, true}, copies())

			istiod(w, steady)
			w.put(resource.Namespace, `metadata: {name: istio-system}`)
			w.converge()
			equal(t, "copies", []bool{false, false}, copies())
		})
	}
}

func TestRenamedControlPlaneIsNamedAsWhatHoldsACopy(t *testing.T) {
	w := newWorld(t, "controlPlane: pilot, networkMode: policy")
	pilot := w.put(resource.NamedDeployment,
		`{metadata: {name: pilot, namespace: istio-system}, status: {availableReplicas: 1}}`)
	binding := w.put(resource.RoleBinding, viewers)
	w.converge()

	w.Remove(pilot)
	w.converge()
	w.Remove(binding)
	held := w.converge(model.CopiesHeld).Problems[0]
	equal(t, "a warning", true, held.Warning)
	for _, phrase := range []string{"RoleBinding hedgerow-mesh-copy-a", "istio-system/pilot", "correct controlPlane"} {
		equal(t, phrase+" in: "+held.Message, true, strings.Contains(held.Message, phrase))
	}
}

const viewers = `
metadata: {name: a, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: viewers}]`

func TestTemplatePastTheLimitHoldsItsCopyAndGetsNoNewOne(t *testing.T) {
	for name, grow := range map[string]func(*rbacv1.RoleBinding){
		"whole":                 func(b *rbacv1.RoleBinding) { b.Subjects = slices.Repeat(b.Subjects, 20000) },
		"a stub":                func(b *rbacv1.RoleBinding) { b.Subjects, b.Generation = nil, -1 },
		"a stub with no labels": func(b *rbacv1.RoleBinding) { b.Subjects, b.Generation, b.Labels = nil, -1, nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "networkMode: policy")
			ref := w.put(resource.RoleBinding, viewers)
			w.converge()

			large := w.Get(ref).(*rbacv1.RoleBinding).DeepCopy()
			grow(large)
			w.Put(resource.RoleBinding, large)
			equal(t, "writes", 0, len(w.converge(model.CopiesHeld).Done))

			if large.Labels != nil {
				w.Remove(resource.Ref{Kind: resource.RoleBinding, Namespace: "shop", Name: "hedgerow-mesh-copy-a"})
				equal(t, "writes with no copy", 0, len(w.converge(model.CopiesHeld).Done))
			}
		})
	}
}
