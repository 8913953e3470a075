package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	notebooksOn   = "hedgerow.dev/notebooks=true"
	notebooksGone = "hedgerow.dev/notebooks-"
	// odhFrom is the odh preset, given the namespace of the notebook controller.
	odhFrom = "\nnotebooks: {preset: odh, from: [{namespace: %s}]}\n"
)

func notebooks() crd {
	return crd{group: "kubeflow.org", version: "v1", kind: "Notebook", plural: "notebooks"}
}

func notebookIn(namespace, name string) reach.Endpoint {
	return podIn(namespace, "notebook-name="+name, "statefulset="+name)
}

func createNotebook(t *testing.T, namespace, name string) *unstructured.Unstructured {
	t.Helper()
	needCRD(t, notebooks())
	return notebooks().create(t, namespace, name, `spec: {template: {spec: {containers: [{name: main}]}}}`)
}

// setNotebookMesh sets the mesh annotation to a YAML value; null removes it.
func setNotebookMesh(t *testing.T, namespace, name, value string) {
	t.Helper()
	notebooks().patch(t, namespace, name, `metadata: {annotations: {opendatahub.io/service-mesh: `+value+`}}`)
}

// wantPresetReach is wantReach for one live namespace. The others, whose names a preset fixes, are imagined.
func wantPresetReach(t *testing.T, live string, flows ...flow) {
	t.Helper()
	namespaces := []*corev1.Namespace{getNamespace(t, live)}
	for _, name := range slices.DeleteFunc(namespacesOf(flows), func(name string) bool { return name == live }) {
		metadata := metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
		namespaces = append(namespaces, &corev1.Namespace{ObjectMeta: metadata})
	}
	cluster.Eventually(t, func() error {
		var policies []*networkingv1.NetworkPolicy
		for _, policy := range ownedPolicies(t, live) {
			policies = append(policies, &policy)
		}
		return judge(reach.New(namespaces, policies), flows)
	})
}

func TestKubeflowPresetIsTheDefaultAndOpensNoProxy(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	createNotebook(t, ns, "lab")
	label(t, ns, notebooksOn)
	waitReason(t, ns, "Reconciled", "notebooks")
	lab := notebookIn(ns, "lab")
	wantPresetReach(t, ns,
		allowedOnly(podIn("kubeflow"), lab, "8888"), allowedOnly(podIn("istio-system"), lab, "8888"),
		denied(podIn("opendatahub"), lab), denied(podIn(ns), lab), denied(notebookIn(ns, "other"), lab),
		denied(hostAt(publicIPv4), lab), allowed(lab, hostAt("10.1.2.3")), allowed(podIn("default"), podIn(ns)))
	harness.Must(t, same("notebooks", cluster.Condition(t, ns, fencedCondition).Message))
}

func TestNotebookFenceNeedsNoCRDAndProxiesFollowIt(t *testing.T) {
	removeCRD(t, notebooks())
	controller := newNamespace(t)
	setConfig(t, `notebooks: {port: 8080, proxyPort: 9443, from: [{namespace: %s, podSelector: app=hub}]}`, controller)
	ns := newNamespace(t, notebooksOn)
	waitReady(t, ns)
	lab, hub := notebookIn(ns, "lab"), podIn(controller, "app=hub")
	wantReachNow(t, allowedOnly(hub, lab, "8080"), denied(podIn(controller), lab), denied(podIn(ns, "app=hub"), lab))

	createNotebook(t, ns, "lab")
	wantReach(t, allowedOnly(hub, lab, "8080", "9443"), allowedOnly(hostAt(publicIPv4), lab, "9443"))

	setConfig(t, `notebooks: {from: [{namespace: %s}]}`, controller)
	wantReach(t, allowedOnly(hub, lab, "8888"), denied(hostAt(publicIPv4), lab))
}

func TestEachNotebookOwnsItsProxyPolicy(t *testing.T) {
	serial(t)
	setConfig(t, "notebooks: {preset: odh}")
	ns, anyone := newNamespace(t, notebooksOn), podIn("default")
	start := strings.Repeat("n", 62)
	names := []string{start + "a", start + "b", "a.b", "a-b"}
	for _, name := range names {
		notebook := createNotebook(t, ns, name)
		wantReach(t, allowedOnly(anyone, notebookIn(ns, name), "8443"))
		policy := policyOwnedBy(t, ns, notebook)
		if len(policy) > 63 {
			t.Errorf("the name %s is longer than 63 characters", policy)
		}
	}
	harness.Must(t, same(len(names)+1, len(owned(t, ns))))
	wantReachNow(t, denied(anyone, notebookIn(ns, "impostor")))

	notebooks().delete(t, ns, names[0])
	wantReach(t, denied(anyone, notebookIn(ns, names[0])), allowedOnly(anyone, notebookIn(ns, names[1]), "8443"))

	// A Notebook of the same name is another owner, and the garbage collector would take a policy of the first.
	stopDaemon(t)
	notebooks().delete(t, ns, names[1])
	successor := createNotebook(t, ns, names[1])
	startDaemon(t)
	policy := policyOwnedBy(t, ns, successor)

	cluster.MustKubectl(t, "patch", "netpol", policy, "-n", ns, "--type=merge", "-p",
		`{"metadata": {"ownerReferences": null}}`)
	policyOwnedBy(t, ns, successor)
}

