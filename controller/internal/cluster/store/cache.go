package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	scopeIndex = "scope"
	// discoveryPeriod is how often the server is asked again for a WhenDiscovered kind that it lacks or refuses.
	discoveryPeriod = 3 * time.Second
)

// kindCache is the informer of one kind, and the daemon's writes that it has not seen yet.
type kindCache struct {
	store *Store
	kind  resource.Kind
	// set is what is watched: the kind, or one object of it.
	set      resource.Ref
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
	terms    terms
	pool     resource.Pool
	ledger   ledger

	mu      sync.Mutex
	assumed map[string]map[string]write // by namespace and name
	writing map[resource.Ref][]Event    // the events of the objects that are being written
	trouble error                       // why the last list or watch failed
	refused error                       // the last refusal by RBAC, until a watch is granted
	lockout lockout
}

func (s *Store) newCache(set resource.Ref, terms terms) (*kindCache, error) {
	kind := set.Kind
	c := &kindCache{
		store: s, kind: kind, set: set, terms: terms,
		pool: resource.NewPool(), ledger: ledger{kind: kind, trimmer: s.trimmer},
		assumed: map[string]map[string]write{}, writing: map[resource.Ref][]Event{},
	}
	source := &cache.ListWatch{ListWithContextFunc: c.page, WatchFuncWithContext: c.watch}
	example := kind.New()
	// With a version in its example, the informer would drop the events of a kind's other one.
	example.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	c.informer = cache.NewSharedIndexInformer(source, example, 0, cache.Indexers{
		scopeIndex: func(obj any) ([]string, error) { return kind.Scopes(obj.(resource.Object)), nil },
	})
	transform := func(obj any) (any, error) { return c.admit(obj.(resource.Object)), nil }
	if err := c.informer.SetTransform(transform); err != nil {
		return nil, err
	}
	// The informer would log each failure again, and every few seconds.
	if err := c.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {}); err != nil {
		return nil, err
	}
	_, err := c.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { c.observe(Event{New: unwrap(obj)}) },
		UpdateFunc: func(old, obj any) { c.observe(Event{Old: unwrap(old), New: unwrap(obj)}) },
		DeleteFunc: func(obj any) {
			if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
				obj = tombstone.Obj
			}
			c.ledger.remove(unwrap(obj))
			c.observe(Event{Old: unwrap(obj)})
		},
	})
	return c, err
}

// watch starts one for the informer. It waits itself for a WhenDiscovered kind to be served and allowed, since the
// informer would come to ask only twice a minute.
func (c *kindCache) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	for {
		stream, err := c.store.client.Watch(ctx, model.ReadOf(c.set), options)
		if err == nil && options.SendInitialEvents != nil {
			c.ledger.reset()
		}
		// A server that cannot stream a list says "invalid", and the informer then lists.
		if !apierrors.IsInvalid(err) {
			c.note(ctx, err)
		}
		if c.kind.Info().Watch != resource.WhenDiscovered || !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return stream, err
		}
		select {
		case <-time.After(discoveryPeriod):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// page lists for the informer, which would cut the objects down only when it had them all.
func (c *kindCache) page(ctx context.Context, options metav1.ListOptions) (_ runtime.Object, err error) {
	if options.Continue == "" {
		c.ledger.reset()
	}
	list := &metainternalversion.List{}
	list.ListMeta, err = c.store.client.Page(ctx, model.ReadOf(c.set), options, func(obj resource.Object) error {
		list.Items = append(list.Items, c.admit(obj))
		return nil
	})
	if err != nil {
		c.note(ctx, err)
	}
	return list, err
}

// admit gives what the informer holds for an object. The objects of a list come by twice.
func (c *kindCache) admit(obj resource.Object) resource.Object {
	if _, done := obj.(*entry); done || resource.IsStub(obj) {
		return obj
	}
	if _, owned := c.kind.Owner(obj); !owned && !c.terms.reads(c.kind, obj.GetNamespace()) {
		return resource.Bare(c.kind.New(), obj) // Only its name can be in the way.
	}
	return c.ledger.admit(c.pool.Share(c.kind, c.store.trim(c.kind, obj)))
}

// note logs that the kind cannot be followed, or can again, once each time that changes.
func (c *kindCache) note(ctx context.Context, err error) {
	if ctx.Err() != nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return
	}
	c.mu.Lock()
	troubled, refused, lost := c.trouble != nil, c.refused != nil, c.lockout.err != nil
	absenceChanged := apierrors.IsNotFound(c.trouble) != apierrors.IsNotFound(err)
	c.lockout.note(err, time.Now())
	if c.trouble = err; err == nil || apierrors.IsForbidden(err) {
		c.refused = err
	}
	changed, lostNow := refused != (c.refused != nil), !lost && c.lockout.err != nil
	c.mu.Unlock()
	if lostNow || absenceChanged {
		c.store.announce(c.kind, "")
	}
	if changed {
		c.announceSign()
	}
	log := c.store.logAbout(c.kind)
	switch {
	case troubled == (err != nil):
		return
	case err == nil:
		log.Info("following the cluster again")
	case apierrors.IsNotFound(err):
		// An API is served a little later than it is defined, and stops a little sooner.
		log.Debug("the API is not served")
	default:
		log.Error("cannot follow the cluster, and will keep trying: " + kube.Explain(err))
	}
	c.store.announce(c.kind, "")
}

