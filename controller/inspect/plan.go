package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// PlanOptions says what to suppose, and what to show.
type PlanOptions struct {
	// Config, if set, names a file with the config to try, or is "-" for Stdin.
	Config string
	Stdin  io.Reader
	// Labels are each NAMESPACE:KEY=VALUE, or NAMESPACE:KEY- to remove one.
	Labels []string
	// Namespaces narrows the answer to these, and to the connections with an end in one. All are planned regardless.
	Namespaces []string
}

// Plan is what the daemon would do, and what would come of it. No list is nil.
type Plan struct {
	// Changed means that an object or a connection would change.
	Changed     bool               `json:"changed"`
	Objects     []ObjectChange     `json:"objects"`
	Connections []ConnectionChange `json:"connections"`
	// Problems are those that the daemon would report when it is done, old ones included.
	Problems []PlanProblem `json:"problems"`
	// Warnings are the harm that the change itself may do.
	Warnings []PlanProblem `json:"warnings"`
	// Notes says what was assumed.
	Notes []string `json:"notes"`
}

// PlanProblem is a problem, with all the namespaces that would have it.
type PlanProblem struct {
	Problem
	Namespaces []string `json:"namespaces"`
}

// Plan rehearses the daemon's work to its end, on a copy.
func (s *Source) Plan(ctx context.Context, options PlanOptions) (*Plan, error) {
	what, err := parseSupposition(options)
	if err != nil {
		return nil, err
	}
	present, err := s.open(ctx, inventory.Need{Planner: true, Backends: true})
	if err != nil {
		return nil, err
	}
	return s.planFrom(ctx, present, what, options.Namespaces)
}

func (s *Source) planFrom(ctx context.Context, present *world, what supposition, asked []string) (*Plan, error) {
	if present.offline && (what.config != nil || len(what.labels) > 0) {
		if err := s.serveAll(ctx, present); err != nil {
			return nil, err
		}
	}
	future, err := s.suppose(ctx, present, what)
	if err != nil {
		return nil, err
	}
	names := namespaceNames(future.Objects, future.view.Config)
	shown, err := choose(names, asked)
	if err != nil {
		return nil, err
	}
	f := forecast{present: present, what: what, stage: newStage(future), shown: shown, narrowed: len(asked) > 0}
	f.takeStock(names)
	if err := f.stage.rehearse(ctx, names, s.report); err != nil {
		return nil, err
	}
	s.report("comparing connections")
	return f.plan()
}

// serveAll does the daemon's work in the namespaces of files that show no sign of it.
func (s *Source) serveAll(ctx context.Context, w *world) error {
	served := func(name string) bool { return !w.awaitsDaemon(name) }
	w.rehearsed = slices.DeleteFunc(namespaceNames(w.Objects, w.view.Config), served)
	return newStage(w).rehearse(ctx, w.rehearsed, s.report)
}

// A supposition is how the future differs from the present before the daemon has done anything.
type supposition struct {
	config *config.Config // nil for the one in force
	labels []labelChange
}

type labelChange struct {
	namespace, key, value string
	remove                bool
}

func parseSupposition(options PlanOptions) (what supposition, err error) {
	for _, text := range options.Labels {
		change, err := parseLabelChange(text)
		if err != nil {
			return what, fmt.Errorf("--label %q: %w; write NAMESPACE:KEY=VALUE, or NAMESPACE:KEY- to remove it", text, err)
		}
		what.labels = append(what.labels, change)
	}
	if options.Config == "" {
		return what, nil
	}
	given, err := readConfigFile(options.Config, options.Stdin)
	if err == nil {
		what.config, err = parseConfig(given)
	}
	return what, err
}

func parseLabelChange(text string) (c labelChange, err error) {
	namespace, label, named := strings.Cut(text, ":")
	key, value, set := strings.Cut(label, "=")
	if !set {
		key, c.remove = strings.CutSuffix(key, "-")
	}
	c.namespace, c.key, c.value = namespace, key, value
	switch faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); {
	case !named || namespace == "":
		return c, errors.New("it names no namespace")
	case !set && !c.remove:
		return c, errors.New("it has no value")
	case len(faults) > 0:
		return c, errors.New(faults[0])
	case key == corev1.LabelMetadataName:
		return c, errors.New("the API server keeps that label as it is")
	}
	return c, nil
}

