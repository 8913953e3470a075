package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// world is one question's copy of a Source, in which plans can be rehearsed.
type world struct {
	inventory.Inventory
	offline bool

	// These are zero in a cluster that was read without the planner's need. The view's Cluster is Objects.
	view  model.View
	state state.State
	// rejected means that the ConfigMap is invalid or missing, so that the view has the last accepted config, or none.
	rejected bool

	notes []string
	// visited holds the namespaces that serve has looked at, and rehearsed those that it had to serve.
	visited   map[string]bool
	rehearsed []string
}

// fork returns a world that starts as this one, under the given config. This one must not change while it is in use.
func (w *world) fork(cfg *config.Config) *world {
	fork := *w
	fork.Objects, fork.state.Config = w.Objects.Fork(), cfg
	fork.view.Environment, fork.view.Cluster = fork.state.Environment(w.view.Home), fork.Objects
	fork.notes, fork.visited, fork.rehearsed = slices.Clone(w.notes), maps.Clone(w.visited), slices.Clone(w.rehearsed)
	return &fork
}

// serve gives the namespaces of files what the daemon would, unless they show that it has been there. A cluster is
// left as it is: what is enforced there is what stands.
func (w *world) serve(ctx context.Context, names ...string) error {
	if !w.offline {
		return nil
	}
	if w.visited == nil {
		w.visited = map[string]bool{}
	}
	for _, name := range names {
		if w.visited[name] {
			continue
		}
		w.visited[name] = true
		if !w.awaitsDaemon(name) {
			continue
		}
		// A client's egress mirrors the fences that are on record in its brokers' namespaces.
		if namespace := namespaceIn(w.Objects, name); namespace != nil {
			if err := w.serve(ctx, labels.Parse(namespace.Labels, nil).Clients...); err != nil {
				return err
			}
		}
		outcome, err := w.converge(ctx, name)
		if err != nil {
			return err
		}
		w.rehearsed = append(w.rehearsed, name)
		for _, problem := range outcome.Problems {
			if !problem.Warning {
				w.notes = append(w.notes, fmt.Sprintf("%s would not be ready (%s): %s", name, problem.Reason, problem.Message))
			}
		}
	}
	return nil
}

// converge rehearses a namespace's plan to its end.
func (w *world) converge(ctx context.Context, name string) (plan.Outcome, error) {
	outcome := plan.Converge(ctx, w.view, name, w.Objects)
	if len(outcome.Failed) > 0 {
		return outcome, fmt.Errorf("rehearse %s in namespace %s: %w", outcome.Failed[0].Ref(), name, outcome.Failed[0].Err)
	}
	return outcome, ctx.Err()
}

// awaitsDaemon reports whether a namespace asks for something, and has neither a condition nor an owned object.
func (w *world) awaitsDaemon(name string) bool {
	namespace := namespaceIn(w.Objects, name)
	asks := w.view.Lister(name) != ""
	if namespace == nil {
		return asks
	}
	asks = asks || hasOwnLabel(namespace)
	return asks && readyCondition(namespace).Type == "" && !slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool {
		return kind.Info().Ownership != model.NotOwned &&
			slices.ContainsFunc(w.Objects.List(model.Query{Kind: kind, Scope: name}), model.Labelled)
	})
}

func hasOwnLabel(namespace *corev1.Namespace) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(namespace.Labels)), labels.IsOwn)
}

// remarks says what was assumed in reading files. It is never nil.
func (w *world) remarks() []string {
	remarks := []string{}
	if len(w.rehearsed) > 0 {
		under := "the config"
		if w.state.Text == config.BuiltinText {
			under = "the built-in config (the files hold none)"
		}
		remarks = append(remarks, fmt.Sprintf("the files lack hedgerow's policies for %s, so those were worked out from "+
			"the labels and %s", some(slices.Sorted(slices.Values(w.rehearsed))), under))
		if len(w.view.DNS) == 0 {
			remarks = append(remarks, "the files hold no DNS Service, so no egress to it was added; "+
				"add kube-system/kube-dns to them")
		}
		if len(w.view.APIServer) == 0 {
			remarks = append(remarks, "the files hold no address of the API server, so no egress to it was added; "+
				"add the Service default/kubernetes and its EndpointSlice to them")
		}
	}
	return append(remarks, w.notes...)
}

// network evaluates the policies of the named namespaces, as they stand now.
func (w *world) network(names ...string) *reach.Network {
	var namespaces []*corev1.Namespace
	var policies []*networkingv1.NetworkPolicy
	for _, name := range sortedSet(names) {
		if namespace := namespaceIn(w.Objects, name); namespace != nil {
			namespaces = append(namespaces, namespace)
		}
		for _, policy := range w.Objects.List(model.Query{Kind: model.NetworkPolicy, Scope: name}) {
			policies = append(policies, policy.(*networkingv1.NetworkPolicy))
		}
	}
	return reach.New(namespaces, policies)
}
