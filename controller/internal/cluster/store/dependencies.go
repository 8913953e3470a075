package store

import (
	"reflect"
	"slices"
	"sync"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Dependencies remembers what each namespace's last plan read outside that namespace, so that a change enqueues just
// those that depend on it. No feature has to declare them, or can forget to. The zero value is ready for use.
type Dependencies struct {
	mu sync.Mutex
	// byTopic holds, for a topic and a reader, the queries that were asked. A topic with a name has none.
	byTopic  map[model.Ref]map[string][]model.Query
	byReader map[string][]model.Ref
}

// Tracker is a model.Cluster that notes what one namespace reads of another.
type Tracker struct {
	readers *Dependencies
	cluster model.Cluster
	reader  string
	topics  map[model.Ref][]model.Query
}

// Track starts a new plan of a namespace. What the one before read still counts until Done.
func (r *Dependencies) Track(cluster model.Cluster, namespace string) *Tracker {
	return &Tracker{readers: r, cluster: cluster, reader: namespace}
}

// Dependents gives the namespaces that read what an event changed. It may name one more than once.
func (r *Dependencies) Dependents(event Event) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var readers []string
	for _, obj := range event.Objects() {
		for reader := range r.byTopic[model.RefTo(event.Kind, obj)] {
			readers = append(readers, reader)
		}
		for reader, queries := range r.byTopic[model.Ref{Kind: event.Kind, Namespace: event.Kind.Scope(obj)}] {
			if slices.ContainsFunc(queries, func(q model.Query) bool { return q.Matches(obj) }) {
				readers = append(readers, reader)
			}
		}
	}
	return readers
}

// Get implements model.Cluster.
func (r *Tracker) Get(ref model.Ref) model.Object {
	if ref.Home() != r.reader {
		r.note(ref, nil)
	}
	return r.cluster.Get(ref)
}

// List implements model.Cluster.
func (r *Tracker) List(query model.Query) []model.Object {
	if query.Scope != r.reader || query.Kind.Info().ClusterScoped {
		r.note(model.Ref{Kind: query.Kind, Namespace: query.Scope}, &query)
	}
	return r.cluster.List(query)
}

// Served implements model.Cluster.
func (r *Tracker) Served(kind model.Kind) error {
	r.note(kind.Definition(), nil)
	return r.cluster.Served(kind)
}

// note comes before the read itself, so that no change can fall between the two.
func (r *Tracker) note(topic model.Ref, query *model.Query) {
	queries, noted := r.topics[topic]
	if query != nil && !slices.ContainsFunc(queries, func(q model.Query) bool { return reflect.DeepEqual(q, *query) }) {
		queries, noted = append(slices.Clip(queries), *query), false
	}
	if noted {
		return
	}
	if r.topics == nil {
		r.topics = map[model.Ref][]model.Query{}
	}
	r.topics[topic] = queries

	all := r.readers
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTopic == nil {
		all.byTopic, all.byReader = map[model.Ref]map[string][]model.Query{}, map[string][]model.Ref{}
	}
	if all.byTopic[topic] == nil {
		all.byTopic[topic] = map[string][]model.Query{}
	}
	if _, known := all.byTopic[topic][r.reader]; !known {
		all.byReader[r.reader] = append(all.byReader[r.reader], topic)
	}
	all.byTopic[topic][r.reader] = queries
}

// Done forgets what the namespace no longer reads.
func (r *Tracker) Done() {
	all := r.readers
	all.mu.Lock()
	defer all.mu.Unlock()
	topics := slices.DeleteFunc(all.byReader[r.reader], func(topic model.Ref) bool {
		if _, read := r.topics[topic]; read {
			return false
		}
		if delete(all.byTopic[topic], r.reader); len(all.byTopic[topic]) == 0 {
			delete(all.byTopic, topic)
		}
		return true
	})
	if len(topics) == 0 {
		delete(all.byReader, r.reader)
	} else {
		all.byReader[r.reader] = topics
	}
}
