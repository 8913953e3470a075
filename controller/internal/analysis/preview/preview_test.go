package preview

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestPlanNotesARejectedConfigMap(t *testing.T) {
	const valid, invalid = "version: 1\ntenants: {acme: {}}\n", "version: 1\ntenats: {}\n"
	holding := func(text string) *corev1.ConfigMap {
		return &corev1.ConfigMap{Data: map[string]string{config.ConfigMapKey: text}}
	}
	pristine := func() bool { return false }
	accepted := state.State{}.WithConfigMap(holding(valid), pristine, time.Time{})
	const rejected, next = "ConfigMap home/hedgerow-config is rejected, and ", "; hedgerow status says why"
	inForce := []string{rejected + "this plan uses the config in force, revision " + state.Revision(valid) + next}

	for name, c := range map[string]struct {
		saved state.State
		given *corev1.ConfigMap
		tried *config.Config
		want  []string
	}{
		"accepted":        {saved: accepted, given: holding(valid)},
		"invalid":         {saved: accepted, given: holding(invalid), want: inForce},
		"missing":         {saved: accepted, want: inForce},
		"none in force":   {given: holding(invalid), want: []string{rejected + "no config is in force" + next}},
		"another is used": {saved: accepted, given: holding(invalid), tried: config.Builtin()},
	} {
		t.Run(name, func(t *testing.T) {
			present := &rehearsal.World{Inventory: inventory.Inventory{Objects: snapshot.New()}}
			present.Objects.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "home"}})
			present.SetState("home", c.saved.WithConfigMap(c.given, pristine, time.Time{}))
			change := &Change{present: present, start: present, even: present, Proposal: rehearsal.Proposal{Config: c.tried}}
			harness.Must(t, change.gather(t.Context(), evidence.Logs{}))
			outcome, err := change.Rehearse(t.Context(), change.Proposal)
			harness.Must(t, err)
			plan, err := outcome.Report(t.Context())
			harness.Must(t, err)
			if !slices.Equal(plan.Notes, c.want) {
				t.Errorf("the notes are %q, want %q", plan.Notes, c.want)
			}
		})
	}
}
