package audit

import (
	"net/netip"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// The peers that have a name. Anywhere is every pod and every address.
const (
	Anywhere = "anywhere"
	internet = "internet"
)

// A peer is the far end of a rule: pods if namespaces is set, and otherwise addresses.
type peer struct {
	// key is equal for peers that are, and text is for people.
	key, text  string
	namespaces *metav1.LabelSelector
	pods       metav1.LabelSelector
	blocks     []block
	// anywhere marks the two halves of a rule that names no peer. byAddress marks the pods that a block may cover.
	anywhere, byAddress bool
}

func everyPod() metav1.LabelSelector { return metav1.LabelSelector{} }

func everyone() []peer {
	blocks := []block{{cidr: netip.MustParsePrefix("0.0.0.0/0")}, {cidr: netip.MustParsePrefix("::/0")}}
	return []peer{
		{key: "all pods", text: Anywhere, namespaces: new(everyPod()), anywhere: true},
		{key: "all addresses", text: Anywhere, blocks: blocks, anywhere: true},
	}
}

// addressed is the same for all blocks, so that rules which differ only in their ranges are joined once.
func addressed() peer { return peer{key: "by address", namespaces: new(everyPod()), byAddress: true} }

func podPeer(written model.Peer) peer {
	end := config.End{Namespaces: written.NamespaceSelector, Pods: ptr.Deref(written.PodSelector, everyPod())}
	text := config.End{Namespaces: end.Namespaces}.String()
	switch {
	case end.Namespaces.Size() == 0:
		text = "any namespace"
	case len(end.Names()) > 1: // End.String gives only the first few.
		text = "namespaces " + selector.String(*end.Namespaces)
	}
	if end.Pods.Size() > 0 {
		text = "pods " + selector.String(end.Pods) + " of " + text
	}
	return peer{key: identity(&written), text: text, namespaces: end.Namespaces, pods: end.Pods}
}

func blockPeer(written model.Peer) peer {
	b := parseBlock(written.IPBlock)
	text := b.cidr.String()
	if b.cidr.IsSingleIP() {
		text = b.cidr.Addr().String()
	}
	if len(b.except) > 0 {
		text += " (except " + strings.Join(written.IPBlock.Except, ", ") + ")"
	}
	return peer{key: identity(&written), text: text, blocks: []block{b}}
}

// A block is an ipBlock.
type block struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

func parseBlock(written *networkingv1.IPBlock) block {
	b := block{cidr: addresses.ParseCIDR(written.CIDR)}
	for _, text := range written.Except {
		b.except = append(b.except, addresses.ParseCIDR(text))
	}
	return b
}

func within(inner, outer netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Overlaps(inner)
}

// overlaps may say yes where several exceptions together take all that the two share.
func (b block) overlaps(other block) bool {
	shared := b.cidr
	if other.cidr.Bits() > shared.Bits() {
		shared = other.cidr
	}
	holds := func(except netip.Prefix) bool { return within(shared, except) }
	return b.cidr.Overlaps(other.cidr) &&
		!slices.ContainsFunc(b.except, holds) && !slices.ContainsFunc(other.except, holds)
}
