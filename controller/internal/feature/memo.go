package feature

import (
	"runtime"
	"sync"
	"weak"
)

// Memo remembers what was worked out from a Cluster's objects. They never change, so an entry holds for one version of
// one object, and goes when nothing refers to that version any more. The zero value is ready for use.
type Memo struct{ entries sync.Map }

type memoKey[O, T any] struct{ object weak.Pointer[O] }

// Recall gives derive(obj), and calls it once for each object and type of result. A nil Memo calls it every time. The
// result is shared, and must not point into the object, which would then never be freed.
func Recall[O, T any](m *Memo, obj *O, derive func(*O) T) T {
	if m == nil {
		return derive(obj)
	}
	key := memoKey[O, T]{weak.Make(obj)}
	entry, known := m.entries.Load(key)
	if !known {
		// The function is kept until its first call, which follows at once, and then lets go of the object.
		if entry, known = m.entries.LoadOrStore(key, sync.OnceValue(func() T { return derive(obj) })); !known {
			runtime.AddCleanup(obj, m.entries.Delete, any(key))
		}
	}
	return entry.(func() T)()
}
