package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// kialis has the definition of the 2.x operator, which fills in defaults.
func kialis() crd {
	return crd{group: "kiali.io", version: "v1alpha1", kind: "Kiali", plural: "kialis"}
}

// oldKialis has the definition of the 1.x operator, which has no schema.
func oldKialis() crd {
	old := kialis()
	old.folder = "kiali-v1"
	return old
}

// listed and selected give the YAML of spec.deployment with which Kiali 1.x and 2.x show these namespaces.
func listed(namespaces ...string) string {
	return "accessible_namespaces: [" + strings.Join(slices.Sorted(slices.Values(namespaces)), ", ") + "]\n"
}

func selected(namespaces ...string) string {
	return fmt.Sprintf("discovery_selectors: {default: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}\n",
		"kubernetes.io/metadata.name", strings.Join(slices.Sorted(slices.Values(namespaces)), ", "))
}

// waitKiali waits until the two fields of spec.deployment that name namespaces are as in the YAML.
func waitKiali(t *testing.T, namespace, name, deployment string) *unstructured.Unstructured {
	t.Helper()
	want := *decode[map[string]any](t, "%s", deployment)
	return kialis().wait(t, namespace, name, func(kiali *unstructured.Unstructured) error {
		got, _, err := unstructured.NestedMap(kiali.Object, "spec", "deployment")
		return errors.Join(err, same(want["accessible_namespaces"], got["accessible_namespaces"]),
			same(want["discovery_selectors"], got["discovery_selectors"]))
	})
}

// wantKialiSpared wants five seconds between any two writes to a Kiali object, and returns them.
func wantKialiSpared(t *testing.T, mark harness.Mark, namespace string) harness.Requests {
	t.Helper()
	writes := cluster.RequestsSince(t, mark).In(namespace).Resource("kialis").Writes()
	for i := 1; i < len(writes); i++ {
		if gap := writes[i].Time.Sub(writes[i-1].Time); gap < 5*time.Second {
			t.Errorf("two writes to Kiali are %v apart:\n%s", gap, writes)
		}
	}
	return writes
}

func TestKiali2FollowsTheMembers(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	mesh, controlPlane := newMesh(t, "")
	first, second := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh)
	waitReason(t, newNamespace(t, meshIs+mesh, "istio-injection=disabled"), "MeshConflict")
	waitReady(t, first, second)
	mark := cluster.Audit.Mark()
	kialis().create(t, controlPlane, "kiali", `spec: {version: v2.4, deployment: {replicas: 2}}`)
	waitKiali(t, controlPlane, "kiali", selected(controlPlane, first, second))

	label(t, first, meshGone)
	deleteNamespace(t, second)
	kiali := waitKiali(t, controlPlane, "kiali", selected(controlPlane))
	replicas, _, _ := unstructured.NestedInt64(kiali.Object, "spec", "deployment", "replicas")
	harness.Must(t, same(2, replicas))
	cluster.Eventually(t, func() error { return same(2, len(wantKialiSpared(t, mark, controlPlane))) })
}

func TestKialiGetsItsEarlierValueBack(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	east, west, controlPlane, home := unique("east"), unique("west"), newNamespace(t), newNamespace(t)
	const selectors = `discovery_selectors: {default: [{matchLabels: {team: mesh}}]}`
	// A 2.x operator can run a 1.x server.
	one := kialis().create(t, home, "one", `spec: {version: v1.73, deployment: {accessible_namespaces: ["**"]}}`)
	two := kialis().create(t, home, "two", `spec: {deployment: {%s}}`, selectors)
	setConfig(t, `meshes: {%s: {namespace: %s, kiali: %s/one}, %s: {namespace: %[3]s, kiali: %[3]s/two}}`,
		east, controlPlane, home, west)
	waitKiali(t, home, "one", listed(controlPlane))
	waitKiali(t, home, "two", selected(home))

	setConfig(t, `meshes: {%s: {namespace: %s}}`, east, controlPlane)
	for _, before := range []*unstructured.Unstructured{one, two} {
		kialis().wait(t, home, before.GetName(), func(got *unstructured.Unstructured) error {
			return errors.Join(same(before.Object["spec"], got.Object["spec"]), same(0, len(got.GetAnnotations())))
		})
	}
}

