package config

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/labels"
)

// overrides is what a profile changes in its parent, or a tenant in its profile, apart from rules.
type overrides struct {
	Quota       resourcePatch         `yaml:"quota,omitempty"`
	Containers  containerPatch        `yaml:"containerDefaults,omitempty"`
	Labels      patch[string, string] `yaml:"namespaceLabels,omitempty"`
	Annotations patch[string, string] `yaml:"namespaceAnnotations,omitempty"`
	Copies      []Copy                `yaml:"copy,omitempty"`
	Switches    switches              `yaml:"-"`
}

type containerPatch struct {
	Limits   resourcePatch `yaml:"limits,omitempty"`
	Requests resourcePatch `yaml:"requests,omitempty"`
}

// switches overrides those of Network. A zero field is inherited.
type switches struct {
	Isolate       Isolation `yaml:"isolate,omitempty"`
	SameNamespace *bool     `yaml:"sameNamespace,omitempty"`
	SameTenant    *bool     `yaml:"sameTenant,omitempty"`
	Internet      *bool     `yaml:"internet,omitempty"`
	APIServer     *bool     `yaml:"apiServer,omitempty"`
	CloudIdentity *bool     `yaml:"cloudIdentity,omitempty"`
}

// patch is a change to a map.
type patch[K ~string, V any] struct {
	clear bool
	set   map[K]*V // nil drops the key
}

type resourcePatch = patch[corev1.ResourceName, resource.Quantity]

// IsZero reports whether the patch changes nothing.
func (p patch[K, V]) IsZero() bool { return !p.clear && len(p.set) == 0 }

// over returns base with the patch applied. It leaves base alone, and may return it.
func (p patch[K, V]) over(base map[K]V) map[K]V {
	if p.clear {
		return nil
	}
	if p.IsZero() {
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

func (o overrides) over(base *Settings) *Settings {
	s := *base
	s.Quota = o.Quota.over(s.Quota)
	s.Limits = o.Containers.Limits.over(s.Limits)
	s.Requests = o.Containers.Requests.over(s.Requests)
	s.NamespaceLabels = o.Labels.over(s.NamespaceLabels)
	s.NamespaceAnnotations = o.Annotations.over(s.NamespaceAnnotations)
	s.Copies = withCopies(s.Copies, o.Copies)
	n := &s.Network
	n.Isolate = cmp.Or(o.Switches.Isolate, n.Isolate)
	n.SameNamespace = *cmp.Or(o.Switches.SameNamespace, &n.SameNamespace)
	n.SameTenant = *cmp.Or(o.Switches.SameTenant, &n.SameTenant)
	n.Internet = *cmp.Or(o.Switches.Internet, &n.Internet)
	n.APIServer = *cmp.Or(o.Switches.APIServer, &n.APIServer)
	n.CloudIdentity = *cmp.Or(o.Switches.CloudIdentity, &n.CloudIdentity)
	return &s
}

// withRequests returns s with the request that the API server gives each limit that has none: the limit. A request
// that does not fit its limit is treated as left out.
func (s *Settings) withRequests() *Settings {
	filled := *s
	fitting := resourcePatch{set: map[corev1.ResourceName]*resource.Quantity{}}
	for name, request := range s.Requests {
		if fits(name, request, s.Limits) {
			fitting.set[name] = &request
		}
	}
	filled.Requests = fitting.over(s.Limits)
	return &filled
}

func readPatch[K ~string, V any](v value, validKey func(entry) bool, read func(entry) V) patch[K, V] {
	if v.isKeyword("none") {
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

func (v value) namespaceLabels() patch[string, string] {
	return readPatch[string](v, entry.isNamespaceLabel, func(e entry) string { return e.name(labelValue()) })
}

func (e entry) isNamespaceLabel() bool {
	switch {
	case !labelKey().check(e.value, e.key):
	case labels.IsOwn(e.key):
		e.fail("is one of hedgerow's own labels; set it on the Namespace instead")
	case e.key == "istio-injection" || strings.Contains("."+e.key, ".istio.io/"):
		e.fail("is one of Istio's own labels; use a mesh's mode and revision, or set it on the Namespace")
	case e.key == corev1.LabelMetadataName:
		e.fail("is set by Kubernetes to the namespace's name; remove it")
	default:
		return true
	}
	return false
}
