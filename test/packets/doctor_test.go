//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// One dnsmasq answers on both addresses, which exist only behind the node. No rule names the second.
const (
	linkLocalResolver = "169.254.20.10"
	privateResolver   = "10.53.0.1"

	knownName = "kubernetes.default.svc.cluster.local."
)

const restrictedConfig = `
version: 1
profiles:
  default:
    namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
`

func TestResolverAndProbe(t *testing.T) {
	b := newTestbed(t)
	b.namespace(t, shop, labels.Tenant+"=acme")
	walled, resolver := b.pod(t, shop, "web", ""), startResolver(t)
	outside(t, "api-service", harness.APIServiceIP).serve(t, parsePorts(t, "443")...)
	otherPorts := parsePorts(t, "80 123/UDP")
	resolver.serve(t, otherPorts...)
	otherProbes := probesBetween(walled, resolver, otherPorts...)
	b.enforce(t, otherProbes)
	for _, address := range []string{linkLocalResolver, privateResolver} {
		harness.Must(t, harness.Poll(t.Context(), harness.Patience, func(ctx context.Context) error {
			return walled.lookUp(ctx, address)
		}))
	}

	for _, part := range []string{"", "require-tenant", "lock-network-policies", "wait-for-fences"} {
		folder := filepath.Join(b.Root, "manifests/guard")
		if part != "" {
			folder = filepath.Join(folder, "components", part)
		}
		b.MustKubectl(t, "apply", "-k", folder)
	}
	b.startDaemon(t)
	b.configure(t, restrictedConfig)
	b.waitReady(t, shop)
	b.catchUp(t)

	t.Run("a walled pod asks a link-local resolver, and reaches no other port of it", func(t *testing.T) {
		wantAgreement(t, b.send(t, otherProbes), "the wall", func(probe) bool { return false })
		harness.Must(t, walled.lookUp(t.Context(), linkLocalResolver))
		if walled.lookUp(t.Context(), privateResolver) == nil {
			t.Errorf("the resolver answered on %s too", privateResolver)
		}
	})
	t.Run("the probe passes", func(t *testing.T) {
		b.wantProbe(t, linkLocalResolver, 0, "ok enforcement: the probe saw", "ok probe-dns", "ok probe-api-server",
			"ok probe-peers", "ok probe-ingress", "ok probe-egress", "hedgerow-wait-for-fences")
	})
	t.Run("the probe finds DNS cut", func(t *testing.T) {
		b.wantProbe(t, privateResolver, 1, "Faults: 1.", "cluster.dns",
			"fault probe-dns: the tenant's pods do not reach DNS at "+privateResolver+":53, and pods with no walls do")
	})
	t.Run("the probe finds no enforcer", func(t *testing.T) {
		harness.Must(t, run("", "iptables", "-I", "FORWARD", "-j", "ACCEPT"))
		t.Cleanup(func() { harness.Must(t, run("", "iptables", "-D", "FORWARD", "-j", "ACCEPT")) })
		b.wantProbe(t, linkLocalResolver, 1, "fault enforcement: NetworkPolicies are not enforced", "fault probe-ingress",
			"fault probe-egress", "ok probe-dns", "Faults: 3.")
	})
	t.Run("the probe claims nothing for a profile with no walls", func(t *testing.T) {
		b.SetConfig(t, restrictedConfig+"    network: {isolate: none}\n")
		result, err := b.Hedgerow(t.Context(), "status", shop, "--wait")
		if err != nil || result.Code != 0 {
			t.Fatal(result, err)
		}
		b.wantProbe(t, privateResolver, 0, "unknown enforcement", "warning probe-ingress", "warning probe-egress")
	})
}

// startResolver starts a dnsmasq that knows one name, and has no upstream.
func startResolver(t *testing.T) *host {
	t.Helper()
	h := outside(t, "resolver", linkLocalResolver, privateResolver)
	h.start(t, exec.Command("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/",
		"--host-record="+strings.TrimSuffix(knownName, ".")+","+harness.APIServiceIP))
	return h
}

func (h *host) lookUp(ctx context.Context, server string) error {
	ctx, cancel := context.WithTimeout(ctx, 4*grace)
	defer cancel()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return h.dial(ctx, network, net.JoinHostPort(server, "53"))
	}}
	_, err := resolver.LookupNetIP(ctx, "ip4", knownName)
	return err
}

// wantProbe runs doctor --probe, with pods that ask this nameserver. It wants the exit code, the phrases, and the
// scratch namespaces deleted.
func (b *testbed) wantProbe(t *testing.T, nameserver string, code int, phrases ...string) {
	t.Helper()
	var result harness.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = b.Hedgerow(t.Context(), "doctor", "--probe", "--timeout", harness.Patience.String())
		done <- err
	}()
	node := &kubelet{testbed: b, nameserver: nameserver, containers: map[types.UID]*container{}}
	harness.Must(t, harness.Poll(t.Context(), harness.Patience+time.Minute, func(context.Context) error {
		if node.sync(t); len(done) == 0 {
			return errors.New("the doctor still runs")
		}
		return nil
	}))
	harness.Must(t, <-done)

	text := strings.Join(strings.Fields(result.Stdout), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in the answer", phrase)
		}
	}
	if t.Failed() || result.Code != code {
		t.Errorf("exit code %d, want %d:\n%s%s", result.Code, code, result.Stdout, result.Stderr)
	}
	// No controller manager runs, so a deleted namespace stays.
	active := b.MustKubectl(t, "get", "namespaces", "-o=name", "--field-selector=status.phase=Active")
	if strings.Contains(active, "hedgerow-probe") {
		t.Errorf("a scratch namespace is left:\n%s", active)
	}
}
