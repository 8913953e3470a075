package mesh

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Where each generation of Kiali keeps its namespaces. Both have the same apiVersion, and each ignores the other's.
const (
	kiali1Field = "spec.deployment.accessible_namespaces"
	kiali2Field = "spec.deployment.discovery_selectors.default"
)

// earlier holds, for each field that hedgerow has set on a Kiali object, what was there before: null for nothing. It is
// stored on the object, in labels.Applied.
type earlier map[string]json.RawMessage

// TellKiali gives the change that makes a Kiali object show the meshes' control planes and members, or nil if it does.
// With no mesh, it puts back what was there before. One that would be narrowed unasked is left until there is a member.
func TellKiali(
	kiali resource.Object, meshes map[string]*config.Mesh, namespaces []resource.Object,
) (*model.Change, error) {
	if Kiali.Oversized(kiali) {
		if len(meshes) == 0 {
			return nil, nil
		}
		return nil, fmt.Errorf("it is too large to be read (the limits are %s); make it smaller", resource.Limits)
	}
	before := kiali.(*unstructured.Unstructured)
	saved := earlier{}
	text, recorded := before.GetAnnotations()[labels.Applied]
	if recorded && (json.Unmarshal([]byte(text), &saved) != nil || saved == nil) {
		return nil, fmt.Errorf("its annotation %s cannot be read; remove it", labels.Applied)
	}
	var fields []string
	members := memberNames(meshes, namespaces)
	if len(meshes) > 0 && (len(members) > 0 || !narrowedUnasked(before, meshes)) {
		fields = generation(before, saved)
	}
	after := before.DeepCopy()
	names := shownNamespaces(meshes, members)
	for _, field := range []string{kiali1Field, kiali2Field} {
		var err error
		if slices.Contains(fields, field) {
			err = saved.set(after, field, kialiValue(field, names))
		} else {
			err = saved.restore(after, field)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be set (%w); correct the object", field, err)
		}
	}
	saved.store(after)
	if reflect.DeepEqual(before.Object["spec"], after.Object["spec"]) &&
		before.GetAnnotations()[labels.Applied] == after.GetAnnotations()[labels.Applied] {
		return nil, nil
	}
	return &model.Change{
		Verb: model.Patch, Kind: Kiali, Before: before, After: after, Feature: labels.FeatureMesh,
	}, nil
}

func memberNames(meshes map[string]*config.Mesh, namespaces []resource.Object) []string {
	var names []string
	for _, namespace := range namespaces {
		if meshes[namespace.GetLabels()[labels.MemberOf]] != nil && namespace.GetDeletionTimestamp() == nil {
			names = append(names, namespace.GetName())
		}
	}
	return names
}

