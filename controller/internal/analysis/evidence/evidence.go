// Package evidence finds the connections that are needed: those that a manifest, an object in the cluster or a flow log
// shows to be used. It says nothing of the others, since no evidence is not the same as unused.
package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Evidence is one reason to believe that a connection is used. Detail may hold users' text.
type Evidence struct{ Kind, Detail string }

// String gives a phrase such as "Ingress shop/web".
func (e Evidence) String() string { return e.Kind + " " + e.Detail }

// The kinds of an End that are not a workload's.
const (
	KindAddress   = inventory.KindAddress
	KindAnyone    = "Anyone"
	KindAPIServer = "APIServer"
)

// End names one end of a needed connection: a workload, an address or a range, anyone, or the API server.
type End = inventory.End

// Party is an End, with what stands for it.
type Party struct {
	End
	// Workload is set for a workload, and Pods are then those of its Ends that take part.
	Workload *inventory.Workload
	Pods     []inventory.Pod
	// Range is set for KindAddress.
	Range netip.Prefix
}

// podsOf gives some of a workload's Ends, or with none named, all of them.
func podsOf(w *inventory.Workload, pods ...inventory.Pod) Party {
	if len(pods) == 0 {
		pods = w.Ends()
	}
	return Party{End: w.End(), Workload: w, Pods: slices.Clip(pods)}
}

// hostsIn gives hosts outside the cluster.
func hostsIn(prefix netip.Prefix) Party {
	name := prefix.Masked().String()
	if prefix.IsSingleIP() {
		name = prefix.Addr().String()
	}
	return Party{End: End{Kind: KindAddress, Name: name}, Range: prefix.Masked()}
}

func anyone() Party { return Party{End: End{Kind: KindAnyone, Name: "anyone"}} }

func apiServer() Party { return Party{End: End{Kind: KindAPIServer, Name: "the API server"}} }

// Key identifies a needed connection. Port is the one at the pod.
type Key struct {
	From, To End
	Port     reach.Port
}

// String gives a phrase such as "shop/web -> db/pg on 5432/TCP".
func (k Key) String() string { return fmt.Sprintf("%s -> %s on %s", k.From, k.To, k.Port) }

// Need is a connection that is used.
type Need struct {
	From, To Party
	Port     reach.Port
	Evidence []Evidence
}

// String gives the connection and its evidence in one line.
func (n *Need) String() string {
	var texts []string
	for _, e := range n.Evidence {
		texts = append(texts, e.String())
	}
	return fmt.Sprintf("%s (%s)", n.Key(), quote.List(texts, 2))
}

// Key identifies the connection.
func (n *Need) Key() Key { return Key{n.From.End, n.To.End, n.Port} }

// Gap is evidence that could not be followed to both its ends, so that a connection may be missing.
type Gap struct {
	// Cause is the same for all gaps of a kind, and Subject names the object.
	Cause, Subject string
	// Namespace is the one whose walls the connection would cross. It is empty if that could be any.
	Namespace string
}

// Found is all that the evidence shows.
type Found struct {
	// Needs is sorted by destination, port and source.
	Needs []*Need
	Gaps  []Gap
	// Flows is nil if no log was given.
	Flows *Flows

	// finder is kept until the logs have been added.
	finder *finder
}

// GapsIn gives a sentence for each cause of the gaps that may cross the walls of some namespaces.
func (f *Found) GapsIn(namespaces sets.Set[string]) (sentences []string) {
	subjects := map[string][]string{}
	for _, gap := range f.Gaps {
		if namespaces.Has(gap.Namespace) || gap.Namespace == "" && len(namespaces) > 0 {
			subjects[gap.Cause] = append(subjects[gap.Cause], gap.Subject)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(subjects)) {
		sentences = append(sentences, cause+": "+inventory.Some(sets.List(sets.New(subjects[cause]...))))
	}
	return sentences
}

// A finder is what the sources search, and collects what they find.
type finder struct {
	*inventory.Inventory
	workloads inventory.ByNamespace
	holders   map[netip.Addr]holder
	pods      func() podIndex

	needs     map[Key]*Need
	gaps      []Gap
	knownGaps map[Gap]bool
}

// Gather searches an inventory that was read with Kinds. workloads has those of every namespace.
func Gather(inv *inventory.Inventory, workloads inventory.ByNamespace) *Found {
	f := &finder{Inventory: inv, workloads: workloads, needs: map[Key]*Need{}, knownGaps: map[Gap]bool{}}
	f.holders, f.pods = f.indexAddresses(), sync.OnceValue(f.indexPods)
	for _, s := range sources() {
		s.find(f)
	}
	return f.found(nil)
}

func (f *finder) found(flows *Flows) *Found {
	compare := func(a, b End) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}
	needs := slices.SortedFunc(maps.Values(f.needs), func(a, b *Need) int {
		return cmp.Or(compare(a.To.End, b.To.End), cmp.Compare(a.Port.Number, b.Port.Number),
			cmp.Compare(a.Port.Protocol, b.Port.Protocol), compare(a.From.End, b.From.End))
	})
	return &Found{Needs: needs, Gaps: f.gaps, Flows: flows, finder: f}
}

// need records a connection, or adds to what is known of it.
func (f *finder) need(from, to Party, port reach.Port, evidence Evidence) {
	key := Key{from.End, to.End, port}
	n := f.needs[key]
	if n == nil {
		f.needs[key] = &Need{from, to, port, []Evidence{evidence}}
		return
	}
	n.From.include(from.Pods)
	n.To.include(to.Pods)
	if !slices.Contains(n.Evidence, evidence) {
		n.Evidence = append(n.Evidence, evidence)
	}
}

func (p *Party) include(pods []inventory.Pod) {
	if p.Workload == nil || len(p.Pods) == len(p.Workload.Ends()) {
		return
	}
	known := sets.New[string]()
	for _, pod := range p.Pods {
		known.Insert(pod.Name)
	}
	p.Pods = slices.Clip(p.Pods) // Other needs may share them.
	for _, pod := range pods {
		if !known.Has(pod.Name) {
			p.Pods = append(p.Pods, pod)
		}
	}
}

// gap records a gap, unless it is known.
func (f *finder) gap(namespace, cause, subject string) {
	if gap := (Gap{cause, subject, namespace}); !f.knownGaps[gap] {
		f.gaps, f.knownGaps[gap] = append(f.gaps, gap), true
	}
}

// gapBetween records a gap for the clients' namespaces too, since the walls at either end may cut a connection.
func (f *finder) gapBetween(from []Party, namespace, cause, subject string) {
	f.gap(namespace, cause, subject)
	for _, client := range from {
		f.gap(cmp.Or(client.Namespace, namespace), cause, subject)
	}
}
