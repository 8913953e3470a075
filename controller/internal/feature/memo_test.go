package feature

import (
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAMemoDerivesOnceAndFreesWhatIsGone(t *testing.T) {
	var memo Memo
	calls, freed := 0, make(chan struct{})
	derive := func(*corev1.ConfigMap) *corev1.Pod {
		calls++
		return &corev1.Pod{}
	}
	old, next := &corev1.ConfigMap{}, &corev1.ConfigMap{}
	runtime.AddCleanup(Recall(&memo, old, derive), func(c chan struct{}) { close(c) }, freed)
	if Recall(&memo, old, derive) == Recall(&memo, next, derive) || calls != 2 {
		t.Fatalf("two versions took %d calls, or share a result", calls)
	}
	for range 1000 {
		runtime.GC()
		select {
		case <-freed:
			runtime.KeepAlive(&memo)
			return
		default:
		}
	}
	t.Error("the result outlives its object")
}
