// Package adoption puts walls round a company's running namespaces, as the adoption guide says: plan, learn, label.
package adoption

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

// operatorFlow is the one needed connection that no manifest shows.
const operatorFlow = "from,to,port\ncnpg-system/cnpg-controller-manager,payments/cluster-example,8000\n"

type company struct {
	*harness.Cluster
	dir string
	// tenants holds each namespace's.
	tenants map[string]string
	// labels are the arguments that propose them.
	labels []string
}

func TestCompany(t *testing.T) {
	shared := os.Getenv("HEDGEROW_SHARED")
	if shared == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with company/cluster")
	}
	c := &company{
		Cluster: harness.StartFor(t, harness.Options{}), dir: filepath.Join(shared, "company"), tenants: map[string]string{},
	}
	for line := range strings.Lines(harness.ReadFile(t, c.dir, "tenants.txt")) {
		namespace, tenant, _ := strings.Cut(strings.TrimSpace(line), " ")
		c.tenants[namespace], c.labels = tenant, append(c.labels, "--label="+namespace+":hedgerow.dev/tenant="+tenant)
	}
	change := append([]string{"-f", filepath.Join(c.dir, "cluster")}, c.labels...)
	config := filepath.Join(t.TempDir(), "config.yaml")
	learnt := append([]string{"--config", config}, change...)

	wantBrokenFirst(t, c.run(t, 1, "", append([]string{"plan", "--fail-on", "broken"}, change...)...))
	c.run(t, 0, "", append([]string{"learn", "--write", config}, change...)...)
	c.run(t, 0, "", append([]string{"plan", "--fail-on", "broken,refused,problem"}, learnt...)...)
	if refused := c.refused(t, learnt...); len(refused) != 1 || !strings.HasPrefix(refused[0], "cnpg-system/") {
		t.Errorf("with the manifests alone, these are refused: %q", refused)
	}
	c.run(t, 0, operatorFlow, append([]string{"learn", "--write", config, "--flows", "-"}, learnt...)...)

	operatorsPods := c.deploy(t)
	running := c.waitForPods(t)
	_, err := c.StartLeader(t.Context())
	harness.Must(t, err)
	c.SetConfig(t, harness.ReadFile(t, config))
	c.run(t, 0, "", "status", "--wait")
	for namespace, tenant := range c.tenants {
		c.MustKubectl(t, "label", "namespace", namespace, "hedgerow.dev/tenant="+tenant)
	}
	c.run(t, 0, "", "status", "--wait")
	c.replacePods(t, operatorsPods)
	t.Logf("%d pods ran, and %d came back", running, c.waitForPods(t))
	if refused := c.refused(t); len(refused) > 0 {
		t.Errorf("in the cluster, these are refused: %q", refused)
	}
	c.wantTenantsShut(t, change)
}

// wantBrokenFirst wants a plan to start with the broken connections, within two screens of 24 lines.
func wantBrokenFirst(t *testing.T, plan string) {
	t.Helper()
	first, _, _ := strings.Cut(plan, "\n\n")
	if strings.Count(first, "\n") >= 48 || strings.Contains(first, "workloads") || strings.Contains(first, "--all") ||
		!strings.Contains(first, "ingress-nginx/ingress-nginx-controller -> webapp/frontend: 9898/TCP") {
		t.Errorf("the plan starts with:\n%s", first)
	}
}

func (c *company) run(t *testing.T, code int, stdin string, args ...string) string {
	t.Helper()
	result, err := c.HedgerowInput(t.Context(), stdin, args...)
	if harness.Must(t, err); result.Code != code {
		t.Fatalf("hedgerow %s exits with %d, want %d:\n%s%s", args[0], result.Code, code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// refused lists the lines of needed.txt that reach does not allow.
func (c *company) refused(t *testing.T, flags ...string) (lines []string) {
	t.Helper()
	for line := range strings.Lines(harness.ReadFile(t, c.dir, "needed.txt")) {
		words := strings.Fields(line)
		result, err := c.Hedgerow(t.Context(), append([]string{"reach", words[0], words[1], "--port", words[2]}, flags...)...)
		if harness.Must(t, err); result.Code != 0 {
			lines = append(lines, line+result.Stderr)
		}
	}
	return lines
}

// deploy applies the manifests, and returns the pods that operators would keep running. It leaves out the webhooks and
// aggregated APIs, which the API server would try to call, and the kinds that the cluster lacks.
func (c *company) deploy(t *testing.T) (pods string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(c.dir, "cluster", "*.yaml"))
	harness.Must(t, err)
	var namespaces, others string
	for _, file := range files {
		for _, object := range harness.Parse(t, harness.ReadFile(t, file)) {
			text, err := object.MarshalJSON()
			harness.Must(t, err)
			switch group := object.GroupVersionKind().Group; {
			case object.GetKind() == "Namespace":
				namespaces += string(text)
			case object.GetKind() == "Pod":
				pods += string(text)
			case object.GetName() == "kubernetes" || object.GetName() == "kube-dns": // The cluster has its own.
			case slices.Contains([]string{"", "apps", "batch", "networking.k8s.io", "autoscaling"}, group):
				others += string(text)
			}
		}
	}
	c.MustKubectlInput(t, namespaces+others+pods, "apply", "--server-side", "--validate=false", "-f", "-")
	return pods
}

// waitForPods waits until each of the tenants' Deployments and StatefulSets has its pods, and counts all their pods.
func (c *company) waitForPods(t *testing.T) (count int) {
	t.Helper()
	// A controller that a quota has refused tries again ever more slowly, and a StatefulSet starts one pod at a time.
	err := harness.Poll(t.Context(), 5*time.Minute, func(context.Context) error {
		count = 0
		for namespace := range c.tenants {
			n, err := c.startPods(t, namespace)
			if count += n; err != nil {
				return err
			}
		}
		return nil
	})
	harness.Must(t, err)
	return count
}
