package team

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

var (
	// PodSetting is a ConfigMap that a team offers. One that may be copied has as much room again for its metadata.
	PodSetting = resource.Typed[corev1.ConfigMap](corev1.SchemeGroupVersion, "configmaps", resource.Descriptor{
		Selector: labels.PodSetting + "=true", Backlog: true, Budget: resource.DefaultBudget, MaxWeight: 2 * maxSetting,
	})
	// PodDefault is a setting's copy in a user space.
	PodDefault = resource.Custom("kubeflow.org", "v1alpha1", "PodDefault", "poddefaults", resource.Descriptor{
		Ownership: resource.ByLabel, Phase: resource.PhaseBacklog,
		Hooks: &resource.Hooks{Updatable: func(from, to resource.Object) bool {
			// If the API server refused the update, a former team's setting would stay.
			return resource.Label(from, labels.Team) == resource.Label(to, labels.Team)
		}},
	})
)

// Copied implements feature.Copier.
func (Feature) Copied(change model.Change) (model.Reason, string) {
	return model.Propagated, "it is being copied to the user spaces of team " + resource.Label(change.After, labels.Team)
}

// Rejected recognises the API server's verdict on a pod setting. Admission refuses with the same codes, and may decide
// otherwise next time; and no edit helps a copy that is being deleted.
func (Feature) Rejected(change model.Change, err error) (model.Problem, bool) {
	if change.Kind != PodDefault || change.After == nil || change.After.GetDeletionTimestamp() != nil ||
		!apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) || byAdmission(err) {
		return model.Problem{}, false
	}
	return model.Warning(model.InvalidPodSetting, "the API server refuses the pod setting %s: %v; its copies stay as "+
		"they are until it is corrected", change.Ref().Name, document.Printable(err.Error())), true
}

// byAdmission recognises the words in which the API server passes on a policy's refusal, and a webhook's.
func byAdmission(err error) bool {
	text := err.Error()
	return strings.Contains(text, "ValidatingAdmissionPolicy '") || strings.Contains(text, `admission webhook "`)
}
