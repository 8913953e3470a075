package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// Source is a cluster, or files that stand for one.
type Source struct {
	Progress Progress
	// One of the two is set.
	Cluster *inventory.Cluster
	files   *manifests
}

// manifests are files, with the state that they come to.
type manifests struct {
	*inventory.Files
	state state.State
}

// Progress is told what is being worked on. It may be nil.
type Progress func(doing string)

// Report formats a step only if someone is listening.
func (p Progress) Report(format string, args ...any) {
	if p != nil {
		p(fmt.Sprintf(format, args...))
	}
}

// FromFiles returns files as a Source, if they settle on a valid config.
func FromFiles(files *inventory.Files) (Source, error) {
	inForce, err := files.State()
	return Source{files: &manifests{files, inForce}}, err
}

// Offline reports whether the source is files.
func (s Source) Offline() bool { return s.files != nil }

// ClusterScoped gives an error for each entry of copy, in a valid config, whose kind is known to be that.
func (s Source) ClusterScoped(ctx context.Context, text string) config.Errors {
	return config.ClusterScoped([]byte(text), func(copies resource.Copies) bool {
		if s.Offline() {
			return s.files.ClusterScoped(copies)
		}
		return s.Cluster.Client.ClusterScoped(ctx, copies)
	})
}

// Open gives a question a world of its own. Files meet every need; a cluster is read for just this one.
func (s Source) Open(ctx context.Context, need inventory.Need) (*World, error) {
	if s.Offline() {
		w := &World{Source: s, Inventory: s.files.Inventory, notes: slices.Clone(s.files.Omitted)}
		w.Objects, w.admission = w.Objects.Fork(), admissionOf(&s.files.Inventory)
		w.SetState(s.files.Home, s.files.state)
		return w, w.FetchNamed(ctx)
	}
	s.Progress.Report("reading the cluster")
	found, err := s.Cluster.Read(ctx, need)
	if err != nil {
		return nil, err
	}
	w := &World{Source: s, Inventory: *found, notes: slices.Clone(found.Omitted)}
	if need.Planner {
		_, err = w.LoadState(ctx)
	}
	return w, err
}

func admissionOf(inv *inventory.Inventory) func() *admission.Cluster {
	return sync.OnceValue(func() *admission.Cluster { return admission.New(inv) })
}

// LoadState makes a cluster's world ready for the planner, with the state that its ConfigMaps come to.
func (w *World) LoadState(ctx context.Context) (inventory.ConfigMaps, error) {
	configMaps, err := w.Cluster.ConfigMaps(w.Objects)
	if err != nil {
		return configMaps, err
	}
	w.admission = admissionOf(&w.Inventory)
	w.SetState(w.Cluster.Home, configMaps.Next)
	if err := w.FetchNamed(ctx); err != nil {
		return configMaps, err
	}
	w.assumeCopies(ctx)
	return configMaps, nil
}

// OpenNamespaces gives a world in which the namespaces exist, and have the policies that they are to be judged by.
func (s Source) OpenNamespaces(ctx context.Context, names ...string) (*World, error) {
	if err := checkNames(names); err != nil {
		return nil, err
	}
	names = slices.Sorted(slices.Values(names))
	w, err := s.Open(ctx, inventory.Need{Namespaces: names})
	if err == nil && s.Offline() {
		err = w.serveWithNotes(ctx, names)
	}
	if err != nil {
		return nil, err
	}
	return w, w.checkExist(ctx, names)
}

// OpenAfter is OpenNamespaces for the future that the daemon would make of a proposal. It also gives the present.
func (s Source) OpenAfter(ctx context.Context, p Proposal, names []string) (present, future *World, err error) {
	if err := checkNames(names); err != nil {
		return nil, nil, err
	}
	if present, err = s.Open(ctx, inventory.Need{Planner: true}); err != nil {
		return nil, nil, err
	}
	if s.Offline() {
		// The past matters: the daemon keeps what it has made while a label is invalid.
		if _, err := present.Serve(ctx, present.NamespaceNames()); err != nil {
			return nil, nil, err
		}
		present.Assumed = present.Workloads()
	}
	if future, err = p.Apply(ctx, present); err != nil {
		return nil, nil, err
	}
	result, err := future.Rehearse(ctx, future.NamespaceNames())
	if err != nil {
		return nil, nil, err
	}
	future.Note("this is what would hold once the daemon has acted on %s", p)
	concerned := sets.New(names...)
	for _, label := range p.Labels {
		concerned.Insert(label.Namespace)
	}
	future.noteUnready(result, sets.List(concerned), "")
	return present, future, future.checkExist(ctx, names)
}

func checkNames(names []string) error {
	for _, name := range names {
		if err := inventory.CheckNamespaceName(name); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) checkExist(ctx context.Context, names []string) error {
	for _, name := range names {
		if w.Objects.Namespace(name) == nil {
			return w.unknownNamespace(ctx, name)
		}
	}
	return nil
}

func (w *World) noteUnready(result *Result, names []string, except model.Reason) {
	for _, name := range names {
		for _, problem := range result.Problems[name] {
			if !problem.Warning && problem.Reason != except {
				w.Note("%s would not be ready (%s): %s", name, problem.Reason, problem.Message)
			}
		}
	}
}

// serveWithNotes is Serve, and notes where the policies are not those that the labels and the config ask for.
func (w *World) serveWithNotes(ctx context.Context, names []string) error {
	result, err := w.Serve(ctx, names)
	if err != nil {
		return err
	}
	w.noteUnready(result, w.served, model.ConnectionForbidden) // The other end of a never may not have been served.
	for _, name := range names {
		if !slices.Contains(w.served, name) && slices.ContainsFunc(plan.Answered(ctx, w.View, name, w.Objects).Changes,
			func(change model.Change) bool { return change.Kind == resource.NetworkPolicy }) {
			w.Note("%s is judged by its policies in the files, which are not those that its labels and the config ask for; "+
				"hedgerow plan shows the difference", name)
		}
	}
	return nil
}

func (w *World) unknownNamespace(ctx context.Context, name string) error {
	if w.Offline() {
		return fmt.Errorf("namespace %q is not in the files%s; add its manifests with -f",
			name, spell.Hint(name, w.NamespaceNames()))
	}
	known, _ := w.Namespaces(ctx) // Whoever may not list them goes without the hint.
	return noSuchNamespace(name, known)
}

// Namespaces lists the namespaces, sorted. For files that includes those that the config would create.
func (s Source) Namespaces(ctx context.Context) ([]string, error) {
	if s.Offline() {
		return (&World{Inventory: s.files.Inventory, State: s.files.state}).NamespaceNames(), nil
	}
	namespaces, err := s.ListAll(ctx, resource.Namespace)
	return snapshot.Names(namespaces), err
}

// ListAll lists a kind in all namespaces.
func (s Source) ListAll(ctx context.Context, kind resource.Kind) ([]resource.Object, error) {
	if s.Offline() {
		return s.files.Objects.All(kind), nil
	}
	s.Progress.Report("listing %s", kind.Resource())
	return s.Cluster.Client.List(ctx, model.Read{Kind: kind})
}