// refusal says why the daemon may not follow what is cached, or is nil.
func (c *kindCache) refusal() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refused
}

// announceSign tells that what Lookup says has changed, if the cache is a sign's.
func (c *kindCache) announceSign() {
	if slices.Contains(c.store.signs, c.set) {
		sign := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: c.set.Namespace, Name: c.set.Name}}
		c.store.Handle(Event{Kind: c.kind, New: sign})
	}
}

// synced returns nil once the kind has been listed, for as long as the daemon may follow it.
func (c *kindCache) synced() error {
	listed := c.informer.HasSynced()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.kind.Info().Watch == resource.WhenDiscovered && apierrors.IsNotFound(c.trouble):
		return model.ErrNotServed
	case listed && c.lockout.err != nil:
		return fmt.Errorf("%w: %s", errLost, kube.Explain(c.lockout.err))
	case listed:
		return nil
	case c.trouble == nil:
		return model.ErrUnlisted
	default:
		return fmt.Errorf("it cannot be listed: %s", kube.Explain(c.trouble))
	}
}

func (c *kindCache) observe(event Event) {
	if c.held(event) {
		return
	}
	var undone resource.Object
	event.Kind = c.kind
	event.OwnWrite, undone = c.seen(event)
	if c.kind == resource.Definition {
		c.store.signal()
	}
	c.store.Handle(event)
	if undone != nil {
		c.store.Handle(Event{Kind: c.kind, Old: undone, New: event.New})
	}
}

func (c *kindCache) cached(namespace, name string) resource.Object {
	item, _, _ := c.informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	return unwrap(item)
}

// get and list look at the assumed writes first: one that is forgotten a moment later is in the informer by then.
func (c *kindCache) get(namespace, name string) resource.Object {
	c.mu.Lock()
	w, assumed := c.assumed[namespace][name]
	c.mu.Unlock()
	switch {
	case !assumed || c.passed(w):
		return c.cached(namespace, name)
	case w.deleted:
		return nil
	default:
		return w.object
	}
}

func (c *kindCache) list(query model.Query) []resource.Object {
	writes := c.assumedIn(query)
	items, _ := c.informer.GetIndexer().ByIndex(scopeIndex, query.Scope) // It fails only for an unknown index.
	found := objects(items)
	for _, w := range writes {
		found = slices.DeleteFunc(found, func(obj resource.Object) bool { return obj.GetName() == w.object.GetName() })
		if !w.deleted {
			found = append(found, w.object)
		}
	}
	return resource.SortByName(slices.DeleteFunc(found, func(obj resource.Object) bool { return !query.Matches(obj) }))
}
