package compat

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

var release = flag.String("write", "", "first write the baseline and the fixture of this `release`, such as v0.2.0")

const fixtureFile = "cluster.yaml"

// newFolder names the folder under parent for the release that is being written.
func newFolder(t *testing.T, parent string) string {
	t.Helper()
	folder := filepath.Join(parent, *release)
	if matched, _ := filepath.Match("v*", *release); !matched {
		t.Fatalf("-write %q is not a release; name one such as v0.2.0", *release)
	}
	if _, err := os.Stat(folder); err == nil {
		t.Fatalf("%s exists, and a release's files are never replaced; name a new release", folder)
	}
	return folder
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// writeFixture has the daemon work on the scenario, and saves the cluster that comes of it.
func writeFixture(t *testing.T) {
	folder := newFolder(t, "testdata")
	scenario, err := os.ReadFile("testdata/scenario.yaml")
	harness.Must(t, err)
	c := startCluster(t)
	for _, obj := range harness.Parse(t, string(scenario)) {
		c.put(obj)
	}
	c.startDaemon()
	c.await("Namespace", "", "retired", "RestartRequired", "status", "conditions")
	c.patch("Namespace", "", "retired", `{"metadata": {"labels": {"hedgerow.dev/messaging": null}}}`)
	c.patch("EndpointSlice", "default", "kubernetes", `{"endpoints": [{"addresses": ["172.18.0.3"]}]}`)

	c.await("ConfigMap", harness.Namespace, "hedgerow-state", "departed", "data", "addresses")
	for _, namespace := range []string{"shop", "bus", "retired"} {
		c.await("NetworkPolicy", namespace, "hedgerow-tenant-egress", "172.18.0.3", "spec")
	}
	for namespace, reason := range map[string]string{
		"shop": "Reconciled", "ada": "Reconciled", "vision": "Reconciled", "legacy": "Reconciled",
		"bus": "RollingOut", "queue": "RollingOut", "retired": "WaitingForPods",
	} {
		c.await("Namespace", "", namespace, reason, "status", "conditions")
	}
	c.await("Kiali", "istio-system", "kiali", "[istio-system queue shop]", "spec")
	c.daemon.MustStop(c.t)

	text := fmt.Sprintf("# A cluster as hedgerow %s left it. Never edit this file.\n%s", *release, c.dump())
	writeFile(t, filepath.Join(folder, fixtureFile), text)
	writeFile(t, filepath.Join(folder, rightsFile), harness.ReadFile(t, c.Root, "manifests", rightsFile))
}

// dump gives every object but the control plane's own, less the fields that only one API server can vouch for.
func (c *cluster) dump() string {
	var documents []string
	for _, k := range kinds() {
		for _, obj := range c.list(k.name) {
			home := obj.GetNamespace()
			if k.name == "Namespace" {
				home = obj.GetName()
			} else {
				delete(obj.Object, "status")
			}
			if strings.HasPrefix(home, "kube-") || home == "default" && k.name != "EndpointSlice" ||
				home == harness.Namespace && k.name != "ConfigMap" {
				continue
			}
			for _, field := range []string{"managedFields", "resourceVersion", "creationTimestamp", "generation"} {
				unstructured.RemoveNestedField(obj.Object, "metadata", field)
			}
			text, err := yaml.Marshal(obj.Object)
			harness.Must(c.t, err)
			documents = append(documents, string(text))
		}
	}
	return strings.Join(documents, "---\n")
}
