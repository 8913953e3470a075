package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// evidenceManifests has an ingress controller and a client in the first namespace, and their backend in the second.
const evidenceManifests = `---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %[1]s, name: proxy}, spec: {
  selector: {matchLabels: {app: proxy}}, template: {metadata: {labels: {app: proxy}}, spec: {
    containers: [{name: c, image: example.invalid/traefik}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %[1]s, name: client}, spec: {
  selector: {matchLabels: {app: client}}, template: {metadata: {labels: {app: client}}, spec: {
    containers: [{name: c, image: example.invalid/client, envFrom: [{configMapRef: {name: settings}}]}]}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: settings},
  data: {WEB: "http://me:hunter2@web.%[2]s"}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[2]s, name: web},
  spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: %[2]s, name: web},
  spec: {ingressClassName: traefik, defaultBackend: {service: {name: web, port: {number: 80}}}}}
`

func TestPlanFindsTheEvidenceThatItsRoleMayRead(t *testing.T) {
	serial(t)
	edge, shop := newNamespace(t), newNamespace(t)
	createPod(t, shop, "web", "app=web")
	cluster.MustKubectlInput(t, fmt.Sprintf(evidenceManifests, edge, shop), "create", "-f", "-")

	wantPlan := func(role string, wantNote bool, want ...string) {
		t.Helper()
		reader := unique("reader")
		cluster.MustKubectl(t, "create", "serviceaccount", reader, "-n", edge)
		grantRights(t, edge+":"+reader, "", decode[rbacv1.ClusterRole](t, "%s", role).Rules)
		kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), edge, reader)
		harness.Must(t, err)
		// The authorizer learns of new bindings through a watch.
		cluster.Eventually(t, func() error {
			result, err := cluster.Hedgerow(harness.Context(t),
				"plan", "-o", "json", "--kubeconfig", kubeconfig, "--label", shop+":"+tenantIs+unique("acme"), shop)
			harness.Must(t, err)
			if result.Code != 1 || strings.Contains(result.Stdout, "hunter2") ||
				strings.Contains(result.Stdout, "Ingress.networking.k8s.io") != wantNote {
				return fmt.Errorf("want a change, no password, and a note on Ingresses only if %t, got %+v", wantNote, result)
			}
			return same(want, brokenIn(t, result.Stdout))
		})
	}
	shipped := harness.ReadFile(t, cluster.Root, "manifests", "viewer.yaml")
	released, _, _ := strings.Cut(shipped, "  # Evidence that a connection is needed.")
	fromClient := "client to web 8080: ConfigMap " + edge + "/settings, key WEB"
	wantPlan(shipped, false, fromClient, "proxy to web 8080: Ingress "+shop+"/web")
	wantPlan(released, true, fromClient)
}

// brokenIn gives a line for each piece of evidence of each connection that a plan breaks.
func brokenIn(t *testing.T, text string) (lines []string) {
	t.Helper()
	var plan struct {
		Broken []struct {
			From, To struct{ Name string }
			Port     struct{ Number int }
			Evidence []struct{ Kind, Detail string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(text), &plan))
	for _, c := range plan.Broken {
		for _, e := range c.Evidence {
			lines = append(lines, fmt.Sprintf("%s to %s %d: %s %s", c.From.Name, c.To.Name, c.Port.Number, e.Kind, e.Detail))
		}
	}
	return lines
}
