package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/proxy"
)

// lostLease is what a deposed leader logs. One case wants it and another wants it absent, so it cannot go out of date.
const lostLease = "lost the Lease"

// TestFaults causes one fault at a time, at a chosen moment. Each case has daemons of its own.
func TestFaults(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t)
	for _, tc := range []struct {
		name string
		run  func(*rig)
	}{
		{"a deposed leader's late writes do no lasting harm", lateWrites},
		{"a successor with stale caches uncovers no broker", staleSuccessor},
		{"an undo holds when the answer to its write is lost", lostAnswer},
		{"Retry-After is obeyed", retryAfter},
		{"a backlog of writes delays no renewal", backlog},
		{"a namespace whose writes always fail slows no other", failingNamespace},
		{"a stage waits for its writes when the answer to its start is lost", lostStage}, // It leaves a rollout behind.
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := &rig{Cluster: cluster, t: t}
			// The last case's daemons were killed.
			err := r.Client.CoordinationV1().Leases(harness.Namespace).Delete(t.Context(), "hedgerow", metav1.DeleteOptions{})
			if !apierrors.IsNotFound(err) {
				harness.Must(t, err)
			}
			tc.run(r)
		})
	}
}

func (r *rig) addLeader(flags ...string) *replica {
	r.t.Helper()
	leader := r.addReplica(flags...)
	r.awaitRole(leader, true)
	return leader
}

// addTenants creates namespaces of the tenant acme.
func (r *rig) addTenants(names ...string) {
	r.t.Helper()
	for _, name := range names {
		_, err := r.Client.CoreV1().Namespaces().Create(r.t.Context(), &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labels.Tenant: "acme"}},
		}, metav1.CreateOptions{})
		harness.Must(r.t, err)
	}
}

