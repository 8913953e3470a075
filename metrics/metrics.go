// Package metrics holds the daemon's Prometheus collectors. They are registered on the registry that is given and
// nowhere else, so several daemons can live in one process.
package metrics

import (
	"cmp"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics records what the daemon does. It is safe for concurrent use.
type Metrics struct {
	factory     factory
	leader      prometheus.Gauge
	configValid *prometheus.GaugeVec // a vector without labels has no series until it is first set
	writes      *prometheus.CounterVec
	drift       *prometheus.CounterVec
	reconcile   prometheus.Observer
	// These two have no label for the path, which would make a series per namespace.
	requests        *prometheus.CounterVec
	requestDuration *prometheus.HistogramVec
	namespaces      *namespaces
	queues          *queues
	rollout         *rollout
	budgets         *budgets
}

// New registers the collectors on reg. It panics if reg has them already.
func New(reg prometheus.Registerer, version string) *Metrics {
	f := factory{promauto.With(reg)}
	f.gauge("hedgerow_build_info", "Always 1. The labels name the running build.", "version", "goversion").
		WithLabelValues(text(version), runtime.Version()).Set(1)
	return &Metrics{
		factory: f,
		leader:  f.gauge("hedgerow_leader", "1 on the replica that writes, 0 on a standby.").WithLabelValues(),
		configValid: f.gauge("hedgerow_config_valid",
			"1 when the config was accepted, 0 when it was refused. Absent on a standby."),
		writes: f.counter("hedgerow_writes_total", "Writes to the API server.", "kind", "verb", "result"),
		drift: f.counter("hedgerow_drift_repairs_total",
			"Owned objects that were put back after someone changed or deleted them.", "kind"),
		reconcile: f.histogram("hedgerow_reconcile_duration_seconds",
			"Time that one reconcile of a namespace took.").WithLabelValues(),
		requests: f.counter("rest_client_requests_total", "Requests to the API server.", "code", "method", "host"),
		requestDuration: f.histogram("rest_client_request_duration_seconds",
			"Time until the API server began to answer.", "verb", "host"),
		namespaces: newNamespaces(f),
		queues:     newQueues(f),
		rollout:    newRollout(f),
		budgets:    newBudgets(f),
	}
}

// SetLeader records whether this replica is the one that writes. A standby does not report on the config.
func (m *Metrics) SetLeader(leading bool) {
	m.leader.Set(oneIf(leading))
	if !leading {
		m.configValid.Reset()
		m.rollout.reset()
		m.budgets.reset()
	}
}

// FollowReadiness reports the result of the readiness check at each scrape. It may be called once.
func (m *Metrics) FollowReadiness(check func() error) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hedgerow_ready",
		Help: "1 while /readyz passes, 0 while it fails.",
	}, func() float64 { return oneIf(check() == nil) })
}

// SetConfigValid records whether the config was accepted. The series is absent until the first call.
func (m *Metrics) SetConfigValid(valid bool) {
	m.configValid.WithLabelValues().Set(oneIf(valid))
}

// ObserveWrite counts one write to the API server. Each argument must come from a small, fixed set.
func (m *Metrics) ObserveWrite(kind, verb, result string) {
	m.writes.WithLabelValues(text(kind), text(verb), text(result)).Inc()
}

// ObserveDrift counts one repair of an owned object.
func (m *Metrics) ObserveDrift(kind string) {
	m.drift.WithLabelValues(text(kind)).Inc()
}

// ObserveReconcile records how long one reconcile took.
func (m *Metrics) ObserveReconcile(took time.Duration) {
	m.reconcile.Observe(took.Seconds())
}

// factory makes and registers collectors.
type factory struct{ promauto.Factory }

func (f factory) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return f.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
}

func (f factory) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return f.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// histogram's buckets range from a reconcile that writes nothing to a wait behind a rollout to a large cluster.
func (f factory) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	seconds := []float64{0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}
	return f.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: seconds}, labels)
}

// text makes s safe as a label value: the client panics on one that is not UTF-8.
func text(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// WrapTransport returns a transport that counts and times the requests that go through next. Pass it to
// rest.Config.Wrap. It replaces client-go's own hooks, which are global and can be set only once.
func (m *Metrics) WrapTransport(next http.RoundTripper) http.RoundTripper {
	return &transport{next: next, metrics: m}
}

type transport struct {
	next    http.RoundTripper
	metrics *Metrics
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	start := time.Now()
	resp, err := t.next.RoundTrip(req)
	code := "<error>" // client-go's word for no answer
	if err == nil {
		code = strconv.Itoa(resp.StatusCode)
	}
	method, host := text(cmp.Or(req.Method, http.MethodGet)), text(req.URL.Host)
	t.metrics.requests.WithLabelValues(code, method, host).Inc()
	t.metrics.requestDuration.WithLabelValues(method, host).Observe(time.Since(start).Seconds())
	return resp, err
}

// WrappedRoundTripper lets client-go find the transport underneath, to cancel requests and close idle connections.
func (t *transport) WrappedRoundTripper() http.RoundTripper {
	return t.next
}
