// Package preview compares a cluster with what the daemon would make of it, under another config or other labels: the
// objects that it would write, the connections that would be cut or opened, and the harm that may come of it.
package preview

import (
	"context"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Options is inspect.PlanOptions, which describes the fields.
type Options struct {
	Config             string
	Stdin              io.Reader
	Labels, Namespaces []string
}

// Result is what would change.
type Result struct {
	Objects     []ObjectChange
	Connections []impact.Connection
	// Problems are the daemon's own, and Warnings the harm that the change may do.
	Problems, Warnings Problems
	Caveats            []explain.Caveat
	Notes              []string
}

// Problems lists each problem once, in the order of first mention, with the namespaces that would have it.
type Problems struct {
	List       []model.Problem
	Namespaces map[model.Problem][]string
}

func (p *Problems) add(namespace string, problem model.Problem) {
	if p.Namespaces == nil {
		p.Namespaces = map[model.Problem][]string{}
	}
	if p.Namespaces[problem] == nil {
		p.List = append(p.List, problem)
	}
	p.Namespaces[problem] = append(p.Namespaces[problem], namespace)
}

// A comparison sets the present beside the end of a rehearsal.
type comparison struct {
	Result
	present, future *rehearsal.World
	// workloads are those of the present.
	workloads inventory.ByNamespace
	network   *impact.Change
	// shown holds the namespaces that the result is about.
	shown sets.Set[string]
}

// Run rehearses the daemon's work to its end, on a copy.
func Run(ctx context.Context, source rehearsal.Source, options Options) (*Result, error) {
	proposed, err := rehearsal.ParseProposal(options.Config, options.Stdin, options.Labels)
	if err != nil {
		return nil, err
	}
	present, err := source.Open(ctx, inventory.Need{Planner: true, Backends: true, Extras: admission.Kinds()})
	if err != nil {
		return nil, err
	}
	// Otherwise all that the files lack would seem to come of the proposal.
	if source.Offline() && !proposed.Empty() {
		if _, err := present.Serve(ctx, present.NamespaceNames()); err != nil {
			return nil, err
		}
	}
	return compare(ctx, present, proposed, options.Namespaces)
}

func compare(
	ctx context.Context, present *rehearsal.World, proposed rehearsal.Proposal, asked []string,
) (*Result, error) {
	future, err := proposed.Apply(ctx, present)
	if err != nil {
		return nil, err
	}
	names := future.NamespaceNames()
	shown, err := rehearsal.Choose(names, asked)
	if err != nil {
		return nil, err
	}
	c := &comparison{present: present, future: future, workloads: inventory.ByNamespace{}, shown: sets.New(shown...)}
	for _, name := range names {
		c.workloads[name] = inventory.Workloads(present.Objects, name)
	}
	var assumed inventory.ByNamespace
	if present.Offline() {
		assumed = c.workloads // Manifests seldom include the pods.
	}
	done, err := future.Rehearse(ctx, names, assumed)
	if err != nil {
		return nil, err
	}

	present.Progress.Report("comparing connections")
	edits := slices.DeleteFunc(done.Edits, func(e rehearsal.Edit) bool {
		return e.Ref.Home() != "" && !c.shown.Has(e.Ref.Home())
	})
	if c.Objects, err = c.objectChanges(edits); err != nil {
		return nil, err
	}
	c.network = impact.Compare(networkState(present), networkState(future))
	c.Connections = c.network.Connections(c.ends(), c.landmarks(), asked)
	c.Caveats = c.caveats(shown)
	if err := c.addVeto(ctx, proposed); err != nil {
		return nil, err
	}
	for _, name := range shown {
		for _, problem := range c.withQuotaRefusal(name, done.Problems[name]) {
			c.Problems.add(name, problem)
		}
	}
	for _, problem := range done.Backstop {
		c.Problems.add(future.View.Home, problem)
	}
	c.addWarnings(edits)
	c.addNotes(proposed)
	c.Notes = present.Notes()
	return &c.Result, nil
}

func (c *comparison) addNotes(proposed rehearsal.Proposal) {
	w, home := c.present, c.present.View.Home
	if !w.Offline() && w.Objects.Namespace(home) == nil {
		w.Note("namespace %s does not exist, so this is what a new installation would do; "+
			"if hedgerow runs elsewhere, name its namespace with --namespace", home)
	}
	if !w.Offline() && w.State.Error != "" && proposed.Config == nil {
		instead := "this plan uses the config in force, revision " + state.Revision(w.State.Text)
		if w.State.Config == nil {
			instead = "no config is in force"
		}
		w.Note("ConfigMap %s/%s is rejected, and %s; hedgerow status says why", home, resource.ConfigName, instead)
	}
	// A misspelt never would seem to be kept. A rule is passed over, since files seldom have the namespaces that it names.
	for _, missing := range inventory.Dangling(proposed.Source.Text, c.future.Objects.All(resource.Namespace)) {
		if strings.HasPrefix(missing.Path, "connections.") {
			w.Note("%s: %s", missing.Path, missing.Message)
		}
	}
	foreign := sets.New[string]()
	for _, object := range w.Foreign {
		if object.Namespace == "" || c.shown.Has(object.Namespace) {
			foreign.Insert(object.Product + " " + object.Kind)
		}
	}
	if len(foreign) > 0 {
		w.Note("these kinds of policy are not judged, and may decide otherwise: %s",
			inventory.Some(sets.List(foreign)))
	}
}
