// Package team turns the pod settings in a team's spaces into Kubeflow PodDefaults in each of its user spaces.
package team

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Kubeflow's webhook applies PodDefaults only in namespaces with this label.
const (
	kubeflowKey   = "app.kubernetes.io/part-of"
	kubeflowValue = "kubeflow-profile"
)

// space is one namespace, and the team that its own label names. What a ConfigMap says of teams counts for nothing.
type space struct {
	*model.Wish
	in   *model.Input
	team string
}

// Wish gives what the team and space labels ask for.
func Wish(in *model.Input) *model.Wish {
	w := &model.Wish{Feature: labels.FeatureTeam}
	s := space{Wish: w, in: in, team: in.Intent.Team}
	role := in.Intent.Space
	switch {
	case in.Intent.Garbled(labels.FeatureTeam):
		return w
	case s.team != "" && role != "":
		w.Summary = "team " + s.team + " (" + role + " space)"
		w.Marks = map[string]string{labels.Team: s.team}
	case s.team != "" || role != "":
		w.Warn(model.InvalidLabel, "the labels %s and %s do nothing without each other; set both, or neither",
			labels.Team, labels.Space)
		role = ""
	}
	if role == labels.SpaceTeam {
		s.checkOffers()
		return w
	}
	s.refuseOffers()
	if role == labels.SpaceUser {
		s.receive()
	}
	return w
}

// offers gives the settings in the team's spaces, by name.
func (s space) offers() map[string][]*corev1.ConfigMap {
	offers := map[string][]*corev1.ConfigMap{}
	for _, namespace := range s.in.Cluster.List(model.Query{Kind: model.Namespace, Scope: s.team}) {
		if s.in.Excludes(namespace.GetName()) {
			continue
		}
		for _, setting := range s.in.Cluster.List(model.Query{Kind: model.PodSetting, Scope: namespace.GetName()}) {
			offers[setting.GetName()] = append(offers[setting.GetName()], setting.(*corev1.ConfigMap))
		}
	}
	return offers
}

// checkOffers tells a team space what is wrong with its settings.
func (s space) checkOffers() {
	offers := s.offers()
	for _, obj := range s.in.Here(model.PodSetting) {
		if spec, err := render(obj.(*corev1.ConfigMap), s.in.Namespace.Name, s.team); err != nil {
			s.Warn(model.InvalidPodSetting, "ConfigMap %s: %v; its copies stay as they are until it is corrected",
				obj.GetName(), err)
			s.Tell(model.PodSetting, obj, model.InvalidPodSetting, "%v; its copies stay as they are", err)
		} else if !fitsNotebookForm(spec) {
			s.Warn(model.SelectorUnsupported, "ConfigMap %s has a selector that Kubeflow's notebook form cannot offer, and "+
				`one with no matchLabels breaks the form's whole list; select by one label with the value "true", or `+
				"leave the selector out", obj.GetName())
		}
		if rivals := offers[obj.GetName()]; len(rivals) > 1 {
			s.Warn(model.NameConflict, "%s", rivalry(rivals))
		}
	}
}

// refuseOffers tells a namespace that is no team space that its settings go nowhere.
func (s space) refuseOffers() {
	const cause = "is a pod setting outside a team space, and is copied nowhere; move it, or label the namespace with " +
		labels.Team + " and " + labels.Space + "=" + labels.SpaceTeam
	for _, obj := range s.in.Here(model.PodSetting) {
		s.Tell(model.PodSetting, obj, model.MissingTeam, "this %s", cause)
		if !s.in.Excludes(s.in.Namespace.Name) {
			s.Warn(model.MissingTeam, "ConfigMap %s %s", obj.GetName(), cause)
		}
	}
}

// receive wishes for a user space's copies.
func (s space) receive() {
	if s.in.Namespace.Labels[kubeflowKey] != kubeflowValue {
		s.Warn(model.PodDefaultsIgnored, "Kubeflow's webhook applies no PodDefault here; label the namespace %s=%s, as a "+
			"Kubeflow Profile does", kubeflowKey, kubeflowValue)
	}
	offers := s.offers()
	if len(offers) > 0 && !s.Needs(s.in, model.PodDefault, "copying the team's pod settings") {
		return
	}
	standing := map[string]*unstructured.Unstructured{}
	for _, owned := range s.in.Owned(labels.FeatureTeam) {
		if copied, ok := owned.Object.(*unstructured.Unstructured); ok && copied.GetLabels()[labels.Team] == s.team {
			standing[copied.GetName()] = copied
		}
	}
	for _, name := range slices.Sorted(maps.Keys(offers)) {
		s.take(offers[name], standing[name])
	}
	for _, name := range slices.Sorted(maps.Keys(standing)) {
		if offers[name] == nil && s.sourceGarbled(standing[name]) {
			s.keep(standing[name])
		}
	}
}

// take wishes for the copy of one name. standing is the one that is here, or nil.
func (s space) take(rivals []*corev1.ConfigMap, standing *unstructured.Unstructured) {
	setting := rivals[0]
	if len(rivals) > 1 {
		s.Fail(model.NameConflict, "%s", rivalry(rivals))
		i := slices.IndexFunc(rivals, func(rival *corev1.ConfigMap) bool {
			return standing != nil && standing.GetAnnotations()[model.Source] == model.SourceOf(rival)
		})
		if i < 0 {
			s.keep(standing)
			return
		}
		setting = rivals[i]
	}
	spec, err := render(setting, s.in.Namespace.Name, s.team)
	if err != nil {
		// The team space says what is wrong, unless it takes this namespace's name to make it so.
		if _, errAtHome := render(setting, setting.Namespace, s.team); errAtHome == nil {
			s.Warn(model.InvalidPodSetting, "ConfigMap %s, with this namespace's name filled in: %v; its copy stays as "+
				"it is until it is corrected", model.SourceOf(setting), err)
		}
	}
	if err != nil || labels.Parse(nil, setting.Annotations).Paused {
		s.keep(standing)
		return
	}
	s.own(setting.Name, model.SourceOf(setting), spec)
}

func (s space) keep(standing *unstructured.Unstructured) {
	if standing != nil {
		spec, _, _ := unstructured.NestedMap(standing.Object, "spec")
		s.own(standing.GetName(), standing.GetAnnotations()[model.Source], spec)
	}
}

func (s space) own(name, source string, spec document.Fields) {
	copied := model.PodDefault.New().(*unstructured.Unstructured)
	copied.SetName(name)
	copied.SetAnnotations(map[string]string{model.Source: source})
	copied.Object["spec"] = spec
	s.Own(model.PodDefault, copied)
}

// sourceGarbled reports whether a copy's source still exists, in a namespace that only a mistyped label keeps from
// being a team space.
func (s space) sourceGarbled(copied model.Object) bool {
	origin, ok := model.Origin(model.PodDefault, copied)
	if !ok || s.in.Cluster.Get(origin) == nil {
		return false
	}
	namespace := s.in.Cluster.Get(model.Ref{Kind: model.Namespace, Name: origin.Namespace})
	return namespace != nil && labels.Parse(namespace.GetLabels(), nil).Holds(labels.FeatureTeam)
}

func rivalry(rivals []*corev1.ConfigMap) string {
	var namespaces []string
	for _, rival := range rivals {
		namespaces = append(namespaces, rival.Namespace)
	}
	return "the team spaces " + strings.Join(namespaces, " and ") + " each offer a pod setting " + rivals[0].Name +
		"; copies that stand stay, and no new one is made until all but one are renamed or deleted"
}
