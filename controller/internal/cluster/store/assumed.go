package store

import (
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// write is one of the daemon's own. After a delete, object is the version that was deleted.
type write struct {
	object  resource.Object
	deleted bool
}

// reached reports whether one resourceVersion is at or after another of the same resource.
func reached(version, target string) bool {
	order, err := resourceversion.CompareResourceVersion(version, target)
	return version == target || err == nil && order > 0
}

// passed reports whether the informer shows the write, or something later.
func (c *kindCache) passed(w write) bool {
	version := w.object.GetResourceVersion()
	if !reached(c.informer.GetStore().LastStoreSyncResourceVersion(), version) {
		return false
	}
	if !w.deleted {
		return true
	}
	// The answer to a delete does not tell its own resourceVersion.
	cached := c.cached(w.object.GetNamespace(), w.object.GetName())
	return cached == nil || cached.GetResourceVersion() != version
}

// holdEvents keeps an object's events back while it is being written. The watch is often quicker than the answer, and
// the daemon would take its own write for someone else's.
func (c *kindCache) holdEvents(ref resource.Ref) (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing[ref] = nil
	return func() {
		c.mu.Lock()
		held := c.writing[ref]
		delete(c.writing, ref)
		c.mu.Unlock()
		for _, event := range held {
			c.observe(event)
		}
	}
}

// held keeps an event back, and reports so, if its object is being written.
func (c *kindCache) held(event Event) bool {
	ref := resource.RefTo(c.kind, event.Objects()[0])
	c.mu.Lock()
	defer c.mu.Unlock()
	events, writing := c.writing[ref]
	if writing {
		c.writing[ref] = append(events, event)
	}
	return writing
}

func (c *kindCache) remember(w write) {
	namespace, name := w.object.GetNamespace(), w.object.GetName()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.assumed[namespace] == nil {
		c.assumed[namespace] = map[string]write{}
	}
	c.assumed[namespace][name] = w
}

func (c *kindCache) forget(namespace, name string) {
	delete(c.assumed[namespace], name)
	if len(c.assumed[namespace]) == 0 {
		delete(c.assumed, namespace)
	}
}

func (c *kindCache) assumedIn(query model.Query) []write {
	namespace := query.Scope
	if c.kind.Info().ClusterScoped {
		namespace = ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var writes []write
	for _, w := range c.assumed[namespace] {
		if !c.passed(w) {
			writes = append(writes, w)
		}
	}
	return writes
}

// seen forgets a write when its event comes, and reports whether the event holds no news. If a later version comes
// instead, as after a gap in the watch, it gives what was written: the event itself may show no change at all.
func (c *kindCache) seen(event Event) (own bool, undone resource.Object) {
	versions := event.Objects()
	latest := versions[len(versions)-1]
	c.mu.Lock()
	defer c.mu.Unlock()
	w, assumed := c.assumed[latest.GetNamespace()][latest.GetName()]
	if !assumed {
		return false, nil
	}
	ours, theirs := w.object.GetResourceVersion(), latest.GetResourceVersion()
	switch {
	case w.deleted && event.New == nil && latest.GetUID() == w.object.GetUID():
		own = true
	case reached(ours, theirs) && (w.deleted || ours != theirs):
		return true, nil // It is from before the write, whose own event is still to come.
	default:
		if own = ours == theirs && event.New != nil; !own {
			undone = w.object
		}
	}
	c.forget(latest.GetNamespace(), latest.GetName())
	return own, undone
}

// sweep forgets the writes that the informer has passed without an event. An object that was written and deleted
// during a broken watch never gets one, and the event of one that was changed again may yet come too late to be
// compared with the write. So both are made here.
func (c *kindCache) sweep() {
	var missed []Event
	c.mu.Lock()
	for namespace, writes := range c.assumed {
		for name, w := range writes {
			if !c.passed(w) {
				continue
			}
			c.forget(namespace, name)
			now := c.cached(namespace, name)
			if !w.deleted && (now == nil || now.GetResourceVersion() != w.object.GetResourceVersion()) {
				missed = append(missed, Event{Kind: c.kind, Old: w.object, New: now})
			}
		}
	}
	c.mu.Unlock()
	for _, event := range missed {
		c.store.Handle(event)
	}
}
