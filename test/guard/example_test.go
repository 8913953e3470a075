package guard

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestRunningClusterExample(t *testing.T) {
	cluster.MustKubectl(t, "apply", "-f", manifests("examples/running-cluster"))
	t.Cleanup(func() {
		cluster.MustKubectl(t, "apply", "-f", "testdata/config.yaml")
		waitConverged(t, "ingress-nginx")
		root.may(t, label(namespaceAt("ingress-nginx"), "hedgerow.dev/tenant-"))
		waitGone(t, policies.at("ingress-nginx", "hedgerow-tenant-egress"))
	})
	root.may(t, get(namespaceAt("ingress-nginx")))
	waitReady(t, "ingress-nginx", "Reconciled")
	home(t, "shop", "hedgerow.dev/tenant=shop")
	home(t, "blog", "hedgerow.dev/tenant=blog")

	t.Run("who reaches whom", func(t *testing.T) {
		var (
			nginx       = podIn("ingress-nginx", "app.kubernetes.io/name", "ingress-nginx")
			prometheus  = podIn("monitoring", "app.kubernetes.io/name", "prometheus")
			grafana     = podIn("monitoring", "app.kubernetes.io/name", "grafana")
			certManager = podIn("cert-manager", "app.kubernetes.io/name", "cert-manager")
			web         = podIn("shop", "expose", "ingress")
			database    = podIn("shop", "app", "database")
			solver      = podIn("shop", "acme.cert-manager.io/http01-solver", "true")
			impostor    = podIn("blog", "app.kubernetes.io/name", "ingress-nginx")
			unadopted   = podIn("default", "app", "legacy")
			apiServer   = hostAt(harness.APIEndpointIP)
			tunnel      = hostAt("10.244.0.0")
			agent       = podIn("kube-system", "k8s-app", "konnectivity-agent")
			visitor     = hostAt("203.0.113.9")
		)
		database.Ports = []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9187}, {Name: "sql", ContainerPort: 5432}}
		wantFlows(t, []flow{
			{"visitors", visitor, nginx, tcp(80, 443, 8443)},
			{"cert-manager's self check", certManager, nginx, tcp(80, 443, 8443)},
			{"the admission webhook", apiServer, nginx, tcp(80, 443, 8443)},
			{"the webhook over an overlay", tunnel, nginx, tcp(80, 443, 8443)},
			{"the webhook through Konnectivity", agent, nginx, tcp(80, 443, 8443)},
			{"a tenant at the webhook", web, nginx, tcp()},
			{"the controller's metrics", prometheus, nginx, tcp(80, 443, 8443, 10254, 15020, 15090)},
			{"the controller's watches", nginx, apiServer, tcp(6443)},
			{"a backend", nginx, web, reach.AllPorts()},
			{"a backend with no tenant", nginx, unadopted, reach.AllPorts()},
			{"a solver", nginx, solver, tcp(8089)},
			{"a pod that is not exposed", nginx, database, tcp()},
			{"scraping", prometheus, database, tcp(9187, 15020, 15090)},
			{"Prometheus's neighbour", grafana, database, tcp()},
			{"another tenant", impostor, web, tcp()},
			{"round the controller", visitor, web, tcp()},
		})
	})

	t.Run("room for sidecars and solvers", func(t *testing.T) {
		const (
			sidecar = `spec: {containers: [{name: app, image: app}, {name: istio-proxy, image: proxy, resources:
  {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 2, memory: 1Gi}}}]}`
			solver = `spec: {containers: [{name: acmesolver, image: solver, resources:
  {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 100m, memory: 64Mi}}}]}`
		)
		waitPodsCounted(t, "shop", 0)
		for range 20 {
			tenant.may(t, pods.create("shop", "generateName: app-", sidecar))
		}
		for range 5 {
			tenant.may(t, pods.create("shop", "generateName: solver-", solver))
		}
		cluster.EventuallyContext(t, func(ctx context.Context) error {
			err := tenant.do(ctx, pods.create("shop", "name: extra", sidecar).dry())
			if err == nil || !strings.Contains(err.Error(), "exceeded quota") {
				return errors.Join(errors.New("the quota should be full"), err)
			}
			return nil
		})
	})
}

// TestApplyKeepsWhatHedgerowWrote uses the two ways in which Argo CD and Flux write a Namespace.
func TestApplyKeepsWhatHedgerowWrote(t *testing.T) {
	for name, flags := range map[string][]string{
		"client-side": nil,
		"server-side": {"--server-side", "--force-conflicts", "--field-manager=kustomize-controller"},
	} {
		apply := func() {
			manifest := newNamespace(name, "hedgerow.dev/tenant=acme", "hedgerow.dev/mesh=main").body
			cluster.MustKubectlInput(t, "---\n"+manifest, append([]string{"apply", "-f", "-"}, flags...)...)
		}
		apply()
		waitReady(t, name, "Reconciled")
		before := getNamespace(t, name)
		apply()
		if after := getNamespace(t, name); after.ResourceVersion != before.ResourceVersion {
			t.Errorf("a second %s apply changed\n%v\ninto\n%v", name, before, after)
		}
	}
}

// flow names all the ports that one end may reach at the other.
type flow struct {
	name     string
	from, to reach.Endpoint
	want     reach.PortSet
}

func wantFlows(t *testing.T, flows []flow) {
	t.Helper()
	network := cluster.Network(t)
	for _, f := range flows {
		if got := network.Ports(f.from, f.to); !got.Equal(f.want) {
			t.Errorf("%s: %s open, want %s", f.name, got, f.want)
		}
	}
}

func podIn(namespace, key, value string) reach.Endpoint {
	pod := hostAt("10.244.1.7")
	pod.Namespace, pod.Labels = namespace, map[string]string{key: value}
	return pod
}

// hostAt is an address that is only judged: nothing is sent there.
func hostAt(ip string) reach.Endpoint {
	return reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(ip)}}
}

func tcp(ports ...int32) reach.PortSet {
	var ranges []reach.PortRange
	for _, port := range ports {
		ranges = append(ranges, reach.PortRange{First: port, Last: port})
	}
	return reach.NewPortSet(ranges...)
}
