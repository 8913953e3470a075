package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// waitAllowed takes the arguments of `kubectl auth can-i`, as one line.
func waitAllowed(t *testing.T, user, request string) {
	t.Helper()
	args := append([]string{"auth", "can-i", "--as", user}, strings.Fields(request)...)
	cluster.Eventually(t, func() error {
		if result := try(t, command(clone, cluster.KubectlPath(), args...)); result.Code != 0 {
			return fmt.Errorf("%s may not %s: %+v", user, request, result)
		}
		return nil
	})
}

// applyForTest applies manifests until the test ends.
func applyForTest(t *testing.T, path string) {
	t.Helper()
	kubectl(t, "apply", "-f", path)
	t.Cleanup(func() { kubectl(t, "delete", "-f", path) })
}

// defineOtherPolicies installs stand-ins for other products' policies, which the commands list.
func defineOtherPolicies(t *testing.T) {
	t.Helper()
	var definitions strings.Builder
	for group, kinds := range map[string][]string{
		"cilium.io":                {"CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy"},
		"crd.projectcalico.org":    {"NetworkPolicy", "GlobalNetworkPolicy"},
		"projectcalico.org":        {"NetworkPolicy", "GlobalNetworkPolicy"},
		"policy.networking.k8s.io": {"AdminNetworkPolicy", "BaselineAdminNetworkPolicy", "ClusterNetworkPolicy"},
		"security.istio.io":        {"AuthorizationPolicy"},
		"networking.k8s.aws":       {"PolicyEndpoint"},
	} {
		for _, kind := range kinds {
			plural := strings.Replace(strings.ToLower(kind)+"s", "policys", "policies", 1)
			fmt.Fprintf(&definitions, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - name: v2
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, plural, group, kind)
		}
	}
	path := writeFile(t, "definitions.yaml", definitions.String())
	applyForTest(t, path)
	kubectl(t, "wait", "--for=condition=Established", "-f", path)
}

func TestShippedRolesRunTheCommands(t *testing.T) {
	binary := hostBinary(t)
	progress := regexp.MustCompile(`(?m)^.*\.\.\.\n`) // A command prints that only if the machine is slow.
	cluster.SetConfig(t, "version: 1")
	defineOtherPolicies(t)
	applyForTest(t, "manifests/guard/roles.yaml")
	startDaemon(t, binary, harness.Namespace)
	ns := newNamespace(t, "shop", "tenant=acme")
	waitReady(t, ns)
	roles := []string{"hedgerow-viewer", "hedgerow-platform-admin"}
	for _, role := range roles {
		kubectl(t, "create", "clusterrolebinding", role, "--clusterrole", role, "--serviceaccount", ns+":"+role)
		kubectl(t, "create", "serviceaccount", "-n", ns, role)
		waitAllowed(t, "system:serviceaccount:"+ns+":"+role, "get namespaces")
	}
	for _, line := range []string{
		"status NS", "check", "plan NS --label NS:hedgerow.dev/tenant=other", "map NS", "doctor",
		"reach default/app=web NS/app=db --port 80", "reach 192.0.2.1 NS/app=db --port 80",
	} {
		args := strings.Fields(strings.ReplaceAll(line, "NS", ns))
		want := try(t, command(clone, binary, args...))
		if want.Code == 2 {
			t.Fatalf("hedgerow %s fails for a cluster admin: %+v", line, want)
		}
		for _, role := range roles {
			kubeconfig, err := cluster.KubeconfigFor(t.Context(), ns, role)
			harness.Must(t, err)
			got := try(t, command(clone, binary, append(args, "--kubeconfig", kubeconfig)...))
			want.Stderr, got.Stderr = progress.ReplaceAllString(want.Stderr, ""), progress.ReplaceAllString(got.Stderr, "")
			if line == "doctor" && role == "hedgerow-viewer" {
				// A viewer may not ask for the daemon's rights, so that one finding is unknown.
				if got.Code != want.Code || strings.Count(got.Stdout, "unknown") != strings.Count(want.Stdout, "unknown")+1 {
					t.Errorf("doctor gives a viewer %+v, and a cluster admin %+v", got, want)
				}
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("hedgerow %s (-cluster admin +%s):\n%s", line, role, diff)
			}
		}
	}
}

func TestViewerReadsWhatTheDaemonDoesAndWritesNothing(t *testing.T) {
	t.Parallel()
	shipped := kustomize(t, "guard")
	rights := func(role string) (all []string) {
		for _, rule := range decode[rbacv1.ClusterRole](t, shipped, "ClusterRole/"+role).Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						all = append(all, verb+" "+resource+"."+group)
					}
				}
			}
		}
		return all
	}
	for _, rule := range decode[rbacv1.ClusterRole](t, shipped, "ClusterRole/hedgerow-viewer").Rules {
		if err := tooWide(rule); err != nil {
			t.Errorf("the viewer's rule %s is too wide: %v", &rule, err)
		}
	}
	viewer, admin := rights("hedgerow-viewer"), rights("hedgerow-platform-admin")
	for _, right := range rights("hedgerow") {
		if strings.HasPrefix(right, "list ") && !slices.Contains(viewer, right) {
			t.Errorf("the daemon may %s, and the viewer may not", right)
		}
	}
	for _, right := range viewer {
		if verb, _, _ := strings.Cut(right, " "); verb != "get" && verb != "list" {
			t.Errorf("the viewer may %s", right)
		}
		if !slices.Contains(admin, right) {
			t.Errorf("the viewer may %s, and the platform admin may not", right)
		}
	}
}

func TestKubePrometheusMayFindTheDaemon(t *testing.T) {
	t.Parallel()
	for _, object := range kustomize(t, "monitoring") {
		// The cluster lacks the operator's CRDs, so only the rights are applied.
		if object.GetName() == "prometheus-hedgerow" {
			manifest, err := object.MarshalJSON()
			harness.Must(t, err)
			kubectl(t, "apply", "-f", writeFile(t, "rights.json", string(manifest)))
		}
	}
	for _, resource := range []string{"services", "endpoints", "endpointslices", "pods"} {
		for _, verb := range []string{"list", "watch"} {
			waitAllowed(t, "system:serviceaccount:monitoring:prometheus-k8s", verb+" "+resource+" -n "+harness.Namespace)
		}
	}
}

// The request is the one that Rancher's webhook makes. The webhook itself is not run.
func TestRancherComponentLetsTheDaemonSetPodSecurity(t *testing.T) {
	t.Parallel()
	right := authorizationv1.ResourceAttributes{
		Verb: "updatepsa", Group: "management.cattle.io", Version: "v3", Resource: "projects",
	}
	if may, err := cluster.DaemonMay(t.Context(), right); may || err != nil {
		t.Fatalf("the daemon has Rancher's right without the component: %t, %v", may, err)
	}
	kubectl(t, "apply", "-k", "manifests/components/rancher")
	cluster.WaitRight(t, right, true)
}
