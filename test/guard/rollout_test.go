package guard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestAPlatformAdminPromotesAndUndoesUnderTheGuard(t *testing.T) {
	ns := home(t, "canary", "hedgerow.dev/tenant=canary")
	cluster.MustKubectl(t, "create", "serviceaccount", "admin", "-n", ns)
	cluster.MustKubectl(t, "create", "clusterrolebinding", ns, "--clusterrole=hedgerow-platform-admin",
		"--serviceaccount", ns+":admin")
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), ns, "admin")
	harness.Must(t, err)
	asAdmin := []string{"--kubeconfig", kubeconfig}
	applyWholeGuard(t)
	rollout := func(phrase string, args ...string) error {
		result, err := cluster.Hedgerow(t.Context(), slices.Concat([]string{"rollout"}, args, asAdmin)...)
		if err == nil && !strings.Contains(result.Stdout, phrase) {
			return fmt.Errorf("hedgerow rollout %s does not say %q: %+v", args, phrase, result)
		}
		return err
	}
	config := configMaps.at(harness.Namespace, "hedgerow-config")
	edit := func(text, phrase string) {
		platformAdmin.may(t, patch(config, fmt.Sprintf("data: {config.yaml: %q}", text)))
		cluster.Eventually(t, func() error { return rollout(phrase, "status") })
	}
	original := cluster.MustKubectl(t, "get", "configmap", "hedgerow-config", "-n", harness.Namespace,
		"-o", `jsonpath={.data.config\.yaml}`)
	staged := original + "rollout: {stages: [{tenants: [canary], soak: manual}]}\n"

	edit(staged, "canary")
	edit(strings.Replace(staged, "cost-centre: shop", "cost-centre: lab", 1), "its soak is manual")
	health := cluster.MustKubectl(t, "get", "configmaps", "-n", harness.Namespace, "-l", labels.Archive,
		"-o", "jsonpath={.items[0].metadata.name}")
	if !strings.HasPrefix(health, "hedgerow-health-") {
		t.Fatalf("the first ConfigMap of the archive is %s, want the stage's health record", health)
	}
	harness.Must(t, rollout("was put in force everywhere", "promote", "--all"))
	waitGone(t, configMaps.at(harness.Namespace, health))
	harness.Must(t, rollout("was put in force everywhere", "undo"))
	edit(original, "Complete")
	waitConverged(t, ns)
}
