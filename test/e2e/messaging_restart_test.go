package e2e

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// twoBrokers is the config of a stack, given its name and further keys.
const twoBrokers = `
messaging:
  %s:
    %s
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: name=zookeeper, clients: [{podSelector: name=kafka}]}
      - {name: kafka, preset: kafka, podSelector: name=kafka, clients: [{podSelector: app=orders}]}
`

// oneBroker is twoBrokers for Kafka alone, and also takes its selector.
const oneBroker = `messaging: {%s: {%s, brokers: [{name: kafka, preset: kafka, podSelector: "%s"}]}}`

const (
	createFence    = "create policy"
	patchZooKeeper = "patch statefulsets/zookeeper"
	patchKafka     = "patch statefulsets/kafka"
)

func threeReplicas(spec *appsv1.StatefulSetSpec) { spec.Replicas = new(int32(3)) }

func withEmptyDir(spec *appsv1.StatefulSetSpec) {
	spec.Template.Spec.Volumes = []corev1.Volume{
		{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}
}

func TestBrokersRestartOnceInOrderBehindTheirFences(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, twoBrokers, stack, "restart: true")
	runStatefulSet(t, ns, "zookeeper", threeReplicas, withEmptyDir) // Beside a claim, an emptyDir is only scratch.
	runDeployment(t, ns, "kafka")
	old := slices.Concat(podsNamed(t, ns, "zookeeper"), podsNamed(t, ns, "kafka"))

	mark := cluster.Audit.Mark()
	label(t, ns, messagingIs+stack)
	waitReason(t, ns, "RollingOut", "StatefulSet zookeeper")
	// Two looks at the unfinished rollout show that Kafka waits for it, and not just for the next pass.
	looked := cluster.Audit.Mark()
	cluster.Eventually(t, func() error {
		return same(true, len(cluster.RequestsSince(t, looked).In(ns).Resource("statefulsets").Verb("get")) >= 2)
	})
	wantBrokerWrites(t, mark, ns, createFence, createFence, patchZooKeeper)

	rollOutStatefulSet(t, ns, "zookeeper")
	waitReason(t, ns, "RollingOut", "Deployment kafka")
	rollOutDeployment(t, ns, "kafka")
	waitReady(t, ns)
	wantBrokerWrites(t, mark, ns, createFence, createFence, patchZooKeeper, "patch deployments/kafka")
	waitNoCondition(t, ns, warningCondition)
	for _, pod := range slices.Concat(podsNamed(t, ns, "zookeeper"), podsNamed(t, ns, "kafka")) {
		if slices.ContainsFunc(old, func(o corev1.Pod) bool { return o.UID == pod.UID }) {
			t.Errorf("%s was not replaced", pod.Name)
		}
	}
}

func TestNewLeaderFinishesARollAndRestartsNothingTwice(t *testing.T) {
	serial(t)
	releaseClaimsAtEnd(t)
	installWorkloadRights(t)
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, twoBrokers, stack, "restart: true")
	runStatefulSet(t, ns, "zookeeper", threeReplicas)
	runStatefulSet(t, ns, "kafka")
	mark := cluster.Audit.Mark()
	label(t, ns, messagingIs+stack)
	waitReason(t, ns, "RollingOut", "zookeeper")

	restartDaemon(t)
	settle(t)
	wantBrokerWrites(t, mark, ns, createFence, createFence, patchZooKeeper)
	rollOutStatefulSet(t, ns, "zookeeper")
	waitReason(t, ns, "RollingOut", "StatefulSet kafka")

	stopDaemon(t)
	rollOutStatefulSet(t, ns, "kafka")
	startDaemon(t)
	waitReady(t, ns)
	wantBrokerWrites(t, mark, ns, createFence, createFence, patchZooKeeper, patchKafka)
}

// newRestartingHome returns a namespace whose StatefulSet kafka started behind its fence, with restart on.
func newRestartingHome(t *testing.T) (ns, stack string) {
	t.Helper()
	installWorkloadRights(t)
	stack = unique("events")
	setConfig(t, oneBroker, stack, "restart: true", "name=kafka")
	ns = newNamespace(t, messagingIs+stack)
	waitReady(t, ns)
	runStatefulSet(t, ns, "kafka", func(spec *appsv1.StatefulSetSpec) { spec.Template.Labels["app"] = "broker" })
	return ns, stack
}

func TestRestartTokenRestartsOnceMore(t *testing.T) {
	t.Parallel()
	ns, stack := newRestartingHome(t)
	for _, token := range []string{"a", "b"} {
		mark := cluster.Audit.Mark()
		setConfig(t, oneBroker, stack, "restart: true, restartToken: "+token, "name=kafka")
		waitReason(t, ns, "RollingOut", "kafka")
		rollOutStatefulSet(t, ns, "kafka")
		waitReady(t, ns)
		wantBrokerWrites(t, mark, ns, patchKafka)
	}
}

