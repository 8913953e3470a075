package store

import (
	"reflect"
	"slices"
	"sync"
	"unique"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Dependencies remembers what each namespace's last plan read outside that namespace, so that a change enqueues just
// those that depend on it. No feature has to declare them, or can forget to.
type Dependencies struct {
	mu sync.Mutex
	// byTopic holds, for a topic and a dependent, the queries that were asked. A topic with a name has none.
	byTopic     map[resource.Ref]map[string][]model.Query
	byDependent map[string][]unique.Handle[resource.Ref]
}

// NewDependencies returns those of no plan.
func NewDependencies() *Dependencies {
	return &Dependencies{
		byTopic:     map[resource.Ref]map[string][]model.Query{},
		byDependent: map[string][]unique.Handle[resource.Ref]{},
	}
}

// Tracker is a model.Cluster that notes what one namespace reads of another.
type Tracker struct {
	all       *Dependencies
	cluster   model.Cluster
	dependent string
	topics    map[resource.Ref][]model.Query
}

// Track starts a new plan of a namespace. What the one before read still counts until Done, which must be called.
func (d *Dependencies) Track(cluster model.Cluster, namespace string) *Tracker {
	return &Tracker{all: d, cluster: cluster, dependent: namespace, topics: map[resource.Ref][]model.Query{}}
}

// Dependents gives the namespaces that read what an event changed. It may name one more than once.
func (d *Dependencies) Dependents(event Event) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var dependents []string
	for _, obj := range event.Objects() {
		for dependent := range d.byTopic[resource.RefTo(event.Kind, obj)] {
			dependents = append(dependents, dependent)
		}
		for _, scope := range event.Kind.Scopes(obj) {
			for dependent, queries := range d.byTopic[resource.Ref{Kind: event.Kind, Namespace: scope}] {
				if slices.ContainsFunc(queries, func(q model.Query) bool { return q.Matches(obj) }) {
					dependents = append(dependents, dependent)
				}
			}
		}
	}
	return dependents
}

// Get implements model.Cluster.
func (t *Tracker) Get(ref resource.Ref) resource.Object {
	if ref.Home() != t.dependent || ref.Kind.Info().ByReference {
		t.note(ref, nil)
	}
	return t.cluster.Get(ref)
}

// List implements model.Cluster.
func (t *Tracker) List(query model.Query) []resource.Object {
	if query.Scope != t.dependent || query.Kind.Info().ClusterScoped || query.Kind.Info().ByReference {
		t.note(resource.Ref{Kind: query.Kind, Namespace: query.Scope}, &query)
	}
	return t.cluster.List(query)
}

// Served implements model.Cluster.
func (t *Tracker) Served(kind resource.Kind) error {
	t.note(kind.Definition(), nil)
	return t.cluster.Served(kind)
}

// note comes before the read itself, so that no change can fall between the two.
func (t *Tracker) note(topic resource.Ref, query *model.Query) {
	queries, noted := t.topics[topic]
	if query != nil && !slices.ContainsFunc(queries, func(q model.Query) bool { return reflect.DeepEqual(q, *query) }) {
		queries, noted = append(slices.Clip(queries), *query), false
	}
	if noted {
		return
	}
	t.topics[topic] = queries

	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	if t.all.byTopic[topic] == nil {
		t.all.byTopic[topic] = map[string][]model.Query{}
	}
	t.all.byTopic[topic][t.dependent] = queries
}

// Done forgets what the namespace no longer reads.
func (t *Tracker) Done() {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	for _, handle := range t.all.byDependent[t.dependent] {
		topic := handle.Value()
		if _, read := t.topics[topic]; read {
			continue
		}
		if delete(t.all.byTopic[topic], t.dependent); len(t.all.byTopic[topic]) == 0 {
			delete(t.all.byTopic, topic)
		}
	}
	topics := make([]unique.Handle[resource.Ref], 0, len(t.topics))
	for topic := range t.topics {
		topics = append(topics, unique.Make(topic))
	}
	if t.all.byDependent[t.dependent] = topics; len(topics) == 0 {
		delete(t.all.byDependent, t.dependent)
	}
}
