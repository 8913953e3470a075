package inventory

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// decoder knows the kinds that matter. It is safe for concurrent use.
type decoder struct {
	// sets gives the kinds that an object may belong to.
	sets    map[schema.GroupKind][]resource.Kind
	foreign map[schema.GroupKind]foreignKind
	// builtin gives the apiVersion of each built-in kind.
	builtin map[string]schema.GroupVersion
}

func newDecoder() *decoder {
	d := &decoder{
		sets: map[schema.GroupKind][]resource.Kind{}, foreign: foreignKinds(),
		builtin: map[string]schema.GroupVersion{},
	}
	for _, kind := range all.Features.Kinds(nil) {
		if kind == resource.Event {
			continue
		}
		key := kind.Info().GroupVersion.WithKind(kind.String()).GroupKind()
		d.sets[key] = append(d.sets[key], kind)
		if kind.Typed() {
			d.builtin[key.Kind] = kind.Info().GroupVersion
		}
	}
	return d
}
