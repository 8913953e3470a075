package compat

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// rightsFile is a release's manifests/rbac.yaml.
const rightsFile = "rbac.yaml"

func (c *cluster) savedConfig() string {
	c.t.Helper()
	return c.MustKubectl(c.t, "get", "configmap", "hedgerow-state", "--namespace", harness.Namespace,
		"-o", `jsonpath={.data.config\.yaml}`)
}

// rollout runs a subcommand that must succeed, and gives what it printed.
func (c *cluster) rollout(args ...string) string {
	c.t.Helper()
	result, err := c.Hedgerow(c.t.Context(), append([]string{"rollout"}, args...)...)
	harness.Must(c.t, err)
	if result.Code != 0 {
		c.t.Fatalf("hedgerow rollout %s: %+v%s", args, result, c.DaemonLogs())
	}
	return result.Stdout
}

// undoesTo checks that the history is an edit and, before it, the config that the release saved, and goes back to that.
func (c *cluster) undoesTo(saved, edit string) {
	c.t.Helper()
	c.await("ConfigMap", harness.Namespace, "hedgerow-state", hash(edit), "data", "revision")
	var history struct{ Revisions []struct{ Revision string } }
	harness.Must(c.t, json.Unmarshal([]byte(c.rollout("history", "-o", "json")), &history))
	if want := []struct{ Revision string }{{hash(edit)}, {hash(saved)}}; !slices.Equal(history.Revisions, want) {
		c.t.Errorf("the history is %v, want %v", history.Revisions, want)
	}
	if got := c.rollout("history", hash(saved)); got != saved {
		c.t.Errorf("the first revision is\n%s\nwant\n%s", got, saved)
	}
	c.rollout("undo")
	if got := c.savedConfig(); got != saved {
		c.t.Errorf("after the undo, the config in force is\n%s\nwant\n%s", got, saved)
	}
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "200", "spec", "hard", "pods")
}

// upgradesOnlyTheImage leaves the daemon with the release's rights, and edits the config while none runs. The saved
// state then has the only copy of the config before.
func (c *cluster) upgradesOnlyTheImage(t *testing.T, folder string) {
	c = &cluster{Cluster: c.Cluster, t: t}
	defer c.goBackTo(c.contents())
	c.applyRoles(filepath.Join(folder, rightsFile))
	defer c.applyRoles(filepath.Join(c.Root, "manifests", rightsFile))

	saved := c.savedConfig()
	edit := strings.Replace(saved, "pods: 200", "pods: 150", 1)
	c.SetConfig(t, edit)
	c.startDaemon()
	defer c.daemon.MustStop(t)
	harness.Must(t, c.daemon.WaitLeader(t.Context()))
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "150", "spec", "hard", "pods")
	c.undoesTo(saved, edit)
}

// applyRoles replaces the daemon's roles with those in a file.
func (c *cluster) applyRoles(path string) {
	c.t.Helper()
	for _, obj := range harness.Parse(c.t, harness.ReadFile(c.t, path)) {
		if strings.HasSuffix(obj.GetKind(), "Role") {
			manifest, err := obj.MarshalJSON()
			harness.Must(c.t, err)
			c.MustKubectlInput(c.t, string(manifest), "replace", "--validate=false", "-n", harness.Namespace, "-f", "-")
		}
	}
}
