package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// conditionOf returns a namespace's condition, which is zero if it is absent.
func conditionOf(t *testing.T, namespace string, kind corev1.NamespaceConditionType) corev1.NamespaceCondition {
	t.Helper()
	for _, condition := range getNamespace(t, namespace).Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.NamespaceCondition{}
}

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
	cluster.Eventually(t, func() error {
		got := conditionOf(t, namespace, want.Type)
		if got.Status != want.Status || got.Reason != want.Reason {
			return fmt.Errorf("%s of %s is %q, %q (%s); want %s, %s",
				want.Type, namespace, got.Status, got.Reason, got.Message, want.Status, want.Reason)
		}
		return mentions(got.Message, phrases...)
	})
}

// waitNoCondition waits until the namespace has none of these conditions.
func waitNoCondition(t *testing.T, namespace string, kinds ...corev1.NamespaceConditionType) {
	t.Helper()
	cluster.Eventually(t, func() error {
		for _, kind := range kinds {
			if got := conditionOf(t, namespace, kind); got.Type != "" {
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

// mentions fails unless the text holds all the phrases.
func mentions(text string, phrases ...string) error {
	if i := slices.IndexFunc(phrases, func(p string) bool { return !strings.Contains(text, p) }); i >= 0 {
		return fmt.Errorf("%q does not mention %q", text, phrases[i])
	}
	return nil
}
