package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// inUse gives a kind in the version in which it was last listed or watched.
func (c *Client) inUse(kind resource.Kind) resource.Kind {
	if found, ok := c.versions.Load(kind); ok {
		return found.(resource.Kind)
	}
	return kind
}

// inServedVersion starts a list or a watch in the version in use, or else in the kind's other one. An edit of a
// definition ends the watches of its objects, so an informer follows the change at once.
func (c *Client) inServedVersion(ctx context.Context, kind resource.Kind, start func(resource.Kind) error) error {
	if kind.Info().Watch == resource.WhenDiscovered {
		served, err := c.discovered(ctx, kind)
		if err != nil {
			return err
		}
		return withRule(served, start(served))
	}
	first := c.inUse(kind)
	err := start(first)
	for _, other := range kind.Versions() {
		if other == first || !apierrors.IsNotFound(err) {
			continue
		}
		if err = start(other); err == nil {
			c.versions.Store(kind, other)
		}
	}
	return err
}

// inVersionInUse gives a change as the server can take it. Its object may have been read in another version.
func (c *Client) inVersionInUse(change model.Change) model.Change {
	older := change.Kind.Info().OlderVersion
	if change.Kind = c.inUse(change.Kind); older != "" && change.After != nil {
		change.After = change.After.DeepCopyObject().(resource.Object)
		change.After.GetObjectKind().SetGroupVersionKind(change.Kind.Info().GroupVersion.WithKind(change.Kind.String()))
	}
	return change
}
