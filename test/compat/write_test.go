package compat

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

var release = flag.String("write", "", "first write the baseline and the fixture of this `release`, such as v0.2.0")

const (
	fixtureFile = "cluster.yaml"
	// undoneFile has the objects that an undo then changed, since no state holds both a rollout and an undo.
	undoneFile = "undone.yaml"
)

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
	c := startCluster(t, allKinds())
	_, err := c.StartControllers(t.Context(), []string{"resourcequota-controller"})
	harness.Must(t, err)
	for _, obj := range harness.Parse(t, harness.ReadFile(t, "testdata", "scenario.yaml")) {
		c.put(obj)
	}
	c.startDaemon()
	c.leaveWorkUnderWay()
	c.leaveRolloutAndVeto()
	staged := c.dump()
	c.rollout("undo")
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "32", "status", "hard", "requests.cpu")
	c.daemon.MustStop(t)
	undone := slices.DeleteFunc(c.dump(), func(document string) bool { return slices.Contains(staged, document) })

	for name, documents := range map[string][]string{fixtureFile: staged, undoneFile: undone} {
		writeFile(t, filepath.Join(folder, name), fmt.Sprintf("# Objects as hedgerow %s left them. Never edit this file.\n%s",
			*release, strings.Join(documents, "---\n")))
	}
	writeFile(t, filepath.Join(folder, rightsFile), harness.ReadFile(t, c.Root, "manifests", rightsFile))
}

// leaveWorkUnderWay has a fence wait for its pods, and an address for its hour to pass.
func (c *cluster) leaveWorkUnderWay() {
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
		"coop-a": "Reconciled", "coop-b": "Reconciled", "coop-c": "OverNamespaceLimit",
	} {
		c.await("Namespace", "", namespace, reason, "status", "conditions")
	}
	c.await("Kiali", "istio-system", "kiali", "[istio-system queue shop]", "spec")
}

// leaveRolloutAndVeto takes an edit to its second stage, and follows it with one that a never entry rejects.
func (c *cluster) leaveRolloutAndVeto() {
	state := func(key, want string) { c.await("ConfigMap", harness.Namespace, "hedgerow-state", want, "data", key) }
	candidate := strings.Replace(c.saved().config, "requests.cpu: 32", "requests.cpu: 48", 1)
	c.SetConfig(c.t, candidate)
	state("rollout", `"converged"`)
	c.rollout("promote")
	state("rollout", `"stage":2`)
	state("rollout", `"converged"`)
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "48", "status", "hard", "requests.cpu")
	const allow, forbidden = "  allow:\n", "    - {from: {namespace: coop-a}, to: {namespace: shop}}\n"
	c.SetConfig(c.t, strings.Replace(candidate, allow, allow+forbidden, 1))
	state("veto", "revision")
}

// dump gives every object but the control plane's own, less the fields that only one API server can vouch for.
func (c *cluster) dump() (documents []string) {
	for _, k := range c.kinds {
		for _, obj := range c.list(k.name) {
			home := obj.GetNamespace()
			if k.name == "Namespace" {
				home = obj.GetName()
			} else if k.name != "ResourceQuota" {
				delete(obj.Object, "status")
			}
			if strings.HasPrefix(home, "kube-") && k.name != "DaemonSet" ||
				home == "default" && k.name != "EndpointSlice" || home == harness.Namespace && k.name != "ConfigMap" {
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
	return documents
}
