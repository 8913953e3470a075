package harness

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State returns the ConfigMap hedgerow-state, which is empty if the daemon has saved none.
func (c *Cluster) State(t testing.TB) *corev1.ConfigMap {
	t.Helper()
	state, err := c.Client.CoreV1().ConfigMaps(Namespace).Get(Context(t), "hedgerow-state", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		Must(t, err)
	}
	return state
}

// InForce fails until the state has a config and a daemon acts on it. The state has it a moment earlier, and a
// namespace that is made in that moment can become Ready under the config before.
func (c *Cluster) InForce(t testing.TB, d *Daemon, text string) error {
	t.Helper()
	if saved := c.State(t).Data; saved["config.yaml"] != text {
		return fmt.Errorf("the config is not in force: %s", saved["error"])
	}
	const info = "hedgerow_config_revision_info"
	want := Revision(text)
	metrics, err := d.Metrics(Context(t))
	if err == nil && metrics.Sum(info, "revision="+want)+metrics.Sum(info, "candidate="+want) == 0 {
		return fmt.Errorf("the daemon does not act on revision %s: %v", want, metrics.Select(info))
	}
	return err
}

// Condition returns a namespace's condition, which is zero if it is absent.
func (c *Cluster) Condition(t testing.TB, namespace, kind string) corev1.NamespaceCondition {
	t.Helper()
	found, err := c.Client.CoreV1().Namespaces().Get(Context(t), namespace, metav1.GetOptions{})
	Must(t, err)
	for _, condition := range found.Status.Conditions {
		if string(condition.Type) == kind {
			return condition
		}
	}
	return corev1.NamespaceCondition{}
}

// WaitCondition waits until a condition has a reason, which is empty for none, and a message with all the phrases.
func (c *Cluster) WaitCondition(
	t testing.TB, namespace, kind, reason string, phrases ...string,
) (got corev1.NamespaceCondition) {
	t.Helper()
	c.Eventually(t, func() error {
		if got = c.Condition(t, namespace, kind); got.Reason != reason {
			return fmt.Errorf("%s of %s has the reason %q, want %q: %s", kind, namespace, got.Reason, reason, got.Message)
		}
		return Mentions(got.Message, phrases...)
	})
	return got
}

// Mentions fails unless the text holds all the phrases.
func Mentions(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
	return nil
}
