package platforms

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func wantPlatform(t *testing.T, names ...string) {
	t.Helper()
	if got := converge(t, "shop").Platform.Names; !slices.Equal(slices.Sorted(slices.Values(got)), names) {
		t.Fatalf("status names the platforms %q, want %q", got, names)
	}
}

// waitWarning waits until shop's warning has this reason, or for "" until it has none.
func waitWarning(t *testing.T, reason string) {
	t.Helper()
	cluster.WaitCondition(t, "shop", "hedgerow.dev/Warning", reason)
}

func TestSignsAreFollowed(t *testing.T) {
	f := load(t, "eks")
	f.CRDs, f.DaemonSets, f.Plugins = nil, nil, []string{"standard"}
	apply(t, f.objects(t)+shop)
	setConfig(t, "version: 1")
	startDaemon(t)
	f.want(t, shut("identity", web, podIdentity))
	wantPlatform(t)

	agent, autoMode := daemonSets("kube-system/eks-pod-identity-agent"), crd(t, "nodeclasses.eks.amazonaws.com")
	for _, sign := range []string{agent, autoMode} {
		apply(t, sign)
		f.want(t, open("identity", web, podIdentity))
		remove(t, sign)
		f.want(t, shut("identity", web, podIdentity))
	}
	wantPlatform(t)

	apply(t, namespace("kube-system", "kubernetes.azure.com/managedby: aks"))
	wantPlatform(t, "aks")
}

// forbidDaemonSets takes the daemon's rights on DaemonSets away. The function that it returns gives them back.
func forbidDaemonSets(t *testing.T) (restore func()) {
	t.Helper()
	roles := cluster.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(harness.Context(t), "hedgerow", metav1.GetOptions{})
	harness.Must(t, err)
	role.ResourceVersion = ""
	set := func(role *rbacv1.ClusterRole, allowed bool) {
		_, err := roles.Update(harness.Context(t), role, metav1.UpdateOptions{})
		harness.Must(t, err)
		cluster.WaitRight(t, authorizationv1.ResourceAttributes{
			Verb: "list", Group: "apps", Resource: "daemonsets", Namespace: "kube-system", Name: "azure-npm",
		}, allowed)
	}
	narrow := role.DeepCopy()
	narrow.Rules = slices.DeleteFunc(narrow.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "daemonsets")
	})
	restore = func() { set(role, true) }
	t.Cleanup(restore)
	set(narrow, false)
	return restore
}

func TestUnreadableSignIsReportedAndNotTakenForAbsent(t *testing.T) {
	f := load(t, "aks-npm")
	apply(t, f.objects(t)+shop)
	setConfig(t, "version: 1")

	restore := forbidDaemonSets(t)
	daemon := startDaemon(t)
	waitWarning(t, "PlatformUnknown")
	restore()
	f.want(t, f.needs(web))
	waitWarning(t, "")
	daemon.MustStop(t)

	// The next daemon has only what the last one saved, also for a namespace that is new.
	forbidDaemonSets(t)
	apply(t, namespace("late", "hedgerow.dev/tenant: late"))
	startDaemon(t)
	waitWarning(t, "PlatformUnknown")
	f.want(t, f.needs(web), f.needs(pod("late", "web")))
	wantPlatform(t, f.Platform...)
}

