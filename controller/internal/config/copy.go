package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// maxCopies bounds the different kinds and names that a config copies, since each is a watch.
const maxCopies = 100

// Copy is an entry of copy: the object of that kind and name in the namespace From.
type Copy struct {
	resource.Copies `yaml:",inline"`
	From            string `yaml:"from"`
}

// writtenCopy is a Copy, and where it was written.
type writtenCopy struct {
	Copy
	at value
}

// usualVersions has the apiVersion of the kinds for which an entry may leave it out.
func usualVersions() map[string]string {
	return map[string]string{
		"ConfigMap": "v1", "Secret": "v1", "ServiceAccount": "v1", "Service": "v1", "PersistentVolumeClaim": "v1",
		"Role": "rbac.authorization.k8s.io/v1", "PodDisruptionBudget": "policy/v1",
	}
}

// ownKinds says, for each kind that hedgerow writes for a tenant anyway, which key does that.
func ownKinds() map[string]string {
	return map[string]string{
		"NetworkPolicy": "network", "LimitRange": "containerDefaults", "ResourceQuota": "quota", "RoleBinding": "access",
	}
}

// clusterKinds are Kubernetes's own cluster-scoped kinds. The daemon looks a custom one up before it accepts a config.
func clusterKinds() []string {
	return strings.Fields(`APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
		ClusterTrustBundle ComponentStatus CustomResourceDefinition DeviceClass FlowSchema IPAddress IngressClass
		MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume
		PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass
		ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment
		VolumeAttributesClass`)
}

const clusterScoped = "a %s is cluster-scoped, so no namespace can have a copy of it; remove the entry"

func (v value) copies() (all []writtenCopy) {
	if v.isKeyword("none") {
		v.fail(`inherited entries cannot be dropped; use a profile that lacks them, such as one with "extends: none"`)
		return nil
	}
	for _, item := range v.items() {
		var c Copy
		if !item.succeeds(func() { c = item.copy() }) {
			continue
		}
		if first := findCopy(all, c); first != nil {
			item.fail("%s is also copied on line %d; a namespace has room for one of that name, so remove one",
				c, first.at.line)
		} else if item.report.admit(writtenCopy{c, item}) {
			all = append(all, writtenCopy{c, item})
		}
	}
	return all
}

func findCopy(list []writtenCopy, c Copy) *writtenCopy {
	if i := slices.IndexFunc(list, func(w writtenCopy) bool { return w.Same(c.Copies) }); i >= 0 {
		return &list[i]
	}
	return nil
}

// admit adds an entry to those of the whole config, unless it does not go with them.
func (r *report) admit(w writtenCopy) bool {
	switch first := findCopy(r.copies, w.Copy); {
	case first != nil && first.APIVersion != w.APIVersion:
		w.at.fail("%s is copied as %s on line %d; use one apiVersion for both", w.Copy, first.APIVersion, first.at.line)
	case slices.ContainsFunc(r.copies, func(other writtenCopy) bool { return other.Copy == w.Copy }):
		return true
	case len(r.copies) >= maxCopies:
		w.at.fail("a config may copy at most %d different objects; remove some", maxCopies)
	default:
		r.copies = append(r.copies, w)
		return true
	}
	return false
}

func (v value) copy() (c Copy) {
	o := v.object("apiVersion", "kind", "name", "from")
	kind := o.require("kind", "name one such as ConfigMap or Secret")
	name := o.require("name", "name the object to copy")
	c.Kind, c.Name = kind.name(kindName()), name.name(copyName())
	c.From = o.require("from", "name the namespace that has the source").name(namespaceName())
	version := o.get("apiVersion")
	c.APIVersion = cmp.Or(version.name(apiVersion()), usualVersions()[c.Kind])

	group := c.GroupKind().Group
	builtin := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	switch known := slices.Sorted(maps.Keys(usualVersions())); {
	case c.Kind == "":
	case builtin && ownKinds()[c.Kind] != "":
		kind.fail("hedgerow writes each %s itself, and copies none; use the key %s", c.Kind, ownKinds()[c.Kind])
	case builtin && slices.Contains(clusterKinds(), c.Kind):
		kind.fail(clusterScoped, c.Kind)
	case group == "" && !slices.Contains(known, c.Kind) && slices.ContainsFunc(known, func(k string) bool {
		return strings.EqualFold(k, strings.TrimSuffix(c.Kind, "s"))
	}):
		kind.fail("%s is not a kind%s; write it as a manifest does", quoted(c.Kind), v.hint(c.Kind, known))
	case c.APIVersion == "" && !version.present():
		kind.fail("%s needs an apiVersion%s; add the one that its manifest has", quoted(c.Kind), v.hint(c.Kind, known))
	}
	switch {
	case strings.HasPrefix(c.Name, resource.NamePrefix):
		name.fail("names that start with %s are reserved; give the source another name", resource.NamePrefix)
	case group == "" && slices.Contains([]string{"ServiceAccount default", "ConfigMap kube-root-ca.crt"}, c.String()):
		name.fail("Kubernetes itself puts a %s in every namespace; give the source another name", c)
	}
	return c
}

func kindName() syntax {
	return syntax{"kind", "letters and digits, as a manifest has it, such as ConfigMap",
		func(s string) bool { return len(validation.IsDNS1035Label(strings.ToLower(s))) == 0 }}
}

// copyName allows the colon that the names of Roles often have.
func copyName() syntax {
	s := objectName("object name")
	s.valid = func(name string) bool { return objectName("").valid(strings.ReplaceAll(name, ":", "-")) }
	return s
}

func apiVersion() syntax {
	return syntax{"apiVersion", "a version or group/version, such as v1 or external-secrets.io/v1", func(s string) bool {
		parsed, err := schema.ParseGroupVersion(s)
		return err == nil && parsed.String() == s && len(validation.IsDNS1035Label(parsed.Version)) == 0 &&
			(parsed.Group == "" || objectName("").valid(parsed.Group))
	}}
}

// ClusterScoped gives an error for each entry of copy, in the text of a valid config, whose kind is that. is may
// cost a request, so it is asked once for each kind, and not for the usual ones.
func ClusterScoped(text []byte, is func(resource.Copies) bool) Errors {
	var r report
	readConfig(r.document(text))
	answers := map[schema.GroupVersionKind]bool{}
	for _, w := range r.copies {
		kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind)
		if _, asked := answers[kind]; !asked {
			answers[kind] = usualVersions()[w.Kind] != w.APIVersion && is(w.Copies)
		}
		if answers[kind] {
			w.at.fail(clusterScoped, w.Kind)
		}
	}
	return r.errors
}

// withCopies gives the inherited entries and a layer's own. The own one stays where both have a kind and a name.
func withCopies(inherited, own []Copy) []Copy {
	if len(own) == 0 {
		return inherited
	}
	return append(slices.DeleteFunc(slices.Clone(inherited), func(c Copy) bool {
		return slices.ContainsFunc(own, func(other Copy) bool { return other.Same(c.Copies) })
	}), own...)
}
