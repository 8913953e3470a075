package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"hedgerow.dev/hedgerow/controller/internal/analysis/allow"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// offerEntries offers entries of connections.allow for just the two ends and the port. They need no look at access or
// at the needed connections: an entry only adds rules for pods that are isolated already. The workloads are those of
// the world that was judged.
func (c connection) offerEntries(ctx context.Context, a *advice, judged *rehearsal.World, before trial) {
	before, notes, err := before.newest(ctx)
	switch {
	case err != nil:
		a.withhold("an entry of connections.allow could not be tried: %v", err)
		return
	case allAllowed(c.judge(before.World)):
		a.withhold("the config that is being rolled out allows it; hedgerow rollout status says how far that has come")
		return
	}
	var items []string
	sources, destinations := c.from.among(judged), c.to.among(judged)
	for _, part := range c.refusedParts(before.World) {
		from, to := sources.peer(c.from.pods, nil), destinations.peer(part.pods, part.fence)
		if c.to.Kind == KindAddress && isAPIServer(before.World, part.pods[0].IPs[0]) {
			to = allow.Peer{APIServer: true} // Its addresses change, and on Cilium no range matches it.
		}
		if err := cmp.Or(invalid(from), invalid(to)); err != nil {
			a.withhold("the API server would refuse these pods: %v; correct their labels", err)
			return
		}
		if i, avoided := allow.AvoidNevers(before.World,
			allow.Side{Peer: &from, Keep: c.from.pods}, allow.Side{Peer: &to, Keep: part.pods}, part.port); !avoided {
			a.withhold("an entry of connections.allow %s", allow.Forbidden(i))
			return
		}
		items = append(items, allow.Item(allow.Ends(from, to), part.port))
		notes = slices.Concat(notes, sources.remarks(from), destinations.remarks(to))
	}
	after, err := before.tryEntries(ctx, items)
	if err != nil {
		a.withhold("an entry of connections.allow could not be tried: %v", err)
		return
	}
	if paths := c.judge(after.World); !allAllowed(paths) {
		a.withhold("%s", cmp.Or(after.unready(c.refusing(paths)...), c.unmanaged(paths)))
		return
	}
	// An entry can open more than it names, as it does the tunnel of an ambient mesh.
	if opened := veto.Opened(before.World, after.World, after.names); len(opened) > 0 {
		a.withhold("an entry of connections.allow %s", allow.Forbidden(opened[0]))
		return
	}
	slices.Sort(notes)
	a.remedies = append(a.remedies, Remedy{
		Rules: []Rule{newRule(allow.Path(), items)}, Notes: append(slices.Compact(notes), after.warningsSince(before)...),
	})
}

// newest gives the trial under the config that an entry would be added to, and says which that is if there are two.
func (t trial) newest(ctx context.Context) (_ trial, notes []string, err error) {
	switch s := t.State; {
	case s.Rollout != nil:
		t, err = t.try(ctx, s.Rollout.Config)
		t.State.Text = s.Rollout.Text
		notes = []string{fmt.Sprintf("the entry is for revision %s, which is being rolled out; the edit starts the "+
			"rollout again, and the entry holds once that has reached both ends", s.Rollout.Revision)}
	case s.Undo != nil:
		notes = []string{fmt.Sprintf("add the entry to the text that `hedgerow rollout history %s` prints; any other "+
			"edit of %s brings back revision %s, which was undone", s.Revision, config.ConfigMapKey, s.Undo.Held[0])}
	}
	return t, notes, err
}

// invalid fails for a label that only a template in a file can have. As text, it could pass for another selector.
func invalid(peer allow.Peer) error {
	return validation.ValidateLabels(peer.Pods.MatchLabels, field.NewPath("labels")).ToAggregate()
}

// tryEntries edits the text of the trial's config as a person would, and rehearses the result.
func (t trial) tryEntries(ctx context.Context, items []string) (trial, error) {
	var changes []edit.Change
	for _, item := range items {
		changes = append(changes, edit.Change{Path: allow.Path(), Value: item, Append: true})
	}
	text, err := edit.Apply(t.State.Text, changes)
	if err != nil {
		return t, err
	}
	cfg, err := config.Parse([]byte(text))
	if err != nil {
		return t, err
	}
	return t.try(ctx, cfg)
}

func newRule(path, items []string) Rule {
	var lines strings.Builder
	for depth, key := range path {
		lines.WriteString(strings.Repeat("  ", depth) + key + ":\n")
	}
	for _, item := range items {
		lines.WriteString(strings.Repeat("  ", len(path)) + "- " + item + "\n")
	}
	return Rule{Path: path, Add: items, Lines: lines.String()}
}

func isAPIServer(w *rehearsal.World, ip netip.Addr) bool {
	return slices.ContainsFunc(rehearsal.Examples(w.View.APIServerPeers()),
		func(end reach.Endpoint) bool { return slices.Contains(end.IPs, ip) })
}

// A part is those of a connection's targets that one entry can open: they have the same port, and the same fence or
// none.
type part struct {
	port  reach.Port
	fence *model.AppliedFence
	pods  []inventory.Pod
}

