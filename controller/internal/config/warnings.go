package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// maxPolicySize is a little under the largest object that etcd stores by default, 1.5 MiB.
const maxPolicySize = 1400 << 10

// aksMeshNamespace is where AKS's Istio add-on runs its control plane.
const aksMeshNamespace = "aks-istio-system"

// outsideCiliumIdentity matches the keys of the pod labels that Cilium, by default, leaves out of a pod's identity.
var outsideCiliumIdentity = regexp.MustCompile(`^(io\.kubernetes|(topology\.|.*beta\.)?kubernetes\.io|k8s\.io|` +
	`statefulset\.kubernetes\.io/pod-name|apps\.kubernetes\.io/pod-index|batch\.kubernetes\.io/job-completion-index|` +
	`(batch\.kubernetes\.io/)?controller-uid|pod-template-(generation|hash)|controller-revision-hash|` +
	`annotation|etcd_node)`)

// Warnings lists the valid settings that will not work on some clusters, in the order of the sections and with no Line.
func (c *Config) Warnings() []Error {
	all := c.checkDemands()
	for _, name := range slices.Sorted(maps.Keys(c.Tenants)) {
		if slices.ContainsFunc(c.Tenants[name].Access, func(a Access) bool {
			return placeholder.MatchString(strings.Join(slices.Concat(a.Groups, a.Users), " "))
		}) {
			all = append(all, Error{Path: "tenants." + name + ".access", Message: "${…} is filled in only in a profile's " +
				"access, and here is part of the name; write the name out, or move the entry to a profile"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Meshes)) {
		if m := c.Meshes[name]; m.Namespace == aksMeshNamespace && m.Mode == ModeSidecar && m.Revision == "" {
			all = append(all, Error{Path: "meshes." + name, Message: "AKS's Istio add-on ignores istio-injection=enabled, " +
				"so members get no sidecars; set revision to the add-on's, such as asm-1-27"})
		}
	}
	checkKey := func(path, key string) {
		if outsideCiliumIdentity.MatchString(key) {
			all = append(all, Error{Path: path, Message: fmt.Sprintf("Cilium ignores the pod label %s by default, so on "+
				"Cilium a policy cannot tell pods apart by it; use another label", key)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Stacks)) {
		checkKey("messaging."+name+".untrusted", c.Stacks[name].Untrusted)
		for i, broker := range c.Stacks[name].Brokers {
			checkKey(fmt.Sprintf("messaging.%s.brokers[%d].podSelector", name, i), broker.Pods.Key)
			all = append(all, checkPolicySize(fmt.Sprintf("messaging.%s.brokers[%d].clients", name, i), broker.Clients)...)
		}
	}
	for _, key := range c.Notebooks.PodLabels {
		checkKey("notebooks.podLabels", key)
	}
	return append(all, checkPolicySize("notebooks.from", c.Notebooks.From)...)
}

// checkDemands warns of each profile whose quota demands an amount that has no default, and of each tenant that differs
// in that from its profile.
func (c *Config) checkDemands() []Error {
	var all []Error
	check := func(path string, s *Settings, inherited []string) {
		if unmet := s.unmet(s.Quota); len(unmet) > 0 && !slices.Equal(unmet, inherited) {
			all = append(all, Error{Path: path, Message: fmt.Sprintf("the quota counts %s and containerDefaults has no "+
				"value for that, so every pod with a container that states none is refused; set containerDefaults, or "+
				"take cpu and memory out of the quota", strings.Join(unmet, ", "))})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
		check("profiles."+name, c.Profiles[name], nil)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tenants)) {
		profile := c.Profiles[c.Tenants[name].Profile]
		check("tenants."+name, c.Tenants[name].settings, profile.unmet(profile.Quota))
	}
	return all
}

func checkPolicySize(path string, rules []Rule) []Error {
	size := 0
	for _, rule := range rules {
		size += (&networkingv1.NetworkPolicyIngressRule{From: rule.Peers, Ports: rule.Ports}).Size()
	}
	if size <= maxPolicySize {
		return nil
	}
	return []Error{{Path: path, Message: fmt.Sprintf("makes a NetworkPolicy of %d KiB, and an API server may reject "+
		"one over %d KiB; merge addresses into ranges", size>>10, maxPolicySize>>10)}}
}
