package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func TestCluster(t *testing.T) {
	c := StartFor(t, Options{})
	config, err := clientcmd.BuildConfigFromFlags("", c.DaemonKubeconfig)
	Must(t, err)
	daemon := kubernetes.NewForConfigOrDie(config)

	t.Run("the daemon may not read Secrets", func(t *testing.T) {
		for _, namespace := range []string{metav1.NamespaceAll, Namespace} {
			_, err := daemon.CoreV1().Secrets(namespace).List(t.Context(), metav1.ListOptions{})
			if !apierrors.IsForbidden(err) {
				t.Errorf("list Secrets in %q: got %v, want Forbidden", namespace, err)
			}
		}
	})
	t.Run("Pod Security admits both replicas", func(t *testing.T) {
		Must(t, Poll(t.Context(), time.Minute, func(ctx context.Context) error {
			pods, err := c.Client.CoreV1().Pods(Namespace).List(ctx, metav1.ListOptions{})
			if err == nil && len(pods.Items) != 2 {
				return fmt.Errorf("got %d pods, want 2", len(pods.Items))
			}
			return err
		}))
	})
	t.Run("the audit log counts the daemon's requests", func(t *testing.T) { testAudit(t, c, daemon) })
	t.Run("and still does after an API server restart", func(t *testing.T) {
		Must(t, c.RestartAPIServer(t.Context()))
		testAudit(t, c, daemon)
	})
	t.Run("Stop leaves nothing", func(t *testing.T) {
		pids := processIDs(c)
		if leftovers(c.Dir, pids) == nil {
			t.Fatal("a running cluster looks stopped")
		}
		Must(t, c.Stop())
		Must(t, leftovers(c.Dir, pids))
	})
}

func testAudit(t *testing.T, c *Cluster, daemon kubernetes.Interface) {
	ctx, namespaces := t.Context(), daemon.CoreV1().Namespaces()
	Must(t, Poll(ctx, time.Minute, func(ctx context.Context) error {
		_, err := namespaces.List(ctx, metav1.ListOptions{})
		return err
	}))
	mark := c.Audit.Mark()
	_, err := c.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	Must(t, err)
	watch, err := namespaces.Watch(ctx, metav1.ListOptions{})
	Must(t, err)
	watch.Stop()
	_, err = namespaces.Patch(ctx, "default", types.MergePatchType, []byte("{}"), metav1.PatchOptions{}, "status")
	Must(t, err)
	_ = namespaces.Delete(ctx, "absent", metav1.DeleteOptions{}) // The log must show that it was refused.

	const writes = "patch namespaces/status default/default: 200\ndelete namespaces absent/absent: 403\n"
	Must(t, Poll(ctx, 10*time.Second, func(context.Context) error {
		got, err := c.Audit.Since(mark)
		if err != nil {
			return err
		}
		diff := cmp.Diff("watch namespaces : 200\n"+writes, got.String()) + cmp.Diff(writes, got.Writes().String())
		if diff != "" {
			return fmt.Errorf("requests (-want +got):\n%s", diff)
		}
		return nil
	}))
}

func TestKilledParentLeavesNothing(t *testing.T) {
	const parentEnv = "HEDGEROW_TEST_PARENT"
	if os.Getenv(parentEnv) != "" {
		c, err := Start(t.Context(), Options{NoControllerManager: true})
		Must(t, err)
		fmt.Printf("%s %s\n", processIDs(c), c.Dir)
		_, _ = io.Copy(io.Discard, os.Stdin) // Stay until killed, or until the test has gone.
		Must(t, c.Stop())
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stderr = append(os.Environ(), parentEnv+"=1"), os.Stderr
	_, err := parent.StdinPipe()
	Must(t, err)
	stdout, err := parent.StdoutPipe()
	Must(t, err)
	Must(t, parent.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	Must(t, err)
	pids, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("the parent started no cluster; it printed %q", line)
	}

	Must(t, parent.Process.Kill())
	_ = parent.Wait()
	Must(t, Poll(t.Context(), time.Minute, func(context.Context) error { return leftovers(dir, pids) }))
}

func processIDs(c *Cluster) string {
	var pids []string
	for _, p := range c.processes {
		pids = append(pids, strconv.Itoa(p.PID()))
	}
	return strings.Join(pids, ",")
}

// leftovers names what remains of a cluster. A zombie does not count: reaping orphans is up to init.
func leftovers(dir, pids string) error {
	output, err := exec.Command("ps", "-o", "stat=", "-o", "comm=", "-p", pids).Output()
	if _, noMatch := errors.AsType[*exec.ExitError](err); err != nil && !noMatch {
		return err
	}
	for line := range strings.Lines(string(output)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "Z") {
			return fmt.Errorf("still running: %s", line)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		return fmt.Errorf("%s still exists", dir)
	}
	return nil
}