func TestRepairedOrRenamedFenceRestartsNothing(t *testing.T) {
	t.Parallel()
	ns, stack := newRestartingHome(t)
	mark := cluster.Audit.Mark()
	deletePolicy(t, ns, ownedPolicies(t, ns, "messaging")[0].Name)
	waitEvent(t, ns, "DriftRepaired")

	setConfig(t, oneBroker, stack, "restart: true", "app=broker")
	wantBrokerWrites(t, mark, ns, createFence, createFence, "delete policy")
	waitConverged(t, ns)
	wantBrokerWrites(t, mark, ns, createFence, createFence, "delete policy")
	waitNoCondition(t, ns, warningCondition)
}

func TestSelectorRenamedInMidRollRestartsNothingTwice(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, oneBroker, stack, "restart: true", "name=kafka")
	runStatefulSet(t, ns, "kafka", threeReplicas)
	mark := cluster.Audit.Mark()
	label(t, ns, messagingIs+stack)
	waitReason(t, ns, "RollingOut")
	cluster.Eventually(t, func() error {
		set, err := getStatefulSet(t, ns, "kafka")
		harness.Must(t, err)
		return same(1, set.Status.UpdatedReplicas)
	})

	setConfig(t, oneBroker, stack, "restart: true", "name in (kafka,mirror)")
	wantBrokerWrites(t, mark, ns, createFence, patchKafka, createFence, "delete policy")
	cli(t, "status "+ns, 1, "RollingOut")
	rollOutStatefulSet(t, ns, "kafka")
	waitReady(t, ns)
	wantBrokerWrites(t, mark, ns, createFence, patchKafka, createFence, "delete policy")
}

func TestRestartRequiredSaysWhatToRun(t *testing.T) {
	t.Parallel()
	const rolloutRestart = "rollout restart statefulset/kafka"
	statefulSet := func(edit func(*appsv1.StatefulSetSpec)) func(*testing.T, string) {
		return func(t *testing.T, ns string) { runStatefulSet(t, ns, "kafka", edit) }
	}
	for name, c := range map[string]struct {
		restart        bool
		run            func(t *testing.T, ns string)
		cause, command string
	}{
		"restart off": {false, statefulSet(threeReplicas), "restart is off", rolloutRestart},
		"OnDelete": {true, statefulSet(func(spec *appsv1.StatefulSetSpec) {
			spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		}), "OnDelete", "delete pod kafka-0"},
		"partition": {true, statefulSet(func(spec *appsv1.StatefulSetSpec) {
			spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
		}), "a partition", "delete pod kafka-0"},
		"emptyDir": {true, statefulSet(func(spec *appsv1.StatefulSetSpec) {
			withEmptyDir(spec)
			spec.VolumeClaimTemplates = nil
		}), "emptyDir", rolloutRestart},
		"paused":  {true, runPausedDeployment, "paused", "delete pod kafka-"},
		"Strimzi": {true, runStrimziPod, "Strimzi", "strimzipodset/events-pool strimzi.io/manual-rolling-update=true"},
		"bare pod": {true, func(t *testing.T, ns string) { createPod(t, ns, "lone", "name=kafka") },
			"no StatefulSet or Deployment", "delete pod lone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			installWorkloadRights(t)
			stack, ns := unique("events"), newNamespace(t)
			setConfig(t, oneBroker, stack, fmt.Sprint("restart: ", c.restart), "name=kafka")
			c.run(t, ns)
			mark := cluster.Audit.Mark()
			label(t, ns, messagingIs+stack)
			waitWarning(t, ns, "RestartRequired", c.cause, "kubectl -n "+ns, c.command)
			waitReady(t, ns)
			wantBrokerWrites(t, mark, ns, createFence)
		})
	}
}

func runPausedDeployment(t *testing.T, ns string) {
	runDeployment(t, ns, "kafka")
	_, err := cluster.Client.AppsV1().Deployments(ns).
		Patch(harness.Context(t), "kafka", types.MergePatchType, []byte(`{"spec": {"paused": true}}`), metav1.PatchOptions{})
	harness.Must(t, err)
}

// runStrimziPod relies on the garbage collector, which keeps a pod whose owner is of a kind that it does not know.
func runStrimziPod(t *testing.T, ns string) {
	pod := decode[corev1.Pod](t, `
metadata:
  name: events-pool-0
  labels: {name: kafka}
  ownerReferences:
    - {apiVersion: core.strimzi.io/v1beta2, kind: StrimziPodSet, name: events-pool, uid: a, controller: true}
spec: {containers: [{name: main, image: "broker:1"}]}`)
	cluster.Eventually(t, func() error {
		_, err := cluster.Client.CoreV1().Pods(ns).Create(harness.Context(t), pod, metav1.CreateOptions{})
		return err
	})
}

func TestRestartRequiredClearsOnceItsCommandIsRun(t *testing.T) {
	t.Parallel()
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, oneBroker, stack, "restart: false", "name=kafka")
	runStatefulSet(t, ns, "kafka")
	label(t, ns, messagingIs+stack)
	waitWarning(t, ns, "RestartRequired", "kubectl -n "+ns+" rollout restart statefulset/kafka")

	cluster.MustKubectl(t, "-n", ns, "rollout", "restart", "statefulset/kafka")
	rollOutStatefulSet(t, ns, "kafka")
	waitNoCondition(t, ns, warningCondition)
}
