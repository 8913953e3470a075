package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// scene is one test's tenants. Each has a namespace of its own name.
type scene struct {
	*testing.T
	canary, middle, rest string
	// head is the start of each of the test's configs, and first the revision that it began with.
	head, first string
}

var scenes int

// begin makes three tenants, and puts config(20) in force. In the rollout section, which may be empty, $canary and
// $middle stand for two of them. The test ends by putting a config with no stages in force, whatever it has left.
func begin(t *testing.T, rollout string) *scene {
	t.Helper()
	scenes++
	name := func(role string) string { return fmt.Sprintf("%s-%d", role, scenes) }
	s := &scene{T: t, canary: name("canary"), middle: name("middle"), rest: name("rest")}
	s.head = fmt.Sprintf("# %s %d\nversion: 1\nrollout: {%s}\n", t.Name(), scenes, s.fill(rollout))
	t.Cleanup(s.end)
	s.first = s.edit(s.config(20))
	for _, tenant := range []string{s.canary, s.middle, s.rest} {
		s.newNamespace(tenant, tenant)
	}
	s.waitPods(20, 20, 20)
	s.settle()
	return s
}

func (s *scene) end() {
	text := fmt.Sprintf("# after %s\nversion: 1\n", s.rest)
	if s.edit(text); s.saved().Rollout != nil {
		s.request(`{"verb": "promote-all", "revision": %q, "halted": true}`, harness.Revision(text))
	}
	s.waitInForce(harness.Revision(text))
	cluster.MustKubectl(s, "delete", "namespace", "--wait=false", "-l", "scene="+s.rest)
}

// request leaves one for the daemon as a command would, and does not wait.
func (s *scene) request(format string, args ...any) {
	s.Helper()
	cluster.MustKubectl(s, "annotate", "--overwrite", "-n", harness.Namespace, "configmap", "hedgerow-state",
		labels.Request+"="+fmt.Sprintf(format, args...))
}

func (s *scene) fill(text string) string {
	return strings.NewReplacer("$canary", s.canary, "$middle", s.middle, "$rest", s.rest).Replace(text)
}

// config gives one that allows each namespace so many pods, with further lines.
func (s *scene) config(pods int, more ...string) string {
	return s.head + fmt.Sprintf("profiles: {default: {quota: {pods: %d}}}\n", pods) + s.fill(strings.Join(more, "\n"))
}

// edit sets a valid config, and waits until the daemon has accepted it.
func (s *scene) edit(text string) string {
	s.Helper()
	cluster.SetConfig(s, text)
	s.waitSaved("accepted "+harness.Revision(text), func(saved saved) bool {
		return len(saved.History) > 0 && saved.History[0].Revision == harness.Revision(text)
	})
	return harness.Revision(text)
}

func (s *scene) newNamespace(name, tenant string) {
	s.Helper()
	_, err := cluster.Client.CoreV1().Namespaces().Create(harness.Context(s), &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labels.Tenant: tenant, "scene": s.rest}},
	}, metav1.CreateOptions{})
	harness.Must(s, err)
}

// saved is the part of hedgerow-state that the tests look at.
type saved struct {
	Revision, Error, Request string
	Rollout                  *struct {
		Revision, Health, Waiting, Failure, Converged string
		Stage                                         int
	}
	Undo    *struct{ Cause string }
	History []struct{ Revision string }
}

func (s *scene) saved() saved {
	s.Helper()
	stored := cluster.State(s)
	got := saved{
		Revision: stored.Data["revision"], Error: stored.Data["error"], Request: stored.Annotations[labels.Request],
	}
	harness.Must(s, errors.Join(decode(stored.Data["rollout"], &got.Rollout), decode(stored.Data["undo"], &got.Undo),
		decode(stored.Data["history"], &got.History)))
	return got
}

func decode[T any](text string, into *T) error {
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), into)
}

func (s *scene) waitSaved(what string, holds func(saved) bool) (got saved) {
	s.Helper()
	cluster.Eventually(s, func() error {
		if got = s.saved(); holds(got) {
			return nil
		}
		text, _ := json.Marshal(got)
		return fmt.Errorf("the daemon has not %s: %s", what, text)
	})
	return got
}

func (s *scene) waitInForce(revision string) saved {
	s.Helper()
	return s.waitSaved("put "+revision+" in force", func(got saved) bool {
		return got.Revision == revision && got.Rollout == nil
	})
}

// waitSoaking waits until a stage has converged, and waits for nothing but its soak.
func (s *scene) waitSoaking(stage int) saved {
	s.Helper()
	return s.waitSaved(fmt.Sprint("begun the soak of stage ", stage), func(got saved) bool {
		r := got.Rollout
		return r != nil && r.Stage == stage && r.Converged != "" && r.Waiting+r.Failure == ""
	})
}

