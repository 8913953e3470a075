package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	templateFor = "hedgerow.dev/mesh-template="
	copyOf      = "hedgerow-mesh-copy-"

	scrapeTemplate  = `{podSelector: {}, ingress: [{ports: [{port: 15020}]}]}`
	viewersTemplate = `{roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: Group, name: viewers}]}`
)

// createBindingTemplate creates a RoleBinding from YAML, and labels it as a mesh's template.
func createBindingTemplate(t *testing.T, namespace, name, mesh, text string) *rbacv1.RoleBinding {
	t.Helper()
	binding := decode[rbacv1.RoleBinding](t, "%s", text)
	binding.Name = name
	metav1.SetMetaDataLabel(&binding.ObjectMeta, strings.TrimSuffix(templateFor, "="), mesh)
	binding, err := cluster.Client.RbacV1().RoleBindings(namespace).Create(harness.Context(t), binding,
		metav1.CreateOptions{})
	harness.Must(t, err)
	return binding
}

func deleteBinding(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Must(t, cluster.Client.RbacV1().RoleBindings(namespace).Delete(harness.Context(t), name,
		metav1.DeleteOptions{}))
}

func mergeIntoPolicy(t *testing.T, namespace, name, patch string) {
	t.Helper()
	_, err := cluster.Client.NetworkingV1().NetworkPolicies(namespace).
		Patch(harness.Context(t), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	harness.Must(t, err)
}

// waitCopies waits until a member has copies of just these templates, each resource/name, in sorted order.
func waitCopies(t *testing.T, namespace string, want ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var got []string
		for name := range owned(t, namespace, "mesh") {
			if strings.Contains(name, copyOf) {
				got = append(got, strings.Replace(name, copyOf, "", 1))
			}
		}
		slices.Sort(got)
		return same(want, got)
	})
}

// forbidIn has the API server refuse an operation on a resource in one namespace, until admit is called. It waits until
// probe, a dry run of that operation, is refused.
func forbidIn(t *testing.T, namespace, operation, resource string, probe func() error) (admit func()) {
	t.Helper()
	return refuseIn(t, namespace, operation, resource, `expression: "false", reason: Forbidden`, probe)
}

// refuseIn is forbidIn with the fields of another validation. One that names no reason gives Invalid.
func refuseIn(t *testing.T, namespace, operation, resource, validation string, probe func() error) (admit func()) {
	t.Helper()
	name, admission := unique("forbid"), cluster.Client.AdmissionregistrationV1()
	_, err := admission.ValidatingAdmissionPolicies().Create(harness.Context(t),
		decode[admissionv1.ValidatingAdmissionPolicy](t, `
metadata: {name: %s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [%s], resources: [%s]}]
  validations: [{%s, message: frozen for the audit}]
`, name, namespace, operation, resource, validation), metav1.CreateOptions{})
	harness.Must(t, err)
	binding := decode[admissionv1.ValidatingAdmissionPolicyBinding](t,
		`{metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`, name)
	_, err = admission.ValidatingAdmissionPolicyBindings().Create(harness.Context(t), binding, metav1.CreateOptions{})
	harness.Must(t, err)
	admit = func() {
		err := admission.ValidatingAdmissionPolicyBindings().Delete(harness.Context(t), name, metav1.DeleteOptions{})
		if !apierrors.IsNotFound(err) {
			harness.Must(t, err)
			harness.Must(t, admission.ValidatingAdmissionPolicies().Delete(harness.Context(t), name, metav1.DeleteOptions{}))
		}
	}
	t.Cleanup(admit)
	cluster.Eventually(t, func() error { return mentions(fmt.Sprint(probe()), "frozen for the audit") })
	return admit
}

