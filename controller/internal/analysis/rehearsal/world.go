package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// World is one question's own copy of a Source.
type World struct {
	inventory.Inventory
	Source

	// View and State are zero for a cluster that was read without inventory.Need.Planner.
	View  plan.View
	State state.State
	// Unchecked lists the signs of platforms that the caller may not read. What the daemon last saved stands in.
	Unchecked []string
	// PoliciesOnly spares a rehearsal the tenants' ledgers, on which no policy depends.
	PoliciesOnly bool
	// Assumed holds the workloads that a rehearsal counts as running, since manifests seldom include the pods.
	Assumed inventory.ByNamespace

	notes []string
	// served names the namespaces of files whose objects were worked out by a rehearsal.
	served []string
	// copies has each kind of resource.Copies that was asked for, and whether the caller may list it. Forks share it.
	copies map[resource.Kind]bool
	// admission knows the use that the cluster, or the files, report. Forks share it.
	admission func() *admission.Cluster
	// waited is how much time rehearsals have let pass for budgets.
	waited time.Duration
}

// SetState puts a state in force, as the daemon in home will have it once it has seen the world's objects.
func (w *World) SetState(home string, inForce state.State) {
	var objects state.Cluster = w.Objects
	if w.Offline() {
		objects = partialCluster{w.Objects}
	}
	now := time.Now()
	w.State, _ = inForce.Observe(objects, nil, now)
	w.Unchecked, w.State.Platform.Unread = w.State.Platform.Unread, inForce.Platform.Unread
	w.View = plan.View{
		Features: all.Features, Environment: w.State.Environment(home), Cluster: w.Objects, Now: now, Memo: &feature.Memo{},
	}
	if len(w.Unchecked) > 0 && !w.Offline() {
		w.Note("you may not read these objects, which identify the platform: %s; the daemon's last saved "+
			"detection is used, and the policies may differ if it is missing or out of date", inventory.Some(w.Unchecked))
	}
}

// Traits gives those of the cluster's platforms. Without a View they are those that the daemon last saved, if any.
func (w *World) Traits() platform.Traits {
	if w.View.Environment != nil {
		return w.View.Platform
	}
	saved, _ := inventory.SavedState(w.Objects) // A state that cannot be read names no platform.
	return saved.Platform.Traits(saved.Platforms())
}

// partialCluster is a cluster of which files show a part, so a sign that they lack takes nothing from a saved state.
type partialCluster struct{ *snapshot.Snapshot }

func (p partialCluster) Lookup(ref resource.Ref) (resource.Object, error) {
	if obj := p.Get(ref); obj != nil {
		return obj, nil
	}
	return nil, fmt.Errorf("%s is not in the files", ref)
}

// FetchNamed adds the objects that the config names.
func (w *World) FetchNamed(ctx context.Context) error {
	for _, ref := range all.Features.WatchesIn(w.View.Environment) {
		if w.Offline() || ref.Kind.Phase() == resource.PhaseCopy {
			continue
		}
		answer := w.Cluster.Client.Read(ctx, model.ReadOf(ref))
		if answer.Err != nil {
			return answer.Err
		}
		for _, obj := range answer.Objects {
			w.Objects.Put(ref.Kind, obj)
		}
	}
	return w.fetchCopies(ctx)
}

// Fork returns a copy with other labels and, unless it is the one in force, another config everywhere. The original
// must not change while the copy is in use.
func (w *World) Fork(cfg *config.Config, changes []Label) *World {
	fork := *w
	if fork.Objects, fork.notes = w.Objects.Fork(), slices.Clone(w.notes); cfg != w.State.Config {
		fork.State = w.State.WithCopies(w.Objects, w.View.Now).With(cfg)
		fork.State.Undo = nil
	}
	fork.View.Environment, fork.View.Cluster = fork.State.Environment(w.View.Home), fork.Objects
	for _, label := range changes {
		namespace := fork.Objects.Namespace(label.Namespace).DeepCopy()
		if delete(namespace.Labels, label.Key); !label.Remove {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, label.Key, label.Value)
		}
		fork.Objects.Put(resource.Namespace, namespace)
	}
	return &fork
}

// Configs gives the config in force, if there is one, and then the candidate of a rollout.
func (w *World) Configs() []*config.Config {
	switch s := w.State; {
	case s.Config == nil:
		return nil
	case s.Rollout != nil:
		return []*config.Config{s.Config, s.Rollout.Config}
	}
	return []*config.Config{w.State.Config}
}

