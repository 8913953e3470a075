package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// requests bounds those that are in flight.
const requests = 8

// Cluster holds the clients with which a command reads a cluster.
type Cluster struct {
	// Home is the daemon's namespace.
	Home   string
	Client *kube.Client
	Lease  *election.Observer
}

// Connect prepares the clients. It sends no request.
func Connect(config *rest.Config, home string) (*Cluster, error) {
	client, clientErr := kube.New(config, home)
	lease, leaseErr := election.NewObserver(config, home)
	if err := cmp.Or(clientErr, leaseErr); err != nil {
		return nil, err
	}
	return &Cluster{Home: home, Client: client, Lease: lease}, nil
}

// InstallAdvice is the next step when the daemon is not found.
const InstallAdvice = "install hedgerow, or name the daemon's namespace with --namespace"

// ReadConfigMaps reads only the daemon's two ConfigMaps, of which at least one must exist.
func (c *Cluster) ReadConfigMaps(ctx context.Context) (ConfigMaps, error) {
	objects, err := snapshot.LoadOnly(ctx, c.Client.List,
		resource.Ref{Kind: resource.Config}, resource.Ref{Kind: resource.State}, resource.Ref{Kind: resource.Archive})
	if err != nil {
		return ConfigMaps{}, err
	}
	found, err := c.ConfigMaps(objects)
	if err == nil && !found.Exist {
		err = fmt.Errorf("namespace %s has neither ConfigMap %s nor %s; %s",
			c.Home, resource.ConfigName, resource.StateName, InstallAdvice)
	}
	return found, err
}

// Need says how much of a cluster a question is about.
type Need struct {
	// Namespaces are those whose policies, workloads, Services and foreign objects are read. None means all.
	Namespaces []string
	// Planner asks for all that the daemon watches, in every namespace, but for the objects that the config names.
	Planner bool
	// Extras are read in every namespace. With any, so are other people's ConfigMaps.
	Extras []schema.GroupKind
}

// reader fills an inventory from concurrent requests.
type reader struct {
	client *kube.Client
	need   Need
	shared Sharer
	group  *errgroup.Group
	mu     sync.Mutex
	*Inventory
}

// Read reads all that is needed, or fails: an answer from a part would be wrong.
func (c *Cluster) Read(ctx context.Context, need Need) (*Inventory, error) {
	found, err := c.read(ctx, need)
	switch {
	case !apierrors.IsForbidden(err):
		return found, err
	case need.Planner || len(need.Namespaces) == 0:
		return nil, kube.Advise(err, "this needs a view of the whole cluster, so ask a platform admin to run it")
	}
	return nil, kube.Advise(err, "check the namespace's name, or ask for the role view there")
}

func (c *Cluster) read(ctx context.Context, need Need) (*Inventory, error) {
	r := &reader{client: c.Client, need: need, Inventory: &Inventory{}}
	kinds := append(workloadKinds(), resource.Pod, resource.Service)
	var err error
	if need.Planner {
		r.Objects, err = snapshot.Load(ctx, c.Client.List)
	} else {
		// The state names the network plugin, and the config is a rollout's candidate. An answer goes on without them, or
		// a tier, if they may not be read.
		refs := []resource.Ref{
			{Kind: resource.State, Name: resource.StateName}, {Kind: resource.Config, Name: resource.ConfigName},
		}
		for _, kind := range tier.Kinds() {
			refs = append(refs, resource.Ref{Kind: kind})
		}
		r.Objects, err = snapshot.LoadOnly(ctx, c.Client.List, refs...)
		kinds = append(kinds, resource.NetworkPolicy)
	}
	if err != nil {
		return nil, err
	}
	foreign := foreignKinds()
	for _, kind := range tier.Kinds() {
		// The server may still have it in a version that hedgerow does not know.
		if errors.Is(r.Objects.Served(kind), model.ErrNotServed) {
			foreign[kind.Info().GroupVersion.WithKind(kind.String()).GroupKind()] = foreignKind{product: "Kubernetes"}
		}
	}
	r.group, ctx = errgroup.WithContext(ctx)
	r.group.SetLimit(requests)

	scopes := slices.Compact(slices.Sorted(slices.Values(need.Namespaces)))
	if len(scopes) == 0 {
		scopes = []string{metav1.NamespaceAll}
	}
	for _, namespace := range scopes {
		if need.Planner {
			configMaps := model.Read{Kind: resource.ConfigMap, Namespace: namespace}
			if need.Extras == nil {
				configMaps.Selector = labels.ManagedBy + "=" + labels.Manager
			}
			r.read(ctx, configMaps)
		} else {
			r.read(ctx, model.Read{Kind: resource.Namespace, Name: namespace})
		}
		for _, kind := range kinds {
			r.read(ctx, model.Read{Kind: kind, Namespace: namespace})
		}
		r.readCustomWorkloads(ctx, namespace)
	}
	r.readForeign(ctx, foreign, scopes)
	for kind := range sets.New(need.Extras...) {
		r.readExtras(ctx, kind)
	}
	if err := r.group.Wait(); err != nil {
		return nil, err
	}
	r.tidy()
	return r.Inventory, nil
}

// start fetches objects in the background, and hands them over one at a time.
func (r *reader) start(fetch func() ([]resource.Object, error), keep func(resource.Object)) {
	r.group.Go(func() error {
		objects, err := fetch()
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, obj := range objects {
			obj.SetManagedFields(nil)
			r.shared.Share(obj)
			keep(obj)
		}
		return err
	})
}

func (r *reader) read(ctx context.Context, read model.Read) {
	r.start(func() ([]resource.Object, error) {
		answer := r.client.Read(ctx, read)
		return answer.Objects, answer.Err
	}, func(obj resource.Object) { r.Objects.Put(read.Kind, obj) })
}

func (r *reader) readForeign(ctx context.Context, kinds map[schema.GroupKind]foreignKind, scopes []string) {
	for kind, foreign := range kinds {
		where := scopes
		switch {
		case !foreign.namespaced:
			where = []string{metav1.NamespaceAll}
		case foreign.product == Istio && scopes[0] != metav1.NamespaceAll:
			where = append(slices.Clone(scopes), model.IstioRoot)
		}
		for _, namespace := range where {
			r.survey(ctx, kind, namespace, func(err error) error {
				if r.need.Planner {
					return err
				}
				r.Unlisted = append(r.Unlisted, kind) // Its objects would only have been named in a caveat.
				return nil
			}, func(obj resource.Object) {
				r.Foreign = append(r.Foreign, Foreign{foreign.product, kind.Kind, obj.GetNamespace(), obj.GetName()})
			})
		}
	}
}

// survey is start for a kind that the cluster may lack. If it may not be listed, forbidden decides whether to go on.
func (r *reader) survey(
	ctx context.Context, kind schema.GroupKind, namespace string, forbidden func(error) error, keep func(resource.Object),
) {
	r.start(func() ([]resource.Object, error) {
		objects, err := r.client.Survey(ctx, kind, namespace)
		if !apierrors.IsForbidden(err) {
			return objects, err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		return nil, forbidden(err)
	}, keep)
}