func TestPolicyTemplateIsCopiedKeptEqualAndPruned(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	early, mark := newNamespace(t, meshIs+mesh), cluster.Audit.Mark()
	waitReady(t, early)
	createPolicy(t, controlPlane, "unlabelled", `{podSelector: {}, ingress: [{}]}`)
	createPolicy(t, controlPlane, "of-another-mesh", `{podSelector: {}, ingress: [{}]}`, templateFor+"other")
	createPolicy(t, controlPlane, "scrape", scrapeTemplate, templateFor+mesh)
	late, outsider := newNamespace(t, meshIs+mesh), podIn("default")
	wantReach(t, allowedOnly(outsider, podIn(early), "15020"), allowedOnly(outsider, podIn(late), "15020"))

	mergeIntoPolicy(t, controlPlane, "scrape", `{"spec": {"ingress": [{"ports": [{"port": 15090}]}]}}`)
	wantReach(t, allowedOnly(outsider, podIn(early), "15090"), allowedOnly(outsider, podIn(late), "15090"))
	mergeIntoPolicy(t, early, copyOf+"scrape", `{"spec": {"ingress": [{}]}}`)
	wantReach(t, allowedOnly(outsider, podIn(early), "15090"))

	mergeIntoPolicy(t, controlPlane, "scrape", `{"metadata": {"annotations": {"maistra.io/internal": ""}}}`)
	waitCopies(t, early)
	mergeIntoPolicy(t, controlPlane, "scrape", `{"metadata": {"annotations": null}}`)
	waitCopies(t, early, "networkpolicies/scrape")
	mergeIntoPolicy(t, controlPlane, "scrape", `{"metadata": {"labels": null}}`)
	waitCopies(t, early)
	waitCopies(t, late)
	wantNoRequests(t, objectWrites(t, mark, controlPlane))
}

func TestBindingTemplateFollowsItsSubjectsAndItsRole(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	source := createBindingTemplate(t, controlPlane, "tools", mesh,
		`{roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: kiali}]}`)
	ns := newNamespace(t, meshIs+mesh)
	kiali, viewers := subject{user: "system:serviceaccount:" + controlPlane + ":kiali"}, subject{group: "viewers"}
	waitAccess(t, true, kiali, "list", ns)
	waitAccess(t, false, subject{user: "system:serviceaccount:" + ns + ":kiali"}, "list", ns)

	source.Subjects = []rbacv1.Subject{{Kind: "Group", Name: viewers.group}}
	_, err := cluster.Client.RbacV1().RoleBindings(controlPlane).Update(harness.Context(t), source, metav1.UpdateOptions{})
	harness.Must(t, err)
	waitAccess(t, true, viewers, "list", ns)
	waitAccess(t, false, kiali, "list", ns)

	// Paused, the member meets the new roleRef with the old copy still there.
	annotate(t, ns, "hedgerow.dev/paused=true")
	waitReason(t, ns, "Paused")
	deleteBinding(t, controlPlane, "tools")
	createBindingTemplate(t, controlPlane, "tools", mesh, strings.Replace(viewersTemplate, "view}", "edit}", 1))
	waitAccess(t, true, viewers, "create", newNamespace(t, meshIs+mesh))
	mark := cluster.Audit.Mark()
	annotate(t, ns, "hedgerow.dev/paused-")
	waitAccess(t, true, viewers, "create", ns)
	cluster.Eventually(t, func() error {
		var verbs []string
		for _, write := range objectWrites(t, mark, ns).Resource("rolebindings") {
			verbs = append(verbs, write.Verb)
		}
		return same([]string{"delete", "create"}, verbs)
	})

	deleteBinding(t, controlPlane, "tools")
	waitAccess(t, false, viewers, "list", ns)
}

