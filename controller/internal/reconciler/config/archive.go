package config

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// archive keeps the ConfigMaps of the kind resource.Archive.
type archive struct {
	*writer.Writer
	home string
	// sound holds, by name, the resourceVersion at which a ConfigMap was last found to have its text.
	sound map[string]string
}

func (a *archive) cached() state.Archive {
	return a.Store.List(model.Query{Kind: resource.Archive, Scope: a.home})
}

// live lists the archive from the API server, since the cache may lag behind the last leader.
func (a *archive) live(ctx context.Context) (state.Archive, error) {
	return a.list(ctx, model.Read{Kind: resource.Archive})
}

func (a *archive) list(ctx context.Context, read model.Read) (found state.Archive, err error) {
	if err := a.Store.Each(ctx, read, func(obj resource.Object) error {
		found = append(found, obj)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("list the ConfigMaps of the archive: %w", err)
	}
	return found, nil
}

// text takes nothing for lost on the cache's word.
func (a *archive) text(ctx context.Context, shelf state.Shelf, hash string) (string, error) {
	if text, err := a.cached().Text(shelf, hash); err == nil {
		return text, nil
	}
	found, err := a.list(ctx, model.Read{Kind: resource.Archive, Name: shelf.Name(hash)})
	if err != nil {
		return "", err
	}
	return found.Text(shelf, hash)
}

// has reports whether the cache shows a text intact. It unpacks each version of a ConfigMap once.
func (a *archive) has(shelf state.Shelf, hash string) bool {
	cached := a.cached()
	stored := cached.Get(shelf.Name(hash))
	if stored == nil {
		return false
	}
	if a.sound[stored.Name] != stored.ResourceVersion {
		if _, err := cached.Text(shelf, hash); err != nil {
			return false
		}
		a.sound[stored.Name] = stored.ResourceVersion
	}
	return true
}

// put stores a text, in place of anything else under its name.
func (a *archive) put(ctx context.Context, shelf state.Shelf, text string) error {
	if a.has(shelf, state.Revision(text)) {
		return nil
	}
	create := model.Change{Verb: model.Create, Kind: resource.Archive, After: shelf.Encode(a.home, text)}
	_, err := a.Write(ctx, create)
	if apierrors.IsAlreadyExists(err) {
		// It may have lost its label, and with that its kind.
		var others state.Archive
		others, err = a.list(ctx, model.Read{Kind: resource.ConfigMap, Namespace: a.home, Name: create.After.GetName()})
		if err == nil {
			err = a.delete(ctx, others)
		}
		if err == nil {
			_, err = a.Write(ctx, create)
		}
	}
	if err != nil {
		return fmt.Errorf("create ConfigMap %s: %w", create.After.GetName(), err)
	}
	return nil
}

// prune deletes what a state does not name.
func (a *archive) prune(ctx context.Context, s state.State) error {
	kept := map[string]bool{}
	for _, entry := range s.History {
		kept[state.Revisions.Name(entry.Revision)] = true
	}
	if s.Rollout != nil {
		kept[state.HealthRecords.Name(s.Rollout.Health)] = true
	}
	maps.DeleteFunc(a.sound, func(name, _ string) bool { return !kept[name] })
	var unwanted state.Archive
	for _, obj := range a.cached() {
		if !kept[obj.GetName()] {
			unwanted = append(unwanted, obj)
		}
	}
	return a.delete(ctx, unwanted)
}

func (a *archive) delete(ctx context.Context, objects state.Archive) error {
	var errs []error
	for _, obj := range objects {
		if _, err := a.Write(ctx, model.Change{Verb: model.Delete, Kind: resource.Archive, Before: obj}); err != nil {
			errs = append(errs, fmt.Errorf("delete ConfigMap %s: %w", obj.GetName(), err))
		}
	}
	return errors.Join(errs...)
}