// policyOwnedBy waits for a policy that has the Notebook as its only owner, and returns its name.
func policyOwnedBy(t *testing.T, namespace string, notebook *unstructured.Unstructured) (name string) {
	t.Helper()
	want := []metav1.OwnerReference{*metav1.NewControllerRef(notebook, notebook.GroupVersionKind())}
	want[0].BlockOwnerDeletion = nil
	cluster.Eventually(t, func() error {
		for _, policy := range ownedPolicies(t, namespace, "notebooks") {
			if name = policy.Name; same(want, policy.OwnerReferences) == nil {
				return nil
			}
		}
		return fmt.Errorf("no policy is owned by Notebook %s", notebook.GetName())
	})
	return name
}

func TestMeshAnnotationSwitchesOnARunningNotebook(t *testing.T) {
	serial(t)
	mesh, controlPlane, controller := unique("mesh"), newNamespace(t), newNamespace(t)
	setConfig(t, "meshes: {%s: {namespace: %s}}"+odhFrom, mesh, controlPlane, controller)
	ns, member := newNamespace(t, notebooksOn, meshIs+mesh), newNamespace(t, meshIs+mesh)
	createNotebook(t, ns, "lab")
	createNotebook(t, ns, "other")
	createPod(t, ns, "lab-0", "notebook-name=lab")
	lab, gateway := notebookIn(ns, "lab"), podIn(controlPlane)
	proxied := []flow{allowedOnly(gateway, lab, "8443"), allowedOnly(podIn(member), lab, "8443")}
	meshed := []flow{allowedOnly(gateway, lab, "8888"), denied(podIn(member), lab), denied(hostAt(publicIPv4), lab)}
	always := []flow{
		allowed(podIn(controller), lab, "8888"), denied(podIn(member), lab, "8888"), denied(podIn(ns), lab, "8888"),
		allowedOnly(gateway, notebookIn(ns, "other"), "8443"),
	}
	waitReady(t, ns, member)
	wantReach(t, slices.Concat(proxied, always)...)

	wantThroughout(t, always, func() {
		for _, off := range []string{`"false"`, `null`, `"perhaps"`} {
			setNotebookMesh(t, ns, "lab", `"true"`)
			wantReach(t, meshed...)
			setNotebookMesh(t, ns, "lab", off)
			wantReach(t, proxied...)
		}
		setNotebookMesh(t, ns, "lab", `"True"`)
		wantReach(t, meshed...)
		label(t, ns, "hedgerow.dev/mesh-")
		wantReach(t, denied(gateway, lab), denied(podIn(member), lab))
		label(t, ns, meshIs+mesh)
		wantReach(t, meshed...)
	})
}

func TestNotebookFenceGoesLast(t *testing.T) {
	serial(t)
	setConfig(t, "notebooks: {preset: odh}")
	ns := newNamespace(t, notebooksOn, tenantIs+unique("acme"))
	createNotebook(t, ns, "lab")
	createPod(t, ns, "lab-0", "notebook-name=lab")
	lab := notebookIn(ns, "lab")
	fenced := []flow{allowedOnly(podIn(ns), lab, "8443"), allowedOnly(podIn("default"), lab, "8443")}
	wantReach(t, fenced...)

	wantThroughout(t, fenced, func() {
		label(t, ns, "hedgerow.dev/notebooks=yes")
		waitReason(t, ns, "InvalidLabel")
		label(t, ns, "hedgerow.dev/notebooks=false")
		waitReason(t, ns, "WaitingForPods", "notebook-name")
	})
	wantThroughout(t, []flow{denied(podIn("default"), lab, "8888")}, func() {
		annotate(t, ns, "hedgerow.dev/drop=notebooks")
		waitNothingOwned(t, ns, "notebooks")
		wantReach(t, allowed(podIn(ns), lab), denied(podIn("default"), lab))
	})
}

func TestNotebookFenceGoesAfterItsLastPod(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, notebooksOn)
	waitReady(t, ns)
	createPod(t, ns, "lab-0", "notebook-name=lab")
	label(t, ns, notebooksGone)
	waitReason(t, ns, "WaitingForPods")
	wantReachNow(t, denied(podIn(ns), notebookIn(ns, "lab")))

	deletePod(t, ns, "lab-0")
	waitNothingOwned(t, ns)
	waitNoCondition(t, ns, readyCondition, fencedCondition)
}

