// Package kube talks to the API server: one way to list, watch, read and write every kind in the model.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// requestTimeout bounds every request but a watch, so that a lost connection cannot hold a worker.
const requestTimeout = 30 * time.Second

// Client reaches one API server. It is safe for concurrent use.
type Client struct {
	home   string
	scheme *runtime.Scheme
	groups map[schema.GroupVersion]*rest.RESTClient
	// definitions gets only metadata: a schema can be a megabyte.
	definitions metadata.ResourceInterface
	// large is held while a large item of a list is decoded and visited.
	large sync.Mutex
}

// New returns a client for a cluster in which the daemon lives in the namespace home. Unless the config sets a rate,
// nothing is throttled here: the server's own flow control knows better.
func New(config *rest.Config, home string) (*Client, error) {
	c := &Client{home: home, scheme: runtime.NewScheme(), groups: map[schema.GroupVersion]*rest.RESTClient{}}
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, discoveryv1.AddToScheme,
		networkingv1.AddToScheme, rbacv1.AddToScheme, batchv1.AddToScheme)
	if err := types.AddToScheme(c.scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.RateLimiter = flowcontrol.NewFakeAlwaysRateLimiter()
	if config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, max(config.Burst, int(config.QPS), 1))
	}
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", config.Host, err)
	}
	for _, kind := range model.Kinds() {
		version := kind.Info().GroupVersion
		if c.groups[version], err = rest.RESTClientForConfigAndClient(c.configFor(kind, config), connection); err != nil {
			return nil, fmt.Errorf("set up the client of %s: %w", version, err)
		}
	}
	partial, err := metadata.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, fmt.Errorf("set up the metadata client: %w", err)
	}
	definition := model.Definition.Info()
	c.definitions = partial.Resource(definition.GroupVersion.WithResource(definition.Resource))
	return c, nil
}

func (c *Client) configFor(kind model.Kind, base *rest.Config) *rest.Config {
	config := dynamic.ConfigFor(base)
	if kind.Typed() {
		config.NegotiatedSerializer = serializer.NewCodecFactory(c.scheme).WithoutConversion()
		config.ContentType = runtime.ContentTypeProtobuf
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	config.GroupVersion, config.APIPath = new(kind.Info().GroupVersion), "/apis"
	if config.GroupVersion.Group == "" {
		config.APIPath = "/api"
	}
	return config
}

func (c *Client) request(method string, kind model.Kind, namespace string) *rest.Request {
	info := kind.Info()
	return c.groups[info.GroupVersion].Verb(method).NamespaceIfScoped(namespace, namespace != "").Resource(info.Resource)
}

// set starts a request for all the objects that make up a kind, or for the one that the reference names.
func (c *Client) set(set model.Ref, options metav1.ListOptions) *rest.Request {
	kind, info := set.Kind, set.Kind.Info()
	if set.Name != "" {
		info.Namespace, info.Only = set.Namespace, set.Name
	}
	if info.AtHome {
		info.Namespace = c.home
	}
	if info.Only != "" {
		options.FieldSelector = named(info.Only)
	}
	options.LabelSelector = info.Selector
	return withOptions(c.request("GET", kind, info.Namespace), &options)
}

func named(name string) string { return fields.OneTermEqualSelector("metadata.name", name).String() }

func withOptions(request *rest.Request, options runtime.Object) *rest.Request {
	return request.SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// Find returns an object, or nil. It needs the right to list, as the daemon's watch of that object does.
func (c *Client) Find(ctx context.Context, ref model.Ref) (found model.Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := c.Each(ctx, ref, metav1.ListOptions{}, func(obj model.Object) error {
		found = obj
		return nil
	}); err != nil {
		return nil, fmt.Errorf("list %s: %w", ref.Kind.Resource(), err)
	}
	return found, nil
}

// Watch watches a kind, or one object of it.
func (c *Client) Watch(ctx context.Context, set model.Ref, options metav1.ListOptions) (watch.Interface, error) {
	if options.Watch = true; set.Kind == model.Definition {
		return c.definitions.Watch(ctx, options)
	}
	return c.set(set, options).Watch(ctx)
}

// List returns all of a kind. The error is model.ErrNotServed for an optional kind that the cluster lacks.
func (c *Client) List(ctx context.Context, kind model.Kind) ([]model.Object, error) {
	list, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.list(ctx, kind, c.set(model.Ref{Kind: kind}, options).Timeout(requestTimeout))
	}).List(ctx, metav1.ListOptions{})
	// RBAC refuses before the server looks whether there is such an API.
	if kind.Info().Watch == model.WhenDefined &&
		(apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && c.undiscovered(ctx, kind)) {
		return nil, model.ErrNotServed
	}
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", kind.Resource(), err)
	}
	return items(list)
}

// undiscovered reports whether discovery, which everyone may read, says that a kind is not served.
func (c *Client) undiscovered(ctx context.Context, kind model.Kind) bool {
	info := kind.Info()
	text, err := c.groups[info.GroupVersion].Get().Timeout(requestTimeout).DoRaw(ctx)
	var served metav1.APIResourceList
	if err != nil || json.Unmarshal(text, &served) != nil {
		return apierrors.IsNotFound(err)
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == info.Resource })
}

// Read answers a live read with whole objects.
func (c *Client) Read(ctx context.Context, read model.Read) model.Answer {
	if read.Name == "" {
		var objects []model.Object
		if err := c.ReadEach(ctx, read, func(obj model.Object) error {
			objects = append(objects, obj)
			return nil
		}); err != nil {
			return model.Answer{Err: err}
		}
		return model.Answer{Objects: model.SortByName(objects)}
	}
	request := c.request("GET", read.Kind, read.Namespace).Timeout(requestTimeout)
	obj := read.Kind.New()
	switch err := request.Name(read.Name).Do(ctx).Into(obj); {
	case apierrors.IsNotFound(err):
		return model.Answer{}
	case err != nil:
		return model.Answer{Err: err}
	}
	return model.Answer{Objects: []model.Object{obj}}
}

func (c *Client) list(ctx context.Context, kind model.Kind, request *rest.Request) (runtime.Object, error) {
	var list runtime.Object = &unstructured.UnstructuredList{}
	if kind.Typed() {
		var err error
		if list, err = c.scheme.New(kind.Info().GroupVersion.WithKind(kind.String() + "List")); err != nil {
			return nil, err
		}
	}
	if err := request.Do(ctx).Into(list); err != nil {
		return nil, err
	}
	return list, nil
}

func items(list runtime.Object) ([]model.Object, error) {
	var objects []model.Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(model.Object))
		return nil
	})
	return model.SortByName(objects), err
}
