package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature/messaging"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// restarting is a config, given its restart token and Kafka's selector.
const restarting = `
version: 1
messaging:
  events:
    restart: true
    restartToken: %s
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: name=zookeeper}
      - {name: kafka, preset: kafka, podSelector: "%s"}
`

// runBroker adds a StatefulSet and its pod, in place of any earlier ones.
func (w *world) runBroker(name, podUID string, ready int32) {
	w.t.Helper()
	w.add(resource.Pod, fmt.Sprintf(`
metadata:
  {namespace: shop, name: %[1]s-0, uid: %[2]s, labels: {name: %[1]s},
   ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, uid: a, controller: true}]}`, name, podUID))
	set := &appsv1.StatefulSet{}
	if old := w.Get(resource.Ref{Kind: resource.StatefulSet, Namespace: "shop", Name: name}); old != nil {
		set = old.(*appsv1.StatefulSet).DeepCopy()
	}
	set.Namespace, set.Name = "shop", name
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: set.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: ready,
	}
	w.Put(resource.StatefulSet, set)
}

// wantRestarts converges the namespace, and asserts which StatefulSets were written and which problems remain.
func (w *world) wantRestarts(want string, reasons ...model.Reason) {
	w.t.Helper()
	outcome := w.converge("shop")
	var got []string
	for _, change := range outcome.Done {
		if change.Kind == resource.StatefulSet {
			got = append(got, change.Ref().Name)
		}
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("restarted %q, want %q", got, want)
	}
	w.wantReasons(outcome, reasons...)
	if len(reasons) > 0 && outcome.After == 0 {
		w.t.Fatalf("nothing would look at %v again", outcome.Problems)
	}
}

func TestRolloutStallsAfterFiveMinutesAndIsStillWaitedFor(t *testing.T) {
	w := newWorld(t, fmt.Sprintf(restarting, "a", "name=kafka"))
	w.runBroker("zookeeper", "z1", 0)
	w.runBroker("kafka", "k1", 0)
	w.label("shop", "messaging=events")
	w.wantRestarts("zookeeper", model.RollingOut)

	w.runBroker("zookeeper", "z2", 0)
	w.now = w.now.Add(299 * time.Second)
	w.wantRestarts("", model.RollingOut)
	w.now = w.now.Add(time.Second)
	w.wantRestarts("", model.RolloutStalled)

	// The next broker gets five minutes of its own.
	w.runBroker("zookeeper", "z2", 1)
	w.wantRestarts("kafka", model.RollingOut)
	w.runBroker("kafka", "k2", 1)
	w.wantRestarts("")
}

func TestRestartTokenCountsWhenTheSelectorChangesWithIt(t *testing.T) {
	w := newWorld(t, fmt.Sprintf(restarting, "a", "name=kafka"))
	w.label("shop", "messaging=events")
	w.wantRestarts("")
	w.runBroker("kafka", "k1", 0)
	w.wantRestarts("")

	w.configure(fmt.Sprintf(restarting, "b", "name in (kafka,mirror)"))
	w.wantRestarts("kafka", model.RollingOut)
}

func TestAmbiguousWorkloadsAreRefused(t *testing.T) {
	const shared = `'{apiVersion: v1, kind: ConfigMap, metadata: {name: common}}'`
	for data, want := range map[string]string{
		"zookeeper: " + shared + ", kafka.yml: " + shared:      "under the key zookeeper too",
		"zookeeper: " + shared + ", kafka: '', kafka.yaml: ''": "only one of the keys",
	} {
		w := newWorld(t, fmt.Sprintf(restarting, "a\n    workloads: brokers", "name=kafka"))
		w.add(messaging.WorkloadSource, `{metadata: {namespace: hedgerow-system, name: brokers,
			labels: {hedgerow.dev/workloads: "true"}}, data: {`+data+`}}`)
		w.label("shop", "messaging=events")
		outcome := w.converge("shop")
		w.wantReasons(outcome, model.InvalidWorkloads)
		if got := outcome.Problems[0].Message; !strings.Contains(got, want) || len(outcome.Failed) > 0 {
			t.Errorf("got %q and the failures %v, want %q", got, outcome.Failed, want)
		}
	}
}