// suppose returns a fork of the present, with the config and the labels that are to be tried.
func (s *Source) suppose(ctx context.Context, present *world, what supposition) (*world, error) {
	future := present.fork(cmp.Or(what.config, present.view.Config))
	existing := namespaceNames(present.Objects, nil)
	for _, change := range what.labels {
		if _, err := choose(existing, []string{change.namespace}); err != nil {
			return nil, fmt.Errorf("--label: %w", err)
		}
		namespace := namespaceIn(future.Objects, change.namespace).DeepCopy()
		if delete(namespace.Labels, change.key); !change.remove {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, change.key, change.value)
		}
		future.Objects.Put(model.Namespace, namespace)
	}
	return future, s.fetchNamed(ctx, future, future.view.Environment)
}

// A forecast compares the present with the end of a rehearsal.
type forecast struct {
	present *world
	what    supposition
	stage   *stage
	// shown is sorted. narrowed means that it is not all namespaces.
	shown    []string
	narrowed bool

	// workloads holds those of the present, by namespace.
	workloads map[string][]*inventory.Workload
	change    *impact.Change
}

func (f *forecast) takeStock(names []string) {
	f.workloads = make(map[string][]*inventory.Workload, len(names))
	for _, name := range names {
		f.workloads[name] = inventory.Workloads(f.present.Objects, name)
	}
	if f.present.offline {
		f.stage.intended = f.workloads
	}
}

func (f *forecast) shows(namespace string) bool {
	_, found := slices.BinarySearch(f.shown, namespace)
	return found
}

func (f *forecast) plan() (*Plan, error) {
	edits := slices.DeleteFunc(f.stage.edits(), func(e edit) bool { return !f.shows(e.ref.Home()) })
	objects, err := objectChanges(edits, f.tenantOf)
	if err != nil {
		return nil, err
	}
	f.change = impact.Compare(networkState(f.present), networkState(f.stage.world))
	var problems problemList
	for _, name := range f.shown {
		for _, p := range f.problemsOf(name) {
			problems.add(name, newProblem(p))
		}
	}
	p := &Plan{
		Objects: objects, Connections: f.connections(), Problems: problems.all(), Warnings: f.warnings(edits),
		Notes: f.notes(),
	}
	p.Changed = len(p.Objects)+len(p.Connections) > 0
	return p, nil
}

// tenantOf gives a namespace's tenant after the change or, if it has none then, before it.
func (f *forecast) tenantOf(name string) string {
	for _, w := range []*world{f.stage.world, f.present} {
		if namespace := namespaceIn(w.Objects, name); namespace != nil && namespace.Labels[labels.Tenant] != "" {
			return namespace.Labels[labels.Tenant]
		}
	}
	return ""
}

func (f *forecast) notes() []string {
	notes := f.present.remarks()
	if home := f.present.view.Home; !f.present.offline && namespaceIn(f.present.Objects, home) == nil {
		notes = append(notes, fmt.Sprintf("namespace %s does not exist, so this is what a new installation would do; "+
			"if hedgerow runs elsewhere, name its namespace with --namespace", home))
	}
	if f.present.rejected && f.what.config == nil {
		instead := "this plan uses the config in force, revision " + state.Revision(f.present.state.Text)
		if f.present.view.Config == nil {
			instead = "no config is in force"
		}
		notes = append(notes, fmt.Sprintf("ConfigMap %s/%s is rejected, and %s; hedgerow status says why",
			f.present.view.Home, model.ConfigName, instead))
	}
	var foreign []string
	for _, object := range f.present.Foreign {
		if object.Namespace == "" || f.shows(object.Namespace) {
			foreign = append(foreign, object.Product+" "+object.Kind)
		}
	}
	if len(foreign) > 0 {
		notes = append(notes, "connections are judged by NetworkPolicies alone, and these may overrule them: "+
			some(sortedSet(foreign)))
	}
	return notes
}

// problemList lists each problem once, in the order of first mention.
type problemList struct {
	problems []PlanProblem
	index    map[Problem]int
}

func (l *problemList) add(namespace string, problem Problem) {
	i, known := l.index[problem]
	if !known {
		if l.index == nil {
			l.index = map[Problem]int{}
		}
		i = len(l.problems)
		l.index[problem], l.problems = i, append(l.problems, PlanProblem{Problem: problem})
	}
	l.problems[i].Namespaces = append(l.problems[i].Namespaces, namespace)
}

func (l *problemList) all() []PlanProblem { return append([]PlanProblem{}, l.problems...) }
