package report

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/labels"
)

// Referral is a warning about an object, for a namespace other than the one that met the problem.
type Referral struct {
	model.Problem
	Namespace, About string
}

// Hopeless reports whether a failure is the API server's verdict on a pod setting, which only an edit can change.
// Admission refuses with the same codes, and may think again; and no edit helps a copy that is on its way out.
func Hopeless(failure plan.Failure) bool {
	return failure.Kind == model.PodDefault && failure.After != nil && failure.After.GetDeletionTimestamp() == nil &&
		(apierrors.IsInvalid(failure.Err) || apierrors.IsBadRequest(failure.Err)) && !byAdmission(failure.Err)
}

// byAdmission recognises the words in which the API server passes on a policy's refusal, and a webhook's.
func byAdmission(err error) bool {
	text := err.Error()
	return strings.Contains(text, "ValidatingAdmissionPolicy '") || strings.Contains(text, `admission webhook "`)
}

func rejection(failure plan.Failure) model.Problem {
	return model.Problem{
		Feature: failure.Feature, Reason: model.InvalidPodSetting, Warning: true,
		Message: fmt.Sprintf("the API server refuses the pod setting %s: %v; its copies stay as they are until "+
			"it is corrected", failure.Ref().Name, document.Printable(failure.Err.Error())),
	}
}

// Referrals gives the warnings that an outcome has for the namespaces of its sources.
func Referrals(outcome plan.Outcome) []Referral {
	var referrals []Referral
	for _, failure := range outcome.Failed {
		if origin, ok := originOf(failure.Change); ok && Hopeless(failure) {
			referrals = append(referrals, Referral{Problem: rejection(failure), Namespace: origin.Namespace, About: origin.Name})
		}
	}
	return referrals
}

// Notices gives an outcome's news about the objects that it was planned from: the features' own, each copy that was
// refused, and each pod setting that was copied.
func Notices(outcome plan.Outcome, cluster model.Cluster) []model.Notice {
	notices := outcome.Notices
	add := func(change model.Change, reason model.Reason, message string) {
		if origin, ok := originOf(change); ok {
			if source := cluster.Get(origin); source != nil {
				notices = append(notices, model.Notice{Kind: origin.Kind, About: source, Reason: reason, Message: message})
			}
		}
	}
	for _, failure := range outcome.Failed {
		switch {
		case Hopeless(failure):
			add(failure.Change, model.InvalidPodSetting, rejection(failure).Message)
		case !kube.Stale(failure.Err):
			add(failure.Change, model.WriteFailed, "in namespace "+failure.Ref().Namespace+": "+explain(failure))
		}
	}
	for _, change := range outcome.Done {
		if change.Kind == model.PodDefault && change.After != nil {
			add(change, model.Propagated, "it is being copied to the user spaces of team "+change.After.GetLabels()[labels.Team])
		}
	}
	return notices
}

func originOf(change model.Change) (model.Ref, bool) {
	if change.After == nil {
		return model.Ref{}, false
	}
	return model.Origin(change.Kind, change.After)
}
