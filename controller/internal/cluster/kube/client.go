// Package kube talks to the API server: one way to list, watch, read and write every kind.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// requestTimeout bounds every request but a watch, so that a lost connection cannot hold a worker.
const requestTimeout = 30 * time.Second

// pageSize is client-go's.
const pageSize = 500

// Client reaches one API server. It is safe for concurrent use.
type Client struct {
	home       string
	config     *rest.Config
	connection *http.Client
	// kinds holds a *rest.RESTClient for each resource.Kind that has been used.
	kinds sync.Map
	// versions maps a resource.Kind to the one of its Versions that the server has.
	versions sync.Map
	// large is held while a large item of a list is decoded and visited.
	large sync.Mutex
}

// New returns a client for a cluster in which the daemon lives in the namespace home. Unless the config sets a rate,
// nothing is throttled here: the server's own flow control knows better.
func New(config *rest.Config, home string) (*Client, error) {
	config = rest.CopyConfig(config)
	if config.QPS > 0 { // All kinds share one limit.
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, max(config.Burst, int(config.QPS), 1))
	} else {
		config.RateLimiter, config.QPS = nil, -1
	}
	_, _, badHost := rest.DefaultServerUrlFor(config)
	connection, err := rest.HTTPClientFor(config)
	if err := cmp.Or(err, badHost); err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", config.Host, err)
	}
	return &Client{home: home, config: config, connection: connection}, nil
}

// restClient speaks protobuf for a kind with a wireType, and JSON for any other.
func (c *Client) restClient(kind resource.Kind) *rest.RESTClient {
	if client, made := c.kinds.Load(kind); made {
		return client.(*rest.RESTClient)
	}
	config, version := dynamic.ConfigFor(c.config), kind.Info().GroupVersion
	if example := wireType(kind); example != nil {
		scheme := runtime.NewScheme()
		scheme.AddKnownTypes(version, example)
		scheme.AddKnownTypes(metav1.SchemeGroupVersion, &metav1.PartialObjectMetadata{})
		metav1.AddToGroupVersion(scheme, version)
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		if !kind.Typed() {
			config.NegotiatedSerializer = viaWireType{NegotiatedSerializer: config.NegotiatedSerializer, kind: kind}
		}
		config.ContentType = runtime.ContentTypeProtobuf
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	if kind.Holds("Secret") {
		config.WarningHandlerWithContext = rest.NoWarnings{} // They would be logged, and may quote it.
	}
	if config.GroupVersion, config.APIPath = &version, "/apis"; version.Group == "" {
		config.APIPath = "/api"
	}
	// It fails only for a bad host, which New has refused.
	client, _ := rest.RESTClientForConfigAndClient(config, c.connection)
	c.kinds.Store(kind, client)
	return client
}

func (c *Client) request(method string, kind resource.Kind, namespace string) *rest.Request {
	return c.restClient(kind).Verb(method).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Info().Resource)
}

// listRequest starts a list or a watch of what a read asks for, among the objects that make up its kind.
func (c *Client) listRequest(read model.Read, options metav1.ListOptions) *rest.Request {
	info := read.Kind.Info()
	if info.AtHome {
		info.Namespace = c.home
	}
	if name := cmp.Or(read.Name, info.Only); name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
	}
	options.LabelSelector = cmp.Or(read.Selector, info.Selector)
	request := c.request("GET", read.Kind, cmp.Or(read.Namespace, info.Namespace))
	if read.Kind == resource.Definition { // Only its metadata is asked for, since a schema can be a megabyte.
		as := ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
		if !options.Watch {
			as += "List"
		}
		request.SetHeader("Accept", runtime.ContentTypeProtobuf+as+","+runtime.ContentTypeJSON+as+","+runtime.ContentTypeJSON)
	}
	if !read.Kind.Typed() && !options.Watch {
		request.SetHeader("Accept", runtime.ContentTypeJSON) // Page decodes protobuf only into a Go type.
	}
	return request.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// Watch watches what a read asks for.
func (c *Client) Watch(ctx context.Context, read model.Read, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	var stream watch.Interface
	err := c.inServedVersion(ctx, read.Kind, func(kind resource.Kind) (err error) {
		read.Kind = kind
		stream, err = c.listRequest(read, options).Watch(ctx)
		return err
	})
	return stream, err
}

// Each lists what a read asks for, page by page unless it is advisory. No namespace means all of them. Even one object
// by name needs the right to list, as the daemon's watch of that object does.
func (c *Client) Each(ctx context.Context, read model.Read, visit Visit) error {
	options := metav1.ListOptions{Limit: pageSize}
	if read.Advisory {
		// API: any other list first waits for the server's cache to catch up, which for a quiet kind takes up to 100 ms.
		options = metav1.ListOptions{ResourceVersion: "0"}
	}
	for {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := c.Page(ctx, read, options, visit)
		if cancel(); err != nil || page.Continue == "" {
			return err
		}
		options.Continue = page.Continue
	}
}

// List is Each, and returns the objects sorted by name. The error is model.ErrNotServed for an optional kind that the
// cluster lacks.
func (c *Client) List(ctx context.Context, read model.Read) (objects []resource.Object, err error) {
	err = c.Each(ctx, read, func(obj resource.Object) error {
		objects = append(objects, obj)
		return nil
	})
	switch watch := read.Kind.Info().Watch; {
	case err == nil:
		return resource.SortByName(objects), nil
	// RBAC refuses before the server looks whether there is such an API.
	case watch == resource.WhenDefined && apierrors.IsForbidden(err) && c.undiscovered(ctx, read.Kind),
		(watch == resource.WhenDefined || watch == resource.WhenDiscovered) && apierrors.IsNotFound(err):
		return nil, model.ErrNotServed
	}
	return nil, fmt.Errorf("list %s: %w", read.Kind.Resource(), err)
}

// Read answers a live read with whole objects. One object by name needs the right to get.
func (c *Client) Read(ctx context.Context, read model.Read) (answer model.Answer) {
	if read.Name == "" {
		answer.Objects, answer.Err = c.List(ctx, read)
		return answer
	}
	obj := read.Kind.New()
	err := c.request("GET", read.Kind, read.Namespace).Name(read.Name).Timeout(requestTimeout).Do(ctx).Into(obj)
	if err == nil {
		answer.Objects = []resource.Object{obj}
	} else if !apierrors.IsNotFound(err) {
		answer.Err = err
	}
	return answer
}
