package messaging

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	serviceJSON = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "kafka"}}`
	setJSON     = `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "kafka"},
  "spec": {"replicas": 3, "template": {"metadata": {"labels": {"name": "kafka"}}}}}`
	plain = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  replicas: 3
  template:
    metadata:
      labels: {name: kafka}
---
apiVersion: v1
kind: Service
metadata: {name: kafka}
`
)

func parse(text string) ([]resource.Item, error) {
	return parseManifests(text, config.Broker{
		Pods: metav1.LabelSelectorRequirement{Key: "name", Operator: metav1.LabelSelectorOpIn, Values: []string{"kafka"}},
	})
}

func edited(from, to string) string { return strings.Replace(plain, from, to, 1) }

func TestManifestsMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	want, err := parse(plain)
	if err != nil || len(want) != 2 || want[0].Kind != resource.Service || want[1].Kind != resource.StatefulSet {
		t.Fatalf("got %v, %v; want the Service and then the StatefulSet", want, err)
	}
	for name, text := range map[string]string{
		"Windows":         "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"lone CR":         strings.ReplaceAll(plain, "\n", "\r"),
		"no last newline": strings.TrimSpace(plain),
		"empty documents": "---\n# Source: chart/templates/unused.yaml\n---\n" + plain + "---\n",
		"comment on ---":  edited("---", "--- # the Service"),
		"end markers":     edited("---", "...\n---") + "...\n",
		"JSON":            serviceJSON + "\n---\n" + setJSON,
		"List":            `{"apiVersion": "v1", "kind": "List", "items": [` + setJSON + "," + serviceJSON + "]}",
		"exported": edited("  name: kafka\n",
			"  name: kafka\n  namespace: old\n  uid: a\n  resourceVersion: '7'\nstatus: {replicas: 3}\n"),
	} {
		got, err := parse(text)
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(resource.Kind{})); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestWrongManifestsAreRefusedWithTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		serviceJSON + "\n" + setJSON:          "document start",
		plain + "\tspec: {}":                  "line 14",
		"# nothing\n":                         "no manifest",
		"just words":                          "document 1",
		plain + "---\n" + serviceJSON:         "twice",
		edited("---\n", ""):                   "already set",
		edited("replicas: 3", "replicas: x"):  "spec.replicas",
		edited("apps/v1", "apps/v1beta2"):     "apps/v1beta2",
		edited("  name: kafka", "  name: K"):  `the name "K"`,
		edited("{name: kafka}", "{name: zk}"): "name=kafka",
		`{kind: List, items: [3]}`:            "items",
	} {
		if got, err := parse(text); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want an error with %q for:\n%s", got, err, want, text)
		}
	}
}
