package metrics

import (
	"slices"
	"strconv"
	"sync"
	"unique"

	"github.com/prometheus/client_golang/prometheus"
)

// NamespaceState is what the metrics say about one namespace.
type NamespaceState struct {
	// Tenant and Mesh are empty when it has none.
	Tenant, Mesh string
	// Features are those that it has opted in to.
	Features []string
	Ready    bool
	// Problems are the reasons of its failures and warnings.
	Problems []string
}

// SetNamespace replaces what is recorded about a namespace. Series that no longer apply are removed.
func (m *Metrics) SetNamespace(name string, state NamespaceState) {
	m.namespaces.replace(name, m.namespaces.seriesOf(name, state))
}

// ForgetNamespace removes what is recorded about a namespace, if anything.
func (m *Metrics) ForgetNamespace(name string) {
	m.namespaces.replace(name, nil)
}

// namespaces keeps gauges that count namespaces, so that a scrape costs nothing for a healthy one.
type namespaces struct {
	features, members, problems *prometheus.GaugeVec

	mu        sync.Mutex
	countedIn map[string][]seriesID
	counts    map[seriesID]int
}

type series struct {
	gauge  *prometheus.GaugeVec
	labels [3]string
	n      int // how many of labels are used
}

// A seriesID takes one machine word, however many namespaces count toward the series.
type seriesID = unique.Handle[series]

func newSeries(gauge *prometheus.GaugeVec, labels ...string) seriesID {
	s := series{gauge: gauge, n: len(labels)}
	for i, label := range labels {
		s.labels[i] = text(label)
	}
	return unique.Make(s)
}

func newNamespaces(f factory) *namespaces {
	return &namespaces{
		features: f.gauge("hedgerow_namespaces",
			"Namespaces that have opted in to a feature, by whether they are ready.", "feature", "ready"),
		members: f.gauge("hedgerow_mesh_members", "Namespaces in a mesh, by whether they are ready.", "mesh", "ready"),
		// Prometheus gives the label "namespace" to the namespace of the pod that it scrapes.
		problems: f.gauge("hedgerow_namespace_problem",
			"1 for each current failure, warning, pause or break-glass in a namespace.",
			"target_namespace", "tenant", "reason"),
		countedIn: map[string][]seriesID{},
		counts:    map[seriesID]int{},
	}
}

func (n *namespaces) seriesOf(name string, state NamespaceState) []seriesID {
	var ids []seriesID
	add := func(id seriesID) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	ready := strconv.FormatBool(state.Ready)
	for _, feature := range state.Features {
		add(newSeries(n.features, feature, ready))
	}
	if state.Mesh != "" {
		add(newSeries(n.members, state.Mesh, ready))
	}
	for _, reason := range state.Problems {
		add(newSeries(n.problems, name, state.Tenant, reason))
	}
	return ids
}

// replace leaves the series that stay untouched, so that a scrape never sees one flicker.
func (n *namespaces) replace(name string, now []seriesID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.countedIn[name]
	for _, id := range now {
		if !slices.Contains(before, id) {
			n.count(id, 1)
		}
	}
	for _, id := range before {
		if !slices.Contains(now, id) {
			n.count(id, -1)
		}
	}
	if len(now) == 0 {
		delete(n.countedIn, name)
		return
	}
	n.countedIn[name] = now
}

func (n *namespaces) count(id seriesID, change int) {
	s := id.Value()
	if n.counts[id] += change; n.counts[id] > 0 {
		s.gauge.WithLabelValues(s.labels[:s.n]...).Set(float64(n.counts[id]))
		return
	}
	delete(n.counts, id)
	s.gauge.DeleteLabelValues(s.labels[:s.n]...)
}
