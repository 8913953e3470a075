package audit

import (
	"net/netip"
	"strings"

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
	blocks     []addresses.Block
	// anywhere marks the two halves of a rule that names no peer. byAddress marks the pods that a block may cover.
	anywhere, byAddress bool
}

func everyPod() metav1.LabelSelector { return metav1.LabelSelector{} }

func everyone() []peer {
	blocks := []addresses.Block{{CIDR: netip.MustParsePrefix("0.0.0.0/0")}, {CIDR: netip.MustParsePrefix("::/0")}}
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
	b := addresses.ParseBlock(written.IPBlock)
	text := b.CIDR.String()
	if b.CIDR.IsSingleIP() {
		text = b.CIDR.Addr().String()
	}
	if len(b.Except) > 0 {
		text += " (except " + strings.Join(written.IPBlock.Except, ", ") + ")"
	}
	return peer{key: identity(&written), text: text, blocks: []addresses.Block{b}}
}
