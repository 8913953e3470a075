// Package kube talks to the API server: one way to list, watch, read and write every kind.
package kube

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// requestTimeout bounds every request but a watch, so that a lost connection cannot hold a worker.
const requestTimeout = 30 * time.Second

// Client reaches one API server. It is safe for concurrent use.
type Client struct {
	home       string
	config     *rest.Config
	connection *http.Client
	// kinds holds a *rest.RESTClient for each resource.Kind that has been used.
	kinds sync.Map
	// definitions gets only metadata: a schema can be a megabyte.
	definitions metadata.ResourceInterface
	// large is held while a large item of a list is decoded and visited.
	large sync.Mutex
}

// New returns a client for a cluster in which the daemon lives in the namespace home. Unless the config sets a rate,
// nothing is throttled here: the server's own flow control knows better.
func New(config *rest.Config, home string) (*Client, error) {
	config = rest.CopyConfig(config)
	config.RateLimiter = flowcontrol.NewFakeAlwaysRateLimiter()
	if config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, max(config.Burst, int(config.QPS), 1))
	}
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", config.Host, err)
	}
	partial, err := metadata.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, fmt.Errorf("set up the metadata client: %w", err)
	}
	definition := resource.Definition.Info()
	definitions := partial.Resource(definition.GroupVersion.WithResource(definition.Resource))
	return &Client{home: home, config: config, connection: connection, definitions: definitions}, nil
}

// restClient speaks protobuf for a kind with a Go type, and JSON for any other.
func (c *Client) restClient(kind resource.Kind) *rest.RESTClient {
	if client, made := c.kinds.Load(kind); made {
		return client.(*rest.RESTClient)
	}
	config, version := dynamic.ConfigFor(c.config), kind.Info().GroupVersion
	if kind.Typed() {
		scheme := runtime.NewScheme()
		scheme.AddKnownTypes(version, kind.New())
		metav1.AddToGroupVersion(scheme, version)
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		config.ContentType = runtime.ContentTypeProtobuf
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	if config.GroupVersion, config.APIPath = &version, "/apis"; version.Group == "" {
		config.APIPath = "/api"
	}
	// It fails only for a bad host, which the metadata client has refused in New.
	client, _ := rest.RESTClientForConfigAndClient(config, c.connection)
	c.kinds.Store(kind, client)
	return client
}

func (c *Client) request(method string, kind resource.Kind, namespace string) *rest.Request {
	return c.restClient(kind).Verb(method).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Info().Resource)
}

// set starts a request for all the objects that make up a kind, or for the one that the reference names.
func (c *Client) set(set resource.Ref, options metav1.ListOptions) *rest.Request {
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
func (c *Client) Find(ctx context.Context, ref resource.Ref) (found resource.Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := c.Each(ctx, ref, metav1.ListOptions{}, func(obj resource.Object) error {
		found = obj
		return nil
	}); err != nil {
		return nil, fmt.Errorf("list %s: %w", ref.Kind.Resource(), err)
	}
	return found, nil
}

// Watch watches a kind, or one object of it.
func (c *Client) Watch(ctx context.Context, set resource.Ref, options metav1.ListOptions) (watch.Interface, error) {
	if options.Watch = true; set.Kind == resource.Definition {
		return c.definitions.Watch(ctx, options)
	}
	return c.set(set, options).Watch(ctx)
}

// List returns all of a kind. The error is model.ErrNotServed for an optional kind that the cluster lacks.
func (c *Client) List(ctx context.Context, kind resource.Kind) ([]resource.Object, error) {
	objects, err := c.listPages(ctx, kind, func(options metav1.ListOptions) *rest.Request {
		return c.set(resource.Ref{Kind: kind}, options)
	})
	// RBAC refuses before the server looks whether there is such an API.
	if kind.Info().Watch == resource.WhenDefined &&
		(apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && c.undiscovered(ctx, kind)) {
		return nil, model.ErrNotServed
	}
	return objects, err
}

// ListIn returns, page by page, the objects that a read with no name asks for. No namespace means all of them.
func (c *Client) ListIn(ctx context.Context, read model.Read) ([]resource.Object, error) {
	return c.listPages(ctx, read.Kind, func(options metav1.ListOptions) *rest.Request {
		options.LabelSelector = read.Selector
		return withOptions(c.request("GET", read.Kind, read.Namespace), &options)
	})
}

func (c *Client) listPages(ctx context.Context, kind resource.Kind, page func(metav1.ListOptions) *rest.Request) (
	[]resource.Object, error,
) {
	list, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (_ runtime.Object, err error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		list := &metainternalversion.List{}
		list.ListMeta, err = c.stream(ctx, kind, page(options), func(obj resource.Object) error {
			list.Items = append(list.Items, obj)
			return nil
		})
		return list, err
	}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", kind.Resource(), err)
	}
	var objects []resource.Object
	for _, item := range list.(*metainternalversion.List).Items {
		objects = append(objects, item.(resource.Object))
	}
	return resource.SortByName(objects), nil
}

// Read answers a live read with whole objects.
func (c *Client) Read(ctx context.Context, read model.Read) model.Answer {
	if read.Name == "" {
		var objects []resource.Object
		if err := c.ReadEach(ctx, read, func(obj resource.Object) error {
			objects = append(objects, obj)
			return nil
		}); err != nil {
			return model.Answer{Err: err}
		}
		return model.Answer{Objects: resource.SortByName(objects)}
	}
	request := c.request("GET", read.Kind, read.Namespace).Timeout(requestTimeout)
	obj := read.Kind.New()
	switch err := request.Name(read.Name).Do(ctx).Into(obj); {
	case apierrors.IsNotFound(err):
		return model.Answer{}
	case err != nil:
		return model.Answer{Err: err}
	}
	return model.Answer{Objects: []resource.Object{obj}}
}