// Newest gives the candidate or else the config in force, which may be nil, with its text and where files have that.
func (w *World) Newest() (*config.Config, inventory.Config) {
	text, cfg := w.State.Newest()
	if w.Offline() && len(w.files.Configs) > 0 && w.files.Configs[0].Text == text {
		return cfg, w.files.Configs[0]
	}
	return cfg, inventory.Config{Source: resource.ConfigName, Text: text}
}

// TenantLabel gives a namespace's, which decides its revision. It is empty if the namespace does not exist.
func (w *World) TenantLabel(name string) string {
	if namespace := w.Objects.Namespace(name); namespace != nil {
		return namespace.Labels[labels.Tenant]
	}
	return ""
}

// NamespaceNames lists, sorted, the namespaces that exist and those that a config has the daemon create.
func (w *World) NamespaceNames() []string {
	names := sets.New(snapshot.Names(w.Objects.All(resource.Namespace))...)
	for _, cfg := range w.Configs() {
		names = names.Union(sets.KeySet(cfg.Listed))
	}
	return sets.List(names)
}

// Choose narrows the sorted names of namespaces to those that were asked for, if any were.
func Choose(names, asked []string) ([]string, error) {
	if len(asked) == 0 {
		return names, nil
	}
	for _, name := range asked {
		if _, found := slices.BinarySearch(names, name); !found {
			return nil, noSuchNamespace(name, names)
		}
	}
	return sets.List(sets.New(asked...)), nil
}

func noSuchNamespace(name string, known []string) error {
	return fmt.Errorf("namespace %q does not exist%s; kubectl get namespaces lists those that do",
		name, spell.Hint(name, known))
}

// Serve does the daemon's work in those of the namespaces that have not had it. It is for files: in a cluster, only
// the policies that exist are enforced.
func (w *World) Serve(ctx context.Context, names []string) (*Result, error) {
	visited := sets.New[string]()
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if visited.Has(name) || !w.awaitsDaemon(name) {
				continue
			}
			visited.Insert(name)
			// A client's egress mirrors the fences that are on record in its brokers' namespaces.
			if namespace := w.Objects.Namespace(name); namespace != nil {
				visit(labels.Parse(namespace.Labels, nil).Clients)
			}
			w.served = append(w.served, name)
		}
	}
	visit(names)
	lacksBackstop := backstop.On(w.View.Environment) && len(backstop.Owned(w.Objects)) == 0
	if lacksBackstop {
		w.Note("the files lack the backstop's policies, so those were worked out from the config")
	}
	return w.rehearse(ctx, w.served, nil, lacksBackstop)
}

// awaitsDaemon reports whether a namespace asks for something, and has neither a condition nor an owned object.
func (w *World) awaitsDaemon(name string) bool {
	env := w.View.For(name, w.TenantLabel(name))
	namespace, listed := w.Objects.Namespace(name), env.Reader().Lister(name) != ""
	if namespace == nil {
		return listed
	}
	_, reported := resource.Condition(namespace, labels.ConditionReady)
	here := func(kind resource.Kind) []resource.Object {
		return w.Objects.List(model.Query{Kind: kind, Scope: name})
	}
	return (listed || w.HasOwnLabel(name)) && !reported && all.Features.Pristine(env.Config, here)
}

// HasOwnLabel reports whether an existing namespace has a label of hedgerow's.
func (w *World) HasOwnLabel(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(w.Objects.Namespace(name).Labels)), labels.IsOwn)
}

// Note records something that the reader of an answer should know.
func (w *World) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// Notes says what was assumed in reading files, and then gives what was noted.
func (w *World) Notes() []string {
	if len(w.served) == 0 {
		return w.notes
	}
	under := "the config"
	if w.State.Text == config.BuiltinText {
		under = "the built-in config (the files hold none)"
	}
	notes := []string{fmt.Sprintf("the files lack hedgerow's policies for %s, so those were worked out from the labels "+
		"and %s", inventory.Some(slices.Sorted(slices.Values(w.served))), under)}
	if len(w.View.DNS) == 0 {
		notes = append(notes, "the files hold no DNS Service, so no egress to it was added; add kube-system/kube-dns to them")
	}
	if len(w.View.APIServer) == 0 {
		notes = append(notes, "the files hold no address of the API server, so no egress to it was added; "+
			"add the Service default/kubernetes and its EndpointSlice to them")
	}
	return append(notes, w.notes...)
}
