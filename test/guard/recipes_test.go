package guard

import (
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// TestRecipes takes each recipe that docs/guides/recipes.md marks as run from the page, and gives it to the daemon.
func TestRecipes(t *testing.T) {
	const (
		name  = "app.kubernetes.io/name"
		group = "policy-group.network.openshift.io/"
	)
	t.Cleanup(func() {
		cluster.MustKubectl(t, "apply", "-f", "testdata/config.yaml")
		waitConverged(t, "recipes")
	})
	root.may(t, newNamespace("recipes", "hedgerow.dev/tenant=recipes"),
		newNamespace("openshift-ingress", group+"ingress="),
		newNamespace("openshift-host-network", group+"host-network="),
		newNamespace("openshift-user-workload-monitoring", "network.openshift.io/policy-group=monitoring"))
	web, database := podIn("recipes", "expose", "ingress"), podIn("recipes", "app", "database")
	database.Ports = []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9187}}
	all, none, metrics := reach.AllPorts(), tcp(), tcp(9187)
	dns := tcp(53).Union(reach.NewPortSet(reach.PortRange{First: 53, Last: 53, Protocol: corev1.ProtocolUDP}))
	cases := map[string]struct {
		flows    []flow
		excluded []string
	}{
		"Any cluster": {flows: []flow{
			{"a controller", podIn("ingress-nginx", name, "ingress-nginx"), web, all},
			{"a pod that is not exposed", podIn("ingress-nginx", name, "ingress-nginx"), database, none},
			{"Prometheus", podIn("monitoring", name, "prometheus"), database, metrics},
			{"a tunnel's address", hostAt("10.244.0.0"), web, tcp(8080)},
			{"a client's address", hostAt("203.0.113.9"), web, tcp(8080)},
			{"a private endpoint", database, hostAt("10.0.40.5"), tcp(443)},
			{"the rest of the network", database, hostAt("10.0.41.5"), none},
		}},
		"GKE": {excluded: []string{"gke-gmp-system", "gmp-public"}, flows: []flow{
			{"a health check", hostAt("35.191.3.4"), web, tcp(8080)},
			{"a global load balancer", hostAt("130.211.1.2"), web, tcp(8080)},
			{"a regional one", hostAt("10.129.0.5"), web, tcp(8080)},
			{"round the load balancer", hostAt("203.0.113.9"), web, none},
			{"a collector", podIn("gmp-system", name, "collector"), database, metrics},
			{"its neighbour", podIn("gmp-system", name, "rule-evaluator"), database, none},
		}},
		"EKS": {flows: []flow{
			{"a load balancer", hostAt("10.0.1.20"), web, tcp(8080)},
			{"a pod that is not exposed", hostAt("10.0.1.20"), database, none},
			{"the scraper", hostAt("10.0.2.4"), database, metrics},
			{"the rest of the network", hostAt("10.0.3.4"), web, none},
		}},
		"AKS": {excluded: []string{"aks-istio-ingress", "app-routing-system", "tigera-operator"}, flows: []flow{
			{"the host agent", web, hostAt("168.63.129.16"), dns},
			{"the internet", web, hostAt("168.63.129.17"), all},
			{"application routing", podIn("app-routing-system", "app", "nginx"), web, all},
			{"the metrics agent", podIn("kube-system", "rsName", "ama-metrics"), database, metrics},
			{"its neighbour", podIn("kube-system", "app", "other"), database, none},
		}},
		"OpenShift": {excluded: []string{"openshift", "openshift-console"}, flows: []flow{
			{"a router", podIn("openshift-ingress", "app", "router"), web, all},
			{"a router on the host network", podIn("openshift-host-network", "app", "router"), web, all},
			{"a pod that is not exposed", podIn("openshift-ingress", "app", "router"), database, none},
			{"monitoring", podIn("openshift-user-workload-monitoring", name, "prometheus"), database, metrics},
			{"a build", database, podIn("openshift-image-registry", "docker-registry", "default"), tcp(5000)},
		}},
		"k3s, RKE2 and Rancher": {excluded: []string{"cattle-system", "calico-system"}, flows: []flow{
			{"Traefik", podIn("kube-system", name, "traefik"), web, all},
			{"RKE2's nginx", podIn("kube-system", name, "rke2-ingress-nginx"), web, all},
			{"their neighbour", podIn("kube-system", name, "other"), web, none},
		}},
	}

	page := harness.ReadFile(t, cluster.Root, "docs", "guides", "recipes.md")
	recipes := regexp.MustCompile("(?m)^## (.+) \\(run\\)\n[^`]*```yaml\n([^`]+)").FindAllStringSubmatch(page, -1)
	if marked := strings.Count(page, "(run)"); len(recipes) != marked || len(cases) != marked {
		t.Fatalf("%d recipes are marked as run, %d were read, and %d have a case", marked, len(recipes), len(cases))
	}
	for _, recipe := range recipes {
		t.Run(recipe[1], func(t *testing.T) {
			c, found := cases[recipe[1]]
			if !found {
				t.Fatal("this recipe is marked as run; give it a case")
			}
			cluster.SetConfig(t, "version: 1\n"+recipe[2])
			waitConverged(t, "recipes")
			wantFlows(t, append(c.flows, flow{"a stranger", podIn("default", name, "traefik"), database, none}))
			for _, namespace := range c.excluded {
				root.may(t, newNamespace(namespace, "hedgerow.dev/tenant=stray"))
				waitReady(t, namespace, "Excluded")
				root.may(t, label(namespaceAt(namespace), "hedgerow.dev/tenant-"))
			}
		})
	}
}

// waitConverged waits until a namespace has all that the config now says.
func waitConverged(t *testing.T, namespace string) {
	t.Helper()
	result, err := cluster.Hedgerow(harness.Context(t), "status", namespace, "--wait", "--timeout",
		harness.Patience.String())
	if err != nil || result.Code != 0 {
		t.Fatalf("namespace %s did not converge (%v): %+v", namespace, err, result)
	}
}
