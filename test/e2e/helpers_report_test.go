package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// waitReady waits until the namespaces are Ready. One that was Ready before a change passes at once, so after a change
// wait for its effect.
func waitReady(t *testing.T, namespaces ...string) {
	t.Helper()
	for _, namespace := range namespaces {
		waitReason(t, namespace, "Reconciled")
	}
}

// waitReason waits until Ready has this reason, the status that goes with it, and a message with all the phrases.
func waitReason(t *testing.T, namespace, reason string, phrases ...string) {
	t.Helper()
	status := corev1.ConditionFalse
	if reason == "Reconciled" {
		status = corev1.ConditionTrue
	}
	waitCondition(t, namespace, corev1.NamespaceCondition{Type: readyCondition, Status: status, Reason: reason}, phrases)
}

// waitWarning waits until Warning has this reason, and a message with all the phrases.
func waitWarning(t *testing.T, namespace, reason string, phrases ...string) {
	t.Helper()
	want := corev1.NamespaceCondition{Type: warningCondition, Status: corev1.ConditionTrue, Reason: reason}
	waitCondition(t, namespace, want, phrases)
}

func waitCondition(t *testing.T, namespace string, want corev1.NamespaceCondition, phrases []string) {
	t.Helper()
	if got := cluster.WaitCondition(t, namespace, string(want.Type), want.Reason, phrases...); got.Status != want.Status {
		t.Fatalf("%s of %s is %s with the reason %s, want %s", got.Type, namespace, got.Status, got.Reason, want.Status)
	}
}

// waitNoCondition waits until the namespace has none of these conditions.
func waitNoCondition(t *testing.T, namespace string, kinds ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		for _, kind := range kinds {
			if got := cluster.Condition(t, namespace, kind); got.Type != "" {
				return fmt.Errorf("%s still has %s: %s: %s", namespace, kind, got.Reason, got.Message)
			}
		}
		return nil
	})
}

// eventsIn returns the Events that are stored in a namespace with this reason.
func eventsIn(t *testing.T, namespace, reason string) []corev1.Event {
	t.Helper()
	events, err := cluster.Client.CoreV1().Events(namespace).
		List(harness.Context(t), metav1.ListOptions{FieldSelector: "reason=" + reason})
	harness.Must(t, err)
	return events.Items
}

// waitEvent waits for an Event in a namespace with this reason, and a message with all the phrases.
func waitEvent(t *testing.T, namespace, reason string, phrases ...string) (found corev1.Event) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var others []string
		for _, found = range eventsIn(t, namespace, reason) {
			if mentions(found.Message, phrases...) == nil {
				return nil
			}
			others = append(others, found.Message)
		}
		return fmt.Errorf("no %s Event in %s mentions %q; there are %q", reason, namespace, phrases, others)
	})
	return found
}

var mentions = harness.Mentions
