// Package chaos tests two real daemons while the network, the API server and they themselves fail. Each test has a
// control plane of its own, with at most the quota controller: every other write there is the test's or a daemon's.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/proxy"
)

// patience is longer than usual, since faults add up to several Leases and backoffs.
const patience = 3 * time.Minute

// rig is a cluster, and the daemons of one test.
type rig struct {
	*harness.Cluster
	t        *testing.T
	replicas []*replica
}

// replica is a daemon behind a proxy of its own.
type replica struct {
	*harness.Daemon
	proxy *proxy.Proxy
	flags []string
}

func startCluster(t *testing.T) *harness.Cluster {
	t.Helper()
	return harness.StartFor(t, harness.Options{NoControllerManager: true, Race: true, Patience: patience})
}

// addReplica starts a daemon, which ends with the test, and waits until its caches are filled.
func (r *rig) addReplica(flags ...string) *replica {
	r.t.Helper()
	kubeconfig := filepath.Join(r.t.TempDir(), "kubeconfig")
	way, err := proxy.Start(r.DaemonKubeconfig, kubeconfig)
	harness.Must(r.t, err)
	added := &replica{proxy: way, flags: append([]string{"--kubeconfig", kubeconfig}, flags...)}
	r.launch(added)
	r.replicas = append(r.replicas, added)
	r.t.Cleanup(func() {
		added.Kill()
		way.Close()
	})
	harness.Must(r.t, added.WaitReady(r.t.Context()))
	return added
}

func (r *rig) launch(d *replica) {
	r.t.Helper()
	var err error
	d.Daemon, err = r.StartDaemon(r.t.Context(), d.flags...)
	harness.Must(r.t, err)
}

func (d *replica) leads(ctx context.Context) (bool, error) {
	metrics, err := d.Metrics(ctx)
	return metrics.Sum("hedgerow_leader") == 1, err
}

func (r *rig) awaitRole(d *replica, leader bool) {
	r.t.Helper()
	r.EventuallyContext(r.t, func(ctx context.Context) error {
		leads, err := d.leads(ctx)
		if err == nil && leads != leader {
			return fmt.Errorf("hedgerow_leader is still %v", leads)
		}
		return err
	})
}

// roles waits until exactly one of two replicas leads.
func (r *rig) roles() (leader, standby *replica) {
	r.t.Helper()
	r.EventuallyContext(r.t, func(ctx context.Context) error {
		leader, standby = r.replicas[0], r.replicas[1]
		first, firstErr := leader.leads(ctx)
		second, secondErr := standby.leads(ctx)
		if second {
			leader, standby = standby, leader
		}
		if err := errors.Join(firstErr, secondErr); err != nil || first != second {
			return err
		}
		return fmt.Errorf("hedgerow_leader is %v on both replicas", first)
	})
	return leader, standby
}

// giveLease writes a holder into the Lease. With none, the next replica to look takes it.
func (r *rig) giveLease(holder string) {
	r.t.Helper()
	r.patchLease(fmt.Sprintf(`{"holderIdentity": %q}`, holder))
}

func (r *rig) patchLease(spec string) {
	r.t.Helper()
	patch := []byte(`{"spec": ` + spec + `}`)
	_, err := r.Client.CoordinationV1().Leases(harness.Namespace).
		Patch(r.t.Context(), "hedgerow", types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Must(r.t, err)
}

// depose hands the lead over without waiting out the Lease. As ever, the one has stopped before the other starts.
func (r *rig) depose(leader, standby *replica) {
	r.t.Helper()
	r.giveLease("someone-else")
	r.awaitRole(leader, false)
	defer leader.proxy.Partition()()
	r.giveLease("")
	r.awaitRole(standby, true)
}

// requestsOver returns the daemons' requests from now until the Lease has been renewed that many times.
func (r *rig) requestsOver(renewals int) (requests harness.Requests) {
	r.t.Helper()
	mark := r.Audit.Mark()
	r.Eventually(r.t, func() (err error) {
		requests, err = r.Audit.Since(mark)
		renewed := requests.Resource("leases").Verb("update").Where(func(r harness.Request) bool { return r.Code == 200 })
		if err == nil && len(renewed) < renewals {
			return fmt.Errorf("the Lease was renewed %d times, want %d", len(renewed), renewals)
		}
		return err
	})
	return requests
}

// converge waits until `hedgerow status`, which plans afresh, finds nothing to do in the namespaces, or in any.
func (r *rig) converge(namespaces ...string) {
	r.t.Helper()
	args := append([]string{"status", "--wait", "--timeout", patience.String()}, namespaces...)
	result, err := r.Hedgerow(r.t.Context(), args...)
	harness.Must(r.t, err)
	if result.Code != 0 {
		r.t.Fatalf("hedgerow status exited with code %d:\n%s%s%s", result.Code, result.Stdout, result.Stderr, r.DaemonLogs())
	}
}

// rest waits until the cluster has converged, and the daemons then write nothing over several renewals.
func (r *rig) rest() {
	r.t.Helper()
	r.Eventually(r.t, func() error {
		r.converge()
		writes := r.requestsOver(3).Writes().Where(func(r harness.Request) bool { return r.Resource != "leases" })
		if len(writes) > 0 {
			return fmt.Errorf("the daemon is not quiet:\n%s", writes)
		}
		return nil
	})
}
