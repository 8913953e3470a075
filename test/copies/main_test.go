// Package copies tests a profile's copy, namespaceAnnotations and access from outside. The daemon has the shipped role,
// and on each test's objects the rights that the test grants, by name.
//
// Each test has a tenant and profiles of its own in the one config. A test that stops the daemon, or stages a rollout,
// does not call t.Parallel, so Go runs it alone.
package copies

import (
	"context"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// password starts the content of every Secret.
const password = "correct-horse-"

// What all tests share. daemon is the last of daemons.
var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
	daemons []*harness.Daemon
)

func TestMain(m *testing.M) {
	// The tests mostly wait.
	if err := flag.Set("test.parallel", "24"); err != nil {
		panic(err)
	}
	options := harness.Options{Race: true, NoControllerManager: true}
	harness.Main(m, options, func(ctx context.Context, c *harness.Cluster) error {
		cluster = c
		return startDaemon(ctx)
	}, noSecretIsTold, everySecretIsAskedForByName)
}

// startDaemon does without the Lease, which a killed daemon would hold for 15 seconds.
func startDaemon(ctx context.Context) (err error) {
	daemon, err = cluster.StartLeader(ctx, "--leader-elect=false", "--log-level=debug")
	daemons = append(daemons, daemon)
	return err
}

// noSecretIsTold looks through all that the daemons have said. Each problem that a condition had is an Event too.
func noSecretIsTold() error {
	said, err := cluster.Kubectl(context.Background(), "get", "events,namespaces,configmaps", "-A", "-o", "yaml")
	for _, d := range daemons {
		said += d.Logs()
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(password))[:len(password)/3*4]
	for line := range strings.Lines(said) {
		if strings.Contains(line, password) || strings.Contains(line, encoded) {
			err = errors.Join(err, fmt.Errorf("a Secret's content is told: %.500s", line))
		}
	}
	return err
}

func everySecretIsAskedForByName() error {
	requests, err := cluster.Audit.Since(harness.Mark{})
	if wide := requests.Resource("secrets").Where(func(r harness.Request) bool { return r.Name == "" }); len(wide) > 0 {
		return fmt.Errorf("the daemon asked for Secrets of any name:\n%s", wide)
	}
	return err
}
