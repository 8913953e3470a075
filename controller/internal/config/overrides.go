package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/labels"
)

// overrides is what a profile says over its parent, or a tenant over its profile, rules aside.
type overrides struct {
	quota, limits, requests resourcePatch
	labels                  patch[string, string]

	isolate                                        Isolation // empty: inherited
	sameTenant, internet, apiServer, cloudIdentity *bool     // nil: inherited
}

// patch is a change to a map.
type patch[K ~string, V any] struct {
	clear bool
	set   map[K]*V // nil drops the key
}

type resourcePatch = patch[corev1.ResourceName, resource.Quantity]

func (p patch[K, V]) empty() bool { return !p.clear && len(p.set) == 0 }

// over returns base with the patch applied. It leaves base alone, and may return it.
func (p patch[K, V]) over(base map[K]V) map[K]V {
	if p.clear {
		return nil
	}
	if p.empty() {
		return base
	}
	merged := make(map[K]V, len(base)+len(p.set))
	maps.Copy(merged, base)
	for key, v := range p.set {
		if v == nil {
			delete(merged, key)
		} else {
			merged[key] = *v
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}

func (o overrides) empty() bool {
	return o.quota.empty() && o.limits.empty() && o.requests.empty() && o.labels.empty() &&
		o.isolate == "" && o.sameTenant == nil && o.internet == nil && o.apiServer == nil && o.cloudIdentity == nil
}

func (o overrides) over(base *Settings) *Settings {
	s := *base
	s.Quota = o.quota.over(s.Quota)
	s.Limits = o.limits.over(s.Limits)
	s.Requests = o.requests.over(s.Requests)
	s.NamespaceLabels = o.labels.over(s.NamespaceLabels)
	n := &s.Network
	n.Isolate = cmp.Or(o.isolate, n.Isolate)
	n.SameTenant = *cmp.Or(o.sameTenant, &n.SameTenant)
	n.Internet = *cmp.Or(o.internet, &n.Internet)
	n.APIServer = *cmp.Or(o.apiServer, &n.APIServer)
	n.CloudIdentity = *cmp.Or(o.cloudIdentity, &n.CloudIdentity)
	return &s
}

// withRequests returns s with the request that the API server gives each limit that has none: the limit. A request
// that does not fit its limit is treated as left out.
func (s *Settings) withRequests() *Settings {
	filled := *s
	filled.Requests = maps.Clone(s.Limits)
	for name, request := range s.Requests {
		if !fits(name, request, s.Limits) {
			continue
		}
		if filled.Requests == nil {
			filled.Requests = corev1.ResourceList{}
		}
		filled.Requests[name] = request
	}
	return &filled
}

// layer is the part that a profile and a tenant have in common, as written.
type layer struct {
	overrides
	ingress, egress []Rule
	source          object
}

func layerKeys(others ...string) []string {
	return append(others, "quota", "containerDefaults", "namespaceLabels", "network")
}

func readLayer(o object) layer {
	l := layer{source: o}
	l.quota = readPatch[corev1.ResourceName](o.get("quota"), entry.isQuotaKey, entry.quantity)
	if v := o.get("containerDefaults"); v.says("none") {
		l.limits.clear, l.requests.clear = true, true
	} else if !v.clean(func() { l.limits, l.requests = readContainerDefaults(v) }) {
		// Half of what was meant could put a request above its limit, and get a second error for one mistake.
		l.limits, l.requests = resourcePatch{clear: true}, resourcePatch{clear: true}
	}
	l.labels = o.get("namespaceLabels").namespaceLabels()

	network := o.get("network").object(
		"isolate", "sameTenant", "internet", "apiServer", "cloudIdentity", "ingress", "egress")
	l.isolate = oneOf(network.get("isolate"), "", IsolateBoth, IsolateIngress, IsolateNone)
	l.sameTenant = network.get("sameTenant").optionalBoolean()
	l.internet = network.get("internet").optionalBoolean()
	l.apiServer = network.get("apiServer").optionalBoolean()
	l.cloudIdentity = network.get("cloudIdentity").optionalBoolean()
	l.ingress = network.get("ingress").rules(ruleKind{to: true})
	l.egress = network.get("egress").rules(ruleKind{})
	return l
}

func readContainerDefaults(v value) (limits, requests resourcePatch) {
	o := v.object("limits", "requests")
	return readPatch[corev1.ResourceName](o.get("limits"), entry.isContainerResource, entry.quantity),
		readPatch[corev1.ResourceName](o.get("requests"), entry.isContainerResource, entry.quantity)
}

func readPatch[K ~string, V any](v value, validKey func(entry) bool, read func(entry) V) patch[K, V] {
	if v.says("none") {
		return patch[K, V]{clear: true}
	}
	var p patch[K, V]
	for _, e := range v.entries() {
		if !validKey(e) {
			continue
		}
		if p.set == nil {
			p.set = map[K]*V{}
		}
		switch {
		case !e.null():
			p.set[K(e.key)] = new(read(e))
		case e.node.Value == "":
			// A file that was cut off after "pods:" must not lift that quota.
			e.fail("has no value; write one, or null to drop the key")
		default:
			p.set[K(e.key)] = nil
		}
	}
	return p
}

func (v value) optionalBoolean() *bool {
	if !v.present() {
		return nil
	}
	return new(v.boolean(false))
}

func (v value) namespaceLabels() patch[string, string] {
	return readPatch[string](v, entry.isNamespaceLabel, func(e entry) string { return e.name(labelValue()) })
}

func (e entry) isNamespaceLabel() bool {
	if !labelKey().check(e.value, e.key) {
		return false
	}
	dotted := "." + e.key
	switch {
	case strings.Contains(dotted, "."+labels.Prefix):
		e.fail("is one of hedgerow's own labels; set it on the Namespace instead")
	case e.key == "istio-injection" || strings.Contains(dotted, ".istio.io/"):
		e.fail("is one of Istio's own labels; use a mesh's mode and revision, or set it on the Namespace")
	case e.key == corev1.LabelMetadataName:
		e.fail("is set by Kubernetes to the namespace's name; remove it")
	default:
		return true
	}
	return false
}

// apply returns the layer's overrides over base, and reports the requests that the layer puts at odds with a limit.
func (l layer) apply(base *Settings) *Settings {
	if !l.source.inherit(len(base.Quota) + len(base.Limits) + len(base.Requests) + len(base.NamespaceLabels)) {
		return blankProfile()
	}
	s := l.over(base)
	at := l.source.get("containerDefaults")
	for _, name := range slices.Sorted(maps.Keys(s.Requests)) {
		request, limit := s.Requests[name], s.Limits[name]
		_, limitSet := l.limits.set[name]
		_, requestSet := l.requests.set[name]
		switch {
		case fits(name, request, s.Limits) || !limitSet && !requestSet && !l.limits.clear:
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

// maxInherited bounds the entries that are copied from profiles and default ports. Without it, many small heirs of
// one large parent would take time and memory that grow with the square of the config's size.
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
