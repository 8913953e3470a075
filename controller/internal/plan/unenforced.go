package plan

import (
	"fmt"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// reportUnenforced warns each feature whose policies the network may not hold to, wholly or in part.
func (p *planner) reportUnenforced() {
	for _, fence := range p.fences {
		if p.tunnelled() {
			p.wish(fence.Feature).Warn(model.PortsNotEnforced, "in an ambient mesh, a peer that may reach a protected pod "+
				"reaches all its ports through the tunnel; limit them with an Istio AuthorizationPolicy, or label the "+
				"pods %s=none", model.DataplaneLabel)
		}
		if waypoint := p.in.Namespace.Labels[model.WaypointLabel]; waypoint != "" && waypoint != "none" {
			p.wish(fence.Feature).Warn(model.WaypointBeforeFence, "with the label %[1]s, calls to a protected pod's Service "+
				"come from the waypoint, which its fence refuses, and which would let anyone in if admitted; label those "+
				"Services %[1]s=none", model.WaypointLabel)
		}
	}
	if unread := p.in.UnreadSigns; len(unread) > 0 && len(p.policies()) > 0 {
		p.Problems = append(p.Problems, model.Problem{Reason: model.PlatformUnknown, Warning: true, Message: fmt.Sprintf(
			"the policies may not fit the cloud or the network plugin, because the daemon may not read %s; "+
				"apply this release's ClusterRole", strings.Join(unread, ", "))})
	}
	i := slices.IndexFunc(p.wishes, func(w *model.Wish) bool { return w.Unenforced != "" })
	if i < 0 {
		return
	}
	for _, w := range p.wanted {
		if w.Kind == model.NetworkPolicy && w.wish != p.wishes[i] {
			w.wish.Warn(model.PoliciesNotEnforced, "%s, so this feature's policies protect nothing; "+
				"move the cluster to a network plugin that enforces them", p.wishes[i].Unenforced)
		}
	}
}
