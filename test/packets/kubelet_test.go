//go:build packets && linux

package packets

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// kubelet stands in for the real one: it runs each new pod's arguments with the hedgerow binary, in a network namespace
// of the pod's own, and keeps the pod's status.
type kubelet struct {
	*testbed
	nameserver string
	containers map[types.UID]*container
}

type container struct {
	pod    *corev1.Pod
	host   *host
	cmd    *exec.Cmd
	exited <-chan struct{}
	// dir is its /dev, and holds its resolv.conf.
	dir    string
	output strings.Builder
}

// sync starts the pods that are new, and reports on the others.
func (k *kubelet) sync(t *testing.T) {
	t.Helper()
	pending, err := k.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	harness.Must(t, err)
	for _, pod := range pending.Items {
		k.containers[pod.UID] = k.start(t, &pod)
	}
	for uid, c := range k.containers {
		select {
		case <-c.exited:
			c.pod.Status = c.finalStatus(t)
			k.saveStatus(t, c.pod)
			delete(k.containers, uid)
		default:
			if len(c.pod.Status.Conditions) == 0 && c.listens(t.Context()) {
				c.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
				k.saveStatus(t, c.pod)
			}
		}
	}
}

func (k *kubelet) start(t *testing.T, pod *corev1.Pod) *container {
	t.Helper()
	binary, err := k.Binary(t.Context())
	harness.Must(t, err)
	c := &container{pod: pod, host: k.connect(t, pod), dir: t.TempDir()}
	resolvConf := "search " + pod.Namespace + ".svc.cluster.local svc.cluster.local cluster.local\n" +
		"nameserver " + k.nameserver + "\noptions ndots:5\n"
	harness.Must(t, os.WriteFile(filepath.Join(c.dir, "resolv.conf"), []byte(resolvConf), 0o600))
	harness.Must(t, os.WriteFile(filepath.Join(c.dir, "termination-log"), nil, 0o600))

	const script = `mount -n --bind "$0/resolv.conf" /etc/resolv.conf && mount -n --bind "$0" /dev && exec "$@"`
	c.cmd = exec.Command("sh", append([]string{"-c", script, c.dir, binary}, pod.Spec.Containers[0].Args...)...)
	c.cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "KUBERNETES_SERVICE_HOST=" + harness.APIServiceIP, "KUBERNETES_SERVICE_PORT=443",
	}
	c.cmd.Stdout, c.cmd.Stderr = &c.output, &c.output
	c.exited = c.host.start(t, c.cmd)
	return c
}

// listens makes the readiness probe.
func (c *container) listens(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	port := c.pod.Spec.Containers[0].ReadinessProbe.TCPSocket.Port
	conn, err := c.host.dial(ctx, "tcp", c.pod.Status.PodIP+":"+port.String())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (c *container) finalStatus(t *testing.T) corev1.PodStatus {
	t.Helper()
	message, err := os.ReadFile(filepath.Join(c.dir, "termination-log"))
	harness.Must(t, err)
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(c.cmd.ProcessState.ExitCode()), Message: string(message)}
	status := corev1.PodStatus{Phase: corev1.PodSucceeded, PodIPs: c.pod.Status.PodIPs}
	if ended.ExitCode != 0 {
		status.Phase, ended.Message = corev1.PodFailed, c.output.String()
	}
	status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: c.pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: ended}},
	}
	return status
}