func (s *scene) waitHalted(stage int, phrases ...string) {
	s.Helper()
	got := s.waitSaved("halted", func(got saved) bool { return got.Rollout != nil && got.Rollout.Failure != "" })
	if got.Rollout.Stage != stage {
		s.Errorf("the rollout has halted at stage %d, want %d", got.Rollout.Stage, stage)
	}
	harness.Must(s, mentions(got.Rollout.Failure, phrases...))
}

// waitPods waits for the quotas of the three namespaces.
func (s *scene) waitPods(canary, middle, rest int) {
	s.Helper()
	cluster.Eventually(s, func() error {
		return errors.Join(s.hasPods(s.canary, canary), s.hasPods(s.middle, middle), s.hasPods(s.rest, rest))
	})
}

// hasPods goes by the quota's status, from which it is enforced.
func (s *scene) hasPods(namespace string, want int) error {
	quota, err := cluster.Client.CoreV1().ResourceQuotas(namespace).
		Get(harness.Context(s), "hedgerow-tenant", metav1.GetOptions{})
	if err == nil && (quota.Spec.Hard.Pods().Value() != int64(want) || quota.Status.Hard.Pods().Value() != int64(want)) {
		return fmt.Errorf("%s may have %s pods, want %d", namespace, quota.Status.Hard.Pods(), want)
	}
	return err
}

func (s *scene) settle() {
	s.Helper()
	harness.Must(s, daemon.WaitIdle(harness.Context(s)))
}

// restart replaces the daemon, and calls meanwhile while there is none.
func (s *scene) restart(meanwhile func()) {
	s.Helper()
	daemon.MustStop(s)
	defer func() {
		var err error
		daemon, err = cluster.StartLeader(harness.Context(s))
		harness.Must(s, err)
	}()
	meanwhile()
}

// hedgerow runs a command as the administrator, and gives all that it printed.
func (s *scene) hedgerow(code int, args ...string) string {
	s.Helper()
	result, err := cluster.Hedgerow(harness.Context(s), args...)
	harness.Must(s, err)
	if result.Code != code {
		s.Fatalf("hedgerow %s exited with %d, want %d:\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

// waitEvent waits for one on the config.
func (s *scene) waitEvent(reason string, phrases ...string) {
	s.Helper()
	cluster.Eventually(s, func() error {
		events, err := cluster.Client.CoreV1().Events(harness.Namespace).List(harness.Context(s),
			metav1.ListOptions{FieldSelector: "involvedObject.name=hedgerow-config,reason=" + reason})
		if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return mentions(e.Message, phrases...) == nil
		}) {
			return fmt.Errorf("none of %d %s Events mentions %q", len(events.Items), reason, phrases)
		}
		return err
	})
}

func (s *scene) waitMetric(name string, want float64) {
	s.Helper()
	cluster.Eventually(s, func() error {
		metrics, err := daemon.Metrics(harness.Context(s))
		if got := metrics.Select(name); err == nil && (len(got) != 1 || float64(got[0].Value) != want) {
			return fmt.Errorf("%s is %v, want %v", name, got, want)
		}
		return err
	})
}

var mentions = harness.Mentions

// promote asks for a stage that has not halted to be passed.
func (s *scene) promote(candidate string, stage int) {
	s.Helper()
	s.request(`{"verb": "promote", "revision": %q, "stage": %d}`, candidate, stage)
}

// answer gives the last request, with the daemon's answer if it has one.
func (s *scene) answer() string {
	s.Helper()
	return cluster.MustKubectl(s, "get", "configmap", "hedgerow-state", "-n", harness.Namespace,
		"-o", "jsonpath={.metadata.annotations}")
}

// wantNoWrites fails if the daemon has written anywhere but at home and in the namespaces that are given.
func (s *scene) wantNoWrites(since harness.Mark, but ...string) {
	s.Helper()
	writes := cluster.RequestsSince(s, since).Writes().Outside(harness.Namespace).
		Where(func(r harness.Request) bool { return !slices.Contains(but, r.Namespace) })
	if len(writes) > 0 {
		s.Errorf("the daemon should have made none of these writes:\n%s", writes)
	}
}

// refuse has the API server deny the writes to some core resources of which a CEL expression is true, until the test
// ends. It waits until it denies the kubectl command.
func (s *scene) refuse(resources, expression string, command ...string) {
	s.Helper()
	policy := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
  metadata: {name: refuse}, spec: {failurePolicy: Ignore, validations: [{expression: "!(%s)"}], matchConstraints: {
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%s]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: refuse},
  spec: {policyName: refuse, validationActions: [Deny]}}`, expression, resources)
	cluster.MustKubectlInput(s, policy, "create", "-f", "-")
	s.Cleanup(func() { cluster.MustKubectlInput(s, policy, "delete", "-f", "-") })
	cluster.Eventually(s, func() error {
		_, err := cluster.Kubectl(s.Context(), append(command, "--dry-run=server")...)
		return mentions(fmt.Sprint(err), "denied")
	})
}
