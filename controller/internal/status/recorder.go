package status

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const maxEventMessage = 1 << 10

// Recorder writes Events. It uses client-go's correlator, which counts repeats, but not its broadcaster, which drops
// Events in a burst and would go on writing after the Lease is lost.
type Recorder struct {
	writer     *writer.Writer
	correlator *record.EventCorrelator
}

// NewRecorder returns a recorder that has counted no repeat yet.
func NewRecorder(w *writer.Writer) *Recorder {
	// Events are sent on change only, so the default limit of one in five minutes would drop some that matter.
	options := record.CorrelatorOptions{BurstSize: 100, QPS: 1, MaxEvents: 100, LRUCacheSize: 256}
	return &Recorder{writer: w, correlator: record.NewEventCorrelatorWithOptions(options)}
}

// Record logs an Event and records it on an object. An Event that cannot be written is not tried again: the
// conditions tell the same, and last longer.
func (r *Recorder) Record(ctx context.Context, kind resource.Kind, about metav1.Object, event model.Problem) {
	r.log(kind, about, event)
	r.store(ctx, kind, about, event, time.Now())
}

func (r *Recorder) log(kind resource.Kind, about metav1.Object, event model.Problem) {
	if log := r.logOf(kind, about, event); event.Warning {
		log.Warn(oneLine(event))
	} else {
		log.Info(oneLine(event))
	}
}

func (r *Recorder) store(
	ctx context.Context, kind resource.Kind, about metav1.Object, event model.Problem, at time.Time,
) {
	if err := r.write(ctx, newEvent(kind, about, event, at)); err != nil && !kube.Stale(err) && ctx.Err() == nil {
		r.logOf(kind, about, event).Warn("could not record the Event: " + kube.Explain(err))
	}
}

func (r *Recorder) logOf(kind resource.Kind, about metav1.Object, event model.Problem) logrus.FieldLogger {
	log := r.writer.Log.WithField("namespace", namespaceOf(kind, about)).WithField("reason", string(event.Reason))
	if kind != resource.Namespace {
		return log.WithField("object", kind.String()+" "+quote.Name(about.GetName()))
	}
	return log
}

func oneLine(event model.Problem) string {
	return quote.Text(strings.ReplaceAll(event.Message, "\n", "; "))
}

// namespaceOf gives where an Event goes. One about a Namespace goes inside it, where its tenant can see it. The API
// server accepts that only if the reference says so too.
func namespaceOf(kind resource.Kind, about metav1.Object) string {
	if kind == resource.Namespace {
		return about.GetName()
	}
	return about.GetNamespace()
}

// RecordOnConfig records an Event on the config of the daemon in home. given is nil if that ConfigMap does not exist.
func (r *Recorder) RecordOnConfig(ctx context.Context, home string, given *corev1.ConfigMap, event model.Problem) {
	missing := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: resource.ConfigName}}
	r.Record(ctx, resource.Config, cmp.Or(given, missing), event)
}

func (r *Recorder) write(ctx context.Context, event *corev1.Event) error {
	verdict, err := r.correlator.EventCorrelate(event)
	if err != nil || verdict.Skip {
		return err
	}
	event = verdict.Event
	event.ResourceVersion = ""
	if event.Count > 1 {
		before := event.DeepCopy()
		before.Count, before.LastTimestamp, before.Message = 0, metav1.Time{}, ""
		_, err = r.writer.Write(ctx, model.Change{Verb: model.Patch, Kind: resource.Event, Before: before, After: event})
		if !apierrors.IsNotFound(err) {
			return err
		}
	}
	_, err = r.writer.Write(ctx, model.Change{Verb: model.Create, Kind: resource.Event, After: event})
	return err
}

func newEvent(kind resource.Kind, about metav1.Object, event model.Problem, at time.Time) *corev1.Event {
	namespace, eventType := namespaceOf(kind, about), corev1.EventTypeNormal
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	name := fmt.Sprintf("%s.%x", labels.Manager, time.Now().UnixNano())
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: kind.Info().GroupVersion.String(), Kind: kind.String(),
			Namespace: namespace, Name: about.GetName(), UID: about.GetUID(),
		},
		Type: eventType, Reason: string(event.Reason),
		Message:        printable(oneLine(event), maxEventMessage),
		Source:         corev1.EventSource{Component: labels.Manager},
		FirstTimestamp: metav1.NewTime(at), LastTimestamp: metav1.NewTime(at), Count: 1,

		ReportingController: labels.Manager,
	}
}
