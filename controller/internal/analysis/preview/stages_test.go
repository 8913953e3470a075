package preview

import (
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/test/harness"
)

// A fence stays while its pods run, and in files a workload counts as running. That holds for a stage too.
func TestAStageKeepsTheFenceOfABrokerInTheFiles(t *testing.T) {
	const (
		head = `version: 1
rollout: {stages: [{tenants: [shop]}]}
messaging:
  events:
    brokers:
    - {name: nats, preset: nats, podSelector: app=nats}
`
		kafka   = "    - {name: kafka, preset: kafka, podSelector: app=kafka}\n"
		rewire  = "profiles: {default: {network: {internet: false}}}\n"
		objects = `--- {apiVersion: v1, kind: Namespace,
  metadata: {name: shop, labels: {hedgerow.dev/tenant: shop, hedgerow.dev/messaging: events}}}
--- {apiVersion: v1, kind: Namespace,
  metadata: {name: blog, labels: {hedgerow.dev/tenant: blog, client.hedgerow.dev/shop: "true"}}}
--- {apiVersion: v1, kind: Service, metadata: {name: kafka, namespace: shop},
  spec: {selector: {app: kafka}, ports: [{port: 9092}]}}
--- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: kafka, namespace: shop},
  spec: {template: {metadata: {labels: {app: kafka}}}}}
--- {apiVersion: v1, kind: Pod, metadata: {name: feed, namespace: blog},
  spec: {containers: [{name: c, args: ["kafka.shop:9092"]}]}}
`
	)
	files, err := inventory.FromFiles([]string{inventory.Stdin}, strings.NewReader(head+kafka+objects), "home", "")
	harness.Must(t, err)
	source, err := rehearsal.FromFiles(files)
	harness.Must(t, err)
	plan, err := Run(t.Context(), source, Options{Config: inventory.Stdin, Stdin: strings.NewReader(head + rewire)})
	harness.Must(t, err)
	if len(plan.Stages) != 2 || len(plan.Needs)+len(plan.Warnings.List) > 0 {
		t.Errorf("want two stages that cut nothing, got %v, %v and %v", plan.Stages, plan.Needs, plan.Warnings.List)
	}
}
