//go:build packets && linux

package packets

import (
	"context"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

func (b *testbed) startDaemon(t *testing.T) {
	t.Helper()
	var err error
	b.daemon, err = b.StartLeader(t.Context())
	harness.Must(t, err)
}

// configure returns once the daemon has accepted a config, and written all that follows from it.
func (b *testbed) configure(t *testing.T, text string) {
	t.Helper()
	b.SetConfig(t, text)
	b.EventuallyContext(t, func(ctx context.Context) error {
		state, err := b.Client.CoreV1().ConfigMaps(harness.Namespace).Get(ctx, "hedgerow-state", metav1.GetOptions{})
		if err == nil && state.Data["config.yaml"] != text {
			return fmt.Errorf("the config is not accepted: %s", state.Data["error"])
		}
		return err
	})
	harness.Must(t, b.daemon.WaitIdle(t.Context()))
}

// waitReady takes names of namespaces, or kubectl's flags that select them.
func (b *testbed) waitReady(t *testing.T, which ...string) {
	t.Helper()
	flags := []string{"--for=condition=" + labels.ConditionReady, "--timeout", harness.Patience.String()}
	if _, err := b.Kubectl(t.Context(), slices.Concat([]string{"wait", "namespace"}, flags, which)...); err != nil {
		t.Fatalf("%v%s", err, b.DaemonLogs())
	}
}
