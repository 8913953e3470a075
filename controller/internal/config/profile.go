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
		Isolate: IsolateBoth, SameNamespace: true, SameTenant: true, Internet: true, APIServer: true, CloudIdentity: true,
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

// profileResolver resolves profiles, which may extend each other in any order.
type profileResolver struct {
	layers   map[string]layer
	names    []string
	resolved map[string]*Settings // nil while the profile's parents are being resolved
}

func (c *Config) readProfiles(v value) {
	r := profileResolver{layers: map[string]layer{}, resolved: map[string]*Settings{}}
	for _, e := range v.entries() {
		switch e.key {
		case AdoptProfile:
			e.fail("is built in and cannot be redefined; give your profile another name")
		case noParent:
			e.fail(`cannot be a profile's name, because "extends: none" means no parent; choose another`)
		default:
			labelName("profile name").check(e.value, e.key)
			r.layers[e.key] = readLayer(e.object(layerKeys("extends", "access")...))
		}
	}
	if _, written := r.layers[DefaultProfile]; !written {
		r.layers[DefaultProfile] = layer{source: object{value: v}}
	}
	r.names = slices.Sorted(maps.Keys(r.layers))
	c.Profiles = map[string]*Settings{AdoptProfile: {Network: Network{Isolate: IsolateNone, SameNamespace: true}}}
	for _, name := range r.names {
		c.Profiles[name] = r.resolve(name).withRequests()
	}
	c.declared = r.resolved
}

func (r profileResolver) resolve(name string) *Settings {
	if s := r.resolved[name]; s != nil {
		return s
	}
	r.resolved[name] = nil
	own, parent := r.layers[name], r.parent(name)
	s := own.apply(parent)
	if own.source.inherit(countEntries(s.Network.Ingress) + countEntries(s.Network.Egress)) {
		s.Network.Ingress = slices.Concat(s.Network.Ingress, own.ingress)
		s.Network.Egress = slices.Concat(s.Network.Egress, own.egress)
	}
	if access := readAccess(own.source.get("access"), true); access != nil && own.source.inherit(countSubjects(s.Access)) {
		s.Access = mergeAccess(slices.Concat(s.Access, access))
	}
	r.resolved[name] = s
	return s
}

func (r profileResolver) parent(name string) *Settings {
	extends := r.layers[name].source.get("extends")
	parent := cmp.Or(extends.name(labelName("profile name")), DefaultProfile)
	_, known := r.layers[parent]
	settings, visited := r.resolved[parent]
	switch {
	case parent == noParent:
	case name == DefaultProfile && parent == DefaultProfile:
		return builtinProfile()
	case parent == AdoptProfile:
		extends.fail(`adopt cannot be extended; write "extends: none" and "network: {isolate: none}"`)
	case !known:
		extends.fail("there is no profile %s%s; define it, or write none", quoted(parent), extends.hint(parent, r.names))
	case visited && settings == nil:
		extends.fail(`extending %s leads back to this profile; give one of them "extends: none"`, quoted(parent))
	default:
		return r.resolve(parent)
	}
	return blankProfile()
}

// countEntries is the cost of inheriting rules; see maxInherited.
func countEntries(rules []Rule) int {
	n := len(rules)
	for _, r := range rules {
		n += len(r.Peers) + len(r.Ports)
	}
	return n
}

// layer holds the keys that a profile and a tenant have in common, before inheritance.
type layer struct {
	overrides
	ingress, egress []Rule
	copies          []writtenCopy
	source          object
}

func layerKeys(others ...string) []string {
	return append(others, "quota", "containerDefaults", "namespaceLabels", "namespaceAnnotations", "copy", "network")
}