// setLabel takes the value as JSON, so null removes the label.
func (r *rig) setLabel(namespace, name, value string) {
	r.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %s}}}`, name, value)
	_, err := r.Client.CoreV1().Namespaces().Patch(r.t.Context(), namespace, types.MergePatchType, patch,
		metav1.PatchOptions{})
	harness.Must(r.t, err)
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, "-", i))
	}
	return names
}

// version gives the resourceVersion of the one object of a resource in a namespace, or "" if there is none.
func (r *rig) version(resource, namespace string) string {
	r.t.Helper()
	list, err := r.resource(resource).Namespace(namespace).List(r.t.Context(), metav1.ListOptions{})
	harness.Must(r.t, err)
	if len(list.Items) == 0 {
		return ""
	}
	return list.Items[0].GetResourceVersion()
}

func lateWrites(r *rig) {
	r.SetConfig(r.t, `{version: 1, profiles: {
  small: {quota: {pods: 1}}, large: {quota: {pods: 100}}, unlimited: {quota: none}}}`)
	leader, successor := r.addLeader(), r.addReplica()
	// Each namespace goes through three profiles. The leader's write for the second arrives after the third.
	cases := []struct {
		namespace, first, second, third string
		method                          string
		code                            int
		caught                          chan proxy.Late
	}{
		{"late-update", "default", "small", "large", http.MethodPut, http.StatusConflict, make(chan proxy.Late, 8)},
		{"late-delete", "default", "unlimited", "large", http.MethodDelete, http.StatusConflict, make(chan proxy.Late, 8)},
		{"late-create", "unlimited", "small", "unlimited", http.MethodPost, http.StatusCreated, make(chan proxy.Late, 8)},
	}
	for _, tc := range cases {
		r.addTenants(tc.namespace)
		r.setLabel(tc.namespace, labels.Profile, `"`+tc.first+`"`)
	}
	r.converge()
	leader.proxy.Apply(func(request proxy.Request) proxy.Fault {
		for _, tc := range cases {
			if request.Namespace == tc.namespace && request.Resource == quotas && request.Method == tc.method {
				return proxy.Capture(tc.caught)
			}
		}
		return nil
	})
	for _, tc := range cases {
		r.setLabel(tc.namespace, labels.Profile, `"`+tc.second+`"`)
		r.Eventually(r.t, func() error { return atLeast(1, len(tc.caught), "captured writes") })
		r.setLabel(tc.namespace, labels.Profile, `"`+tc.third+`"`)
	}
	r.depose(leader, successor)
	r.converge()
	r.Eventually(r.t, func() error { return atLeast(1, strings.Count(leader.Logs(), lostLease), "lines of "+lostLease) })

	for _, tc := range cases {
		want := r.version(quotas, tc.namespace)
		if code := (<-tc.caught).Deliver(); code != tc.code {
			r.t.Errorf("%s: the API server answered %d, want %d", tc.namespace, code, tc.code)
		}
		r.converge(tc.namespace)
		if got := r.version(quotas, tc.namespace); got != want {
			r.t.Errorf("%s: the quota is at version %q, want the successor's %q", tc.namespace, got, want)
		}
	}
}

// A standby whose watches hang last saw a tenant's namespace with no policy. It has since left the tenant, and has a
// fenced broker. What the standby would create for it has no carve-out, and a create has no precondition.
func staleSuccessor(r *rig) {
	const home = "home-stale"
	r.SetConfig(r.t,
		`{version: 1, messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: name=kafka}]}}}`)
	leader, successor := r.addLeader(), r.addReplica()
	release := make(chan struct{})
	hang := func(resources ...string) {
		follows := func(request proxy.Request) bool {
			return request.Namespace == "" && slices.Contains(resources, request.Resource)
		}
		successor.proxy.Apply(func(request proxy.Request) proxy.Fault {
			if follows(request) {
				return proxy.Stall(release)
			}
			return nil
		})
		successor.proxy.Break(follows)
	}
	hang(policies)
	r.addTenants(home)
	r.converge(home)
	hang(policies, namespaces)
	r.setLabel(home, labels.Messaging, `"events"`)
	r.setLabel(home, labels.Tenant, "null")
	r.converge(home)

	leader.Kill()
	w := newWatcher(r)
	w.create(pods, object(r.t, fmt.Sprintf(podFormat, home, broker, "kafka")))
	r.giveLease("")
	r.requestsOver(3)
	close(release)
	r.converge(home)
	w.check()
}

// loseSave drops the answer to the next write of the state.
func loseSave(lost *bool) proxy.Rule {
	return func(request proxy.Request) proxy.Fault {
		if *lost || request.Resource != configMaps || request.Method != http.MethodPut {
			return nil
		}
		*lost = true
		return proxy.DropAnswer
	}
}

// The leader finds a stage in the state that it has not acted on. Its namespaces have converged, but on the old config.
func lostStage(r *rig) {
	const format = "{version: 1, rollout: {stages: [{tenants: [acme], soak: 0s}]}, tenants: {acme: {quota: {pods: %d}}}}"
	leader := r.addLeader()
	r.SetConfig(r.t, fmt.Sprintf(format, 1))
	r.addTenants("canary")
	r.converge("canary")
	harness.Must(r.t, leader.WaitIdle(r.t.Context()))
	lost, never := false, make(chan struct{})
	ofQuota := func(request proxy.Request) bool { return request.Resource == quotas && request.Writes() }
	leader.proxy.Apply(func(request proxy.Request) proxy.Fault {
		if ofQuota(request) {
			return proxy.Stall(never)
		}
		return loseSave(&lost)(request)
	})
	r.SetConfig(r.t, fmt.Sprintf(format, 2))
	r.Eventually(r.t, func() error { return atLeast(1, leader.proxy.Pending(ofQuota), "stalled writes") })
	stage := r.saved().rollout.Stage
	if leader.proxy.Apply(nil); stage != 1 || !lost {
		r.t.Errorf("the rollout is at stage %d before the first has had a write (answer lost: %v)", stage, lost)
	}
}

// The API server stores the state, with the answer to the command, and the leader is not told.
func lostAnswer(r *rig) {
	const good, bad = "version: 1 # good", "version: 1 # bad"
	leader := r.addLeader()
	for _, text := range []string{good, bad} {
		r.SetConfig(r.t, text)
		r.Eventually(r.t, func() error { return unless(r.saved().inForce == harness.Revision(text), "it is not in force") })
	}
	harness.Must(r.t, leader.WaitIdle(r.t.Context()))
	lost := false
	leader.proxy.Apply(loseSave(&lost))
	result, err := r.Hedgerow(r.t.Context(), "rollout", "undo")
	harness.Must(r.t, err)
	harness.Must(r.t, leader.WaitIdle(r.t.Context()))
	leader.proxy.Apply(nil)
	if got := r.saved().inForce; result.Code != 0 || !lost || got != harness.Revision(good) {
		r.t.Errorf("revision %s is in force, want %s (answer lost: %v). The command exited with code %d:\n%s%s",
			got, harness.Revision(good), lost, result.Code, result.Stdout, result.Stderr)
	}
	r.SetConfig(r.t, good) // The next cases want no standing undo.
}

func retryAfter(r *rig) {
	const seconds = 2
	leader := r.addLeader()
	var arrivals []time.Time
	leader.proxy.Apply(func(request proxy.Request) proxy.Fault {
		if request.Namespace != "throttled" || !request.Writes() {
			return nil
		}
		if arrivals = append(arrivals, time.Now()); len(arrivals) > 2 {
			return nil
		}
		return proxy.Throttle(seconds)
	})
	r.addTenants("throttled")
	r.converge("throttled")
	leader.proxy.Apply(nil)
	for i := range 2 {
		if pause := arrivals[i+1].Sub(arrivals[i]); pause < seconds*time.Second {
			r.t.Errorf("the next write came %s after a 429 that asked for %d s", pause, seconds)
		}
	}
}

// Every worker hangs in a write, more wait behind them, and nothing else moves on their connection either.
func backlog(r *rig) {
	const workers = 8
	leader := r.addLeader("--workers", fmt.Sprint(workers))
	harness.Must(r.t, leader.WaitIdle(r.t.Context()))
	release, clogged := make(chan struct{}), map[string]bool{}
	unclog := sync.OnceFunc(func() { close(release) })
	defer unclog()
	leader.proxy.Apply(func(request proxy.Request) proxy.Fault {
		if clogged[request.Connection] = clogged[request.Connection] || request.Writes(); clogged[request.Connection] {
			return proxy.Stall(release)
		}
		return nil
	})
	names := numbered("backlog", 2*workers)
	r.addTenants(names...)
	r.Eventually(r.t, func() error {
		return atLeast(workers, leader.proxy.Pending(proxy.Request.Writes), "stalled writes")
	})

	if passed := r.requestsOver(3).Writes().Outside(harness.Namespace); len(passed) > 0 {
		r.t.Errorf("these writes were to be stalled:\n%s", passed)
	}
	if stalled := leader.proxy.Pending(func(request proxy.Request) bool {
		return request.OnLease() && clogged[request.Connection]
	}); stalled > 0 {
		r.t.Error("a renewal waits behind the writes")
	}
	unclog()
	r.converge(names...)
	if log := leader.Logs(); strings.Contains(log, lostLease) {
		r.t.Errorf("the leader lost the Lease:\n%s", log)
	}
}

// With one worker, whatever the failing namespace takes, the others lose.
func failingNamespace(r *rig) {
	const failing = "failing"
	leader := r.addLeader("--workers", "1")
	harness.Must(r.t, leader.WaitIdle(r.t.Context()))
	var order []string // the namespace of each run of writes
	leader.proxy.Apply(func(request proxy.Request) proxy.Fault {
		if request.Writes() {
			order = slices.Compact(append(order, request.Namespace))
		}
		if request.Writes() && request.Namespace == failing {
			return proxy.Fail
		}
		return nil
	})
	r.addTenants(failing)
	retries := func() int {
		metrics, err := leader.Metrics(r.t.Context())
		harness.Must(r.t, err)
		return int(metrics.Sum("workqueue_retries_total", "name=namespaces"))
	}
	r.Eventually(r.t, func() error { return atLeast(8, retries(), "retries") })

	mark, names := r.Audit.Mark(), numbered("healthy", 20)
	r.addTenants(names...)
	r.converge(names...)
	leader.proxy.Apply(nil)

	// Its backoff doubles up to 30 s, so even a run that takes all our patience gives it about ten turns.
	if turns := len(slices.DeleteFunc(order, func(name string) bool { return name != failing })); turns > len(names)/2 {
		r.t.Errorf("the failing namespace came between the %d others %d times", len(names), turns)
	}
	requests := r.RequestsSince(r.t, mark)
	for _, name := range names {
		if writes := requests.In(name).Writes().Resource(policies, quotas, limits); len(writes) != 4 {
			r.t.Errorf("%s should cost one write for each of its 4 objects, and cost:\n%s", name, writes)
		}
	}
	r.converge(failing)
}

func atLeast(want, got int, what string) error {
	if got < want {
		return fmt.Errorf("%d %s, want %d", got, what, want)
	}
	return nil
}
