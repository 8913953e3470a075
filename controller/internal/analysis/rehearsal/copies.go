package rehearsal

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// standInField is all the content of a source that was not read, and so of its copies.
const standInField = "hedgerow-stand-in"

// StandsIn reports whether an object, which may be nil, is a source or a copy whose content is not known.
func StandsIn(obj resource.Object) bool { return resource.Field(obj, standInField) != nil }

// fetchCopies adds the sources and the copies that the config names, or has named. A source that the files lack, or
// that the caller may not read, is taken to exist.
func (w *World) fetchCopies(ctx context.Context) error {
	known, absent := w.UnreadCopies(), sets.New[string]()
	for _, ref := range all.Features.WatchesIn(w.View.Environment) {
		if ref.Kind.Phase() != resource.PhaseCopy {
			continue
		}
		if err := w.listCopies(ctx, ref.Kind); err != nil {
			return err
		}
		ref.Name = ref.Kind.Info().Only
		if ref.Namespace == "" || w.Objects.Get(ref) != nil {
			continue
		}
		if w.Offline() {
			absent.Insert(ref.String() + " in " + ref.Namespace)
		} else if w.copies[ref.Kind] || w.Objects.Namespace(ref.Namespace) == nil {
			continue
		}
		standIn := ref.Kind.NewCustom(metav1.ObjectMeta{Name: ref.Name})
		standIn.SetNamespace(ref.Namespace)
		standIn.Object[standInField] = true
		w.Objects.Put(ref.Kind, standIn)
	}
	if len(absent) > 0 {
		w.Note("the files lack these sources of copies, which are taken to exist: %s", inventory.Some(sets.List(absent)))
	}
	if unread := sets.New(w.UnreadCopies()...).Delete(known...); len(unread) > 0 {
		w.Note("you may not list these, so they are taken to exist, with every copy that the config in force asks for: %s",
			inventory.Some(sets.List(unread)))
	}
	return nil
}

// listCopies reads the objects of one kind and name, in every namespace, unless the world has them.
func (w *World) listCopies(ctx context.Context, kind resource.Kind) (err error) {
	if _, tried := w.copies[kind]; tried {
		return nil
	}
	var objects []resource.Object
	if w.Offline() {
		objects, err = w.files.Named(kind)
	} else {
		objects, err = w.Cluster.Client.List(ctx, model.Read{Kind: kind})
	}
	if errors.Is(err, model.ErrNotServed) {
		w.Objects.Withdraw(kind)
	} else if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	copies := map[resource.Kind]bool{kind: !apierrors.IsForbidden(err)}
	maps.Copy(copies, w.copies)
	w.copies = copies
	for _, obj := range objects {
		w.Objects.Put(kind, obj)
	}
	return nil
}

// UnreadCopies names, sorted, the copied objects that the caller may not list.
func (w *World) UnreadCopies() (names []string) {
	for kind, read := range w.copies {
		if !read {
			names = append(names, resource.Ref{Kind: kind, Name: kind.Info().Only}.String())
		}
	}
	slices.Sort(names)
	return names
}

// assumeCopies gives each namespace those of its copies that the caller may not list.
func (w *World) assumeCopies(ctx context.Context) {
	if len(w.UnreadCopies()) == 0 {
		return
	}
	for _, namespace := range w.Objects.All(resource.Namespace) {
		for _, change := range plan.Answered(ctx, w.View, namespace.GetName(), w.Objects).Changes {
			if change.Verb == model.Create && StandsIn(change.After) {
				w.Objects.Put(change.Kind, change.After)
			}
		}
	}
}

// syncSources makes the sources and copies among a world's files those of the next one's.
func (w *World) syncSources(next *manifests) error {
	for kind := range w.copies {
		old, errOld := w.files.Named(kind)
		objects, err := next.Named(kind)
		if err = errors.Join(errOld, err); err != nil {
			return err
		}
		for _, obj := range old {
			w.Objects.Remove(resource.RefTo(kind, obj))
		}
		for _, obj := range objects {
			w.Objects.Put(kind, obj)
		}
	}
	w.files = next
	return nil
}
