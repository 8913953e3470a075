package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/queue"
)

func setUp() (*metrics.Metrics, *prometheus.Registry) {
	reg := prometheus.NewPedanticRegistry()
	return metrics.New(reg, "v1.2.3"), reg
}

// scrape returns the lines of /metrics that a pattern matches from their start.
func scrape(t *testing.T, reg *prometheus.Registry, pattern string) []string {
	t.Helper()
	families, err := reg.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			t.Fatal(err)
		}
	}
	return regexp.MustCompile("(?m)^(?:"+pattern+").*").FindAllString(text.String(), -1)
}

func wantSeries(t *testing.T, reg *prometheus.Registry, pattern string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, scrape(t, reg, pattern)); diff != "" {
		t.Errorf("series (-want +got):\n%s", diff)
	}
}

func TestDaemonMetrics(t *testing.T) {
	m, reg := setUp()
	const pattern = "hedgerow_(leader|config|writes|drift|reconcile_duration_seconds_sum)"
	wantSeries(t, reg, "hedgerow_build", fmt.Sprintf(`hedgerow_build_info{goversion=%q,version="v1.2.3"} 1`,
		runtime.Version()))
	wantSeries(t, reg, pattern, "hedgerow_leader 0", "hedgerow_reconcile_duration_seconds_sum 0")

	m.SetLeader(true)
	m.SetConfigValid(false)
	m.ObserveWrite("LimitRange", "create", "ok")
	m.ObserveWrite("LimitRange", "create", "ok")
	m.ObserveDrift("NetworkPolicy")
	m.ObserveReconcile(1500 * time.Millisecond)
	wantSeries(t, reg, pattern,
		"hedgerow_config_valid 0",
		`hedgerow_drift_repairs_total{kind="NetworkPolicy"} 1`,
		"hedgerow_leader 1",
		"hedgerow_reconcile_duration_seconds_sum 1.5",
		`hedgerow_writes_total{kind="LimitRange",result="ok",verb="create"} 2`)

	m.SetLeader(false)
	wantSeries(t, reg, "hedgerow_(leader|config)", "hedgerow_leader 0")
}

func TestRolloutSeriesFollowTheStateOnTheLeaderAlone(t *testing.T) {
	m, reg := setUp()
	const pattern = "hedgerow_(config|rollout)"
	m.SetLeader(true)
	wantSeries(t, reg, pattern)

	m.SetRollout(metrics.Rollout{Revision: "a", Candidate: "b", Stage: 2, Stages: 3, Halted: true})
	wantSeries(t, reg, pattern,
		`hedgerow_config_revision_info{candidate="b",revision="a"} 1`, "hedgerow_config_revisions_lost 0",
		"hedgerow_config_undone 0", "hedgerow_rollout_halted 1", "hedgerow_rollout_stage 2", "hedgerow_rollout_stages 3")

	m.SetRollout(metrics.Rollout{Revision: "a", Undone: true, LostRevisions: 4})
	wantSeries(t, reg, pattern,
		`hedgerow_config_revision_info{candidate="",revision="a"} 1`, "hedgerow_config_revisions_lost 4",
		"hedgerow_config_undone 1", "hedgerow_rollout_halted 0", "hedgerow_rollout_stage 0", "hedgerow_rollout_stages 0")

	m.SetLeader(false)
	wantSeries(t, reg, pattern)
}

func TestNoScrapeMissesTheRevision(t *testing.T) {
	m, reg := setUp()
	m.SetRollout(metrics.Rollout{Revision: "a"})
	var syncs sync.WaitGroup
	t.Cleanup(syncs.Wait)
	syncs.Go(func() {
		for t.Context().Err() == nil {
			m.SetRollout(metrics.Rollout{Revision: "a"})
		}
	})
	for i := 0; i < 300 && !t.Failed(); i++ {
		wantSeries(t, reg, "hedgerow_config_revision_info", `hedgerow_config_revision_info{candidate="",revision="a"} 1`)
	}
}

func TestNamespaceSeriesFollowTheState(t *testing.T) {
	m, reg := setUp()
	const pattern = "hedgerow_(namespace|mesh)"
	healthy := metrics.NamespaceState{Tenant: "acme", Mesh: "main", Features: []string{"mesh"}, Ready: true}
	failing := healthy
	failing.Ready, failing.Problems = false, []string{"MeshConflict", "MeshConflict"}

	m.SetNamespace("a", healthy)
	m.SetNamespace("a", healthy)
	m.SetNamespace("b", failing)
	wantSeries(t, reg, pattern,
		`hedgerow_mesh_members{mesh="main",ready="false"} 1`,
		`hedgerow_mesh_members{mesh="main",ready="true"} 1`,
		`hedgerow_namespace_problem{reason="MeshConflict",target_namespace="b",tenant="acme"} 1`,
		`hedgerow_namespaces{feature="mesh",ready="false"} 1`,
		`hedgerow_namespaces{feature="mesh",ready="true"} 1`)

	m.SetNamespace("b", healthy)
	wantSeries(t, reg, pattern,
		`hedgerow_mesh_members{mesh="main",ready="true"} 2`, `hedgerow_namespaces{feature="mesh",ready="true"} 2`)

	for _, name := range []string{"a", "a", "b", "never-seen"} {
		m.ForgetNamespace(name)
	}
	wantSeries(t, reg, pattern)
}

