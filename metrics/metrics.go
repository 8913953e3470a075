// Package metrics holds the daemon's Prometheus collectors. They are registered on the registry that is given and
// nowhere else, so several daemons can live in one process.
package metrics

import (
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics records what the daemon does. It is safe for concurrent use.
type Metrics struct {
	factory     promauto.Factory
	leader      prometheus.Gauge
	configValid *prometheus.GaugeVec // a vector without labels has no series until it is first set
	writes      *prometheus.CounterVec
	drift       *prometheus.CounterVec
	reconcile   prometheus.Histogram
	namespaces  *namespaces
	queues      *queues
	requests    *requests
}

// New registers the collectors on reg. It panics if reg has them already.
func New(reg prometheus.Registerer, version string) *Metrics {
	factory := promauto.With(reg)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "hedgerow_build_info",
		Help:        "Always 1. The labels name the running build.",
		ConstLabels: prometheus.Labels{"version": text(version), "goversion": runtime.Version()},
	}).Set(1)
	return &Metrics{
		factory: factory,
		leader: factory.NewGauge(prometheus.GaugeOpts{
			Name: "hedgerow_leader",
			Help: "1 on the replica that writes, 0 on a standby.",
		}),
		configValid: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hedgerow_config_valid",
			Help: "1 when the config was accepted, 0 when it was refused. Absent on a standby.",
		}, nil),
		writes: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "hedgerow_writes_total",
			Help: "Writes to the API server.",
		}, []string{"kind", "verb", "result"}),
		drift: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "hedgerow_drift_repairs_total",
			Help: "Owned objects that were put back after someone changed or deleted them.",
		}, []string{"kind"}),
		reconcile: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "hedgerow_reconcile_duration_seconds",
			Help:    "Time that one reconcile of a namespace took.",
			Buckets: durationBuckets(),
		}),
		namespaces: newNamespaces(factory),
		queues:     newQueues(factory),
		requests:   newRequests(factory),
	}
}

// SetLeader records whether this replica is the one that writes. One that is not has no verdict on the config.
func (m *Metrics) SetLeader(leading bool) {
	m.leader.Set(oneIf(leading))
	if !leading {
		m.configValid.Reset()
	}
}

// FollowReadiness has each scrape ask check, which is the readiness probe's. It may be called once.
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

// durationBuckets spans a reconcile that writes nothing and a wait behind a rollout to a large cluster.
func durationBuckets() []float64 {
	return []float64{0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}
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