func TestKialiThatSeesEverythingIsWarnedOfFirstAndCanBeLeftAlone(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	mesh, controlPlane := newMesh(t, "")
	mark, ns := cluster.Audit.Mark(), newNamespace(t)
	before := kialis().create(t, controlPlane, "kiali", `spec: {version: v2.4, deployment: {replicas: 2}}`)
	waitWarning(t, controlPlane, "KialiNarrowed", controlPlane+"/kiali", "has a member", "kiali: none")
	cli(t, "status --wait "+controlPlane, 0, "KialiNarrowed")
	cli(t, "plan --label "+ns+":"+meshIs+mesh+" "+ns+" "+controlPlane, 1, "KialiNarrowed")
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(controlPlane).Resource("kialis").Writes())

	label(t, ns, meshIs+mesh)
	waitKiali(t, controlPlane, "kiali", selected(controlPlane, ns))
	waitNoCondition(t, controlPlane, warningCondition, readyCondition)

	setConfig(t, `meshes: {%s: {namespace: %s, kiali: none}}`, mesh, controlPlane)
	kialis().wait(t, controlPlane, "kiali", func(got *unstructured.Unstructured) error {
		return errors.Join(same(before.Object["spec"], got.Object["spec"]), same(0, len(got.GetAnnotations())))
	})
	cli(t, "status --wait "+controlPlane, 0, "Unmanaged")
}

func TestKialiOfUnknownGenerationGetsBothFieldsUntilItsStatusTells(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	_, controlPlane := newMesh(t, "kiali: kiali")
	kialis().create(t, controlPlane, "kiali", `spec: {}`)
	waitKiali(t, controlPlane, "kiali", listed(controlPlane)+selected(controlPlane))

	kialis().patch(t, controlPlane, "kiali", `status: {environment: {operatorVersion: v2.4.0}}`, "status")
	waitKiali(t, controlPlane, "kiali", selected(controlPlane))
}

func TestRefusedKialiWriteIsReportedApartAndBlocksNoMember(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	mesh, controlPlane := unique("mesh"), newNamespace(t)
	kialis().create(t, controlPlane, "kiali", `spec: {version: v2.4, deployment: {%s}}`, selected(controlPlane))
	admit := forbidIn(t, controlPlane, "UPDATE", "kialis", func() error {
		_, err := kialis().in(controlPlane).Patch(harness.Context(t), "kiali", types.MergePatchType,
			[]byte(`{"spec": {"version": "v2.5"}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
	mark := cluster.Audit.Mark()
	setConfig(t, `meshes: {%s: {namespace: %s}}`, mesh, controlPlane)
	ns := newNamespace(t, meshIs+mesh)
	waitWarning(t, controlPlane, "KialiFailed", "frozen for the audit")
	waitKialiEvent(t, controlPlane, "frozen for the audit")
	waitReady(t, ns)
	waitNoCondition(t, ns, warningCondition)

	admit()
	waitKiali(t, controlPlane, "kiali", selected(controlPlane, ns))
	waitNoCondition(t, controlPlane, warningCondition, readyCondition)
	wantKialiSpared(t, mark, controlPlane)
}

// waitKialiEvent waits for a failure that is reported on the Kiali object itself.
func waitKialiEvent(t *testing.T, namespace, phrase string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		events, err := cluster.Client.CoreV1().Events(namespace).
			List(harness.Context(t), metav1.ListOptions{FieldSelector: "involvedObject.kind=Kiali,reason=KialiFailed"})
		harness.Must(t, err)
		return mentions(fmt.Sprint(events.Items), phrase)
	})
}

func TestMalformedKiali1IsReportedAndServedOnceCorrected(t *testing.T) {
	serial(t)
	mesh, controlPlane := newMesh(t, "")
	first := newNamespace(t, meshIs+mesh)
	waitReady(t, first)
	installCRD(t, oldKialis())
	mark := cluster.Audit.Mark()
	oldKialis().create(t, controlPlane, "kiali", `spec: {version: v1.89, deployment: everything}`)
	waitWarning(t, controlPlane, "KialiFailed", "spec.deployment")
	waitKialiEvent(t, controlPlane, "spec.deployment")
	second := newNamespace(t, meshIs+mesh)
	waitReady(t, second)
	wantNoRequests(t, cluster.RequestsSince(t, mark).Resource("kialis").Writes())

	oldKialis().patch(t, controlPlane, "kiali", `spec: {deployment: {accessible_namespaces: ["**"]}}`)
	waitKiali(t, controlPlane, "kiali", listed(controlPlane, first, second))
	waitNoCondition(t, controlPlane, warningCondition)
}

func TestKialiInAPausedNamespaceWaits(t *testing.T) {
	t.Parallel()
	needCRD(t, kialis())
	mesh, controlPlane := newMesh(t, "")
	annotate(t, controlPlane, "hedgerow.dev/paused=true")
	// The daemon sees Namespaces in order, so it knows of the pause once it has served a later one.
	first := newNamespace(t, meshIs+mesh)
	waitReady(t, first)
	mark := cluster.Audit.Mark()
	kialis().create(t, controlPlane, "kiali", `spec: {version: v2.4}`)
	second := newNamespace(t, meshIs+mesh)
	waitReady(t, second)
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(controlPlane).Writes())

	annotate(t, controlPlane, "hedgerow.dev/paused-")
	waitKiali(t, controlPlane, "kiali", selected(controlPlane, first, second))
}
