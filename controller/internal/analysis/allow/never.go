package allow

import (
	"fmt"
	"net/netip"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A Side is a peer that may be narrowed, with the pods that it has to keep.
type Side struct {
	*Peer
	Keep []inventory.Pod
}

// AvoidNevers narrows an entry until it is clear of the world's connections.never. Those are about all pods that could
// exist, so one that is not about the pods to keep is taken out of a selector. If one cannot be avoided, it gives that
// one's index.
func AvoidNevers(w *rehearsal.World, from, to Side, port reach.Port) (index int, avoided bool) {
	for i, n := range w.State.Config.Connections.Never {
		if n.HasPort(port) && from.Meets(w, n.From) && to.Meets(w, n.To) && !from.exclude(n.From) && !to.exclude(n.To) {
			return i, false
		}
	}
	return 0, true
}

// Forbidden says what a change would do that breaks an entry of connections.never.
func Forbidden(index int) string {
	return fmt.Sprintf("would open what connections.never[%d] forbids", index)
}

// Meets reports whether two ends are sure to have a pod or an address in common.
func (p Peer) Meets(w *rehearsal.World, end config.End) bool {
	switch {
	case p.Any || end.Any:
		return true
	case p.Namespace != "":
		return end.Selects(w.Objects.Namespace(p.Namespace).Labels) && selector.Overlap(p.Pods, end.Pods)
	}
	return p.APIServer && end.APIServer ||
		slices.ContainsFunc(p.CIDRs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(end.CIDRs, cidr.Overlaps) })
}

// exclude narrows the peer so that it has no pod of an end, if that leaves it the pods to keep.
func (s Side) exclude(end config.End) bool {
	for _, r := range selector.Requirements(end.Pods) {
		without := selector.And(s.Pods, model.Selecting(selector.Not(r)))
		if s.Namespace != "" && !slices.ContainsFunc(s.Keep,
			func(pod inventory.Pod) bool { return !selector.Matches(without, pod.Labels) }) {
			s.Pods = without
			return true
		}
	}
	return false
}