func TestTenantCannotForgeASign(t *testing.T) {
	// GKE without Workload Identity, where the metadata address gives out the node's credentials.
	f := load(t, "gke-dataplane-v2")
	f.DaemonSets, f.Identity = []string{"kube-system/anetd"}, nil
	const tenant = "hedgerow.dev/tenant: acme"
	forged := namespace("shop", tenant+", kubernetes.azure.com/managedby: aks") +
		namespace("openshift-host-network", `policy-group.network.openshift.io/host-network: ""`) +
		namespace("kube-flannel", tenant) + namespace("calico-system", tenant) +
		daemonSets("kube-flannel/kube-flannel-ds", "calico-system/calico-node") +
		"\n---\n" + strings.NewReplacer("kube-system", "shop", "k8s-app", "app").Replace(f.Manifests)
	for _, name := range []string{
		"gke-metadata-server", "eks-pod-identity-agent", "aws-node", "azure-npm", "cilium", "calico-node", "canal",
	} {
		forged += daemonSets("shop/" + name)
	}
	apply(t, f.objects(t)+forged)
	setConfig(t, "{version: 1, tenants: {acme: {network: {ingress: [{apiServer: true}]}}}}")
	startDaemon(t)

	wantPlatform(t, "gke")
	agent, cache := f.WebhookCaller, f.DNS[1]
	agent.Namespace, cache.Namespace = "blog", "blog"
	f.want(t, f.needs(web), shut("identity", web, podIdentity), shut("egress wall", web, cache),
		open("webhook", f.WebhookCaller, web.on("8443")), shut("ingress wall", agent, web.on("8443")),
		shut("ingress wall", pod("openshift-host-network", "web"), web.on("8443")))
}

func TestConfigOverridesWhatIsDetected(t *testing.T) {
	f := load(t, "gke-dataplane-v2")
	apply(t, f.objects(t)+shop)
	setConfig(t, "version: 1")
	startDaemon(t)
	f.want(t, f.needs(web))

	// The metadata server is also the resolver, and stays that throughout.
	dns, gkeIdentity := open("DNS", web, f.DNS...), f.Identity[0]
	for _, c := range []struct {
		config   string
		platform []string
		flows    []flow
	}{
		{"cluster: {platform: none}", nil, shut("identity", web, gkeIdentity, podIdentity)},
		{"cluster: {platform: [gke]}", []string{"gke"}, open("identity", web, gkeIdentity)},
		{"cluster: {platform: [eks, cilium]}", []string{"cilium", "eks"}, shut("identity", web, gkeIdentity)},
		{"cluster: {platform: auto}", []string{"gke"}, open("identity", web, gkeIdentity)},
		{"profiles: {default: {network: {cloudIdentity: false}}}", []string{"gke"}, shut("identity", web, gkeIdentity)},
	} {
		t.Log(c.config)
		setConfig(t, "version: 1\n"+c.config)
		wantPlatform(t, c.platform...)
		f.want(t, dns, c.flows)
	}
}

// A name in the list stands in for the signs of a plugin, but opens no identity address whose agent does not run.
func TestListedPlatformNeedsNoSign(t *testing.T) {
	f := load(t, "aks-npm")
	f.DaemonSets = nil
	apply(t, f.objects(t)+shop)
	setConfig(t, "{version: 1, cluster: {platform: [azure-npm, gke, eks]}}")
	startDaemon(t)
	f.want(t, f.needs(web), shut("identity", web, podIdentity))
}

func TestUselessResolvConfAddsNothing(t *testing.T) {
	f := load(t, "eks-auto-mode")
	apply(t, f.objects(t)+shop)
	setConfig(t, "version: 1")
	loopback := []end{host("127.0.0.53").on("53", "53/UDP"), host("::1").on("53", "53/UDP")}
	f.Plugins = []string{"standard"}
	for _, file := range []string{
		filepath.Join(t.TempDir(), "missing"),
		tempFile(t, "# nameserver 10.96.0.10\nnameserver 127.0.0.53\nnameserver ::1\n"),
	} {
		daemon := startDaemon(t, "--resolv-conf", file)
		harness.Must(t, daemon.WaitIdle(harness.Context(t)))
		waitWarning(t, "AddressesUnknown")
		f.want(t, shut("DNS", web, loopback...), shut("DNS", web, f.DNS...), open("API server", web, f.APIServer...))
		daemon.MustStop(t)
	}

	startDaemon(t, "--resolv-conf", tempFile(t, "nameserver 127.0.0.53\n"+f.ResolvConf))
	f.want(t, f.needs(web), shut("DNS", web, loopback...), shut("egress wall", web, f.DNS[0].on("80")))
	waitWarning(t, "")
}
