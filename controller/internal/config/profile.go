package config

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// noParent is the value of extends that inherits nothing.
const noParent = "none"

// blankProfile is what a profile with no parent starts from. It isolates, so that leaving a key out opens nothing.
func blankProfile() *Settings {
	return &Settings{Network: Network{
		Isolate: IsolateBoth, SameTenant: true, Internet: true, APIServer: true, CloudIdentity: true,
	}}
}

func builtinProfile() *Settings {
	q := resource.MustParse
	s := blankProfile()
	s.Quota = corev1.ResourceList{
		corev1.ResourceRequestsCPU:            q("4"),
		corev1.ResourceLimitsCPU:              q("8"),
		corev1.ResourceRequestsMemory:         q("8Gi"),
		corev1.ResourceLimitsMemory:           q("16Gi"),
		corev1.ResourceRequestsStorage:        q("20Gi"),
		corev1.ResourceLimitsEphemeralStorage: q("10Gi"),
		corev1.ResourcePods:                   q("20"),
		corev1.ResourceServices:               q("10"),
		corev1.ResourceConfigMaps:             q("60"),
		corev1.ResourceSecrets:                q("60"),
		corev1.ResourcePersistentVolumeClaims: q("15"),
		corev1.ResourceServicesLoadBalancers:  q("2"),
		corev1.ResourceServicesNodePorts:      q("5"),
	}
	s.Limits = corev1.ResourceList{corev1.ResourceCPU: q("500m"), corev1.ResourceMemory: q("500Mi")}
	s.Requests = corev1.ResourceList{corev1.ResourceCPU: q("100m"), corev1.ResourceMemory: q("100Mi")}
	return s
}

// lineage resolves profiles, which may extend each other in any order.
type lineage struct {
	layers   map[string]layer
	names    []string
	resolved map[string]*Settings // nil while the profile's parents are being resolved
}

func (c *Config) readProfiles(v value) {
	l := lineage{layers: map[string]layer{}, resolved: map[string]*Settings{}}
	for _, e := range v.entries() {
		switch e.key {
		case AdoptProfile:
			e.fail("is built in and cannot be redefined; give your profile another name")
		case noParent:
			e.fail(`cannot be a profile's name, because "extends: none" means no parent; choose another`)
		default:
			labelName("profile name").check(e.value, e.key)
			l.layers[e.key] = readLayer(e.object(layerKeys("extends")...))
		}
	}
	if _, written := l.layers[DefaultProfile]; !written {
		l.layers[DefaultProfile] = layer{source: object{value: v}}
	}
	l.names = slices.Sorted(maps.Keys(l.layers))
	c.Profiles = map[string]*Settings{AdoptProfile: {Network: Network{Isolate: IsolateNone}}}
	for _, name := range l.names {
		c.Profiles[name] = l.resolve(name).withRequests()
	}
	c.stated = l.resolved
}

func (l lineage) resolve(name string) *Settings {
	if s := l.resolved[name]; s != nil {
		return s
	}
	l.resolved[name] = nil
	own, parent := l.layers[name], l.parent(name)
	s := own.apply(parent)
	if own.source.inherit(weight(s.Network.Ingress) + weight(s.Network.Egress)) {
		s.Network.Ingress = slices.Concat(s.Network.Ingress, own.ingress)
		s.Network.Egress = slices.Concat(s.Network.Egress, own.egress)
	}
	l.resolved[name] = s
	return s
}

func (l lineage) parent(name string) *Settings {
	extends := l.layers[name].source.get("extends")
	parent := cmp.Or(extends.name(labelName("profile name")), DefaultProfile)
	_, known := l.layers[parent]
	settings, visited := l.resolved[parent]
	switch {
	case parent == noParent:
	case name == DefaultProfile && parent == DefaultProfile:
		return builtinProfile()
	case parent == AdoptProfile:
		extends.fail(`adopt cannot be extended; write "extends: none" and "network: {isolate: none}"`)
	case !known:
		extends.fail("there is no profile %s%s; define it, or write none", quote(parent), extends.hint(parent, l.names))
	case visited && settings == nil:
		extends.fail(`extending %s leads back to this profile; give one of them "extends: none"`, quote(parent))
	default:
		return l.resolve(parent)
	}
	return blankProfile()
}

func weight(rules []Rule) int {
	n := len(rules)
	for _, r := range rules {
		n += len(r.Peers) + len(r.Ports)
	}
	return n
}
