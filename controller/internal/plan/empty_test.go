package plan_test

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func TestFenceThatSelectsNoneOfThePodsIsAWarningUntilOneComes(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("shop", "messaging=events")
	w.converge("shop")
	grace := w.view().Grace
	if early := w.wantWrites("shop"); len(w.reads) > 0 || early.After != grace {
		t.Errorf("a new fence costs the reads %v, and a look in %v; want none, and %v", w.reads, early.After, grace)
	}
	w.now = w.now.Add(grace)
	w.wantReasons(w.wantWrites("shop"))

	w.add(resource.Pod, `metadata: {namespace: shop, name: kafka-0, labels: {app: kafka}}`)
	outcome := w.wantWrites("shop")
	w.wantReasons(outcome, model.FenceEmpty)
	if outcome.After == 0 || outcome.Looked {
		t.Errorf("the pods are read again in %v, and count as looked at: %v", outcome.After, outcome.Looked)
	}

	w.add(resource.Pod, `metadata: {namespace: shop, name: kafka-0, labels: {name: kafka}}`)
	outcome = w.wantWrites("shop")
	w.wantReasons(outcome)
	if outcome.After != 0 || !outcome.Looked {
		t.Errorf("a fence with a pod is looked at again in %v, and counts as looked at: %v", outcome.After, outcome.Looked)
	}

	w.blind = func(read model.Read) bool { return read.Advisory }
	if w.wantWrites("shop").Looked {
		t.Error("a read that failed counts as a look")
	}
}

func TestALookAtThePodsCountsOnlyForFencesThatWereOldEnough(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("shop", "messaging=events")
	w.converge("shop")
	w.add(resource.Pod, `metadata: {namespace: shop, name: kafka-0, labels: {app: kafka}}`)
	grace := w.view().Grace
	w.looked, w.now = w.now.Add(grace/2), w.now.Add(2*grace)
	w.wantReasons(w.wantWrites("shop"), model.FenceEmpty)

	w.looked = w.now
	if w.wantWrites("shop"); len(w.reads) > 0 {
		t.Errorf("pods that have been looked at cost the reads %v", w.reads)
	}
}