func TestCopyCarriesNoToolsLabelOwnerOrFinalizer(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := unique("mesh"), newNamespace(t)
	setConfig(t, `meshes: {%s: {namespace: %s, templates: maistra.io/owner=%[2]s, omitKeys: [ci.example.com/*]}}`,
		mesh, controlPlane)
	metadata := *decode[metav1.ObjectMeta](t, `
name: marked
labels:
  maistra.io/owner: %s
  team: mesh
  app.kubernetes.io/instance: istio
  app.kubernetes.io/managed-by: Helm
  argocd.argoproj.io/instance: istio
  helm.sh/chart: istio-1.27
  kustomize.toolkit.fluxcd.io/name: istio
  helm.toolkit.fluxcd.io/name: istio
  objectset.rio.cattle.io/hash: a
  configsync.gke.io/declared-version: v1
  kluctl.io/discriminator: istio
  tanka.dev/environment: a
  ci.example.com/run: "7"
  example.com/owner: mesh
annotations:
  configmanagement.gke.io/managed: enabled
  objectset.rio.cattle.io/id: istio
  note: kept
  argocd.argoproj.io/tracking-id: istio
  meta.helm.sh/release-name: istio
  kubectl.kubernetes.io/last-applied-configuration: "{}"
finalizers: [example.com/hold]
ownerReferences: [{apiVersion: v1, kind: Namespace, name: %[1]s, uid: %[2]s}]
`, controlPlane, getNamespace(t, controlPlane).UID)
	_, err := cluster.Client.NetworkingV1().NetworkPolicies(controlPlane).
		Create(harness.Context(t), &networkingv1.NetworkPolicy{ObjectMeta: metadata}, metav1.CreateOptions{})
	harness.Must(t, err)
	t.Cleanup(func() { mergeIntoPolicy(t, controlPlane, "marked", `{"metadata": {"finalizers": null}}`) })
	ns := newNamespace(t, meshIs+mesh)
	waitCopies(t, ns, "networkpolicies/marked")

	carries := func(labels, annotations map[string]string) func() error {
		return func() error {
			got, err := getPolicy(t, ns, copyOf+"marked")
			harness.Must(t, err)
			return same(metav1.ObjectMeta{Labels: labels, Annotations: annotations}, metav1.ObjectMeta{
				Labels: withoutHedgerowsKeys(got.Labels), Annotations: withoutHedgerowsKeys(got.Annotations),
				Finalizers: got.Finalizers, OwnerReferences: got.OwnerReferences,
			})
		}
	}
	const managed, owner = "app.kubernetes.io/managed-by=hedgerow", "example.com/owner=mesh"
	harness.Must(t, carries(labelSet([]string{managed, owner, "team=mesh"}), labelSet([]string{"note=kept"}))())

	mergeIntoPolicy(t, controlPlane, "marked", `{"metadata": {"labels": {"team": null}, "annotations": {"note": "new"}}}`)
	cluster.Eventually(t, carries(labelSet([]string{managed, owner}), labelSet([]string{"note=new"})))
}

func withoutHedgerowsKeys(all map[string]string) map[string]string {
	rest := map[string]string{}
	for key, value := range all {
		if !strings.HasPrefix(key, "hedgerow.dev/") {
			rest[key] = value
		}
	}
	return rest
}

func TestRoleBindingToARoleAndAnEgressHalfAreSkipped(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	createBindingTemplate(t, controlPlane, "local", mesh,
		`{roleRef: {kind: Role, name: reader}, subjects: [{kind: Group, name: viewers}]}`)
	createPolicy(t, controlPlane, "egress-only", `{podSelector: {}, policyTypes: [Egress]}`, templateFor+mesh)
	createPolicy(t, controlPlane, "both",
		`{podSelector: {}, ingress: [{ports: [{port: 15020}]}], egress: [{ports: [{port: 25}]}]}`, templateFor+mesh)
	plain, walled := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh, tenantIs+unique("acme"))
	waitReady(t, plain, walled)
	waitCopies(t, plain, "networkpolicies/both")
	wantReach(t, allowedOnly(podIn("default"), podIn(plain), "15020"),
		allowed(podIn(plain), podIn("default")), denied(podIn(walled), podIn("default")))

	cluster.Eventually(t, func() error {
		var got []string
		for _, event := range eventsIn(t, controlPlane, "TemplateSkipped") {
			got = append(got, fmt.Sprint(event.InvolvedObject.Kind, " ", event.InvolvedObject.Name, " ", event.Count))
		}
		slices.Sort(got)
		return same([]string{"NetworkPolicy both 1", "NetworkPolicy egress-only 1", "RoleBinding local 1"}, got)
	})
}

func TestCopiedPolicyLeavesProtectedPodsOut(t *testing.T) {
	t.Parallel()
	mesh, stack, controlPlane := unique("mesh"), unique("events"), newNamespace(t)
	setConfig(t, meshAndStack, mesh, controlPlane, stack)
	ns, outsider := newNamespace(t, meshIs+mesh, messagingIs+stack), podIn("default")
	waitReady(t, ns)

	wantThroughout(t, []flow{denied(outsider, brokerIn(ns))}, func() {
		createPolicy(t, controlPlane, "everyone", `{podSelector: {}, ingress: [{}]}`, templateFor+mesh)
		createPolicy(t, controlPlane, "aimed", `{podSelector: {matchLabels: {name: kafka}}, ingress: [{}]}`,
			templateFor+mesh)
		createPolicy(t, controlPlane, "last", `{podSelector: {}}`, templateFor+mesh)
		cluster.Eventually(t, func() error { _, err := getPolicy(t, ns, copyOf+"last"); return err })
		wantReach(t, allowed(outsider, podIn(ns)))
	})
	waitReady(t, ns)
}

