package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	podA       = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	podB       = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	namespaceA = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"
	jsonA      = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
	otherA     = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "uid": "x"}}`
	jsonB      = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`
	policyIs   = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: p}\nspec: "
)

func read(text string) (*Files, error) {
	return FromFiles([]string{Stdin}, strings.NewReader(text), "hedgerow-system", "")
}

// wantWorkloads compares those of the default namespace, each with its pods.
func wantWorkloads(t *testing.T, files *Files, err error, want ...string) {
	t.Helper()
	harness.Must(t, err)
	var got []string
	for _, workload := range Workloads(files.Objects, "default") {
		text := workload.Kind + " " + workload.Name + ":"
		for _, pod := range workload.Pods {
			text += " " + pod.Name
		}
		got = append(got, text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOrdinaryFormsReadAlike(t *testing.T) {
	both := podA + "---\n" + podB
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both)
	harness.Must(t, err)
	for name, text := range map[string]string{
		"documents":      both,
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(both, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(both, "\n", "\r"),
		"equal twice":    both + "---\n" + jsonA + "\n---\n" + podB + "  namespace: default\n  labels: {}",
		"UTF-16":         utf16,
		"markers":        "%YAML 1.1\n--- # first\n" + podA + "...\n---\n---  \n" + podB + "---",
		"Helm":           "NAME: x\nMANIFEST:\n---\n# Source: empty.yaml\n---\n# Source: pods.yaml\n" + both,
		"doubled label":  both + "  labels: {app: x, app: z}\n",
		"block with ---": podA + "  annotations:\n    x: |\n      ---\n---\n" + podB,
		"unknown kinds":  both + "---\n{apiVersion: serving.knative.dev/v1, kind: Service, spec: {ports: 3}}",
		"unknown fields": both + "spec: {novelty: true}",
		"List":           "apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- " + jsonB,
		"typed list":     "apiVersion: v1\nkind: PodList\nitems: [{metadata: {name: a}}, {metadata: {name: b}}]",
		"empty list":     both + "---\n{apiVersion: v1, kind: List, items: null}",
		"JSON stream":    jsonA + "\n" + jsonB,
		"JSON array":     "[\n\t" + jsonA + ",\n\t" + jsonB + "]",
		"JSON documents": jsonA + "\n---\n" + jsonB,
	} {
		t.Run(name, func(t *testing.T) {
			files, err := read(text)
			wantWorkloads(t, files, err, "Pod a: a", "Pod b: b")
			if files.Objects.Get(resource.Ref{Kind: resource.Namespace, Name: "default"}) == nil {
				t.Error("the pods' namespace does not exist")
			}
		})
	}
}

func TestBadFilesNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "there is no Kubernetes object in -",
		"just: words":                          "there is no Kubernetes object in -",
		podA + "---\n" + podB + "\tlabels: {}": "<stdin>: yaml: line 10",
		"```yaml\n" + podA + "```":             "remove the Markdown fence",
		podA + podB:                            "--- is missing",
		podA + "---\n" + podA + "  uid: x":     "<stdin>:6: Pod default/a is also at <stdin>:1",
		jsonA + "\n\n" + otherA:                "<stdin>:3: Pod default/a is also at <stdin>:1",
		jsonA[:30]:                             "<stdin>: yaml:",
		podA + "  labels: {x: true}":           "metadata.labels",
		"metadata: {name: a}":                  "has no kind",
		"apiVersion: v1\nitems:\n- " + jsonA:   "cut short",
		"apiVersion: v1\nkind: Pod":            "Pod: it has no name",
		podA + "  namespace: Shop":             `"Shop" is not a valid namespace name`,
		namespaceA + "  labels: {k: a b}":      "metadata.labels: Invalid value",
		"apiVersion: v1\nkind: NetworkPolicy":  "write networking.k8s.io/v1",
		"[" + jsonA + `, {"kind": "Job"}]`:     "item 2: there is no Job",
		policyIs + "{ingress: [{form: []}]}":   `unknown field "spec.ingress[0].form"`,
		policyIs + "{ingress: [{from: [{}]}]}": "<stdin>:1: NetworkPolicy default/p: spec.ingress[0]",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTheSizeLimitEndsAnEndlessInput(t *testing.T) {
	in := &input{size: maxSize - 1000, stdin: endless{}}
	harness.Must(t, in.count("first", make([]byte, 1000)))
	if _, err := in.read(Stdin); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestDirectoriesAreReadOnceAndToTheBottom(t *testing.T) {
	dir := harness.WriteTree(t, tree{
		"a.yaml": podA, "deep/er/b.JSON": jsonB, "README.md": "{{", ".git/c.yaml": "{{", "values.yml": "replicas: 1",
	})
	harness.Must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	files, err := FromFiles([]string{dir, filepath.Join(dir, "a.yaml")}, nil, "", "")
	wantRead(t, files, err, "default/a default/b", "object: "+filepath.Join(dir, "values.yml:1"), "2 in all")
}

func TestPodsAreGroupedUnderTheirOwners(t *testing.T) {
	var text strings.Builder
	for _, object := range [][5]string{
		{"apps/v1", "Deployment", "web"},
		{"apps/v1", "ReplicaSet", "web-1", "Deployment", "web"},
		{"v1", "Pod", "web-1-x", "ReplicaSet", "web-1"},
		{"batch/v1", "CronJob", "nightly"},
		{"batch/v1", "Job", "nightly-1", "CronJob", "nightly"},
		{"v1", "Pod", "nightly-1-x", "Job", "nightly-1"},
		{"v1", "ReplicationController", "old"},
		{"v1", "Pod", "kafka-0", "StrimziPodSet", "kafka"},
		{"v1", "Pod", "kafka-1", "StrimziPodSet", "kafka"},
		{"v1", "Pod", "etcd", "Node", "one"},
	} {
		fmt.Fprintf(&text, "--- {apiVersion: %s, kind: %s, metadata: {name: %s, "+
			"ownerReferences: [{kind: %q, name: %q, controller: %t}]}}\n",
			object[0], object[1], object[2], object[3], object[4], object[3] != "")
	}
	files, err := read(text.String())
	wantWorkloads(t, files, err, "Pod etcd: etcd", "StrimziPodSet kafka: kafka-0 kafka-1", "CronJob nightly: nightly-1-x",
		"ReplicationController old:", "Deployment web: web-1-x")
}
