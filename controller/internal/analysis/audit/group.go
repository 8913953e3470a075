package audit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Group is a set of namespaces. Equal sets are one Group, so that what is worked out for one can be remembered by its
// address. The empty set is nil.
type Group struct {
	// Names is sorted.
	Names []string
}

func (g *Group) has(name string) bool {
	_, found := slices.BinarySearch(g.Names, name)
	return found
}

// groups makes the Groups of one cluster.
type groups struct {
	names  []string
	labels map[string]map[string]string

	byNames       map[string]*Group
	bySelector    map[string]*Group
	intersections map[[2]*Group]*Group
	// byLabel holds namespaces by a label's key and value.
	byLabel map[[2]string][]string
}

func newGroups() groups {
	return groups{
		labels: map[string]map[string]string{}, byNames: map[string]*Group{}, bySelector: map[string]*Group{},
		intersections: map[[2]*Group]*Group{}, byLabel: map[[2]string][]string{},
	}
}

func (s *groups) add(namespace *corev1.Namespace) {
	s.names, s.labels[namespace.Name] = append(s.names, namespace.Name), namespace.Labels
	for key, value := range namespace.Labels {
		s.byLabel[[2]string{key, value}] = append(s.byLabel[[2]string{key, value}], namespace.Name)
	}
}

// of takes over the list, which may be in any order and repeat a name.
func (s *groups) of(names []string) *Group {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return remember(s.byNames, strings.Join(names, " "), func() *Group { return &Group{names} })
}

func (s *groups) filter(g *Group, keep func(name string) bool) *Group {
	if g == nil {
		return nil
	}
	return s.of(slices.DeleteFunc(slices.Clone(g.Names), func(name string) bool { return !keep(name) }))
}

// intersect costs what the smaller of the two does.
func (s *groups) intersect(a, b *Group) *Group {
	if a == nil || b == nil {
		return nil
	}
	if len(a.Names) > len(b.Names) {
		a, b = b, a
	}
	return remember(s.intersections, [2]*Group{a, b}, func() *Group { return s.filter(a, b.has) })
}

// matching looks at every namespace only for a selector that asks for no value of a label.
func (s *groups) matching(sel metav1.LabelSelector) *Group {
	return remember(s.bySelector, identity(&sel), func() *Group {
		candidates := s.names
		for _, r := range selector.Requirements(sel) {
			count := 0
			for _, value := range r.Values {
				count += len(s.byLabel[[2]string{r.Key, value}])
			}
			if r.Operator == metav1.LabelSelectorOpIn && count < len(candidates) {
				candidates = nil
				for _, value := range r.Values {
					candidates = append(candidates, s.byLabel[[2]string{r.Key, value}]...)
				}
			}
		}
		return s.filter(&Group{candidates}, func(name string) bool { return selector.Matches(sel, s.labels[name]) })
	})
}

// identity is equal for API values that are. Their descriptions will not do, since a label's value may be any text.
func identity(value interface{ Marshal() ([]byte, error) }) string {
	encoded, _ := value.Marshal() // It fails for no selector, peer or port.
	return string(encoded)
}

// remember works a value out once.
func remember[K comparable, V any](known map[K]V, key K, work func() V) V {
	value, found := known[key]
	if !found {
		value = work()
		known[key] = value
	}
	return value
}

// groupBy keeps the order of the items, within each list and among the lists.
func groupBy[T any, K comparable](items []T, key func(T) K) (lists [][]T) {
	places := map[K]int{}
	for _, item := range items {
		i := remember(places, key(item), func() int {
			lists = append(lists, nil)
			return len(lists) - 1
		})
		lists[i] = append(lists[i], item)
	}
	return lists
}
