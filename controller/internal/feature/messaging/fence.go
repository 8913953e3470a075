package messaging

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

func fenceName(broker config.Broker) string {
	return resource.Name(labels.FeatureMessaging, broker.Name,
		resource.Hash(selector.String(model.Selecting(broker.Pods))))
}

// Essential puts the rules first that clients' namespaces mirror.
func (Feature) Essential(in *feature.Input, rule model.IngressRule) bool {
	return admitsClients(rule, in.Namespace.Name)
}

// Remedy implements feature.Fencer.
func (Feature) Remedy(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence, advice string) string {
	if foreign.Labels["strimzi.io/cluster"] != "" || foreign.Labels[labels.ManagedBy] == "strimzi-cluster-operator" {
		advice = "give each listener of the Kafka object networkPolicyPeers that name only " +
			selector.String(model.Selecting(fence.Pods)) + ", since the fence admits the clients, and give the broker " +
			"the client {any: true, ports: [PORT]} for a metrics or JMX port (STRIMZI_NETWORK_POLICY_GENERATION=false " +
			"closes it too, but a tenant's walls then keep the operator from Connect and Cruise Control)"
	}
	return advice + ", or list the policy under the stack's tolerate"
}

// Recognize trusts a policy with the rules of the config's brokers of that name and selector. If the config has none,
// it keeps the policy's own rules for its namespace and for labelled clients, which a forger would gain nothing by.
func (Feature) Recognize(in *feature.Input, policy *networkingv1.NetworkPolicy) (fence feature.Fence, ok bool) {
	for _, name := range in.Config.StackNames() {
		h := home{Desired: &feature.Desired{}, in: in, stack: in.Config.Stack(name)}
		for _, broker := range h.stack.Brokers {
			if fenceName(broker) == policy.Name {
				known := h.fence(broker)
				fence.Pods, fence.Rules, ok = known.Pods, append(fence.Rules, known.Rules...), true
			}
		}
	}
	if ok || !shapedLikeFence(policy) {
		return fence, ok
	}
	outside := func(peer model.Peer) bool {
		return peer.IPBlock != nil || peer.NamespaceSelector != nil && !namesClients(peer, policy.Namespace)
	}
	rules := slices.DeleteFunc(slices.Clone(policy.Spec.Ingress), func(rule model.IngressRule) bool {
		return len(rule.From) == 0 || slices.ContainsFunc(rule.From, outside)
	})
	return feature.Fence{Pods: policy.Spec.PodSelector.MatchExpressions[0], Rules: rules}, true
}

// shapedLikeFence reports whether a policy selects by one label, is named for it, and first admits the same pods.
func shapedLikeFence(policy *networkingv1.NetworkPolicy) bool {
	pods, rules := policy.Spec.PodSelector, policy.Spec.Ingress
	if len(pods.MatchLabels) > 0 || len(pods.MatchExpressions) != 1 || len(rules) == 0 || len(rules[0].From) != 1 {
		return false
	}
	// A name that was shortened ends in another hash.
	shortened := len(policy.Name) >= validation.DNS1123LabelMaxLength-1
	members := rules[0].From[0].PodSelector
	return (shortened || strings.HasSuffix(policy.Name, resource.Hash(selector.String(pods)))) &&
		members != nil && selector.Covered(*members, pods)
}

// fence says who may reach a broker: its own members, its clients, and the namespaces that are labelled as clients.
func (h home) fence(broker config.Broker) feature.Fence {
	members := model.Peer{PodSelector: new(model.Selecting(broker.Pods))}
	rules := []model.IngressRule{
		{From: []model.Peer{members}, Ports: slices.Concat(broker.MemberPorts, broker.ClientPorts)},
	}
	rules = slices.Concat(rules, h.Sources(h.in, broker.Clients...), strimziHelpers(broker))
	if broker.RemoteClients != nil {
		remote := model.NamespacesLabelled(labels.ClientPrefix+h.in.Namespace.Name, "true")
		if !selector.Covered(metav1.LabelSelector{}, *broker.RemoteClients) {
			remote.PodSelector = broker.RemoteClients
		}
		rules = append(rules, model.IngressRule{From: []model.Peer{remote}, Ports: broker.ClientPorts})
	}
	if h.stack.Untrusted != "" {
		for i := range rules {
			rules[i].From = distrust(rules[i].From, h.stack.Untrusted)
		}
	}
	name := fenceName(broker)
	return feature.Fence{Name: name, Pods: broker.Pods, Rules: rules, Progress: h.progress(name)}
}

// progress gives what is on record of a fence or, for a new one, the start of that.
func (h home) progress(name string) model.Progress {
	if record, recorded := h.in.Applied.Fence(name); recorded {
		return record.Progress
	}
	var progress model.Progress
	for _, fence := range h.in.Applied.Fences {
		if fence.Progress.Surveyed {
			progress.Earlier = append(progress.Earlier, model.EarlierFence{Pods: fence.Pods, Progress: fence.Progress})
		}
	}
	return progress
}

// strimziHelpers admits a Strimzi cluster's helpers by the names that Strimzi's own policy gives them, which hold the
// cluster's and so are in no preset. Otherwise that policy would count as wider however its listeners were narrowed.
func strimziHelpers(broker config.Broker) []model.IngressRule {
	const nameLabel, replicationPort = "strimzi.io/name", 9091
	helpers := metav1.LabelSelectorRequirement{Key: nameLabel, Operator: metav1.LabelSelectorOpIn}
	for _, name := range broker.Pods.Values {
		if cluster, ok := strings.CutSuffix(name, "-kafka"); ok {
			helpers.Values = append(helpers.Values,
				cluster+"-cruise-control", cluster+"-entity-operator", cluster+"-kafka-exporter")
		}
	}
	// Strimzi cannot run a helper whose name is too long for a label.
	helpers.Values = slices.DeleteFunc(helpers.Values, func(name string) bool {
		return len(validation.IsValidLabelValue(name)) > 0
	})
	if broker.Preset != "strimzi" || broker.Pods.Key != nameLabel || len(helpers.Values) == 0 {
		return nil
	}
	return []model.IngressRule{{
		From:  []model.Peer{{PodSelector: new(model.Selecting(helpers))}},
		Ports: []model.Port{model.TCP(replicationPort)},
	}}
}

// distrust leaves the pods with a label key out of each peer. "Everyone" becomes every other pod, since an address
// range would let the distrusted ones back in.
func distrust(peers []model.Peer, key string) []model.Peer {
	if len(peers) == 0 {
		peers = []model.Peer{{NamespaceSelector: &metav1.LabelSelector{}}}
	}
	trusted := model.Selecting(metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist})
	peers = slices.Clone(peers)
	for i, peer := range peers {
		switch {
		case peer.IPBlock != nil:
		case peer.PodSelector == nil:
			peers[i].PodSelector = &trusted
		default:
			peers[i].PodSelector = new(selector.And(*peer.PodSelector, trusted))
		}
	}
	return peers
}
