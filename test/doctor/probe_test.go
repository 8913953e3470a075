package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
)

const scratch = "app.kubernetes.io/name=hedgerow-probe"

// runningProbe is a probe that waits for its two servers, which no kubelet will start.
type runningProbe struct {
	*child.Process
	output  strings.Builder
	servers []corev1.Pod
}

func startProbe(t *testing.T) *runningProbe {
	t.Helper()
	binary, err := cluster.Binary(t.Context())
	harness.Must(t, err)
	p := &runningProbe{}
	cmd := exec.Command(binary, "doctor", "--probe", "--kubeconfig", cluster.Kubeconfig)
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	p.Process, err = child.Start(cmd)
	harness.Must(t, err)
	t.Cleanup(func() {
		p.Kill()
		cluster.MustKubectl(t, "delete", "pods", "--all-namespaces", "--selector", scratch)
	})
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		pods, err := cluster.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: scratch})
		if p.servers = pods.Items; len(p.servers) != 2 {
			return fmt.Errorf("%d servers (%w)", len(p.servers), err)
		}
		return nil
	})
	return p
}

func (p *runningProbe) wantEnd(t *testing.T, code int, phrase string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	got, err := p.Wait(ctx)
	harness.Must(t, err)
	if got != code || !strings.Contains(p.output.String(), phrase) {
		t.Errorf("exit code %d, want %d and %q:\n%s", got, code, phrase, &p.output)
	}
	wantCleanedUp(t)
}

// wantCleanedUp takes Terminating for gone, since that takes the controller manager some seconds.
func wantCleanedUp(t *testing.T) {
	t.Helper()
	left := cluster.MustKubectl(t, "get", "namespaces", "-o=name", "--field-selector=status.phase=Active")
	if strings.Contains(left, "hedgerow-probe") {
		t.Errorf("a scratch namespace is left:\n%s", left)
	}
}

func TestInterruptedProbeCleansUp(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			p := startProbe(t)
			harness.Must(t, p.Signal(signal))
			p.wantEnd(t, 2, "the probe stopped")
		})
	}
	cluster.MustKubectl(t, "wait", "namespace", "--selector", scratch, "--for=delete", "--timeout",
		harness.Patience.String())
}

func TestKilledProbeIsReported(t *testing.T) {
	startProbe(t).Kill()
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "namespace", "--wait=false", "--ignore-not-found", "-l", scratch)
	})
	want(t, "", "warning leftovers: kubectl delete namespace -l "+scratch)
}

func TestProbePodsCanRunWhereTheDaemonCan(t *testing.T) {
	create(t, `{apiVersion: v1, kind: Secret, metadata: {name: registry, namespace: hedgerow-system},
  type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{}"}}`)
	patch := func(spec string) {
		cluster.MustKubectl(t, "patch", "deployment", "hedgerow", "--namespace", harness.Namespace, "--type=merge",
			"--patch", `{"spec": {"template": {"spec": `+spec+`}}}`)
	}
	patch(`{"imagePullSecrets": [{"name": "absent"}, {"name": "registry"}], "tolerations": [{"key": "infra"}]}`)
	t.Cleanup(func() { patch(`{"imagePullSecrets": null, "tolerations": null}`) })

	p := startProbe(t)
	for _, pod := range p.servers {
		spec := pod.Spec
		if spec.Containers[0].Image != "hedgerow" || len(spec.ImagePullSecrets) != 2 || spec.Tolerations[0].Key != "infra" ||
			spec.NodeSelector[corev1.LabelOSStable] != "linux" {
			t.Errorf("pod %s/%s does not follow the daemon's: %+v", pod.Namespace, pod.Name, spec)
		}
		cluster.MustKubectl(t, "get", "secret", "registry", "--namespace", pod.Namespace)
	}

	// This is what an image of an earlier release does.
	for _, pod := range p.servers {
		cluster.MustKubectl(t, "patch", "pod", pod.Name, "--namespace", pod.Namespace, "--subresource=status", "--patch",
			`{"status": {"phase": "Failed", "containerStatuses": [{"name": "probe", "image": "", "imageID": "",
"state": {"terminated": {"exitCode": 2, "message": "unknown command"}}}]}}`)
	}
	p.wantEnd(t, 1, "unknown command (if it does not know probe-pod, upgrade")
}

func TestProbeThatCannotFinish(t *testing.T) {
	t.Run("no pod starts", func(t *testing.T) {
		t.Cleanup(func() { cluster.MustKubectl(t, "delete", "pods", "--all-namespaces", "--selector", scratch) })
		want(t, "--probe --timeout=2s", "fault probe: server is Pending", "fault probe: gave up after 2s")
		wantCleanedUp(t)
	})
	t.Run("its namespace is excluded", func(t *testing.T) {
		configure(t, "cluster: {exclude: [hedgerow-*]}")
		want(t, "", "ok config")
		want(t, "--probe", "fault probe: cluster.exclude")
		wantCleanedUp(t)
	})
	t.Run("no daemon runs", func(t *testing.T) {
		stopDaemon(t)
		want(t, "--probe --timeout=500ms", "fault daemon", "fault probe: the daemon has not reported")
		wantCleanedUp(t)
	})
}

func TestProbeThatCannotStart(t *testing.T) {
	create(t, clusterRole("maker", `{apiGroups: ["*"], resources: ["*"], verbs: [get, list, create]}`))
	before := cluster.MustKubectl(t, "get", "namespaces", "-o=name")
	for flag, phrase := range map[string]string{
		account(t, "maker", "maker"): "you may not delete namespaces",
		"--namespace=elsewhere":      "has no Deployment of the daemon",
	} {
		cluster.EventuallyContext(t, func(ctx context.Context) error {
			result, err := cluster.Hedgerow(ctx, "doctor", "--probe", flag)
			if result.Code != 2 || result.Stdout != "" || !strings.Contains(result.Stderr, phrase) {
				return fmt.Errorf("want exit code 2 and %q: %+v (%w)", phrase, result, err)
			}
			return nil
		})
	}
	for name := range strings.Lines(cluster.MustKubectl(t, "get", "namespaces", "-o=name")) {
		if !strings.Contains(before, name) {
			t.Errorf("this was made: %s", name)
		}
	}
}
