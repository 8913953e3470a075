package inventory

import (
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Files is the inventory of a set of manifests.
type Files struct {
	Inventory
	// Home is the daemon's namespace: that of the config's ConfigMap, if it names one, or else the one that was given.
	Home string
	// Configs lists each config.yaml and each ConfigMap hedgerow-config.
	Configs []Config
	// Skipped names the places, as file:line, that hold something other than Kubernetes objects.
	Skipped []string
}

// FromFiles reads manifests. Unknown kinds are passed over; whatever cannot be read is an error.
func FromFiles(paths []string, stdin io.Reader, home string) (*Files, error) {
	files, err := readFiles(paths, stdin)
	if err != nil {
		return nil, err
	}
	d := newDecoder()
	docs, err := d.decodeAll(files)
	if err != nil {
		return nil, err
	}
	a := assembly{decoder: d, Files: &Files{Home: home}, places: map[identity]*contents{}}
	a.Objects = snapshot.New()
	for _, c := range docs {
		a.findConfig(c)
	}
	if len(a.Configs) == 0 && !slices.ContainsFunc(docs, func(c *contents) bool { return c.manifests > 0 }) {
		return nil, fmt.Errorf("there is no Kubernetes object in %s; give manifests, named *.yaml, *.yml or *.json "+
			"if they are in a directory", strings.Join(paths, ", "))
	}
	for _, c := range docs {
		for _, m := range c.objects {
			if err := a.add(c, m); err != nil {
				return nil, err
			}
		}
		for _, e := range c.extras {
			a.Extras.add(e.kind, e.text)
		}
	}
	a.finish()
	return a.Files, nil
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// assembly puts decoded objects together as the API server would have stored them.
type assembly struct {
	*decoder
	*Files
	// places holds where each object was found.
	places map[identity]*contents
}

func (a *assembly) findConfig(c *contents) {
	switch {
	case c.isConfig:
		a.Configs = append(a.Configs, Config{Source: c.name, LineOffset: c.line - 1, Text: c.configText})
	case c.isOther:
		a.Skipped = append(a.Skipped, c.String())
	}
	for _, m := range c.objects {
		configMap, ok := m.Object.(*corev1.ConfigMap)
		if !ok || configMap.Name != resource.ConfigName {
			continue
		}
		if configMap.Namespace != metav1.NamespaceDefault {
			a.Home = configMap.Namespace
		}
		if config.Unset(configMap.Data) {
			continue
		}
		found := Config{Source: c.String() + "[" + config.ConfigMapKey + "]", Text: configMap.Data[config.ConfigMapKey]}
		if c.configOffset > 0 {
			found.Source, found.LineOffset = c.name, c.configOffset
		}
		a.Configs = append(a.Configs, found)
	}
}

func (a *assembly) add(doc *contents, m manifest) error {
	id := identity{m.kind, m.GetNamespace(), m.GetName()}
	for n := 2; a.places[id] != nil && m.GetName() == m.GetGenerateName(); n++ {
		id.name = fmt.Sprint(m.GetGenerateName(), n) // The server would make up a name for each.
	}
	m.SetName(id.name)
	if first := a.places[id]; first != nil {
		return fmt.Errorf("%s: %s %s is also at %s; keep one of the two, or give -f the output of kustomize or Helm",
			doc, m.kind.Kind, strings.TrimPrefix(id.namespace+"/"+id.name, "/"), first)
	}
	a.places[id] = doc

	if foreign, ok := a.foreign[m.kind]; ok {
		a.Foreign = append(a.Foreign, Foreign{foreign.product, m.kind.Kind, id.namespace, id.name})
	}
	for _, kind := range a.sets[m.kind] {
		if a.belongs(kind, m) {
			a.Objects.Put(kind, m.Object)
		}
	}
	return nil
}

// belongs reports whether listing a kind in a cluster would give the object.
func (a *assembly) belongs(kind resource.Kind, obj resource.Object) bool {
	info := kind.Info()
	if info.AtHome {
		info.Namespace = a.Home
	}
	if info.Namespace != "" && info.Namespace != obj.GetNamespace() || info.Only != "" && info.Only != obj.GetName() {
		return false
	}
	selector, err := k8slabels.Parse(info.Selector)
	return err == nil && selector.Matches(k8slabels.Set(obj.GetLabels()))
}

func (a *assembly) finish() {
	for id := range a.places {
		if id.namespace != "" && a.Objects.Namespace(id.namespace) == nil {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: id.namespace}}
			applyDefaults(namespace)
			a.Objects.Put(resource.Namespace, namespace)
		}
	}
	// Other optional kinds pass for installed, but these would make every cluster OpenShift.
	for _, kind := range []resource.Kind{resource.OpenShiftNetwork, mesh.ClusterNetwork} {
		if len(a.Objects.All(kind)) == 0 {
			a.Objects.Withdraw(kind)
		}
	}
	// Files with only the older kinds are of a cluster that would not move the backstop to the newer one.
	has := func(kind resource.Kind) bool { return len(a.Objects.All(kind)) > 0 }
	if !has(tier.ClusterPolicy) && slices.ContainsFunc(tier.Kinds(), has) {
		a.Objects.Withdraw(tier.ClusterPolicy)
	}
	if len(a.Skipped) > 0 {
		a.Omitted = append(a.Omitted, "skipped what is not a Kubernetes object: "+Some(a.Skipped))
	}
	a.tidy()
}
