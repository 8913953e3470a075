// Package team turns the pod settings in a team's spaces into Kubeflow PodDefaults in each of its user spaces.
package team

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Kubeflow's webhook applies PodDefaults only in namespaces with this label.
const (
	kubeflowKey   = "app.kubernetes.io/part-of"
	kubeflowValue = "kubeflow-profile"
)

const (
	// A team may offer this many settings, of this size together. Every user space is planned from them all at once.
	maxOffers  = 200
	maxOffered = 256 << 10
	// maxStrays is how many settings outside a team space are named.
	maxStrays = 20
)

// space is one namespace, and the team that its own label names. What a ConfigMap says of teams counts for nothing.
type space struct {
	*feature.Desired
	in   *feature.Input
	team string
}

// Feature implements feature.Feature and feature.Copier.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{
		Name: labels.FeatureTeam, Label: labels.Team, ReadsLabels: []string{kubeflowKey},
		Kinds: []resource.Kind{PodDefault, PodSetting}, Source: PodSetting,
	}
}

// Desired gives what the team and space labels ask for.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{}
	s := space{Desired: d, in: in, team: in.Intent.Team}
	role := in.Intent.Space
	switch {
	case in.Intent.Garbled(labels.FeatureTeam):
		return d
	case s.team != "" && role != "":
		d.Summary = "team " + s.team + " (" + role + " space)"
		d.ObjectLabels = map[string]string{labels.Team: s.team}
	case s.team != "" || role != "":
		d.Warn(model.InvalidLabel, "the labels %s and %s do nothing without each other; set both, or neither",
			labels.Team, labels.Space)
		role = ""
	}
	if role == labels.SpaceTeam {
		s.checkOffers()
		return d
	}
	s.refuseOffers()
	if role == labels.SpaceUser {
		s.receive()
	}
	return d
}

// offers gives the settings in the team's spaces, by name.
func (s space) offers() map[string][]*corev1.ConfigMap {
	offers := map[string][]*corev1.ConfigMap{}
	for _, namespace := range s.in.Cluster.List(model.Query{Kind: resource.Namespace, Scope: s.team}) {
		if s.in.Config.Excludes(namespace.GetName()) {
			continue
		}
		for _, setting := range s.in.Cluster.List(model.Query{Kind: PodSetting, Scope: namespace.GetName()}) {
			offers[setting.GetName()] = append(offers[setting.GetName()], setting.(*corev1.ConfigMap))
		}
	}
	return offers
}

func (s space) parsed(source *corev1.ConfigMap) *setting {
	return feature.Recall(s.in.Memo, source, parse)
}

// withinLimits reports whether the team's settings may be copied, and warns if not. It parses no more than it must.
func (s space) withinLimits(offers map[string][]*corev1.ConfigMap) bool {
	all, size := slices.Concat(slices.Collect(maps.Values(offers))...), 0
	for i := 0; i < len(all) && len(all) <= maxOffers && size <= maxOffered; i++ {
		size += s.parsed(all[i]).size
	}
	if len(all) <= maxOffers && size <= maxOffered {
		return true
	}
	s.Warn(model.CopiesHeld, "team %s offers more than %d pod settings, or more than %d KiB of them; copies stay as they "+
		"are, and no new one is made, until some settings are deleted or shortened", s.team, maxOffers, maxOffered>>10)
	return false
}