func TestPolicyThatOpensANotebookIsReported(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, notebooksOn)
	createPolicy(t, ns, "allow-neighbours", `{podSelector: {}, ingress: [{from: [{podSelector: {}}]}]}`)
	waitReason(t, ns, "FenceWidened", "allow-neighbours")
	deletePolicy(t, ns, "allow-neighbours")
	waitReady(t, ns)
}

// Open Data Hub writes these two policies for each notebook.
func TestOpenDataHubsOwnPoliciesWidenNothing(t *testing.T) {
	serial(t)
	setConfig(t, "notebooks: {preset: odh}")
	ns := newNamespace(t)
	createNotebook(t, ns, "lab")
	const spec = `{podSelector: {matchLabels: {notebook-name: lab}}, ingress: [%s]}`
	createPolicy(t, ns, "lab-kube-rbac-proxy-np", fmt.Sprintf(spec, `{ports: [{port: 8443}]}`))
	createPolicy(t, ns, "lab-ctrl-np", fmt.Sprintf(spec,
		`{ports: [{port: 8888}], from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: opendatahub}}}]}`))
	label(t, ns, notebooksOn)
	waitReady(t, ns)

	setNotebookMesh(t, ns, "lab", `"true"`)
	waitReason(t, ns, "FenceWidened", "lab-kube-rbac-proxy-np", "8443")
}

func TestOpenShiftAIsPolicyNeedsItsPreset(t *testing.T) {
	serial(t)
	setConfig(t, "notebooks: {preset: odh}")
	ns := newNamespace(t, notebooksOn)
	createPolicy(t, ns, "lab-ctrl-np", `{podSelector: {matchLabels: {notebook-name: lab}}, ingress: [{
		ports: [{port: 8888}],
		from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: redhat-ods-applications}}}]}]}`)
	waitReason(t, ns, "FenceWidened", "lab-ctrl-np", "notebooks.from", "rhoai")

	setConfig(t, "notebooks: {preset: rhoai}")
	waitReady(t, ns)
	createNotebook(t, ns, "lab")
	lab := notebookIn(ns, "lab")
	wantPresetReach(t, ns, allowedOnly(podIn("redhat-ods-applications"), lab, "8888", "8443"),
		allowedOnly(podIn("opendatahub"), lab, "8443"))
}

func TestEarlierPodLabelsFenceStaysOverItsPods(t *testing.T) {
	serial(t)
	const workspaceName = "notebooks.kubeflow.org/workspace-name"
	ns := newNamespace(t, notebooksOn, tenantIs+unique("acme"))
	waitReady(t, ns)
	createPod(t, ns, "lab-0", "notebook-name=lab")
	lab, workspace := notebookIn(ns, "lab"), podIn(ns, workspaceName+"=new")
	wantReachNow(t, allowed(podIn(ns), workspace))

	wantThroughout(t, []flow{denied(podIn(ns), lab), denied(podIn("default"), lab)}, func() {
		setConfig(t, "notebooks: {preset: workspaces}")
		wantPresetReach(t, ns, denied(podIn(ns), workspace), denied(podIn("default"), workspace),
			allowedOnly(podIn("kubeflow-workspaces"), workspace, "8888"), allowedOnly(podIn("kubeflow"), lab, "8888"))
		setConfig(t, "notebooks: {preset: workspaces, podLabels: [%s]}", workspaceName)
		waitReason(t, ns, "WaitingForPods", "notebook-name")
	})
	deletePod(t, ns, "lab-0")
	waitReady(t, ns)
	wantReach(t, allowed(podIn(ns), lab), denied(podIn(ns), workspace))
}

func TestKubeflowExample(t *testing.T) {
	const ns = "kubeflow-user-example-com"
	applyExample(t, "kubeflow", ns)
	waitReady(t, ns)
	lab, step := notebookIn(ns, "lab"), podIn(ns)
	wantPresetReach(t, ns, allowed(lab, podIn("istio-system", "app=istiod"), "15012"),
		allowed(lab, podIn("kubeflow", "app=ml-pipeline"), "8888"), allowed(step, podIn("kubeflow", "app=minio"), "9000"),
		allowed(podIn("kubeflow"), step), allowed(podIn("knative-serving"), step), allowed(podIn("istio-system"), step),
		allowedOnly(podIn("istio-system"), lab, "8888"), denied(step, lab), denied(podIn("knative-serving"), lab),
		denied(podIn("default"), step), denied(step, podIn("default")))
}

func TestNotebooksExample(t *testing.T) {
	const ns = "workbench"
	applyExample(t, "notebooks", ns)
	waitReady(t, ns)
	createNotebook(t, ns, "lab")
	lab := notebookIn(ns, "lab")
	wantPresetReach(t, ns, allowedOnly(podIn("opendatahub"), lab, "8888", "8443"),
		allowedOnly(podIn("kubeflow"), lab, "8443"), allowedOnly(podIn(ns), lab, "8443"),
		denied(podIn("opendatahub"), podIn(ns)))
}
