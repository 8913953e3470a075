package status

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/labels"
)

// Terminal reports whether a failure is the API server's verdict on a pod setting, which only an edit can change.
// Admission refuses with the same codes, and may think again; and no edit helps a copy that is on its way out.
func Terminal(failure plan.Failure) bool {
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

// WarnSources has the namespace of each pod setting that the API server refused in another namespace warn of that.
func (r *Reporter) WarnSources(namespace string, outcome plan.Outcome) {
	var warnings []Warning
	for _, failure := range outcome.Failed {
		if origin, ok := originOf(failure.Change); ok && Terminal(failure) {
			warnings = append(warnings, Warning{Problem: rejection(failure), Namespace: origin.Namespace, About: origin.Name})
		}
	}
	r.Warn(namespace, warnings)
}

// ReportSources records Events on the objects that a namespace was planned from, once for each version of an object.
// Every namespace that is planned from it has the same to say.
func (r *Reporter) ReportSources(ctx context.Context, outcome plan.Outcome) {
	for _, notice := range notices(outcome, r.writer.Store) {
		current := r.writer.Store.Get(model.RefTo(notice.Kind, notice.About))
		if current != nil && current.GetResourceVersion() == notice.About.GetResourceVersion() && r.first(notice) {
			r.Record(ctx, notice.Kind, notice.About,
				Event{Reason: notice.Reason, Message: notice.Message, Warning: notice.Reason != model.Propagated})
		}
	}
}

func (r *Reporter) first(notice model.Notice) bool {
	ref, version := model.RefTo(notice.Kind, notice.About), notice.About.GetResourceVersion()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorded[ref][notice.Reason] == version {
		return false
	}
	if r.recorded[ref] == nil {
		r.recorded[ref] = map[model.Reason]string{}
	}
	r.recorded[ref][notice.Reason] = version
	return true
}

// Observe forgets what was recorded on an object that has been deleted.
func (r *Reporter) Observe(event store.Event) {
	if event.New == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.recorded, model.RefTo(event.Kind, event.Old))
	}
}

// notices gives an outcome's news about the objects that it was planned from: the features' own, each copy that was
// refused, and each pod setting that was copied.
func notices(outcome plan.Outcome, cluster model.Cluster) []model.Notice {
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
		case Terminal(failure):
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
