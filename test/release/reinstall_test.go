package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/test/harness"
)

const ownConfig = `# The "café" team wrote this.
version: 1
tenants: {acme: {access: [{clusterRole: view, groups: [devs]}]}}
`

func configManifest(config string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "data": {"config.yaml": %q},
		"metadata": {"name": "hedgerow-config", "namespace": %q}}`, config, harness.Namespace)
}

func storedConfig(t *testing.T, namespace, configMap string) string {
	t.Helper()
	found, err := cluster.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), configMap, metav1.GetOptions{})
	harness.Must(t, err)
	return found.Data["config.yaml"]
}

// waitConfig waits until the daemon has saved this verdict on the ConfigMap, and `status` gives the same.
func waitConfig(t *testing.T, binary string, want inspect.ConfigState) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var status inspect.Status
		harness.Must(t, json.Unmarshal([]byte(try(t, command(clone, binary, "status", "-o", "json")).Stdout), &status))
		state, err := cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Get(t.Context(), "hedgerow-state",
			metav1.GetOptions{})
		if err != nil {
			return err
		}
		if saved := state.Data["error"]; status.Config.State != want || saved != status.Config.Error {
			return fmt.Errorf("the config is %+v, and the daemon says %q; want it %s", status.Config, saved, want)
		}
		return nil
	})
}

func TestNewInstallServesTheBuiltInConfig(t *testing.T) {
	kubectl(t, "delete", "networkpolicies,resourcequotas,limitranges,rolebindings", "-A", "-l", "hedgerow.dev/feature",
		"--wait=false")
	kubectl(t, "delete", "configmaps", "-n", harness.Namespace, "--all")
	kubectl(t, "apply", "-k", "manifests")
	binary := hostBinary(t)
	startDaemon(t, binary, harness.Namespace)
	waitConfig(t, binary, inspect.ConfigAccepted)
	output(t, clone, binary, "status", "--wait", newNamespace(t, "shop", "tenant=acme"))
}

func TestInstallingAgainKeepsTheConfig(t *testing.T) {
	binary := hostBinary(t)
	startDaemon(t, binary, harness.Namespace)
	t.Cleanup(func() { cluster.SetConfig(t, "version: 1") })
	// The first release shipped the key config.yaml, so its installations have that on record as applied.
	files := []string{
		"FIRST_RELEASE=" + writeFile(t, "first.json", configManifest("# Edit me.\nversion: 1\n")),
		"OWN=" + writeFile(t, "own.json", configManifest(ownConfig)),
		"TYPIST=" + writeFile(t, "editor.sh",
			`kubectl patch --local -f "$1" --patch-file "$OWN" -o yaml >"$1.new" && mv "$1.new" "$1"`),
	}
	shell := func(t *testing.T, script string) {
		t.Helper()
		output(t, clone, "env", append(files, "sh", "-ec", script)...)
	}
	const (
		whole = "kubectl apply -k manifests"
		// Only the ConfigMap, which takes a fraction of the time.
		install    = "kubectl apply --validate=false -n hedgerow-system -f manifests/config.yaml"
		serverSide = install + " --server-side"
		first      = `kubectl apply -f "$FIRST_RELEASE"`
		edit       = `; KUBE_EDITOR="sh $TYPIST" kubectl edit -n hedgerow-system configmap/hedgerow-config`
		patch      = `; kubectl patch -n hedgerow-system configmap/hedgerow-config --patch-file "$OWN"`
	)
	for _, c := range []struct {
		name, before, again string
		losesKey            bool
	}{
		{"edit", install + edit, whole, false},
		{"patch, and then server-side", install + patch, whole + " --server-side", false},
		{"apply", install + `; kubectl apply -f "$OWN"`, install, true},
		{"apply, server-side", serverSide + `; kubectl apply --server-side -f "$OWN"`, serverSide, true},
		{"apply, own manager", serverSide + `; kubectl apply --server-side --field-manager=me -f "$OWN"`, serverSide, false},
		{"first release", first + edit, install, true},
		{"first release, server-side", first + " --server-side" + edit, serverSide, false},
		{"first release, prepared", first + edit, steps(t, "docs/start/install.md", "Install again") + install, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Delete(t.Context(), "hedgerow-config",
				metav1.DeleteOptions{}))
			shell(t, c.before)
			waitConfig(t, binary, inspect.ConfigAccepted)
			shell(t, c.again)
			if c.losesKey {
				waitConfig(t, binary, inspect.ConfigRejected)
				shell(t, steps(t, "docs/start/install.md", "Restore the config"))
			}
			waitConfig(t, binary, inspect.ConfigAccepted)
			for _, configMap := range []string{"hedgerow-config", "hedgerow-state"} {
				if got := storedConfig(t, harness.Namespace, configMap); got != ownConfig {
					t.Errorf("%s holds %q, want %q", configMap, got, ownConfig)
				}
			}
		})
	}
	t.Run("first release, never edited", func(t *testing.T) {
		shell(t, first)
		waitConfig(t, binary, inspect.ConfigAccepted)
		shell(t, install)
		waitConfig(t, binary, inspect.ConfigAccepted)
	})
}

func TestKustomizationSetsTheConfig(t *testing.T) {
	t.Parallel()
	const generator = "configMapGenerator: [{name: hedgerow-config, namespace: hedgerow-system, files: [config.yaml], "
	jsonPatch := func(op string) string {
		return fmt.Sprintf("patches: [{target: {kind: ConfigMap, name: hedgerow-config}, patch: %q}]",
			fmt.Sprintf(`[{"op": %q, "path": "/data/config.yaml", "value": %q}]`, op, ownConfig))
	}
	for name, change := range map[string]string{
		"strategic merge":    fmt.Sprintf("patches: [{patch: %q}]", configManifest(ownConfig)),
		"JSON add":           jsonPatch("add"),
		"JSON replace":       jsonPatch("replace"),
		"generator, merge":   generator + "behavior: merge}]",
		"generator, replace": generator + "behavior: replace}]",
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Dir(writeFile(t, "kustomization.yaml", "resources: [../clone/manifests]\n"+change))
			harness.Must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(ownConfig), 0o600))
			built := parseObjects(t, kubectl(t, "kustomize", dir))
			if got := decode[corev1.ConfigMap](t, built, "ConfigMap/hedgerow-config").Data["config.yaml"]; got != ownConfig {
				t.Errorf("got %q, want %q", got, ownConfig)
			}
		})
	}
}

func TestShippedManifestsStandForTheBuiltInConfig(t *testing.T) {
	binary := hostBinary(t)
	shipped := kubectl(t, "kustomize", "manifests")
	if result, err := inspect.Check("-", strings.NewReader(shipped), inspect.CheckOptions{}); err != nil || !result.Valid {
		t.Errorf("check gives %+v, %v", result, err)
	}
	const shop = "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {hedgerow.dev/tenant: acme}}}\n"
	for name, manifests := range map[string]string{
		"hedgerow-tenant-ingress": shipped + shop,
		"RoleBinding":             shipped + shop + "---\n" + ownConfig,
	} {
		result := try(t, command(clone, binary, "plan", "-f", writeFile(t, "all.yaml", manifests)))
		if !strings.Contains(result.Stdout, name) {
			t.Errorf("the plan has no %s: %+v", name, result)
		}
	}
}

func TestHelmUpgradeWithoutAConfigKeepsIt(t *testing.T) {
	const namespace = "upgraded"
	removeInstall(t)
	helm := func(args ...string) {
		t.Helper()
		output(t, clone, tool(t, "helm"), append(args, "hedgerow", chart, "-n", namespace, "--set", "image=hedgerow")...)
	}
	want := func(config string) {
		t.Helper()
		if got := storedConfig(t, namespace, "hedgerow-config"); got != config {
			t.Fatalf("the config is %q, want %q", got, config)
		}
	}
	helm("install", "--create-namespace")
	t.Cleanup(func() { output(t, clone, tool(t, "helm"), "uninstall", "hedgerow", "-n", namespace) })
	want("")
	helm("upgrade", "--set-file", "config="+writeFile(t, "config.yaml", ownConfig))
	helm("upgrade")
	want(ownConfig)

	const edited = ownConfig + "# Edited in the cluster.\n"
	kubectl(t, "patch", "configmap/hedgerow-config", "-n", namespace, "-p", fmt.Sprintf(`data: {config.yaml: %q}`, edited))
	helm("upgrade")
	want(edited)
}
