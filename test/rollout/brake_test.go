package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// run starts a workload of two pods in the canary's namespace.
func (s *scene) run(kind string) {
	s.Helper()
	cluster.MustKubectlInput(s, fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: web}, spec: {replicas: 2,
  selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`, kind),
		"create", "-n", s.canary, "-f", "-")
	s.playKubelet(kind)
}

// playKubelet marks the canary's pods ready, until its workload has both.
func (s *scene) playKubelet(kind string) {
	s.Helper()
	const ready = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
	pods := cluster.Client.CoreV1().Pods(s.canary)
	cluster.Eventually(s, func() error {
		pending, err := pods.List(s.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodPending)})
		harness.Must(s, err)
		for _, pod := range pending.Items {
			_, _ = pods.Patch(s.Context(), pod.Name, types.MergePatchType, []byte(ready), metav1.PatchOptions{}, "status")
		}
		return mentions(cluster.MustKubectl(s, "get", kind, "web", "-n", s.canary,
			"-o", "jsonpath={.status.availableReplicas} available"), "2 available")
	})
}

// refusePods rolls out a quota of one pod, and has the canary's workload ask for a new one. A quota evicts nothing.
func (s *scene) refusePods() (candidate string) {
	s.Helper()
	candidate = s.edit(s.config(1))
	s.waitPods(1, 20, 20)
	pod, _, _ := strings.Cut(cluster.MustKubectl(s, "get", "pods", "-n", s.canary, "-o", "name"), "\n")
	cluster.MustKubectl(s, "delete", pod, "-n", s.canary, "--wait=false")
	return candidate
}

func TestAQuotaThatRefusesTheCanarysPodsHaltsThere(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: 1h}, {tenants: $middle, soak: 1h}]")
	s.run("Deployment")
	mark := cluster.Audit.Mark()

	candidate := s.refusePods()
	s.waitHalted(1, "Deployment "+s.canary+"/web has its pods refused", "exceeded quota")
	s.waitEvent("RolloutHalted", candidate, "stage 1 of 3", "hedgerow rollout undo")
	s.restart(func() {})
	s.waitMetric("hedgerow_rollout_halted", 1)

	t.Log("a promotion whose sender had not seen the failure is refused")
	s.promote(candidate, 1)
	cluster.Eventually(t, func() error { return mentions(s.answer(), "has halted meanwhile") })

	t.Log("the same mistake does not pass because the workload is already broken")
	again := s.edit(s.config(1, "# with a remark"))
	s.waitSaved("waited for the workload", func(got saved) bool {
		return got.Rollout.Revision == again && strings.Contains(got.Rollout.Waiting, "web has not recovered")
	})
	s.wantNoWrites(mark, s.canary)

	t.Log("a correction does")
	s.edit(s.config(30))
	s.waitPods(30, 20, 20)
	// The ReplicaSet's backoff has grown long by now.
	cluster.MustKubectl(t, "annotate", "replicasets", "--all", "-n", s.canary, "try=again")
	s.playKubelet("Deployment")
	s.waitSoaking(1)
	s.waitMetric("hedgerow_rollout_halted", 0)
}

func TestAFailedStageGoesBackByItself(t *testing.T) {
	s := begin(t, "onFailure: undo, stages: [{tenants: $canary, soak: 1h}]")
	s.run("StatefulSet")
	mark := cluster.Audit.Mark()

	candidate := s.refusePods()
	undone := s.waitInForce(s.first)
	if undone.Undo == nil {
		t.Fatal("the rollout has ended with no undo")
	}
	harness.Must(t, mentions(undone.Undo.Cause, "stage 1 of 2", "StatefulSet "+s.canary+"/web has 1 of its 2 pods"))
	s.waitPods(20, 20, 20)
	s.waitEvent("ConfigUndone", candidate, s.first, "StatefulSet")
	s.waitMetric("hedgerow_config_undone", 1)
	s.wantNoWrites(mark, s.canary)
}

func TestAConfigOfOnlyItsVersionStopsAtTheFirstStage(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary}]")
	s.waitInForce(s.edit(s.head + "profiles: {large: {quota: {pods: 50}}}"))
	cluster.MustKubectl(t, "label", "namespace", s.canary, s.middle, s.rest, labels.Profile+"=large")
	s.waitPods(50, 50, 50)
	s.settle()
	mark := cluster.Audit.Mark()

	candidate := s.edit("version: 1\n")
	s.waitHalted(1, "namespace "+s.canary+" is not Ready", "UnknownProfile")
	s.wantNoWrites(mark, s.canary)

	t.Log("a promotion forgives that failure, and not the next stage's")
	s.request(`{"verb": "promote", "revision": %q, "stage": 1, "halted": true}`, candidate)
	s.waitSaved("begun stage 2", func(got saved) bool { return got.Rollout.Stage == 2 })
	s.waitHalted(2, "namespace "+s.middle+" is not Ready")
}

func TestARefusedWriteIsNoPass(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary}]")
	s.refuse("namespaces, resourcequotas", "object.metadata.name == 'refused' || object.spec.hard.pods == '13'",
		"create", "namespace", "refused")

	s.edit(s.config(20, "tenants: {$canary: {namespaces: refused}}"))
	s.waitSaved("waited for the namespace", func(got saved) bool {
		return got.Rollout != nil && got.Rollout.Stage == 1 && strings.Contains(got.Rollout.Waiting, "refused has yet to be")
	})

	edited := time.Now()
	s.edit(s.config(13))
	s.waitHalted(1, "namespace "+s.canary+" is not Ready", "WriteFailed")
	if took := time.Since(edited); took < 3*time.Second {
		t.Errorf("the rollout halted after %s, and a failure must last 3s", took)
	}
}

func TestACheckThatCannotBeMadeIsNoPass(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary}]")
	restore := s.denyList("apps", "statefulsets")
	defer restore()
	waitsAt := func(stage int, phrases ...string) {
		t.Helper()
		s.waitSaved(fmt.Sprint("waited at stage ", stage, " for ", phrases), func(got saved) bool {
			r := got.Rollout
			return r != nil && r.Stage == stage && mentions(r.Waiting, phrases...) == nil
		})
	}

	candidate := s.edit(s.config(30))
	waitsAt(0, "could not be made", "statefulsets")
	s.waitPods(20, 20, 20)
	s.promote(candidate, 0)
	waitsAt(1, "could not be made")
	s.waitPods(30, 20, 20)

	t.Log("nor is one whose record is gone")
	restore()
	s.promote(candidate, 1)
	s.waitInForce(candidate)
	s.waitInForce(s.edit(strings.Replace(s.config(30), "}]", ", soak: 1h}]", 1)))
	s.edit(s.config(40))
	cluster.MustKubectl(t, "delete", "configmap", "hedgerow-health-"+s.waitSoaking(1).Rollout.Health,
		"-n", harness.Namespace)
	waitsAt(1, "no record of what was healthy", "hedgerow rollout promote")
}

// denyList takes a resource out of the daemon's ClusterRole.
func (s *scene) denyList(group, resource string) (restore func()) {
	s.Helper()
	list := authorizationv1.ResourceAttributes{Group: group, Resource: resource, Verb: "list"}
	return s.deny(list, "clusterrole", resource, "nothings")
}

// deny takes a right from the daemon, by replacing a text in the rules of its role of that kind.
func (s *scene) deny(right authorizationv1.ResourceAttributes, kind, from, to string) (restore func()) {
	s.Helper()
	rules := cluster.MustKubectl(s, "get", kind, "hedgerow", "-n", harness.Namespace, "-o", "jsonpath={.rules}")
	setRules := func(rules string, granted bool) {
		cluster.MustKubectl(s, "patch", kind, "hedgerow", "-n", harness.Namespace, "--type=merge",
			"-p", `{"rules": `+rules+`}`)
		cluster.WaitRight(s.T, right, granted)
	}
	setRules(strings.ReplaceAll(rules, from, to), false)
	return func() { setRules(rules, true) }
}
