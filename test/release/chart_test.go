package release

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	chart      = "manifests/chart"
	wholeGuard = "guard.enabled=true,guard.requireTenant=true,guard.lockNetworkPolicies=true,guard.waitForFences=true," +
		"guard.maxNamespaces=true"
	copies = "copies[0].apiGroups={},copies[0].resources={secrets},copies[0].resourceNames={regcred}," +
		"copies[0].verbs={list,watch,create,patch,update,delete}"
	everything = wholeGuard + ",workloads.enabled=true,restart.enabled=true,backstop.enabled=true,rancher.enabled=true," +
		"monitoring.enabled=true," + copies
)

// objects are keyed by kind/name.
type objects map[string]*unstructured.Unstructured

func parseObjects(t *testing.T, manifests string) objects {
	t.Helper()
	result := objects{}
	for _, object := range harness.Parse(t, manifests) {
		result[object.GetKind()+"/"+object.GetName()] = object
	}
	return result
}

func decode[T any](t *testing.T, from objects, key string) *T {
	t.Helper()
	if from[key] == nil {
		t.Fatalf("there is no %s", key)
	}
	typed := new(T)
	harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(from[key].Object, typed))
	return typed
}

func templateArgs(flags ...string) []string {
	return append([]string{"template", "hedgerow", chart, "-n", harness.Namespace, "--set", "image=hedgerow"}, flags...)
}

func render(t *testing.T, flags ...string) objects {
	t.Helper()
	return parseObjects(t, output(t, clone, tool(t, "helm"), templateArgs(flags...)...))
}

// kustomize builds the base with further folders of manifests.
func kustomize(t *testing.T, folders ...string) objects {
	t.Helper()
	dir, err := os.MkdirTemp(cluster.Dir, "overlay-") //nolint:usetesting // It must be beside the clone.
	harness.Must(t, err)
	resources, components := "../clone/manifests", ""
	for _, folder := range folders {
		if path := "../clone/manifests/" + folder; strings.Contains(folder, "components/") {
			components += path + ", "
		} else {
			resources += ", " + path
		}
	}
	overlay := fmt.Appendf(nil, "resources: [%s]\ncomponents: [%s]\n", resources, components)
	if slices.Contains(folders, "components/copies") {
		// The component's comment has the patch that fills its role.
		text := harness.ReadFile(t, clone, "manifests/components/copies/kustomization.yaml")
		patch := regexp.MustCompile(`\n# patches:(\n#.*)*`).FindString(text)
		overlay = append(overlay, strings.ReplaceAll(patch, "\n# ", "\n")...)
	}
	harness.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), overlay, 0o600))
	return parseObjects(t, kubectl(t, "kustomize", dir))
}

func TestChartGivesWhatKustomizeGives(t *testing.T) {
	t.Parallel()
	// Kustomize adds a blank line before each indented line of a folded string, such as the guard's expressions.
	ignoreBlankLines := cmpopts.AcyclicTransformer("lines", func(text string) string {
		return regexp.MustCompile(`\n+`).ReplaceAllString(text, "\n")
	})
	for values, folders := range map[string][]string{
		"replicas=2":              nil,
		"workloads.enabled=true":  {"components/workloads"},
		"backstop.enabled=true":   {"components/backstop"},
		"restart.enabled=true":    {"components/restart"},
		"rancher.enabled=true":    {"components/rancher"},
		"monitoring.enabled=true": {"monitoring"},
		"guard.enabled=true":      {"guard"},

		"guard.enabled=true,guard.requireTenant=true":       {"guard", "guard/components/require-tenant"},
		"guard.enabled=true,guard.lockNetworkPolicies=true": {"guard", "guard/components/lock-network-policies"},
		"guard.enabled=true,guard.waitForFences=true":       {"guard", "guard/components/wait-for-fences"},
		"guard.enabled=true,guard.maxNamespaces=true":       {"guard", "guard/components/max-namespaces"},

		copies:     {"components/copies"},
		everything: allFolders(t),
	} {
		t.Run(values, func(t *testing.T) {
			want := kustomize(t, folders...)
			delete(want, "Namespace/"+harness.Namespace) // Helm makes that itself.
			got := render(t, "--set", values)
			if diff := cmp.Diff(want, got, ignoreBlankLines); diff != "" {
				t.Errorf("-kustomize +chart:\n%s", diff)
			}
			for key, object := range got {
				if object.GetLabels()["app.kubernetes.io/name"] != "hedgerow" {
					t.Errorf("%s lacks app.kubernetes.io/name=hedgerow", key)
				}
			}
		})
	}
}

// Flux packs only regular files, so a chart that it installs from git can rely on no link.
func TestChartContainsCurrentCopiesAndNoLinks(t *testing.T) {
	t.Parallel()
	if links := output(t, clone, "find", chart, "-type", "l"); links != "" {
		t.Fatalf("Flux would drop:\n%s", links)
	}
	dir := t.TempDir()
	output(t, clone, "cp", "-R", "manifests", dir)
	output(t, dir, filepath.Join(dir, chart, "copy-files.sh"))
	if result := try(t, command(clone, "diff", "-ru", chart, filepath.Join(dir, chart))); result.Code != 0 {
		t.Errorf("run %s/copy-files.sh:\n%s%s", chart, result.Stdout, result.Stderr)
	}
}