func TestHealthyNamespacesAddNoSeries(t *testing.T) {
	m, reg := setUp()
	set := func(i int) {
		m.SetNamespace(fmt.Sprint("ns-", i),
			metrics.NamespaceState{Tenant: fmt.Sprint("tenant-", i), Features: []string{"tenant"}, Ready: true})
	}
	set(0)
	before := len(scrape(t, reg, "[a-z]"))
	var setters sync.WaitGroup
	for i := range 1000 {
		setters.Go(func() { set(i) })
	}
	setters.Wait()
	if after := len(scrape(t, reg, "[a-z]")); after != before {
		t.Errorf("%d series for one namespace, and %d for a thousand", before, after)
	}
	wantSeries(t, reg, "hedgerow_namespaces", `hedgerow_namespaces{feature="tenant",ready="true"} 1000`)
}

func TestLabelValuesStayText(t *testing.T) {
	m, reg := setUp()
	m.SetNamespace("a", metrics.NamespaceState{Tenant: "x\"}\n\xff", Problems: []string{"Paused"}})
	wantSeries(t, reg, "hedgerow_namespace_problem",
		`hedgerow_namespace_problem{reason="Paused",target_namespace="a",tenant="x\"}\n`+"\uFFFD"+`"} 1`)
}

func TestWorkqueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, reg := setUp()
		const pattern = "workqueue_(adds|depth|retries|.*_sum)"
		q := queue.New("q", m.Workqueue())
		q.Add("a", queue.Bulk)
		wantSeries(t, reg, "workqueue_depth", `workqueue_depth{name="q"} 1`)
		time.Sleep(3 * time.Second) // on the bubble's fake clock

		ctx, cancel := context.WithCancel(t.Context())
		q.Run(ctx, 1, func(context.Context, string) error {
			defer cancel()
			time.Sleep(2 * time.Second)
			return errors.ErrUnsupported
		}, nil)
		wantSeries(t, reg, pattern,
			`workqueue_adds_total{name="q"} 1`,
			`workqueue_depth{name="q"} 0`,
			`workqueue_queue_duration_seconds_sum{name="q"} 3`,
			`workqueue_retries_total{name="q"} 1`,
			`workqueue_work_duration_seconds_sum{name="q"} 2`)
	})
}

// request makes one request that gets a 404 and one that gets no answer, and returns the host.
func request(t *testing.T, m *metrics.Metrics) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			panic(http.ErrAbortHandler)
		}
		http.NotFound(w, r)
	}))
	defer server.Close()
	client := http.Client{Transport: m.WrapTransport(server.Client().Transport)}
	for method, fails := range map[string]bool{http.MethodGet: false, http.MethodPost: true} {
		req, err := http.NewRequestWithContext(t.Context(), method, server.URL+"/api/v1/namespaces/a", nil)
		if err != nil {
			t.Fatal(err)
		}
		resp, err := client.Do(req)
		if (err != nil) != fails {
			t.Fatalf("%s: %v", method, err)
		}
		if err == nil {
			resp.Body.Close()
		}
	}
	return server.Listener.Addr().String()
}

func TestTransport(t *testing.T) {
	m, reg := setUp()
	host := request(t, m)
	wantSeries(t, reg, "rest_client_(requests_total|.*_count)",
		`rest_client_request_duration_seconds_count{host="`+host+`",verb="GET"} 1`,
		`rest_client_request_duration_seconds_count{host="`+host+`",verb="POST"} 1`,
		`rest_client_requests_total{code="404",host="`+host+`",method="GET"} 1`,
		`rest_client_requests_total{code="<error>",host="`+host+`",method="POST"} 1`)

	wrapper, ok := m.WrapTransport(http.DefaultTransport).(utilnet.RoundTripperWrapper)
	if !ok || wrapper.WrappedRoundTripper() != http.DefaultTransport {
		t.Error("client-go cannot find the transport underneath")
	}
}

func TestEveryMetricIsDocumentedAndWellNamed(t *testing.T) {
	m, reg := setUp()
	m.SetConfigValid(true)
	m.SetRollout(metrics.Rollout{})
	m.SetBudget("acme", []metrics.Budget{{Resource: "pods"}})
	m.FollowReadiness(func() error { return nil })
	m.ObserveWrite("LimitRange", "create", "ok")
	m.ObserveDrift("LimitRange")
	m.SetNamespace("a", metrics.NamespaceState{Mesh: "main", Features: []string{"mesh"}, Problems: []string{"Paused"}})
	request(t, m)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	queue.New("q", m.Workqueue()).Run(ended, 1, nil, nil)

	page, err := os.ReadFile("../docs/reference/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (\\w+) \\|").FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, "# TYPE "+row[1]+" "+row[2])
	}
	slices.Sort(documented)
	wantSeries(t, reg, "# TYPE", documented...)
	if problems, err := testutil.GatherAndLint(reg); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestBudgetSeriesFollowTheKeysOnTheLeaderAlone(t *testing.T) {
	m, reg := setUp()
	m.SetBudget("acme", []metrics.Budget{{Resource: "pods", Budget: 9}, {Resource: "requests.cpu", Budget: 3}})
	m.SetBudget("acme", []metrics.Budget{{Resource: "requests.cpu", Budget: 3, Granted: 2, Used: 0.5}})
	m.SetBudget("gone", []metrics.Budget{{Resource: "pods", Budget: 9}})
	m.SetBudget("gone", nil)
	wantSeries(t, reg, "hedgerow_tenant",
		`hedgerow_tenant_budget{resource="requests.cpu",tenant="acme"} 3`,
		`hedgerow_tenant_budget_granted{resource="requests.cpu",tenant="acme"} 2`,
		`hedgerow_tenant_budget_used{resource="requests.cpu",tenant="acme"} 0.5`)

	m.SetLeader(false)
	wantSeries(t, reg, "hedgerow_tenant")
}