func TestLongTemplateNamesGiveDistinctShortCopies(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	start := strings.Repeat("scrape.", 30)
	createPolicy(t, controlPlane, start+"a", scrapeTemplate, templateFor+mesh)
	createPolicy(t, controlPlane, start+"b", `{podSelector: {}, ingress: [{ports: [{port: 15090}]}]}`, templateFor+mesh)
	createBindingTemplate(t, controlPlane, "system:Mesh Viewers", mesh, viewersTemplate)
	ns := newNamespace(t, meshIs+mesh)
	wantReach(t, allowedOnly(podIn("default"), podIn(ns), "15020", "15090"))
	waitAccess(t, true, subject{group: "viewers"}, "list", ns)
	for _, policy := range ownedPolicies(t, ns) {
		if len(policy.Name) > 63 {
			t.Errorf("%s is longer than 63 characters", policy.Name)
		}
	}
}

func TestTemplateThatMayNotBeBoundIsReportedAndBlocksNothingElse(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	member := newNamespace(t, meshIs+mesh)
	waitReady(t, member)
	mark := cluster.Audit.Mark()
	createBindingTemplate(t, controlPlane, "nodes", mesh,
		`{roleRef: {kind: ClusterRole, name: "system:node"}, subjects: [{kind: Group, name: ops}]}`)
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	createPolicy(t, controlPlane, "scrape", scrapeTemplate, templateFor+mesh)

	waitReason(t, member, "WriteFailed", "system:node", "bind")
	waitCopies(t, member, "networkpolicies/scrape", "rolebindings/viewers")
	harness.Must(t, hasLabels(getNamespace(t, member), memberOfIs+mesh))
	cluster.Eventually(t, func() error {
		events, err := cluster.Client.CoreV1().Events(controlPlane).
			List(harness.Context(t), metav1.ListOptions{
				FieldSelector: "involvedObject.name=nodes,type=" + corev1.EventTypeWarning,
			})
		harness.Must(t, err)
		return mentions(fmt.Sprint(events.Items), "system:node")
	})
	// Backing off, the daemon comes to leave a second between two tries.
	cluster.Eventually(t, func() error {
		tries := objectWrites(t, mark, member).Where(func(r harness.Request) bool { return r.Code == 403 })
		if n := len(tries); n < 2 || tries[n-1].Time.Sub(tries[n-2].Time).Seconds() < 1 {
			return fmt.Errorf("the %d tries do not back off", n)
		}
		return nil
	})

	deleteBinding(t, controlPlane, "nodes")
	waitReady(t, member)
}

func TestSourceDeletedWhileTheWatchIsCutIsPruned(t *testing.T) {
	serial(t)
	mesh, controlPlane := newMesh(t, "")
	createPolicy(t, controlPlane, "scrape", scrapeTemplate, templateFor+mesh)
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	ns := newNamespace(t, meshIs+mesh)
	waitCopies(t, ns, "networkpolicies/scrape", "rolebindings/viewers")
	// Without a Lease to lose, the same process outlives the outage however long it takes.
	restartDaemon(t, "--leader-elect=false")
	settle(t)

	frozen := daemon
	harness.Must(t, frozen.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { harness.Must(t, frozen.Signal(syscall.SIGCONT)) })
	// A new API server's history starts at the last write, so this one expires the daemon's resource versions.
	createPod(t, controlPlane, "later")
	harness.Must(t, cluster.RestartAPIServer(harness.Context(t)))
	deletePolicy(t, controlPlane, "scrape")
	deleteBinding(t, controlPlane, "viewers")
	mark := cluster.Audit.Mark()
	harness.Must(t, frozen.Signal(syscall.SIGCONT))

	waitCopies(t, ns)
	relists := cluster.RequestsSince(t, mark).In("").Resource("rolebindings").Where(func(r harness.Request) bool {
		return r.Verb == "list" || strings.Contains(r.URI, "sendInitialEvents=true")
	})
	if len(relists) == 0 {
		t.Error("the daemon did not list again, so its resource version had not expired")
	}
}
