package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// appliedFormat is the version of the stored form of Applied. Every later release must read it.
const appliedFormat = 1

// Applied is what hedgerow remembers on a Namespace, in the annotation labels.Applied.
type Applied struct {
	Format      int                     `json:"format"`
	Labels      map[string]AppliedLabel `json:"labels,omitempty"`
	Annotations map[string]AppliedLabel `json:"annotations,omitempty"`
	Fences      []AppliedFence          `json:"fences,omitempty"` // sorted by name
}

// AppliedLabel is a label or an annotation that hedgerow put on the Namespace.
type AppliedLabel struct {
	Feature labels.Feature `json:"feature"`
	Value   string         `json:"value"`
	// Earlier is the value to put back, if the label had one.
	Earlier *string `json:"earlier,omitempty"`
}

// AppliedFence is a fence that may exist. It is recorded before it is written, and with its rules, so that it can be
// kept and repaired when the config no longer describes it.
type AppliedFence struct {
	Name    string                                  `json:"name"`
	Feature labels.Feature                          `json:"feature"`
	Pods    metav1.LabelSelectorRequirement         `json:"pods"`
	Rules   []networkingv1.NetworkPolicyIngressRule `json:"rules,omitempty"`
	Since   metav1.Time                             `json:"since"`

	// Partial means that Rules lacks some of the fence's. If they are left out for their size, Digest sums up the whole.
	Partial bool   `json:"partial,omitempty"`
	Digest  string `json:"digest,omitempty"`

	// OldDrop means that the drop annotation was already set while the fence was wanted, and so was not meant for it.
	OldDrop  bool     `json:"oldDrop,omitempty"`
	Progress Progress `json:"progress,omitzero"`
}

// Progress is how far the pods behind a fence have come. It is on record so that the next leader goes on from there.
type Progress struct {
	// Surveyed means that Stale has been filled in, for this restart Token.
	Surveyed bool   `json:"surveyed,omitempty"`
	Token    string `json:"token,omitempty"`
	// Stale holds a Hash of the UID of each pod that ran before the fence existed, or before the token changed.
	Stale []string `json:"stale,omitempty"`
	// Earlier holds, until the survey, the fences that existed when this one came. Their pods were never exposed.
	Earlier []EarlierFence `json:"earlier,omitempty"`
	// Rolling holds the workloads that hedgerow has written, and has yet to see rolled out.
	Rolling []Rollout `json:"rolling,omitempty"`
}

// EarlierFence is what a survey must know of a fence that may have gone by then.
type EarlierFence struct {
	Pods     metav1.LabelSelectorRequirement `json:"pods"`
	Progress Progress                        `json:"progress"`
}

// Rollout is a StatefulSet or a Deployment that is waited for.
type Rollout struct {
	Kind  string      `json:"kind"`
	Name  string      `json:"name"`
	Since metav1.Time `json:"since"`
}

// ParseApplied reads the annotation of a Namespace. An absent one gives an empty record.
func ParseApplied(namespace metav1.Object) (Applied, error) {
	text, ok := namespace.GetAnnotations()[labels.Applied]
	if !ok {
		return Applied{}, nil
	}
	var applied Applied
	if err := json.Unmarshal([]byte(text), &applied); err != nil {
		return Applied{}, err
	}
	if err := applied.validate(); err != nil {
		return Applied{}, err
	}
	return applied, nil
}

func (a Applied) validate() error {
	if a.Format != appliedFormat {
		return fmt.Errorf("it has format %d, and this release reads format %d", a.Format, appliedFormat)
	}
	for key, label := range a.Labels {
		faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(label.Value)...)
		if label.Earlier != nil {
			faults = append(faults, validation.IsValidLabelValue(*label.Earlier)...)
		}
		if len(faults) > 0 {
			return fmt.Errorf("label %q: %s", key, faults[0])
		}
	}
	for key := range a.Annotations {
		if len(validation.IsQualifiedName(key)) > 0 || labels.IsOwn(key) {
			return fmt.Errorf("%q is not an annotation that hedgerow could have written", key)
		}
	}
	for i, fence := range a.Fences {
		if i > 0 && fence.Name <= a.Fences[i-1].Name {
			return errors.New("its fences are not in order of name")
		}
		if !fence.Valid() {
			return fmt.Errorf("%q is not a fence that hedgerow could have written", fence.Name)
		}
	}
	return nil
}

// Valid reports whether hedgerow could have written a fence of that name over those pods.
func (f AppliedFence) Valid() bool {
	return strings.HasPrefix(f.Name+"-", resource.Name(f.Feature)+"-") && len(validation.IsDNS1123Label(f.Name)) == 0 &&
		(f.Pods.Operator == metav1.LabelSelectorOpIn || f.Pods.Operator == metav1.LabelSelectorOpExists) &&
		len(metavalidation.ValidateLabelSelectorRequirement(f.Pods,
			metavalidation.LabelSelectorValidationOptions{}, nil)) == 0
}

// Encode gives the annotation's value, or "" when there is nothing to remember.
func (a Applied) Encode() string {
	if len(a.Labels)+len(a.Annotations)+len(a.Fences) == 0 {
		return ""
	}
	a.Format = appliedFormat
	text, err := json.Marshal(a)
	if err != nil {
		panic(err) // the type holds nothing that JSON cannot
	}
	return string(text)
}

// Fence finds a recorded fence.
func (a Applied) Fence(name string) (AppliedFence, bool) {
	i := slices.IndexFunc(a.Fences, func(f AppliedFence) bool { return f.Name == name })
	if i < 0 {
		return AppliedFence{}, false
	}
	return a.Fences[i], true
}

// Has reports whether anything of a feature's is on record.
func (a Applied) Has(feature labels.Feature) bool {
	return a.HasKeys(feature) || slices.ContainsFunc(a.Fences, func(f AppliedFence) bool { return f.Feature == feature })
}

// HasKeys reports whether a feature has put a label or an annotation on the Namespace.
func (a Applied) HasKeys(feature labels.Feature) bool {
	for _, records := range []map[string]AppliedLabel{a.Labels, a.Annotations} {
		for _, record := range records {
			if record.Feature == feature {
				return true
			}
		}
	}
	return false
}

// LabelsOf gives the labels that a feature has put on the Namespace.
func (a Applied) LabelsOf(feature labels.Feature) map[string]string {
	return valuesOf(feature, a.Labels)
}

// AnnotationsOf is LabelsOf for annotations.
func (a Applied) AnnotationsOf(feature labels.Feature) map[string]string {
	return valuesOf(feature, a.Annotations)
}

func valuesOf(feature labels.Feature, records map[string]AppliedLabel) map[string]string {
	set := map[string]string{}
	for key, label := range records {
		if label.Feature == feature {
			set[key] = label.Value
		}
	}
	return set
}

// Equal reports whether two records would be stored alike.
func (f AppliedFence) Equal(other AppliedFence) bool {
	return bytes.Equal(f.fingerprint(), other.fingerprint())
}

// fingerprint has the rules as protobuf, which is several times quicker to write than JSON.
func (f AppliedFence) fingerprint() []byte {
	rules, _ := (&networkingv1.NetworkPolicySpec{Ingress: f.Rules}).Marshal() // It fails for no API type.
	f.Rules = nil
	rest, _ := json.Marshal(f) // The type holds nothing that JSON cannot.
	return append(rest, rules...)
}
