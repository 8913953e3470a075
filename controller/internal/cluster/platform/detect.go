package platform

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Sign is an object whose presence shows a platform, and that no tenant can create.
type Sign struct {
	resource.Ref
	// label, as key=value, must be on the object or, for a Deployment, in its selector.
	label string
}

// String gives the form in which a sign is shown and stored.
func (s Sign) String() string {
	text := s.Kind.String() + " " + path.Join(s.Namespace, s.Name)
	if s.label != "" {
		text += " with " + s.label
	}
	return text
}

// Signs lists all that Detect reads.
func Signs() []Sign {
	var signs []Sign
	for _, row := range table() {
		signs = append(signs, row.signs...)
		for _, effect := range row.effects {
			signs = slices.Concat(signs, effect.with, effect.without)
		}
	}
	slices.SortFunc(signs, func(a, b Sign) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(signs)
}

// SignRefs names every object that may show a platform.
func SignRefs() []resource.Ref {
	var refs []resource.Ref
	for _, sign := range Signs() {
		refs = append(refs, sign.Ref)
	}
	return slices.Compact(refs)
}

// Detection is what a cluster shows of its platforms. Its JSON form is stored.
type Detection struct {
	Names []Name `json:"names,omitempty"`
	// Found lists the signs that exist, or did when they could last be read. Unread lists those that cannot be read.
	Found  []string `json:"found,omitempty"`
	Unread []string `json:"unread,omitempty"`
}

// Detect reads every sign. read returns nil for an object that does not exist; where it fails, what was known stays.
func Detect(known Detection, read func(Sign) (metav1.Object, error)) Detection {
	var d Detection
	for _, sign := range Signs() {
		obj, err := read(sign)
		if err != nil {
			d.Unread = append(d.Unread, sign.String())
		}
		if err != nil && known.has(sign) || err == nil && obj != nil && sign.shownBy(obj) {
			d.Found = append(d.Found, sign.String())
		}
	}
	for _, row := range table() {
		if d.hasAny(row.signs) {
			d.Names = append(d.Names, row.name)
		}
	}
	return d
}

func (d Detection) has(sign Sign) bool { return slices.Contains(d.Found, sign.String()) }

func (d Detection) hasAny(signs []Sign) bool { return slices.ContainsFunc(signs, d.has) }

func (s Sign) shownBy(obj metav1.Object) bool {
	labels := obj.GetLabels()
	switch obj := obj.(type) {
	case *appsv1.DaemonSet:
		// Clouds ship DaemonSets that select no node until a feature is switched on.
		return obj.Status.ObservedGeneration == 0 || obj.Status.DesiredNumberScheduled > 0
	case *appsv1.Deployment:
		// No selector matches a pod on the host's network.
		if obj.Spec.Selector == nil || obj.Spec.Template.Spec.HostNetwork {
			return false
		}
		labels = obj.Spec.Selector.MatchLabels
	}
	key, value, _ := strings.Cut(s.label, "=")
	return labels[key] == value
}
