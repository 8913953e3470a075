// Package rollout tests stages, the brake, the history and undo from outside, against a real control plane.
//
// A rollout concerns the whole cluster, so the tests run one at a time. Each begins with begin, and relies on no other.
package rollout

import (
	"context"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// What all tests share.
var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Race: true}, func(ctx context.Context, c *harness.Cluster) (err error) {
		cluster = c
		daemon, err = c.StartLeader(ctx)
		return err
	})
}