// refusedParts leaves out those that need no entry.
func (c connection) refusedParts(w *rehearsal.World) (parts []part) {
	var applied model.Applied
	if namespace := w.Objects.Namespace(c.to.Namespace); namespace != nil {
		applied, _ = model.ParseApplied(namespace) // A record that cannot be read fails the rehearsal of the entry.
	}
	for _, to := range c.targets {
		var fence *model.AppliedFence
		if i := slices.IndexFunc(applied.Fences, func(f model.AppliedFence) bool {
			return selector.Matches(model.Selecting(f.Pods), to.Labels)
		}); i >= 0 {
			fence = &applied.Fences[i]
		}
		i := slices.IndexFunc(parts, func(p part) bool { return p.port == to.port && p.fence == fence })
		if i < 0 {
			i, parts = len(parts), append(parts, part{port: to.port, fence: fence})
		}
		parts[i].pods = append(parts[i].pods, to.Pod)
	}
	if len(parts) == 1 {
		return parts
	}
	return slices.DeleteFunc(parts, func(p part) bool {
		some := c
		some.targets = nil
		for _, pod := range p.pods {
			some.targets = append(some.targets, target{pod, p.port})
		}
		return allAllowed(some.judge(w))
	})
}

// A neighbourhood is an end, with all the workloads of its namespace.
type neighbourhood struct {
	foundEnd
	workloads []*inventory.Workload
}

func (e foundEnd) among(w *rehearsal.World) neighbourhood {
	if e.Namespace == "" {
		return neighbourhood{foundEnd: e}
	}
	return neighbourhood{e, inventory.Workloads(w.Objects, e.Namespace)}
}

// owners gives the workloads that some of the end's pods belong to.
func (n neighbourhood) owners(pods []inventory.Pod) []*inventory.Workload {
	byName := map[string][]inventory.Pod{} // Templates have none.
	for _, pod := range pods {
		byName[pod.Name] = append(byName[pod.Name], pod)
	}
	isOne := func(pod inventory.Pod) bool {
		return slices.ContainsFunc(byName[pod.Name], func(p inventory.Pod) bool { return maps.Equal(p.Labels, pod.Labels) })
	}
	return slices.DeleteFunc(slices.Clone(n.workloads), func(w *inventory.Workload) bool {
		if n.Kind == resource.Pod.String() || n.Kind == resource.Service.String() {
			return !slices.ContainsFunc(w.Ends(), isOne)
		}
		return w.End() != n.End
	})
}

// peer names the workloads of some of the end's pods, and as few others as it can. It stays inside the pods' fence, if
// they have one, since an entry opens a fence only then.
func (n neighbourhood) peer(pods []inventory.Pod, fence *model.AppliedFence) allow.Peer {
	if n.Kind == KindAddress {
		ip := pods[0].IPs[0]
		return allow.Peer{CIDRs: []netip.Prefix{netip.PrefixFrom(ip, ip.BitLen())}}
	}
	ways := []allow.Peer{{Namespace: n.Namespace, Pods: metav1.LabelSelector{MatchLabels: pods[0].Labels}}}
	if own := n.owners(pods); len(own) > 0 {
		ways = allow.Peers(pods, own, n.workloads, func(inventory.End) bool { return false })
	}
	for i, way := range ways {
		if fence != nil && !selector.Covered(way.Pods, model.Selecting(fence.Pods)) {
			ways[i].Pods = selector.And(way.Pods, model.Selecting(fence.Pods))
		}
	}
	return slices.MinFunc(ways, func(a, b allow.Peer) int { return len(n.strangers(a)) - len(n.strangers(b)) })
}

// strangers names the workloads that a peer selects, and that were not asked about.
func (n neighbourhood) strangers(peer allow.Peer) (names []string) {
	own := n.owners(n.pods)
	for _, w := range n.workloads {
		if !slices.Contains(own, w) &&
			slices.ContainsFunc(w.Ends(), func(pod inventory.Pod) bool { return selector.Matches(peer.Pods, pod.Labels) }) {
			names = append(names, w.End().String())
		}
	}
	return names
}

// remarks says where a peer is not just the end.
func (n neighbourhood) remarks(peer allow.Peer) (notes []string) {
	if names := n.strangers(peer); n.Namespace != "" && len(peer.Pods.MatchLabels) == 0 {
		notes = append(notes, fmt.Sprintf("the entry also selects any other pod in %s that has no labels, and may select "+
			"more; give these pods a label to narrow it", n.Namespace))
	} else if len(names) > 0 && n.Kind != KindImagined {
		notes = append(notes, fmt.Sprintf("the entry also selects %s; give %s a label of its own to narrow it",
			inventory.Some(names), n.End))
	}
	if n.Kind != KindAddress && n.onHostNetwork() {
		notes = append(notes, fmt.Sprintf("%s is on the host's network, so most network plugins need the addresses of "+
			"its nodes under cidrs in place of its selector", n.End))
	}
	return notes
}
