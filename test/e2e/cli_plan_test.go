package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// cliPlan spells out the documented objects of plan, so that a change to them fails a test.
type cliPlan struct {
	Objects []struct {
		Verb       string        `json:"verb"`
		Kind       string        `json:"kind"`
		Name       string        `json:"name"`
		Namespaces []string      `json:"namespaces"`
		After      plannedObject `json:"after"`
	} `json:"objects"`
}

type plannedObject struct {
	Metadata struct {
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec     map[string]any   `json:"spec"`
	Subjects []map[string]any `json:"subjects"`
}

func planOf(t *testing.T, args string) cliPlan {
	t.Helper()
	var plan cliPlan
	harness.Must(t, json.Unmarshal([]byte(cli(t, "plan -o json "+args, 1).Stdout), &plan))
	return plan
}

// wantAsPlanned makes a change, and wants the daemon to write the objects that were planned, and no others.
func wantAsPlanned(t *testing.T, plan cliPlan, namespaces []string, change func()) {
	t.Helper()
	before := map[string]ownedObjects{}
	for _, namespace := range namespaces {
		before[namespace] = owned(t, namespace)
	}
	change()
	waitConverged(t, namespaces...)

	resources := map[string]string{
		"NetworkPolicy": "networkpolicies", "LimitRange": "limitranges", "ResourceQuota": "resourcequotas",
		"RoleBinding": "rolebindings",
	}
	planned, written := map[string]string{}, map[string]string{}
	for _, object := range plan.Objects {
		for _, namespace := range object.Namespaces {
			planned[namespace+"/"+resources[object.Kind]+"/"+object.Name] = object.Verb
		}
		if object.Verb != "delete" {
			var stored plannedObject
			text := cluster.MustKubectl(t, "get", object.Kind, object.Name, "-n", object.Namespaces[0], "-o", "json")
			harness.Must(t, json.Unmarshal([]byte(text), &stored))
			harness.Must(t, same(object.After, stored))
		}
	}
	for _, namespace := range namespaces {
		for name := range before[namespace] {
			written[namespace+"/"+name] = "delete"
		}
		for name, version := range owned(t, namespace) {
			switch earlier, existed := before[namespace][name]; {
			case !existed:
				written[namespace+"/"+name] = "create"
			case earlier != version:
				written[namespace+"/"+name] = "update"
			default:
				delete(written, namespace+"/"+name)
			}
		}
	}
	harness.Must(t, same(planned, written))
}

func TestPlanPredictsWhatTheDaemonWrites(t *testing.T) {
	serial(t)
	tenant, stack := unique("tenant"), unique("stack")
	const config = `
tenants: {%s: {access: [{clusterRole: edit, groups: [devs]}], network: {internet: %t}}}
messaging: {%s: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}`
	setConfig(t, config, tenant, true, stack)
	broker, outsider := newNamespace(t), newNamespace(t)
	client := createNamespace(t, unique("client"), tenantIs+"acme", clientOf(broker))
	all := []string{broker, client, outsider}
	waitConverged(t, all...)
	createPod(t, broker, "kafka", "app=kafka")
	createPod(t, client, "web", "app=web")
	createPod(t, outsider, "cms", "app=cms")
	shown := strings.Join(all, " ")
	cli(t, "plan "+shown, 0, "No change.")

	labels := []string{tenantIs + tenant, "hedgerow.dev/messaging=" + stack}
	args := fmt.Sprintf("--label %[1]s:%[2]s --label %[1]s:%[3]s %[4]s", broker, labels[0], labels[1], shown)
	cli(t, "plan "+args, 1, "RestartRequired in "+broker, "DefaultLimits in "+broker,
		fmt.Sprintf("opened  %s/web -> %s/kafka: 9092/TCP", client, broker),
		fmt.Sprintf("cut     %s/cms -> %s/kafka: every port", outsider, broker))
	kafka, web, cms := podIn(broker, "app=kafka"), podIn(client, "app=web"), podIn(outsider, "app=cms")
	wantReachNow(t, denied(web, kafka), allowed(cms, kafka))
	wantAsPlanned(t, planOf(t, args), all, func() { label(t, broker, labels...) })
	wantReachNow(t, allowed(web, kafka, "9092"), denied(cms, kafka))
	cli(t, "plan "+args, 0, "No change.")

	file := filepath.Join(t.TempDir(), "config.yaml")
	harness.Must(t, os.WriteFile(file, fmt.Appendf(nil, "version: 1"+config, tenant, false, stack), 0o600))
	cli(t, "plan --config "+file+" "+shown, 1, "cut     "+broker+"/kafka -> the internet")
	wantAsPlanned(t, planOf(t, "--config "+file+" "+shown), all, func() { setConfig(t, config, tenant, false, stack) })

	wantAsPlanned(t, planOf(t, "--label "+broker+":hedgerow.dev/tenant- "+shown), all,
		func() { label(t, broker, "hedgerow.dev/tenant-") })
}

func TestPlanNeedsOnlyTheDocumentedRights(t *testing.T) {
	serial(t)
	namespace, reader := newNamespace(t), unique("reader")
	createPod(t, namespace, "hook", "app=hook")
	cluster.MustKubectl(t, "create", "service", "clusterip", "hook", "--tcp=443:8443", "-n", namespace)
	// With no rules, the webhook is never called.
	_, err := cluster.KubectlInput(harness.Context(t), fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - {name: hook.example.invalid, sideEffects: None, admissionReviewVersions: [v1],
     clientConfig: {service: {namespace: %[1]s, name: hook}}}`, namespace), "create", "-f", "-")
	harness.Must(t, err)
	t.Cleanup(func() { cluster.MustKubectl(t, "delete", "validatingwebhookconfiguration", namespace) })

	cluster.MustKubectl(t, "create", "serviceaccount", reader, "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, reader)
	harness.Must(t, err)
	line := fmt.Sprintf("plan --kubeconfig=%s --label %s:%sacme %[2]s", kubeconfig, namespace, tenantIs)
	if result := cli(t, line, 2, "forbidden", reader); result.Stdout != "" {
		t.Errorf("an answer came without the rights for it:\n%s", result.Stdout)
	}

	grantDocumentedRights(t, namespace+":"+reader, "hedgerow plan")
	// The authorizer learns of new bindings through a watch.
	cluster.Eventually(t, func() error {
		result, err := cluster.Hedgerow(harness.Context(t), strings.Fields(line)...)
		harness.Must(t, err)
		return mentions(result.Stdout+result.Stderr, "4 to create", "BackendCutOff in "+namespace)
	})
	harness.Must(t, hasLabels(getNamespace(t, namespace), "hedgerow.dev/tenant-"))
	harness.Must(t, same(0, len(owned(t, namespace))))
}
