package compat

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// rightsFile is a release's manifests/rbac.yaml.
const rightsFile = "rbac.yaml"

// saved is what hedgerow-state holds.
type saved struct {
	config string
	// history has the newest first. For a state that has none, it is the one that the daemon must make up.
	history []revision
	// staged means that a rollout is under way.
	staged bool
}

type revision struct{ Revision string }

func (c *cluster) saved() saved {
	c.t.Helper()
	state := c.State(c.t)
	s := saved{config: state.Data["config.yaml"], staged: state.Data["rollout"] != ""}
	if s.history = []revision{{hash(s.config)}}; state.Data["history"] != "" {
		harness.Must(c.t, json.Unmarshal([]byte(state.Data["history"]), &s.history))
	}
	return s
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

// undoesTo checks that the history is an edit and, before it, what the release saved. It goes back to that config.
func (c *cluster) undoesTo(before saved, edit string) {
	c.t.Helper()
	c.await("ConfigMap", harness.Namespace, "hedgerow-state", hash(edit), "data", "history")
	var history struct{ Revisions []revision }
	harness.Must(c.t, json.Unmarshal([]byte(c.rollout("history", "-o", "json")), &history))
	if want := append([]revision{{hash(edit)}}, before.history...); !slices.Equal(history.Revisions, want) {
		c.t.Errorf("the history is %v, want %v", history.Revisions, want)
	}
	for _, r := range before.history {
		if got := c.rollout("history", r.Revision); hash(got) != r.Revision {
			c.t.Errorf("revision %s has the text of %s:\n%s", r.Revision, hash(got), got)
		}
	}
	c.rollout("undo")
	if got := c.saved().config; got != before.config {
		c.t.Errorf("after the undo, the config in force is\n%s\nwant\n%s", got, before.config)
	}
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "200", "spec", "hard", "pods")
}

// upgradesOnlyTheImage leaves the daemon with the release's rights, and edits the config while none runs. The saved
// state then has the only copy of the config before.
func (c *cluster) upgradesOnlyTheImage(folder string) {
	t := c.t
	defer c.goBackTo(c.contents())
	c.applyRoles(filepath.Join(folder, rightsFile))
	defer c.applyRoles(filepath.Join(c.Root, "manifests", rightsFile))

	before := c.saved()
	edit := strings.Replace(before.config, "pods: 200", "pods: 150", 1)
	c.SetConfig(t, edit)
	c.startDaemon()
	defer c.daemon.MustStop(t)
	harness.Must(t, c.daemon.WaitLeader(t.Context()))
	c.await("ResourceQuota", "shop", "hedgerow-tenant", "150", "spec", "hard", "pods")
	c.undoesTo(before, edit)
}

// keepsUndo adds what the release stored for an undo. A state that was not read would be written again.
func (c *cluster) keepsUndo(folder string) {
	defer c.goBackTo(c.contents())
	c.restore(harness.ReadFile(c.t, folder, undoneFile))
	// The rollout's health record is left over, and goes.
	c.wantNoWrites(c.writesOfOnePass().Where(func(r harness.Request) bool {
		return !strings.HasPrefix(r.Name, "hedgerow-health-")
	}))
}

// applyRoles replaces the daemon's roles with those in a file. Each gets one more right, which is of no use but to show
// that the authorizer has the new role.
func (c *cluster) applyRoles(path string) {
	c.t.Helper()
	for _, obj := range harness.Parse(c.t, harness.ReadFile(c.t, path)) {
		if !strings.HasSuffix(obj.GetKind(), "Role") {
			continue
		}
		mark := hash(path + obj.GetKind() + obj.GetName())
		obj.Object["rules"] = append(obj.Object["rules"].([]any),
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{mark}, Verbs: []string{"get"}})
		manifest, err := obj.MarshalJSON()
		harness.Must(c.t, err)
		c.MustKubectlInput(c.t, string(manifest), "replace", "--validate=false", "-n", harness.Namespace, "-f", "-")
		c.WaitRight(c.t, authorizationv1.ResourceAttributes{Verb: "get", Resource: mark, Namespace: harness.Namespace}, true)
	}
}
