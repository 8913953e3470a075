package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Survey lists a kind that has no descriptor, in the version that the server prefers, in one namespace or in all. A
// kind that is not served has no objects. Discovery goes first, since RBAC would refuse before it looked for the API.
func (c *Client) Survey(ctx context.Context, kind schema.GroupKind, namespace string) ([]resource.Object, error) {
	var group metav1.APIGroup
	if kind.Group == "" {
		group.Versions = []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	} else if err := c.discover(ctx, "/apis/"+kind.Group, &group); err != nil {
		return nil, fmt.Errorf("look for the API of %s: %w", kind, err)
	}
	for _, version := range group.Versions {
		api, err := c.served(ctx, kind.WithVersion(version.Version))
		if err != nil {
			return nil, fmt.Errorf("look for the API of %s: %w", kind, err)
		}
		if api == nil {
			continue
		}
		read := model.Read{Kind: resource.Custom(kind.Group, version.Version, kind.Kind, api.Name, resource.Descriptor{})}
		if api.Namespaced {
			read.Namespace = namespace
		}
		return c.List(ctx, read)
	}
	return nil, nil
}

// served finds a kind in discovery, which everyone may read, or returns nil.
func (c *Client) served(ctx context.Context, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	var list metav1.APIResourceList
	path := rest.DefaultVersionedAPIPath(dynamic.LegacyAPIPathResolverFunc(kind), kind.GroupVersion())
	err := c.discover(ctx, path, &list)
	for _, api := range list.APIResources {
		// A subresource has its parent's kind, but cannot be listed.
		if api.Kind == kind.Kind && slices.Contains(api.Verbs, "list") {
			return &api, nil
		}
	}
	return nil, err
}

// discover reads the description of a group, or of one version. It leaves into empty for one that does not exist.
func (c *Client) discover(ctx context.Context, path string, into runtime.Object) error {
	request := c.restClient(resource.Namespace).Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON)
	text, err := request.Timeout(requestTimeout).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// undiscovered reports whether discovery says that a kind is not served.
func (c *Client) undiscovered(ctx context.Context, kind resource.Kind) bool {
	return !slices.ContainsFunc(kind.Versions(), func(kind resource.Kind) bool {
		api, err := c.served(ctx, kind.Info().GroupVersion.WithKind(kind.String()))
		return api != nil || err != nil
	})
}
