package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// missed is what a cluster has of the custom kinds of workload, and an inventory lacks.
type missed struct{ forbidden, unreadable []string }

// readCustomWorkloads goes on without what it may not list or cannot read, since the pods that run are found anyway.
func (r *reader) readCustomWorkloads(ctx context.Context, namespace string) {
	for _, kind := range CustomKinds() {
		r.survey(ctx, groupKindOf(kind), namespace, func(error) error {
			r.missed.forbidden = append(r.missed.forbidden, kind.Resource())
			return nil
		}, func(listed resource.Object) {
			text, _ := json.Marshal(listed) // It was JSON a moment ago.
			obj := kind.New()
			if err := fill(obj, text); err == nil {
				r.Objects.Put(kind, obj)
			} else {
				r.missed.unreadable = append(r.missed.unreadable, fmt.Sprintf("%s %s (%v)", kind, resource.Key(listed), err))
			}
		})
	}
}

func (m missed) notes() (notes []string) {
	if len(m.forbidden) > 0 {
		notes = append(notes, "you may not list these kinds, so only the running pods of such workloads are judged: "+
			strings.Join(sets.List(sets.New(m.forbidden...)), ", "))
	}
	if len(m.unreadable) > 0 {
		notes = append(notes, "these objects cannot be read, so only their running pods are judged: "+
			Some(slices.Sorted(slices.Values(m.unreadable))))
	}
	return notes
}
