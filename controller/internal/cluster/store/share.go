package store

import (
	"crypto/sha256"
	"weak"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// sharedParts is how many distinct parts a cache remembers. The namespaces of one profile or tenant tend to come
// together, and one that misses only costs its own memory.
const sharedParts = 256

// pool lets cached objects that are alike share their memory. Thousands of namespaces have the same quota, and a
// decoded one takes kilobytes. It is safe because nothing changes a cached object.
type pool struct{ parts *lru.Cache }

func newPool() pool { return pool{parts: lru.New(sharedParts)} }

func (p pool) share(obj model.Object) model.Object {
	switch obj := obj.(type) {
	case *networkingv1.NetworkPolicy:
		share(p, &obj.Spec)
	case *corev1.LimitRange:
		share(p, &obj.Spec)
	case *corev1.ResourceQuota:
		share(p, &obj.Spec)
	default:
		return obj
	}
	if marks := obj.GetLabels(); model.WeightOf(marks) <= stubPart {
		key, _ := (&metav1.LabelSelector{MatchLabels: marks}).Marshal() // It is here for its encoding, which cannot fail.
		if known, ok := p.parts.Get(string(key)); ok {
			obj.SetLabels(known.(map[string]string))
		} else {
			p.parts.Add(string(key), marks)
		}
	}
	return obj
}

// partKey is the digest of an encoding, kept apart from those of other types.
type partKey[T any] [sha256.Size]byte

// share replaces a part by a shallow copy of an equal one that is still in use. The pool itself keeps none alive.
func share[T any, P interface {
	*T
	Marshal() ([]byte, error)
}](p pool, part P) {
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