func TestChartRefusesAnOlderKubernetes(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"v1.28.9":                                "kubeVersion",
		"v1.29.4-eks-036c24b":                    "",
		"v1.29.4 --set guard.enabled=true":       "1.30 or later",
		"v1.30.0-gke.1 --set guard.enabled=true": "",
	} {
		result := try(t, command(clone, tool(t, "helm"), templateArgs(strings.Fields("--kube-version "+flags)...)...))
		if (result.Code == 0) != (want == "") || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s gives code %d and %q, want %q", flags, result.Code, result.Stderr, want)
		}
	}
}

func TestChartTakesAnyNamespace(t *testing.T) {
	t.Parallel()
	// YAML would read this name as a number.
	manifests := output(t, clone, tool(t, "helm"), templateArgs("-n", "007", "--set", everything)...)
	if strings.Contains(manifests, harness.Namespace) {
		t.Errorf("the manifests still name %s", harness.Namespace)
	}
	if got := decode[appsv1.Deployment](t, parseObjects(t, manifests), "Deployment/hedgerow").Namespace; got != "007" {
		t.Errorf("the Deployment is in %q, want 007", got)
	}
}

func TestKustomizeMovesTheReferenceToTheLedgers(t *testing.T) {
	t.Parallel()
	overlay := writeFile(t, "kustomization.yaml",
		"namespace: platform\ncomponents: [../clone/manifests/guard/components/max-namespaces]")
	binding := decode[admissionv1.ValidatingAdmissionPolicyBinding](t,
		parseObjects(t, kubectl(t, "kustomize", filepath.Dir(overlay))),
		"ValidatingAdmissionPolicyBinding/hedgerow-max-namespaces")
	if got := binding.Spec.ParamRef.Namespace; got != "platform" {
		t.Errorf("the guard looks for ledgers in %q, want platform", got)
	}
}

func TestChartKeepsTheConfigsText(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"numbers":   "version: 1\nmeshes: {main: {namespace: istio, revision: 1.20}}\ntenants: {no: {}, 007: {}}\n",
		"templates": "version: '1'\n# {{ .Release.Name }} in hedgerow-system, café \n\n\n",
		"markers":   "---\nversion: 1\n---\n",
		"Windows":   "\ufeffversion: 1\r\ntenants: {}\r\n",
		"JSON":      `{"version": 1}`,
	} {
		t.Run(name, func(t *testing.T) {
			rendered := render(t, "--set-file", "config="+writeFile(t, "config.yaml", config))
			if got := decode[corev1.ConfigMap](t, rendered, "ConfigMap/hedgerow-config").Data["config.yaml"]; got != config {
				t.Errorf("got %q, want %q", got, config)
			}
		})
	}
}

func TestChartRefusesWrongValues(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		`gaurd: {enabled: true}`:                "gaurd",
		`guard: {enabled: "yes"}`:               "/guard/enabled",
		`guard: {enabled: true, tenant: true}`:  "tenant",
		`guard: {waitForFences: true}`:          "set guard.enabled too",
		`replicas: -1`:                          "/replicas",
		`resources: {limits: {memory: 1GB}}`:    "/resources/limits/memory",
		`monitoring: {labels: {release: true}}`: "/monitoring/labels/release",
		`monitoring: {serviceAccount: name}`:    "/monitoring/serviceAccount",
		`extraArgs: [debug]`:                    "/extraArgs/0",
		`image: ""`:                             "make image",
		`image: "a b"`:                          "/image",
		`config: {version: 1}`:                  "config",
		`config: ""`:                            "version: 1",
		`config: "tenants: {}"`:                 "version: 1",
		`config: "version: 2"`:                  "version: 1",
		`config: "# version: 1"`:                "version: 1",
		`config: "tenants: {version: 1}"`:       "version: 1",
		`config: config.yaml`:                   "--set-file",
		`config: "version: 1\ntenants: {"`:      "not a YAML map",

		// To RBAC, no names means all, and an empty name covers a list of all.
		`copies: [{apiGroups: [""], resources: [secrets], verbs: [list]}]`:                      "resourceNames",
		`copies: [{apiGroups: [""], resources: [secrets], resourceNames: [], verbs: [list]}]`:   "/resourceNames",
		`copies: [{apiGroups: [""], resources: [secrets], resourceNames: [""], verbs: [list]}]`: "/resourceNames/0",
		`copies: [{apiGroups: [""], resources: ["*"], resourceNames: [a], verbs: [list]}]`:      "/resources/0",
		`copies: [{apiGroups: [""], resources: [secrets], resourceNames: [a], verbs: ["*"]}]`:   "/verbs/0",
	} {
		t.Run(values, func(t *testing.T) {
			result := try(t, command(clone, tool(t, "helm"), "template", chart,
				"-f", writeFile(t, "right.yaml", "image: hedgerow"), "-f", writeFile(t, "wrong.yaml", values)))
			if _, message, _ := strings.Cut(result.Stderr, "Error:"); result.Code == 0 || !strings.Contains(message, want) {
				t.Errorf("got code %d and %q, want a failure that says %q", result.Code, message, want)
			}
		})
	}
}

