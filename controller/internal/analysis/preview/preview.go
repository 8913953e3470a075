// Package preview compares a cluster with what the daemon would make of it, under another config or other labels: the
// objects that it would write, the connections that would be cut or opened, and the harm that may come of it.
package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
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

// A proposal is how the future differs from the present before the daemon has done anything.
type proposal struct {
	config *config.Config // nil for the one in force
	source inventory.Config
	labels []rehearsal.Label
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
	proposed, err := parseProposal(options)
	if err != nil {
		return nil, err
	}
	present, err := source.Open(ctx, inventory.Need{Planner: true, Backends: true, Extras: admission.Kinds()})
	if err != nil {
		return nil, err
	}
	// Otherwise all that the files lack would seem to come of the proposal.
	if source.Offline() && (proposed.config != nil || len(proposed.labels) > 0) {
		if _, err := present.Serve(ctx, present.NamespaceNames()); err != nil {
			return nil, err
		}
	}
	return compare(ctx, present, proposed, options.Namespaces)
}

func parseProposal(options Options) (proposed proposal, err error) {
	for _, text := range options.Labels {
		label, err := parseLabel(text)
		if err != nil {
			return proposed, fmt.Errorf("--label %q: %w; write NAMESPACE:KEY=VALUE, or NAMESPACE:KEY- to remove it", text, err)
		}
		proposed.labels = append(proposed.labels, label)
	}
	if options.Config == "" {
		return proposed, nil
	}
	if proposed.source, err = inventory.OpenConfig(options.Config, options.Stdin); err == nil {
		proposed.config, err = proposed.source.Parse()
	}
	return proposed, err
}

func parseLabel(text string) (l rehearsal.Label, err error) {
	namespace, label, named := strings.Cut(text, ":")
	key, value, set := strings.Cut(label, "=")
	if !set {
		key, l.Remove = strings.CutSuffix(key, "-")
	}
	l.Namespace, l.Key, l.Value = namespace, key, value
	switch faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); {
	case !named || namespace == "":
		return l, errors.New("it names no namespace")
	case !set && !l.Remove:
		return l, errors.New("it has no value")
	case len(faults) > 0:
		return l, errors.New(faults[0])
	case key == corev1.LabelMetadataName:
		return l, errors.New("the API server does not allow that label to change")
	}
	return l, nil
}

// apply returns a fork of the present, with the proposed config and labels.
func (p proposal) apply(ctx context.Context, present *rehearsal.World) (*rehearsal.World, error) {
	existing := snapshot.Names(present.Objects.All(resource.Namespace))
	for _, label := range p.labels {
		if _, err := rehearsal.Choose(existing, []string{label.Namespace}); err != nil {
			return nil, fmt.Errorf("--label: %w", err)
		}
	}
	future := present.Fork(cmp.Or(p.config, present.State.Config), p.labels)
	return future, future.FetchNamed(ctx)
}

func compare(ctx context.Context, present *rehearsal.World, proposed proposal, asked []string) (*Result, error) {
	future, err := proposed.apply(ctx, present)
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

func (c *comparison) addNotes(proposed proposal) {
	w, home := c.present, c.present.View.Home
	if !w.Offline() && w.Objects.Namespace(home) == nil {
		w.Note("namespace %s does not exist, so this is what a new installation would do; "+
			"if hedgerow runs elsewhere, name its namespace with --namespace", home)
	}
	if !w.Offline() && w.State.Error != "" && proposed.config == nil {
		instead := "this plan uses the config in force, revision " + state.Revision(w.State.Text)
		if w.State.Config == nil {
			instead = "no config is in force"
		}
		w.Note("ConfigMap %s/%s is rejected, and %s; hedgerow status says why", home, resource.ConfigName, instead)
	}
	// A misspelt never would seem to be kept. A rule is passed over, since files seldom have the namespaces that it names.
	for _, missing := range inventory.Dangling(proposed.source.Text, c.future.Objects.All(resource.Namespace)) {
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
