package removal

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func TestAPurgeRetiresEachNamespaceUnderItsOwnRevision(t *testing.T) {
	const (
		inForce   = "version: 1\nrollout: {stages: [{tenants: [canary]}]}\n"
		candidate = inForce + "tenants: {canary: {namespaces: [bus]}}\n" +
			"meshes: {main: {namespace: istio-system}}\n"
	)
	saved := state.State{
		Text: inForce, Config: config.Builtin(), Rollout: &state.Rollout{Revision: state.Revision(candidate), Stage: 1},
	}
	objects := snapshot.New()
	objects.Put(resource.State, saved.Encode("home"))
	objects.Put(resource.Archive, state.Revisions.Encode("home", candidate))

	env := (&uninstaller{Options: Options{Namespace: "home"}}).environment(objects)
	for tenant, meshed := range map[string]bool{"canary": true, "other": false} {
		got := env.For("bus", tenant)
		if !got.Retiring || len(got.Config.Listed) > 0 || (got.Reader().Mesh("main") != nil) != meshed {
			t.Errorf("tenant %s is retiring: %t, under the config %+v", tenant, got.Retiring, got.Config)
		}
	}
}