func TestChartSetsThePodAndLabels(t *testing.T) {
	t.Parallel()
	rendered := render(t, "--set", "image=example.com/hedgerow:1", "-f", writeFile(t, "values.yaml", `
replicas: 0
imagePullSecrets: [a, b]
extraArgs: [--log-format=json]
resources: {limits: {memory: 1Gi}}
nodeSelector: {pool: infra}
tolerations: [{key: infra, operator: Exists}]
priorityClassName: high
monitoring: {enabled: true, labels: {release: metrics}, serviceAccount: metrics/scraper}`))

	want := decode[appsv1.Deployment](t, render(t), "Deployment/hedgerow")
	want.Spec.Replicas = new(int32(0))
	pod := &want.Spec.Template.Spec
	pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "a"}, {Name: "b"}}
	pod.NodeSelector["pool"] = "infra"
	pod.Tolerations = []corev1.Toleration{{Key: "infra", Operator: corev1.TolerationOpExists}}
	pod.PriorityClassName = "high"
	pod.Containers[0].Image = "example.com/hedgerow:1"
	pod.Containers[0].Args = []string{"run", "--log-format=json"}
	pod.Containers[0].Resources.Limits[corev1.ResourceMemory] = resource.MustParse("1Gi")
	if diff := cmp.Diff(want, decode[appsv1.Deployment](t, rendered, "Deployment/hedgerow")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	scraper := []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "metrics", Name: "scraper"}}
	got := decode[rbacv1.RoleBinding](t, rendered, "RoleBinding/prometheus-hedgerow").Subjects
	if !cmp.Equal(got, scraper) {
		t.Errorf("Prometheus's rights go to %v, want %v", got, scraper)
	}
	for _, key := range []string{"ServiceMonitor/hedgerow", "PrometheusRule/hedgerow"} {
		if labels := rendered[key].GetLabels(); labels["release"] != "metrics" {
			t.Errorf("%s has the labels %v, want release=metrics among them", key, labels)
		}
	}
}

func TestChartHasTheGuardRefuseTheConfigsExcludedNames(t *testing.T) {
	t.Parallel()
	config := writeFile(t, "config.yaml", "{version: 1, cluster: {exclude: [gke-*, 'lab-?']}}")
	rendered := render(t, "--set", wholeGuard, "--set-file", "config="+config)
	policy := decode[admissionv1.ValidatingAdmissionPolicy](t, rendered,
		"ValidatingAdmissionPolicy/hedgerow-require-tenant")
	if got, want := policy.Spec.Variables[0].Expression, `["gke-*","lab-?"]`; got != want {
		t.Errorf("the policy excludes %s, want %s", got, want)
	}
}

func TestChartInstallsIntoAnotherNamespace(t *testing.T) {
	const namespace = "platform"
	helm := tool(t, "helm")
	removeInstall(t)
	kubectl(t, "create", "clusterrole", "auditor", "--verb", "list", "--resource", "secrets")
	config := "version: 1\ntenants: {acme: {access: [{clusterRole: auditor, groups: [auditors]}]}}\n"
	output(t, clone, helm, "install", "hedgerow", chart, "--namespace", namespace, "--create-namespace",
		"--set", "image=hedgerow,bindableRoles={auditor},workloads.enabled=true,"+wholeGuard,
		"--set-file", "config="+writeFile(t, "config.yaml", config))
	t.Cleanup(func() { output(t, clone, helm, "uninstall", "hedgerow", "--namespace", namespace) })

	kubectl(t, "create", "clusterrolebinding", "lead", "--clusterrole", "hedgerow-team-lead", "--user", "lead")
	// The daemon has to meet a guard that is already in force.
	cluster.Eventually(t, func() error {
		result := try(t, command(clone, cluster.KubectlPath(), "create", "namespace", "stray", "--dry-run=server",
			"--as", "lead"))
		if !strings.Contains(result.Stderr, "hedgerow-require-tenant") {
			return fmt.Errorf("the guard did not refuse a namespace with no tenant: %+v", result)
		}
		return nil
	})
	startDaemon(t, hostBinary(t), namespace)
	wantMainJob(t)

	bindings, err := cluster.Client.RbacV1().RoleBindings("").List(t.Context(),
		metav1.ListOptions{LabelSelector: "hedgerow.dev/tenant=acme"})
	harness.Must(t, err)
	if !slices.ContainsFunc(bindings.Items, func(b rbacv1.RoleBinding) bool { return b.RoleRef.Name == "auditor" }) {
		t.Errorf("none of the tenant's %d RoleBindings gives the role that the config names", len(bindings.Items))
	}
}
