package inventory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Extras holds objects of kinds that the planner does not read, such as Ingresses and volume claims. They stay JSON
// until a question decodes them, so one that is unreadable or forbidden costs only a note.
type Extras struct {
	byKind map[schema.GroupKind][]json.RawMessage
	// namespace, if set, stands in for "default" as that of the objects that name none.
	namespace string
	// forbidden names the kinds that were asked for, and that the caller may not list.
	forbidden []string
}

// Unread says which kinds had to be left out, if any had.
func (e *Extras) Unread() string {
	if len(e.forbidden) == 0 {
		return ""
	}
	return "you may not list these kinds, so what they show is left out: " +
		strings.Join(slices.Sorted(slices.Values(e.forbidden)), ", ") +
		"; this release's ClusterRole hedgerow-viewer has the rights"
}

func (e *Extras) add(kind schema.GroupKind, text json.RawMessage) {
	if e.byKind == nil {
		e.byKind = map[schema.GroupKind][]json.RawMessage{}
	}
	e.byKind[kind] = append(e.byKind[kind], text)
}

// Decode gives the objects of a kind, in whatever version they have, sorted by namespace and name. T needs only the
// fields that matter. An object with no namespace is in the default one. Those that do not fit T are named in
// unreadable, and so is one that differs from an earlier one of its name.
func Decode[T any, P interface {
	*T
	metav1.Object
}](e Extras, kind schema.GroupKind) (objects []P, unreadable []string) {
	byName := map[types.NamespacedName]P{}
	for _, text := range e.byKind[kind] {
		obj := P(new(T))
		err := fill(obj, text)
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), e.namespace, metav1.NamespaceDefault))
		name := types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
		if first, twice := byName[name]; twice && err == nil && !equality.Semantic.DeepEqual(first, obj) {
			err = errors.New("a second definition, which differs from the first")
		}
		if err != nil {
			unreadable = append(unreadable, fmt.Sprintf("%s %s (%v)", kind.Kind, name, err))
		} else {
			byName[name] = obj
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b P) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}), unreadable
}

func (r *reader) readExtras(ctx context.Context, kind schema.GroupKind) {
	r.survey(ctx, kind, metav1.NamespaceAll, func(error) error {
		r.Extras.forbidden = append(r.Extras.forbidden, kind.String())
		return nil
	}, func(obj resource.Object) {
		text, _ := json.Marshal(obj) // It was JSON a moment ago.
		r.Extras.add(kind, text)
	})
}
