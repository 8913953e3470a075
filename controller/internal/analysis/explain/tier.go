package explain

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/reach"
)

const unreadPolicy = "UnreadPolicy"

// TierCaveats says what was not judged of the tiers over some namespaces, and what the deciding rules depend on.
func TierCaveats(w *rehearsal.World, namespaces []string, deciding []reach.TierRule) (caveats []Caveat) {
	add := func(reason, format string, names []string) {
		caveats = append(caveats, about(sets.List(sets.New(names...)), reason, format)...)
	}
	tiers := w.Tiers()
	could := "could refuse what no NetworkPolicy restricts"
	if tiers.AdminUnread {
		could = "could allow what the NetworkPolicies refuse, or refuse what they allow"
	}
	add(unreadPolicy, "you may not list %s, so those were not judged; one of them "+could, tiers.Unread)
	for _, err := range tiers.Malformed {
		caveats = append(caveats, Caveat{"OtherPolicy", fmt.Sprintf("not judged, and may decide otherwise: %v", err)})
	}
	var partial, failClosed, tied, decided []string
	network, decides := networkOf(w, namespaces), sets.New(deciding...)
	for _, name := range namespaces {
		rules := network.TierRulesIn(name)
		for _, r := range rules {
			if r.Partial {
				partial = append(partial, r.String())
			}
			if r.FailsClosed {
				failClosed = append(failClosed, r.String())
			}
			if decides.Has(r.TierRule) && slices.ContainsFunc(rules, rivals(r)) {
				tied = append(tied, r.Kind+" "+r.Policy)
			}
		}
	}
	for _, r := range deciding {
		decided = append(decided, r.Kind+" "+r.Policy)
	}
	add("UnknownPeer", "nodes and domain names were taken to match nothing in %s; "+
		"a connection to a node or to a host outside the cluster may be decided otherwise", partial)
	add("UnknownPeer", "a peer of an unknown sort is in %s; as the API prescribes, such a rule was taken to match "+
		"nothing if it accepts, and otherwise to deny everything", failClosed)
	add(pluginDiffers, "the answer rests on %s; a cluster can serve that API though its network plugin does not "+
		"enforce it, so check that yours does", decided)
	add(pluginDiffers, "%s has the priority of another policy with another action, and the network plugin may try "+
		"either first; give them different priorities", tied)
	return caveats
}

// AddressCaveats warns if the networks of a tier's rule could cover some of the ends, whose addresses are not known.
func AddressCaveats(w *rehearsal.World, namespaces []string, ends []inventory.Pod) []Caveat {
	if !slices.ContainsFunc(ends, func(end inventory.Pod) bool { return end.Namespace != "" && len(end.IPs) == 0 }) {
		return nil
	}
	network, rules := networkOf(w, namespaces), sets.New[string]()
	for _, name := range namespaces {
		for _, r := range network.TierRulesIn(name) {
			if !r.FailsClosed && slices.ContainsFunc(r.Peers, couldCoverPods) {
				rules.Insert(r.String())
			}
		}
	}
	return about(sets.List(rules), "UnknownAddress",
		"the addresses of some pods are not known, and the networks of %s could cover them")
}

// rivals tells the rules that could as well be tried before r, and do something else.
func rivals(r *reach.TierRuleSpec) func(*reach.TierRuleSpec) bool {
	return func(other *reach.TierRuleSpec) bool {
		return other.Tier == r.Tier && other.Priority == r.Priority && other.Direction == r.Direction &&
			other.Action != r.Action && (other.Kind != r.Kind || other.Policy != r.Policy)
	}
}

// deciding lists the rules of the tiers that have the last word on some path, each once.
func deciding(paths []Path) (rules []reach.TierRule) {
	for _, path := range paths {
		for _, rule := range []*reach.TierRule{path.Egress.DecidedBy, path.Ingress.DecidedBy} {
			if rule != nil && !slices.Contains(rules, *rule) {
				rules = append(rules, *rule)
			}
		}
	}
	return rules
}

// noteDenials says of each rule of a tier that refuses the connection why there is no remedy, and reports whether any
// does.
func noteDenials(w *rehearsal.World, paths []Path) (denied bool) {
	for _, rule := range deciding(paths) {
		switch {
		case rule.Action != reach.Deny:
			continue
		case rule.Tier == reach.AdminTier:
			w.Note("no label, config rule or NetworkPolicy can allow what the Admin tier denies; %s", change(w, rule))
		default:
			w.Note("no remedy is offered for what the Baseline tier denies; add a NetworkPolicy that allows it at that "+
				"end, or %s", change(w, rule))
		}
		denied = true
	}
	return denied
}

// change says where a rule is changed. An edit of the backstop would be reverted.
func change(w *rehearsal.World, rule reach.TierRule) string {
	objects, _ := tier.Objects(w.Objects) // The rule is among those that could be read.
	switch own := slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() == rule.Kind && obj.GetName() == rule.Policy && tier.Own(obj)
	}); {
	case !own:
		return "change " + rule.Kind + " " + rule.Policy
	case rule.Tier == reach.AdminTier:
		return rule.Policy + " is hedgerow's backstop, so change connections.never in the config"
	}
	return "see in hedgerow status why the namespace has no walls, since this is hedgerow's backstop for them"
}
