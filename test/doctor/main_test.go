// Package doctor tests `hedgerow doctor` against a real control plane, where no pod runs. test/packets has the probe's
// real pods. The tests share the cluster and change it as a whole, so they run one at a time and undo what they did.
package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

// patience bounds every wait. Only a failure waits it out.
const patience = time.Minute

var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if cluster, err = harness.Start(ctx, harness.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := startDaemon(ctx); err != nil {
		return err
	}
	m.Run()
	return nil
}

func startDaemon(ctx context.Context) (err error) {
	if daemon, err = cluster.StartDaemon(ctx); err != nil {
		return err
	}
	return daemon.WaitLeader(ctx)
}

func stopDaemon(t *testing.T) {
	t.Helper()
	_, err := daemon.Stop(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, startDaemon(context.WithoutCancel(t.Context()))) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kubectl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	out, err := cluster.KubectlInput(context.WithoutCancel(t.Context()), stdin, args...)
	must(t, err)
	return out
}

// create makes objects that last until the test ends.
func create(t *testing.T, documents ...string) {
	t.Helper()
	text := "---\n" + strings.Join(documents, "\n---\n")
	kubectl(t, text, "create", "--validate=false", "-f", "-")
	t.Cleanup(func() { kubectl(t, text, "delete", "--ignore-not-found", "-f", "-") })
}

// configure adds to the smallest config, until the test ends.
func configure(t *testing.T, text string) {
	t.Helper()
	set := func(text string) {
		kubectl(t, "", "patch", "configmap", "hedgerow-config", "--namespace", harness.Namespace,
			"--patch", fmt.Sprintf(`{"data": {"config.yaml": %q}}`, "version: 1\n"+text))
	}
	set(text)
	t.Cleanup(func() { set("") })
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
	must(t, harness.Poll(t.Context(), patience, func(ctx context.Context) (err error) {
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
	}))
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
	must(t, err)
	return "--kubeconfig=" + kubeconfig
}

func clusterRole(name, rules string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}`,
		name, rules)
}
