package messaging

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const clientsPolicy = resource.NamePrefix + "messaging-clients"

// reachBrokers opens a client's egress to the brokers that its labels name. It mirrors the fences on record there, not
// the config, so that clients keep working for as long as a fence is frozen or waits for its pods.
func reachBrokers(d *feature.Desired, in *feature.Input) {
	var rules []model.EgressRule
	for _, name := range in.Intent.Clients {
		namespace := in.Cluster.Get(resource.Ref{Kind: resource.Namespace, Name: name})
		if namespace == nil {
			d.Warn(model.BrokersMissing, "there is no namespace %s; correct the label %s", name, labels.ClientPrefix+name)
			continue
		}
		applied, err := model.ParseApplied(namespace)
		if err != nil {
			d.Warn(model.BrokersMissing, "the fences of namespace %s are not known, so the egress rules to its brokers stay "+
				"as they are; the Ready condition of that namespace says what to do", name)
			rules = append(rules, existingRules(in, name)...)
			continue
		}
		if _, asked := namespace.GetLabels()[labels.Messaging]; !asked && !applied.Has(labels.FeatureMessaging) {
			d.Warn(model.BrokersMissing, "namespace %s has no fenced brokers; label it with %s, or remove the label %s",
				name, labels.Messaging, labels.ClientPrefix+name)
		}
		for _, fence := range applied.Fences {
			if fence.Feature == labels.FeatureMessaging {
				rules = append(rules, mirror(namespace, fence)...)
			}
		}
	}
	d.AllowEgress(clientsPolicy, rules...)
}

// existingRules gives the egress to one namespace's brokers as it is.
func existingRules(in *feature.Input, home string) []model.EgressRule {
	policy, ok := in.Named(resource.NetworkPolicy, clientsPolicy).(*networkingv1.NetworkPolicy)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(policy.Spec.Egress), func(rule model.EgressRule) bool {
		return len(rule.To) != 1 || rule.To[0].NamespaceSelector == nil ||
			rule.To[0].NamespaceSelector.MatchLabels[corev1.LabelMetadataName] != home
	})
}

// mirror gives the egress that matches what a fence grants to the client label.
func mirror(home resource.Object, fence model.AppliedFence) []model.EgressRule {
	var tunnel []model.Port
	if home.GetLabels()[model.DataplaneLabel] == model.Ambient {
		tunnel = append(tunnel, model.TCP(model.TunnelPort))
	}
	brokers := model.NamespaceNamed(home.GetName())
	brokers.PodSelector = new(model.Selecting(fence.Pods))
	var rules []model.EgressRule
	for _, rule := range fence.Rules {
		if admitsClients(rule, home.GetName()) {
			rules = append(rules, model.EgressRule{To: []model.Peer{brokers}, Ports: slices.Concat(rule.Ports, tunnel)})
		}
	}
	return rules
}

func admitsClients(rule model.IngressRule, home string) bool {
	return slices.ContainsFunc(rule.From, func(peer model.Peer) bool { return namesClients(peer, home) })
}

// namesClients reports whether a peer is the namespaces that are labelled as clients of the brokers in home.
func namesClients(peer model.Peer, home string) bool {
	return peer.NamespaceSelector != nil && peer.NamespaceSelector.MatchLabels[labels.ClientPrefix+home] == "true"
}
