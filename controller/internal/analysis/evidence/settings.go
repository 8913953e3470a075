package evidence

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const gapNoConfigMap = "these ConfigMaps are used but were not found, so add their manifests"

// containerSettings shows that a workload calls the hosts in its variables, its arguments and its ConfigMaps.
type containerSettings struct{}

func (containerSettings) kinds() []schema.GroupKind { return nil }

func (containerSettings) find(f *finder) {
	r := &settingsReader{
		finder: f, scanner: newTextScanner(), configMaps: map[resource.Ref]map[string]setting{},
		reference: regexp.MustCompile(`\$\([^$()]+\)`),
	}
	for _, w := range f.everyWorkload() {
		// A running pod may have more than its template, such as a sidecar.
		for _, spec := range slices.Compact([]*corev1.PodSpec{w.Template.Spec, w.Ends()[0].Spec}) {
			from := podsOf(w)
			for _, s := range r.settingsOf(from.End, spec) {
				for _, m := range s.mentions {
					f.needHost(from, m, s.evidence)
				}
			}
		}
	}
}

// A setting is a variable, a command line or a key of a ConfigMap.
type setting struct {
	value    string
	mentions []mention
	evidence Evidence
}

type settingsReader struct {
	*finder
	scanner *textScanner
	// configMaps holds each that has been scanned, by key.
	configMaps map[resource.Ref]map[string]setting
	reference  *regexp.Regexp
}

func (r *settingsReader) settingsOf(owner End, spec *corev1.PodSpec) (all []setting) {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		variables := r.variables(owner, &c)
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			all = append(all, r.withPort(name, variables))
		}
		// An argument that is no flag may be the value of the one before it, so they share a line.
		line := r.expand(strings.Join(slices.Concat(c.Command, c.Args), " "), variables)
		all = append(all, setting{mentions: r.scanner.scan("", line), evidence: Evidence{"Args", "of " + owner.String()}})
	}
	mount := func(name string, items []corev1.KeyToPath, optional *bool) {
		files := r.configMap(owner.Namespace, name, optional)
		for _, item := range items {
			all = append(all, files[item.Key])
		}
		if len(items) == 0 {
			for _, key := range slices.Sorted(maps.Keys(files)) {
				all = append(all, r.withPort(key, files))
			}
		}
	}
	for _, volume := range spec.Volumes {
		if c := volume.ConfigMap; c != nil {
			mount(c.Name, c.Items, c.Optional)
		}
		for _, projected := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if c := projected.ConfigMap; c != nil {
				mount(c.Name, c.Items, c.Optional)
			}
		}
	}
	return all
}

// variables gives a container's environment as the kubelet would, where the last of one name counts. One whose value is
// not known, such as a Secret's, is empty.
func (r *settingsReader) variables(owner End, c *corev1.Container) map[string]setting {
	variables := map[string]setting{}
	for _, from := range c.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			for key, s := range r.configMap(owner.Namespace, ref.Name, ref.Optional) {
				variables[from.Prefix+key] = s
			}
		}
	}
	for _, env := range c.Env {
		s := setting{evidence: Evidence{"Env", env.Name + " of " + owner.String()}}
		from := ptr.Deref(env.ValueFrom, corev1.EnvVarSource{})
		switch key := from.ConfigMapKeyRef; {
		case env.ValueFrom == nil:
			s.value = r.expand(env.Value, variables)
			s.mentions = r.scanner.scan(env.Name, s.value)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			s.value = owner.Namespace
		case key != nil && roleOf(env.Name) != notAPeer && roleOf(key.Key) != notAPeer:
			s = r.configMap(owner.Namespace, key.Name, key.Optional)[key.Key]
			// The variable's name may say that a word is a host, where the key's does not.
			if len(s.mentions) == 0 && len(s.value) <= longestHost {
				s.mentions = r.scanner.scan(env.Name, s.value)
			}
		}
		variables[env.Name] = s
	}
	return variables
}

// expand replaces each $(NAME) whose value could be part of a host and port. So the text cannot grow without bound, and
// no password gets into a place where it is not known for one.
func (r *settingsReader) expand(text string, variables map[string]setting) string {
	return r.reference.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if value := variables[name].value; value != "" && len(value) <= longestHost && roleOf(name) != notAPeer {
			return value
		}
		return "$"
	})
}

// withPort gives a variable such as DB_HOST, with the port that DB_PORT has for it.
func (r *settingsReader) withPort(name string, variables map[string]setting) setting {
	s := variables[name]
	if len(s.mentions) == 0 {
		return s
	}
	for _, port := range r.scanner.portNames(name) {
		s.mentions = onPort(s.mentions, portNumber(variables[port].value))
	}
	return s
}

// configMap scans a ConfigMap when it is first used.
func (r *settingsReader) configMap(namespace, name string, optional *bool) map[string]setting {
	ref := resource.Ref{Kind: resource.ConfigMap, Namespace: namespace, Name: name}
	if settings, ok := r.configMaps[ref]; ok {
		return settings
	}
	configMap, ok := r.Objects.Get(ref).(*corev1.ConfigMap)
	if !ok {
		// Every pod mounts the cluster's root certificate, which no manifest holds.
		if !ptr.Deref(optional, false) && name != "kube-root-ca.crt" {
			r.gap(namespace, gapNoConfigMap, namespace+"/"+name)
		}
		return nil
	}
	settings := make(map[string]setting, len(configMap.Data))
	for key, value := range configMap.Data {
		e := Evidence{resource.ConfigMap.String(), nameOf(configMap) + ", key " + key}
		settings[key] = setting{value, r.scanner.scan(key, value), e}
	}
	r.configMaps[ref] = settings
	return settings
}
