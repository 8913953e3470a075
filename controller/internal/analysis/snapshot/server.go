package snapshot

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Read answers a live read from the snapshot, which must hold that kind.
func (s *Snapshot) Read(_ context.Context, read model.Read) model.Answer {
	if read.Name != "" {
		if obj := s.Get(resource.Ref{Kind: read.Kind, Namespace: read.Namespace, Name: read.Name}); obj != nil {
			return model.Answer{Objects: []resource.Object{obj}}
		}
		return model.Answer{}
	}
	selector, err := k8slabels.Parse(read.Selector)
	if err != nil {
		return model.Answer{Err: err}
	}
	all := s.List(model.Query{Kind: read.Kind, Scope: read.Namespace})
	return model.Answer{Objects: slices.DeleteFunc(all, func(obj resource.Object) bool {
		return !selector.Matches(k8slabels.Set(obj.GetLabels()))
	})}
}

// Write makes a change in the snapshot alone. With Read, it lets plans be rehearsed to their end.
func (s *Snapshot) Write(_ context.Context, change model.Change) (resource.Object, error) {
	stored := change.After
	switch {
	case change.Removes():
		s.Remove(change.Ref())
		return stored, nil
	case change.Verb == model.Apply:
		stored = change.Kind.New()
		manifest := change.After.(*unstructured.Unstructured).Object
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, stored); err != nil {
			return nil, err
		}
	}
	s.Put(change.Kind, stored)
	return stored, nil
}
