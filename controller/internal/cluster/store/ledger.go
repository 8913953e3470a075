package store

import (
	"sync"
	"sync/atomic"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// maxMarked bounds, by weight, a namespace's objects of one kind that look like hedgerow's own, less the light ones.
const maxMarked = 16 << 20

// entry is what an informer holds for an object that may have to make room: its stub, and the object while it is kept.
type entry struct {
	resource.Object
	whole atomic.Pointer[resource.Object]
}

// unwrap gives the object, or the stub, that an informer's item stands for.
func unwrap(item any) resource.Object {
	e, ok := item.(*entry)
	if !ok {
		obj, _ := item.(resource.Object)
		return obj
	}
	if whole := e.whole.Load(); whole != nil {
		return *whole
	}
	return e.Object
}

// account is the entries of one namespace: either other people's, or those that are Marked.
type account struct {
	entries map[string]*entry
	// weight is that of all the entries, and kept that of those that are whole.
	weight, kept int
}

// ledger bounds the memory of one kind's objects. Other people's are kept a namespace at a time, and when all together
// are too many the namespace that has the most makes room, so that no tenant pushes out one that has less.
type ledger struct {
	kind    resource.Kind
	trimmer resource.Trimmer

	mu             sync.Mutex
	others, marked map[string]*account
	// kept is the sum over others.
	kept int
}

// reset is for the start of a list, which tells of no deletion.
func (l *ledger) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.others, l.marked, l.kept = nil, nil, 0
}

// admit gives what to hold for a trimmed object: itself, its stub, or an entry.
func (l *ledger) admit(obj resource.Object) resource.Object {
	if l.kind.Info().Budget == 0 || resource.IsStub(obj) {
		return obj
	}
	marked, weight := l.kind.Marked(obj), resource.Weight(obj)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(obj, func(*entry) bool { return true })
	switch {
	case marked && weight <= resource.LightObject:
		return obj
	case !marked && l.kind.Heavy(obj, weight):
		return l.trimmer.Stub(l.kind, obj, weight)
	}
	e := &entry{Object: l.trimmer.Stub(l.kind, obj, weight)}
	if marked {
		if a := enter(&l.marked, e); a.kept+weight <= maxMarked {
			l.keep(a, e, obj)
		}
		return e
	}
	a := enter(&l.others, e)
	if a.weight > resource.MaxNamespace {
		l.evict(a)
	} else {
		l.keep(a, e, obj)
		l.makeRoom()
	}
	return e
}

func enter(accounts *map[string]*account, e *entry) *account {
	if *accounts == nil {
		*accounts = map[string]*account{}
	}
	a := (*accounts)[e.GetNamespace()]
	if a == nil {
		a = &account{entries: map[string]*entry{}}
		(*accounts)[e.GetNamespace()] = a
	}
	a.entries[e.GetName()] = e
	a.weight += resource.Weight(e.Object)
	return a
}

func (l *ledger) keep(a *account, e *entry, obj resource.Object) {
	e.whole.Store(&obj)
	l.count(a, e, resource.Weight(e.Object))
}

func (l *ledger) count(a *account, e *entry, weight int) {
	if a.kept += weight; a == l.others[e.GetNamespace()] {
		l.kept += weight
	}
}

// evict leaves only the stubs of other people's objects in a namespace.
func (l *ledger) evict(a *account) {
	if a.kept == 0 {
		return
	}
	for _, e := range a.entries {
		e.whole.Store(nil)
	}
	l.kept, a.kept = l.kept-a.kept, 0
}

func (l *ledger) makeRoom() {
	for l.kept > l.kind.Info().Budget {
		heaviest := &account{}
		for _, a := range l.others {
			if a.kept > heaviest.kept {
				heaviest = a
			}
		}
		l.evict(heaviest)
	}
}

// remove takes a deleted object out of the ledger, unless another has taken its name since.
func (l *ledger) remove(obj resource.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(obj, func(e *entry) bool { return e.GetUID() == obj.GetUID() })
}

// drop takes the entry of an object's name out of the ledger, if which accepts it.
func (l *ledger) drop(obj resource.Object, which func(*entry) bool) {
	for _, accounts := range []map[string]*account{l.others, l.marked} {
		a := accounts[obj.GetNamespace()]
		if a == nil || a.entries[obj.GetName()] == nil || !which(a.entries[obj.GetName()]) {
			continue
		}
		e := a.entries[obj.GetName()]
		weight := resource.Weight(e.Object)
		if a.weight -= weight; e.whole.Load() != nil {
			l.count(a, e, -weight)
		}
		if delete(a.entries, obj.GetName()); len(a.entries) == 0 {
			delete(accounts, obj.GetNamespace())
		}
	}
}

// refillable gives the namespaces in which there is room again for other people's objects that are only stubs.
func (l *ledger) refillable() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var namespaces []string
	room := l.kind.Info().Budget - l.kept
	for namespace, a := range l.others {
		if missing := a.weight - a.kept; missing > 0 && missing <= room && a.weight <= resource.MaxNamespace {
			namespaces, room = append(namespaces, namespace), room-missing
		}
	}
	return namespaces
}

// restore makes the stub of someone else's object whole, and reports whether it did.
func (l *ledger) restore(obj resource.Object) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.others[obj.GetNamespace()]
	return a != nil && a.weight <= resource.MaxNamespace && l.kept+a.weight-a.kept <= l.kind.Info().Budget &&
		l.fill(a, obj)
}

// pin makes the stub of an object that the daemon has written whole, past any limit: it would write it for ever.
func (l *ledger) pin(obj resource.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.marked[obj.GetNamespace()]; a != nil {
		l.fill(a, obj)
	}
}

func (l *ledger) fill(a *account, obj resource.Object) bool {
	e := a.entries[obj.GetName()]
	if e == nil || e.whole.Load() != nil || e.GetResourceVersion() != obj.GetResourceVersion() {
		return false
	}
	l.keep(a, e, obj)
	return true
}
