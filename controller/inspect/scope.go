package inspect

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// Namespaces lists the namespaces, sorted.
func (s *Source) Namespaces(ctx context.Context) ([]string, error) {
	if s.files != nil {
		return namespaceNames(s.files.Objects, s.files.state.Config), nil
	}
	namespaces, err := s.everywhere(ctx, model.Namespace)
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = namespace.GetName()
	}
	return names, err
}

// Names lists what Reach can be asked about in a namespace: its workloads, pods and Services, sorted.
func (s *Source) Names(ctx context.Context, namespace string) ([]string, error) {
	w, err := s.openNamespaces(ctx, []string{namespace})
	if err != nil {
		return nil, err
	}
	return w.endNames(namespace), nil
}

// everywhere lists a kind in all namespaces.
func (s *Source) everywhere(ctx context.Context, kind model.Kind) ([]model.Object, error) {
	if s.files != nil {
		return s.files.Objects.All(kind), nil
	}
	s.report("listing %s", kind.Resource())
	objects, err := s.cluster.client.ListIn(ctx, model.Read{Kind: kind})
	if err != nil {
		return nil, explainedError{err}
	}
	return objects, nil
}

// openNamespaces gives a world in which the namespaces exist, and have the policies that they are to be judged by.
func (s *Source) openNamespaces(ctx context.Context, names []string) (*world, error) {
	for _, name := range names {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%q is not a namespace's name; use at most 63 lower-case letters, digits and '-'", name)
		}
	}
	w, err := s.open(ctx, inventory.Need{Namespaces: names})
	if err != nil {
		return nil, err
	}
	for _, name := range sortedSet(names) {
		s.report("working out the policies of %s", name)
		if err := w.serve(ctx, name); err != nil {
			return nil, err
		}
		if namespaceIn(w.Objects, name) == nil {
			return nil, s.unknownNamespace(ctx, name)
		}
		if w.offline && !slices.Contains(w.rehearsed, name) && w.outOfDate(ctx, name) {
			w.notes = append(w.notes, fmt.Sprintf("%s is judged by its policies in the files, which are not those that its "+
				"labels and the config ask for; hedgerow plan shows the difference", name))
		}
	}
	return w, nil
}

func (w *world) outOfDate(ctx context.Context, name string) bool {
	return slices.ContainsFunc(plan.Answered(ctx, w.view, name, w.Objects).Changes,
		func(change model.Change) bool { return change.Kind == model.NetworkPolicy })
}

func (s *Source) unknownNamespace(ctx context.Context, name string) error {
	known, _ := s.Namespaces(ctx) // Whoever may not list them goes without the hint.
	if s.files != nil {
		return fmt.Errorf("namespace %q is not in the files%s; add its manifests with -f", name, spell.Hint(name, known))
	}
	return noSuchNamespace(name, known)
}
