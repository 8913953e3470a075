package resource

import (
	"crypto/sha256"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// sharedParts is how many distinct parts a cache remembers. The namespaces of one profile or tenant tend to come
// together, and one that misses only costs its own memory.
const sharedParts = 256

// Pool lets cached objects that are alike share their memory. Thousands of namespaces have the same quota, and a
// decoded one takes kilobytes. It is safe because nothing changes a cached object.
type Pool struct{ parts *lru.Cache }

// NewPool returns an empty pool.
func NewPool() Pool { return Pool{parts: lru.New(sharedParts)} }

// Share lets an object share its spec and its labels with those that came before, if its kind has a spec to share.
func (p Pool) Share(kind Kind, obj Object) Object {
	share := kind.Info().Hooks.share
	if share == nil {
		return obj
	}
	share(p, obj)
	if set := obj.GetLabels(); WeightOf(set) <= lightPart {
		key, _ := (&metav1.LabelSelector{MatchLabels: set}).Marshal() // It is here for its encoding, which cannot fail.
		if known, ok := p.parts.Get(string(key)); ok {
			obj.SetLabels(known.(map[string]string))
		} else {
			p.parts.Add(string(key), set)
		}
	}
	return obj
}

type spec[T any] interface {
	*T
	Content
}

// withSpec completes the hooks of a kind whose content is its spec.
func withSpec[O Object, T any, P spec[T]](specOf func(O) P, hooks Hooks) *Hooks {
	hooks.Content = func(obj Object) Content { return specOf(obj.(O)) }
	hooks.share = func(p Pool, obj Object) { share(p, specOf(obj.(O))) }
	return &hooks
}

// partKey is the digest of an encoding, kept apart from those of other types.
type partKey[T any] [sha256.Size]byte

// share replaces a part by a shallow copy of an equal one that is still in use. The pool itself keeps none alive.
func share[T any, P spec[T]](p Pool, part P) {
	encoded, err := part.Marshal()
	if err != nil {
		return
	}
	key := partKey[T](sha256.Sum256(encoded))
	if known, ok := p.parts.Get(key); ok {
		if alive := known.(weak.Pointer[T]).Value(); alive == (*T)(part) {
			return
		} else if alive != nil {
			*part = *alive
			return
		}
	}
	p.parts.Add(key, weak.Make((*T)(part)))
}