func shownNamespaces(meshes map[string]*config.Mesh, members []string) []string {
	names := slices.Clone(members)
	for _, mesh := range meshes {
		names = append(names, mesh.Namespace)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// warnOfKiali tells a control-plane namespace that its mesh's Kiali is about to see less.
func warnOfKiali(d *feature.Desired, in *feature.Input) {
	hosted := in.Config.MeshesIn(in.Namespace.Name)
	for _, name := range slices.Sorted(maps.Keys(hosted)) {
		mesh := hosted[name]
		if mesh.Kiali.Name == "" {
			continue
		}
		ref := resource.Ref{Kind: Kiali, Namespace: mesh.Kiali.Namespace, Name: mesh.Kiali.Name}
		kiali, found := in.Cluster.Get(ref).(*unstructured.Unstructured)
		if !found || Kiali.Oversized(kiali) || !seesEverything(kiali) {
			continue
		}
		when := "will"
		if narrowedUnasked(kiali, in.Config.MeshesShownBy(resource.Key(kiali))) {
			when = "once mesh " + name + " has a member it will"
		}
		d.Warn(model.KialiNarrowed, `Kiali %s shows every namespace, and %s show only the control plane and the `+
			`members; to leave it as it is, write "kiali: none" under meshes.%s in the config`,
			resource.Key(kiali), when, name)
	}
}

// narrowedUnasked reports whether a Kiali sees everything, and is the meshes' only by default.
func narrowedUnasked(kiali *unstructured.Unstructured, meshes map[string]*config.Mesh) bool {
	for _, mesh := range meshes {
		if !mesh.KialiByDefault {
			return false
		}
	}
	return seesEverything(kiali)
}

// seesEverything reports whether a Kiali that hedgerow has not yet written shows every namespace.
func seesEverything(kiali *unstructured.Unstructured) bool {
	_, managed := kiali.GetAnnotations()[labels.Applied]
	wide, said, _ := unstructured.NestedBool(kiali.Object, "spec", "deployment", "cluster_wide_access")
	if managed || said && !wide {
		return false
	}
	field := generation(kiali, nil)[0] // With both, neither is set.
	value, _, err := unstructured.NestedFieldNoCopy(kiali.Object, strings.Split(field, ".")...)
	list, _ := value.([]any)
	return err == nil && (value == nil || slices.Contains(list, "**") || field == kiali2Field && len(list) == 0)
}

// generation gives the field that this Kiali reads; both, if nothing tells. A 2.x operator can run a 1.x server, so
// the version that was asked for comes first.
func generation(kiali *unstructured.Unstructured, saved earlier) []string {
	for _, path := range []string{"spec.version", "status.specVersion", "status.environment.operatorVersion"} {
		version, _, _ := unstructured.NestedString(kiali.Object, strings.Split(path, ".")...)
		switch major, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "."); {
		case major == "1":
			return []string{kiali1Field}
		case major != "" && strings.Trim(major, "0123456789") == "":
			return []string{kiali2Field}
		}
	}
	for _, field := range []string{kiali2Field, kiali1Field} {
		_, set, _ := unstructured.NestedFieldNoCopy(kiali.Object, strings.Split(field, ".")...)
		if value, applied := saved[field]; applied && string(value) != "null" || !applied && set {
			return []string{field}
		}
	}
	return []string{kiali1Field, kiali2Field}
}

// kialiValue spells the names out for 2.x too: its operator resolves a selector only when the object changes.
func kialiValue(field string, names []string) []any {
	if field == kiali1Field {
		list := make([]any, len(names))
		for i, name := range names {
			list[i] = name
		}
		return list
	}
	// The conversion fails only for what is no struct.
	selector, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(new(model.Selecting(model.Named(names...))))
	return []any{selector}
}

func (e earlier) set(kiali *unstructured.Unstructured, field string, value []any) error {
	path := strings.Split(field, ".")
	old, _, err := unstructured.NestedFieldNoCopy(kiali.Object, path...)
	if err != nil {
		return err
	}
	if _, saved := e[field]; !saved {
		if e[field], err = json.Marshal(old); err != nil {
			return err
		}
	}
	// YAML reads a key with nothing under it as null, and SetNestedField stops at that.
	for depth := 1; depth < len(path); depth++ {
		if parent, found, _ := unstructured.NestedFieldNoCopy(kiali.Object, path[:depth]...); found && parent == nil {
			unstructured.RemoveNestedField(kiali.Object, path[:depth]...)
		}
	}
	return unstructured.SetNestedField(kiali.Object, value, path...)
}

func (e earlier) restore(kiali *unstructured.Unstructured, field string) error {
	text, saved := e[field]
	if !saved {
		return nil
	}
	delete(e, field)
	var old any
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	path := strings.Split(field, ".")
	if old != nil {
		return unstructured.SetNestedField(kiali.Object, old, path...)
	}
	unstructured.RemoveNestedField(kiali.Object, path...)
	for depth := len(path) - 1; depth > 1; depth-- {
		if parent, found, _ := unstructured.NestedMap(kiali.Object, path[:depth]...); found && len(parent) == 0 {
			unstructured.RemoveNestedField(kiali.Object, path[:depth]...)
		}
	}
	return nil
}

func (e earlier) store(kiali *unstructured.Unstructured) {
	annotations := k8slabels.Merge(nil, kiali.GetAnnotations())
	if delete(annotations, labels.Applied); len(e) > 0 {
		text, _ := json.Marshal(e) // Each value is JSON already.
		annotations[labels.Applied] = string(text)
	}
	kiali.SetAnnotations(annotations)
}
