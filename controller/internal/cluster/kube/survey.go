package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// ListIn returns, page by page, the objects that a read with no name asks for. No namespace means all of them.
func (c *Client) ListIn(ctx context.Context, read model.Read) ([]model.Object, error) {
	list, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		request := c.request("GET", read.Kind, read.Namespace).Timeout(requestTimeout)
		return c.list(ctx, read.Kind, withOptions(request, &options))
	}).List(ctx, metav1.ListOptions{LabelSelector: read.Selector})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", read.Kind.Resource(), err)
	}
	return items(list)
}

// Survey lists a kind that the model lacks, in the version that the server prefers, in one namespace or in all. A kind
// that is not served has no objects. Discovery goes first, since RBAC would refuse before it looked for the API.
func (c *Client) Survey(ctx context.Context, kind schema.GroupKind, namespace string) ([]model.Object, error) {
	version, resource, err := c.discover(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("look for the API of %s: %w", kind, err)
	}
	if version == "" {
		return nil, nil
	}
	path := []string{"/apis", version, resource.Name}
	if resource.Namespaced && namespace != "" {
		path = slices.Insert(path, 2, "namespaces", namespace)
	}
	list, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page := &unstructured.UnstructuredList{}
		return page, withOptions(c.getJSON(path...), &options).Do(ctx).Into(page)
	}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list %s.%s: %w", resource.Name, kind.Group, err)
	}
	return items(list)
}

// discover finds a kind in the first version of its group that has it. The version is empty when none does.
func (c *Client) discover(ctx context.Context, kind schema.GroupKind) (string, metav1.APIResource, error) {
	var group metav1.APIGroup
	if err := c.readDiscovery(ctx, kind.Group, &group); err != nil {
		return "", metav1.APIResource{}, err
	}
	for _, version := range group.Versions {
		var served metav1.APIResourceList
		if err := c.readDiscovery(ctx, version.GroupVersion, &served); err != nil {
			return "", metav1.APIResource{}, err
		}
		for _, resource := range served.APIResources {
			// A subresource has its parent's kind, but cannot be listed.
			if resource.Kind == kind.Kind && slices.Contains(resource.Verbs, "list") {
				return version.GroupVersion, resource, nil
			}
		}
	}
	return "", metav1.APIResource{}, nil
}

// readDiscovery leaves into empty for an API that does not exist.
func (c *Client) readDiscovery(ctx context.Context, api string, into runtime.Object) error {
	text, err := c.getJSON("/apis", api).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// getJSON borrows the client of an untyped kind, which speaks JSON on any path.
func (c *Client) getJSON(path ...string) *rest.Request {
	return c.groups[model.Kiali.Info().GroupVersion].Get().AbsPath(path...).Timeout(requestTimeout)
}
