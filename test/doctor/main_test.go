// Package doctor tests `hedgerow doctor` against a real control plane, where no pod runs. test/packets has the probe's
// real pods. The tests share the cluster and change it as a whole, so they run one at a time and undo what they did.
package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}, setUp) }

func setUp(ctx context.Context, c *harness.Cluster) error {
	cluster = c
	return startDaemon(ctx)
}

func startDaemon(ctx context.Context) (err error) {
	daemon, err = cluster.StartLeader(ctx)
	return err
}

func stopDaemon(t *testing.T) {
	t.Helper()
	daemon.MustStop(t)
	t.Cleanup(func() { harness.Must(t, startDaemon(harness.Context(t))) })
}

// create makes objects that last until the test ends.
func create(t *testing.T, documents ...string) {
	t.Helper()
	text := "---\n" + strings.Join(documents, "\n---\n")
	cluster.MustKubectlInput(t, text, "create", "--validate=false", "-f", "-")
	t.Cleanup(func() { cluster.MustKubectlInput(t, text, "delete", "--ignore-not-found", "-f", "-") })
}

// configure adds to the smallest config, until the test ends.
func configure(t *testing.T, text string) {
	t.Helper()
	cluster.SetConfig(t, "version: 1\n"+text)
	t.Cleanup(func() { cluster.SetConfig(t, "version: 1\n") })
}

// answer spells out the documented JSON, so that a change to it fails a test.
type answer struct {
	Findings []struct {
		Check   string `json:"check"`
		Verdict string `json:"verdict"`
		Message string `json:"message"`
		Next    string `json:"next"`
	} `json:"findings"`
}

// ask runs doctor, and gives a line for each finding. It fails if the exit code or a next step does not fit them.
func ask(ctx context.Context, flags string) (lines []string, err error) {
	result, err := cluster.Hedgerow(ctx, strings.Fields("doctor -o json "+flags)...)
	var got answer
	if err := errors.Join(err, json.Unmarshal([]byte(result.Stdout), &got)); err != nil {
		return nil, fmt.Errorf("%w: %+v", err, result)
	}
	code := 0
	for _, f := range got.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s; %s", f.Verdict, f.Check, f.Message, f.Next))
		if f.Verdict != "ok" && f.Next == "" {
			return nil, fmt.Errorf("no next step: %+v", f)
		}
		if f.Verdict == "fault" {
			code = 1
		}
	}
	if result.Code != code {
		return nil, fmt.Errorf("exit code %d for %q", result.Code, lines)
	}
	return lines, nil
}

// want waits until each pattern, written "VERDICT CHECK: PHRASE", matches a finding, and no other finding is a fault.
func want(t *testing.T, flags string, patterns ...string) (lines []string) {
	t.Helper()
	matches := func(line, pattern string) bool {
		start, phrase, _ := strings.Cut(pattern, ": ")
		return strings.HasPrefix(line, start+": ") && strings.Contains(line, phrase)
	}
	cluster.EventuallyContext(t, func(ctx context.Context) (err error) {
		lines, err = ask(ctx, flags)
		for _, pattern := range patterns {
			if !slices.ContainsFunc(lines, func(line string) bool { return matches(line, pattern) }) {
				err = errors.Join(err, fmt.Errorf("no finding matches %q", pattern))
			}
		}
		for _, line := range lines {
			if strings.HasPrefix(line, "fault ") &&
				!slices.ContainsFunc(patterns, func(pattern string) bool { return matches(line, pattern) }) {
				err = errors.Join(err, fmt.Errorf("an unexpected %s", line))
			}
		}
		if err != nil {
			return fmt.Errorf("%w\nThe findings:\n%s", err, strings.Join(lines, "\n"))
		}
		return nil
	})
	return lines
}

// account makes a ServiceAccount that is bound to a ClusterRole, and gives the flag that acts as it.
func account(t *testing.T, name, role string) string {
	t.Helper()
	create(t, fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: default}}`, name),
		fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: ClusterRole, name: %[2]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]}`,
			name, role))
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), "default", name)
	harness.Must(t, err)
	return "--kubeconfig=" + kubeconfig
}

func clusterRole(name, rules string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}`,
		name, rules)
}
