package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// The API server takes any text as the name in an owner reference.
func TestOwnerWithAnImpossibleNameIsLeftOutOfTheCommand(t *testing.T) {
	for _, owner := range []string{
		`apiVersion: core.strimzi.io/v1beta2, kind: StrimziPodSet, name: "kafka; echo x #"`,
		`apiVersion: core.strimzi.io/v1beta2, kind: StrimziPodSet, name: "kafka\e[2J"`,
		`apiVersion: apps/v1, kind: StatefulSet, name: "kafka --all"`,
		`apiVersion: apps/v1, kind: StatefulSet, name: "../kafka"`,
		`apiVersion: apps/v1, kind: ReplicaSet, name: "$(echo x)-abc"`,
		`apiVersion: apps/v1, kind: ReplicaSet, name: "-abc"`,
	} {
		t.Run(owner, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf(restarting, "a", "name=kafka"))
			w.add(resource.Pod, `
metadata:
  {namespace: shop, name: kafka-0, uid: a, labels: {name: kafka, pod-template-hash: abc},
   ownerReferences: [{`+owner+`, uid: b, controller: true}]}`)
			w.label("shop", "hedgerow.dev/messaging=events")
			for _, problem := range w.converge("shop").Problems {
				if problem.Reason == model.RestartRequired {
					if !strings.HasSuffix(problem.Message, "runs them; run: kubectl -n shop delete pod kafka-0") {
						t.Errorf("the warning is %q, want only the pod in its command", problem.Message)
					}
					return
				}
			}
			t.Error("nothing says that the pod needs a restart")
		})
	}
}
