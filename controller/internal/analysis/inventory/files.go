package inventory

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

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
}

// FromFiles reads manifests, and renders kustomizations. What it passes over, and could matter, is in Omitted.
// defaultNamespace is for the objects that name none. If it is empty they are in "default", and a note says so.
func FromFiles(paths []string, stdin io.Reader, home, defaultNamespace string) (*Files, error) {
	a := assembly{
		decoder: newDecoder(defaultNamespace), Files: &Files{Home: home},
		first: map[identity]definition{}, overlapping: sets.New[string](),
	}
	in, err := readFiles(paths, stdin)
	if err != nil {
		return nil, err
	}
	docs, err := decodeAll(a.decoder, in.files)
	if err != nil {
		return nil, err
	}
	a.Objects, a.Extras.namespace = snapshot.New(), a.namespace
	a.Omitted = omissions(in, docs, a.namespace != "")
	docs = slices.DeleteFunc(docs, func(c *contents) bool { return c.origin.skipped() })
	for _, c := range docs {
		a.findConfig(c)
	}
	if len(a.Configs) == 0 && !slices.ContainsFunc(docs, func(c *contents) bool { return c.manifests > 0 }) {
		problem := fmt.Sprintf("there is no Kubernetes object in %s; give manifests, named *.yaml, *.yml or *.json "+
			"if they are in a directory", strings.Join(paths, ", "))
		return nil, errors.New(strings.Join(append([]string{problem}, a.Omitted...), "\nnote: "))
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

func (id identity) String() string {
	return id.kind.Kind + " " + strings.TrimPrefix(id.namespace+"/"+id.name, "/")
}

// definition is an object, and where it was found.
type definition struct {
	doc *contents
	obj resource.Object
}

// assembly puts decoded objects together as the API server would have stored them.
type assembly struct {
	*decoder
	*Files
	first map[identity]definition
	// overlapping names the kustomizations that give an object that another gives too.
	overlapping sets.Set[string]
}

func (a *assembly) findConfig(c *contents) {
	if c.likeness == isConfig {
		a.Configs = append(a.Configs, Config{Source: c.name, LineOffset: c.line - 1, Text: c.configText})
	}
	for _, m := range c.objects {
		configMap, ok := m.Object.(*corev1.ConfigMap)
		if !ok || configMap.Name != resource.ConfigName {
			continue
		}
		if !m.unplaced && configMap.Namespace != metav1.NamespaceDefault {
			a.Home = configMap.Namespace
		}
		if config.Unset(configMap.Data) {
			continue
		}
		given := Config{Source: c.String() + "[" + config.ConfigMapKey + "]", Text: configMap.Data[config.ConfigMapKey]}
		if c.configOffset > 0 {
			given.Source, given.LineOffset = c.name, c.configOffset
		}
		a.Configs = append(a.Configs, given)
	}
}

func (a *assembly) add(doc *contents, m manifest) error {
	id := identity{m.kind, m.GetNamespace(), m.GetName()}
	for n := 2; a.first[id].doc != nil && m.GetName() == m.GetGenerateName(); n++ {
		id.name = fmt.Sprint(m.GetGenerateName(), n) // The server would make up a name for each.
	}
	m.SetName(id.name)
	if first := a.first[id]; first.doc != nil {
		return a.checkDuplicate(id, first, definition{doc, m.Object})
	}
	a.first[id] = definition{doc, m.Object}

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

// checkDuplicate refuses a second definition of an object if it matters which of the two holds.
func (a *assembly) checkDuplicate(id identity, first, second definition) error {
	matters := slices.ContainsFunc(a.sets[id.kind], func(kind resource.Kind) bool {
		return kind != resource.Definition && (a.belongs(kind, first.obj) || a.belongs(kind, second.obj))
	})
	siblings := first.doc.origin == rendered && second.doc.origin == rendered && first.doc.name != second.doc.name
	if siblings && id.namespace != "" { // The parts of one cluster often repeat a Namespace, but seldom more.
		a.overlapping.Insert(first.doc.name, second.doc.name)
	}
	switch {
	case !matters || equality.Semantic.DeepEqual(first.obj, second.obj):
		return nil
	case siblings:
		return fmt.Errorf("%s and %s each give a different %s, as overlays for two clusters do; name one of them, "+
			"such as %s", first.doc, second.doc, id, filepath.Dir(second.doc.name))
	}
	return fmt.Errorf("%s: %s is also at %s, where it is different; keep one of the two, or give the files of one "+
		"cluster only", second.doc, id, first.doc)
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
	for id := range a.first {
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
	if a.overlapping.Len() > 0 {
		a.Omitted = append(a.Omitted, "these give some of the same objects, and are read as one cluster: "+
			Some(sets.List(a.overlapping))+"; if they are overlays for different clusters, name one of them")
	}
	a.Omitted = append(a.Omitted, a.workloadNotes()...)
	a.tidy()
}
