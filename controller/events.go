package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/labels"
)

const maxEventMessage = 1 << 10

// recorder writes Events. It uses client-go's correlator, which counts repeats, but not its broadcaster, which drops
// Events in a burst and would go on writing after the Lease is lost.
type recorder struct {
	writer     *writer
	correlator *record.EventCorrelator
}

func newRecorder(writer *writer) *recorder {
	// Events are sent on change only, so the default limit of one in five minutes would drop real news.
	options := record.CorrelatorOptions{BurstSize: 100, QPS: 1, MaxEvents: 100, LRUCacheSize: 256}
	return &recorder{writer: writer, correlator: record.NewEventCorrelatorWithOptions(options)}
}

// emit logs a note and records it as an Event on an object. An Event that cannot be written is not tried again: the
// conditions tell the same, and last longer.
func (r *recorder) emit(ctx context.Context, kind model.Kind, about metav1.Object, note report.Note) {
	note.Message = quote.Text(strings.ReplaceAll(note.Message, "\n", "; "))
	event := newEvent(kind, about, note)
	log := r.writer.Log.WithField("namespace", event.Namespace).WithField("reason", event.Reason)
	if kind != model.Namespace {
		log = log.WithField("object", kind.String()+" "+quote.Name(about.GetName()))
	}
	if note.Warning {
		log.Warn(note.Message)
	} else {
		log.Info(note.Message)
	}
	if err := r.record(ctx, event); err != nil && !kube.Stale(err) && ctx.Err() == nil {
		log.Warn("could not record the Event: " + kube.Explain(err))
	}
}

func (r *recorder) record(ctx context.Context, event *corev1.Event) error {
	verdict, err := r.correlator.EventCorrelate(event)
	if err != nil || verdict.Skip {
		return err
	}
	event = verdict.Event
	event.ResourceVersion = ""
	if event.Count > 1 {
		before := event.DeepCopy()
		before.Count, before.LastTimestamp, before.Message = 0, metav1.Time{}, ""
		_, err = r.writer.Write(ctx, model.Change{Verb: model.Patch, Kind: model.Event, Before: before, After: event})
		if !apierrors.IsNotFound(err) {
			return err
		}
	}
	_, err = r.writer.Write(ctx, model.Change{Verb: model.Create, Kind: model.Event, After: event})
	return err
}

func newEvent(kind model.Kind, about metav1.Object, note report.Note) *corev1.Event {
	// An Event about a Namespace is accepted inside it, where its tenant can see it, only if the reference says so.
	namespace := about.GetNamespace()
	if kind == model.Namespace {
		namespace = about.GetName()
	}
	eventType := corev1.EventTypeNormal
	if note.Warning {
		eventType = corev1.EventTypeWarning
	}
	now := time.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s.%x", labels.Manager, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: kind.Info().GroupVersion.String(), Kind: kind.String(),
			Namespace: namespace, Name: about.GetName(), UID: about.GetUID(),
		},
		Type: eventType, Reason: string(note.Reason),
		Message:        model.Clip(note.Message, maxEventMessage),
		Source:         corev1.EventSource{Component: labels.Manager},
		FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now), Count: 1,

		ReportingController: labels.Manager,
	}
}