func readLayer(o object) layer {
	l := layer{source: o}
	l.Quota = readPatch[corev1.ResourceName](o.get("quota"), entry.isQuotaKey, entry.quantity)
	// An error clears them too: a partial result could put a request above its limit, and cause a second error.
	v := o.get("containerDefaults")
	if v.isKeyword("none") || !v.succeeds(func() { l.Containers = readContainerDefaults(v) }) {
		l.Containers = containerPatch{resourcePatch{clear: true}, resourcePatch{clear: true}}
	}
	l.Labels = o.get("namespaceLabels").namespaceLabels()
	l.Annotations = o.get("namespaceAnnotations").namespaceAnnotations()
	l.copies = o.get("copy").copies()
	for _, written := range l.copies {
		l.Copies = append(l.Copies, written.Copy)
	}

	network := o.get("network").object(
		"isolate", "sameNamespace", "sameTenant", "internet", "apiServer", "cloudIdentity", "ingress", "egress")
	l.Switches.Isolate = oneOf(network.get("isolate"), "", IsolateBoth, IsolateIngress, IsolateNone)
	l.Switches.SameNamespace = network.get("sameNamespace").optionalBoolean()
	l.Switches.SameTenant = network.get("sameTenant").optionalBoolean()
	l.Switches.Internet = network.get("internet").optionalBoolean()
	l.Switches.APIServer = network.get("apiServer").optionalBoolean()
	l.Switches.CloudIdentity = network.get("cloudIdentity").optionalBoolean()
	l.ingress = network.get("ingress").rules(ruleKind{to: true})
	l.egress = network.get("egress").rules(ruleKind{})
	return l
}

func readContainerDefaults(v value) containerPatch {
	o := v.object("limits", "requests")
	return containerPatch{
		Limits:   readPatch[corev1.ResourceName](o.get("limits"), entry.isContainerResource, entry.quantity),
		Requests: readPatch[corev1.ResourceName](o.get("requests"), entry.isContainerResource, entry.quantity),
	}
}

// apply returns the layer's overrides over base, and reports what the layer makes conflict with what it inherits.
func (l layer) apply(base *Settings) *Settings {
	if !l.source.inherit(len(base.Quota) + len(base.Limits) + len(base.Requests) + len(base.NamespaceLabels) +
		len(base.NamespaceAnnotations) + len(base.Copies)) {
		return blankProfile()
	}
	s := l.over(base)
	for _, inherited := range base.Copies {
		if own := findCopy(l.copies, inherited); own != nil {
			own.at.fail("%s is also copied by the profile that this builds on; remove it from one", inherited)
		}
	}
	if !l.Annotations.IsZero() && annotationsSize(s.NamespaceAnnotations) > maxAnnotations {
		l.source.get("namespaceAnnotations").fail("takes more than %d KiB, counting what is inherited; shorten the values",
			maxAnnotations>>10)
	}
	at := l.source.get("containerDefaults")
	for _, name := range slices.Sorted(maps.Keys(s.Requests)) {
		request, limit := s.Requests[name], s.Limits[name]
		_, limitSet := l.Containers.Limits.set[name]
		_, requestSet := l.Containers.Requests.set[name]
		switch {
		case fits(name, request, s.Limits) || !limitSet && !requestSet && !l.Containers.Limits.clear:
		case canOvercommit(name):
			at.fail("the %s request (%s) is above its limit (%s), counting what is inherited; "+
				"lower the request or raise the limit", name, &request, &limit)
		default:
			at.fail("%s cannot be overcommitted, so its request (%s) needs an equal limit; give only the limit",
				name, &request)
		}
	}
	return s
}

// maxInherited bounds the entries that are copied from profiles and default ports. Without it, many small children
// of one large parent would take time and memory that grow with the square of the config's size.
const maxInherited = 1_000_000

// inherit counts n entries that v takes from elsewhere, and reports whether they are within the bound.
func (v value) inherit(n int) bool {
	r := v.report
	if r.inherited <= maxInherited && r.inherited+n > maxInherited {
		v.fail("up to here, more than %d entries are inherited; shorten the profiles and port lists that many share",
			maxInherited)
	}
	r.inherited += n
	return r.inherited <= maxInherited
}
