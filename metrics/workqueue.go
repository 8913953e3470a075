package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
)

// Workqueue returns the provider to give to each queue. Its metrics have the names that Kubernetes's own controllers
// use, so dashboards made for those work.
func (m *Metrics) Workqueue() workqueue.MetricsProvider {
	return m.queues
}

// queues implements workqueue.MetricsProvider.
type queues struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	waited, worked             *prometheus.HistogramVec
}

func newQueues(f factory) *queues {
	return &queues{
		depth:      f.gauge("workqueue_depth", "Keys that are waiting.", "name"),
		unfinished: f.gauge("workqueue_unfinished_work_seconds", "Time spent so far on the keys that workers hold.", "name"),
		longest: f.gauge("workqueue_longest_running_processor_seconds",
			"Time spent so far on the key held longest.", "name"),
		adds:    f.counter("workqueue_adds_total", "Keys that were added and not waiting already.", "name"),
		retries: f.counter("workqueue_retries_total", "Keys that were put back after an error.", "name"),
		waited:  f.histogram("workqueue_queue_duration_seconds", "Time that a key waited for a worker.", "name"),
		worked:  f.histogram("workqueue_work_duration_seconds", "Time that a worker spent on a key.", "name"),
	}
}

func (q *queues) NewDepthMetric(name string) workqueue.GaugeMetric {
	return q.depth.WithLabelValues(name)
}

func (q *queues) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.adds.WithLabelValues(name)
}

func (q *queues) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return q.waited.WithLabelValues(name)
}

func (q *queues) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return q.worked.WithLabelValues(name)
}

func (q *queues) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.unfinished.WithLabelValues(name)
}

func (q *queues) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.longest.WithLabelValues(name)
}

func (q *queues) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.retries.WithLabelValues(name)
}