// checkOffers tells a team space what is wrong with its settings.
func (s space) checkOffers() {
	offers := s.offers()
	if !s.withinLimits(offers) {
		return
	}
	for _, obj := range s.in.Here(PodSetting) {
		if spec, err := s.parsed(obj.(*corev1.ConfigMap)).render(s.in.Namespace.Name, s.team); err != nil {
			s.Warn(model.InvalidPodSetting, "ConfigMap %s: %v; its copies stay as they are until it is corrected",
				obj.GetName(), err)
			s.WarnSource(PodSetting, obj, model.InvalidPodSetting, "%v; its copies stay as they are", err)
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
	strays, warns := s.in.Here(PodSetting), !s.in.Config.Excludes(s.in.Namespace.Name)
	if warns && len(strays) > maxStrays {
		s.Warn(model.MissingTeam, "each of %d ConfigMaps %s", len(strays), cause)
	}
	for _, obj := range strays[:min(len(strays), maxStrays)] {
		s.WarnSource(PodSetting, obj, model.MissingTeam, "this %s", cause)
		if warns {
			s.Warn(model.MissingTeam, "ConfigMap %s %s", obj.GetName(), cause)
		}
	}
}

// receive asks for a user space's copies.
func (s space) receive() {
	if s.in.Namespace.Labels[kubeflowKey] != kubeflowValue {
		s.Warn(model.PodDefaultsIgnored, "Kubeflow's webhook applies no PodDefault here; label the namespace %s=%s, as a "+
			"Kubeflow Profile does", kubeflowKey, kubeflowValue)
	}
	offers := s.offers()
	if len(offers) > 0 && !s.Needs(s.in, PodDefault, "copying the team's pod settings") {
		return
	}
	existing := map[string]resource.Object{}
	for _, owned := range s.in.Owned[labels.FeatureTeam] {
		if copied := owned.Object; owned.Kind == PodDefault && resource.Label(copied, labels.Team) == s.team {
			existing[copied.GetName()] = copied
		}
	}
	frozen := !s.withinLimits(offers)
	if !frozen {
		for _, name := range slices.Sorted(maps.Keys(offers)) {
			s.take(offers[name], existing[name])
		}
	}
	for name, copied := range existing {
		if offered := offers[name] != nil; offered && frozen || !offered && s.sourceGarbled(copied) {
			s.Keep(PodDefault, copied)
		}
	}
}

// take asks for the copy of one name. existing is the one that is here, or nil.
func (s space) take(rivals []*corev1.ConfigMap, existing resource.Object) {
	source := rivals[0]
	if len(rivals) > 1 {
		s.Fail(model.NameConflict, "%s", rivalry(rivals))
		i := slices.IndexFunc(rivals, func(rival *corev1.ConfigMap) bool {
			return existing != nil && existing.GetAnnotations()[resource.SourceAnnotation] == resource.Key(rival)
		})
		if i < 0 {
			s.Keep(PodDefault, existing)
			return
		}
		source = rivals[i]
	}
	s.follow(source, existing)
}

// follow asks for the copy of one setting.
func (s space) follow(source *corev1.ConfigMap, existing resource.Object) {
	setting := s.parsed(source)
	if setting.paused {
		s.Keep(PodDefault, existing)
		return
	}
	err := s.Follow(s.in, labels.FeatureTeam, feature.Copy{
		Kind: PodDefault, Meta: feature.CopyMeta(source, source.Name, func(string) bool { return false }),
		Existing: existing, Rendered: setting.rendered,
		Render: func() (map[string]any, error) {
			spec, err := setting.render(s.in.Namespace.Name, s.team)
			return map[string]any{"spec": spec}, err
		},
	})
	if err == nil {
		return
	}
	// The team space says what is wrong, unless it takes this namespace's name to make it so.
	if _, errAtHome := setting.render(source.Namespace, s.team); errAtHome == nil {
		s.Warn(model.InvalidPodSetting, "ConfigMap %s, with this namespace's name filled in: %v; its copy stays as "+
			"it is until it is corrected", resource.Key(source), err)
	}
}

// sourceGarbled reports whether a copy's source still exists, in a namespace that only a mistyped label keeps from
// being a team space.
func (s space) sourceGarbled(copied resource.Object) bool {
	origin, ok := PodSetting.SourceOf(copied)
	if !ok || s.in.Cluster.Get(origin) == nil {
		return false
	}
	namespace := s.in.Cluster.Get(resource.Ref{Kind: resource.Namespace, Name: origin.Namespace})
	return namespace != nil && labels.Parse(namespace.GetLabels(), nil).Holds(labels.FeatureTeam)
}

func rivalry(rivals []*corev1.ConfigMap) string {
	var namespaces []string
	for _, rival := range rivals {
		namespaces = append(namespaces, rival.Namespace)
	}
	return "the team spaces " + strings.Join(namespaces, " and ") + " each offer a pod setting " + rivals[0].Name +
		"; existing copies are kept, and no new one is made until all but one are renamed or deleted"
}
