package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// gitOps stands in for Argo CD or Flux: it puts the config's ConfigMap back all the while, by turns with a server-side
// apply, by replacing it, and by deleting and creating it. It counts its rounds until stop is called.
func (s *scene) gitOps(text string) (rounds *atomic.Int64, stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	configMaps, data := cluster.Client.CoreV1().ConfigMaps(harness.Namespace), map[string]string{"config.yaml": text}
	var running sync.WaitGroup
	rounds = new(atomic.Int64)
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			ctx, round := harness.Context(s), rounds.Add(1)
			meta := metav1.ObjectMeta{Name: "hedgerow-config", Annotations: map[string]string{"synced": fmt.Sprint(round)}}
			var err error
			switch round % 3 {
			case 0:
				_, err = configMaps.Apply(ctx, applyv1.ConfigMap(meta.Name, harness.Namespace).WithData(data),
					metav1.ApplyOptions{FieldManager: "gitops", Force: true})
			case 1:
				_, err = configMaps.Update(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.UpdateOptions{})
			default:
				if err = configMaps.Delete(ctx, meta.Name, metav1.DeleteOptions{}); err == nil {
					_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
				}
			}
			if err != nil {
				s.Error(err)
			}
		}, 30*time.Millisecond)
	})
	return rounds, func() {
		cancel()
		running.Wait()
	}
}

func TestAnUndoHoldsAgainstGitOpsUntilTheTextChanges(t *testing.T) {
	s := begin(t, "")
	wrong := s.config(2)
	s.edit(wrong)
	s.waitPods(2, 2, 2)
	rounds, stop := s.gitOps(wrong)
	defer stop()

	// An undo is refused if the command or the daemon looks just when the ConfigMap is gone.
	cluster.Eventually(t, func() error {
		result, err := cluster.Hedgerow(t.Context(), "rollout", "undo")
		return errors.Join(err, mentions(result.Stdout+result.Stderr, s.first+" was put in force"))
	})
	s.waitPods(20, 20, 20)
	s.waitEvent("ConfigUndone", harness.Revision(wrong), s.first)
	mark := cluster.Audit.Mark()
	s.restart(func() {})
	enough := rounds.Load() + 30
	cluster.Eventually(t, func() error {
		if left := enough - rounds.Load(); left > 0 {
			return fmt.Errorf("%d rounds are left", left)
		}
		return nil
	})
	stop()
	s.waitMetric("hedgerow_config_undone", 1)
	s.settle()
	if writes := cluster.RequestsSince(t, mark).Writes().Where(func(r harness.Request) bool {
		return r.Resource == "resourcequotas" || r.Name == "hedgerow-config"
	}); len(writes) > 0 {
		t.Errorf("the undo has not held:\n%s", writes)
	}

	s.edit(s.config(30))
	s.waitPods(30, 30, 30)
	s.waitMetric("hedgerow_config_undone", 0)
}

func (s *scene) archive() []string {
	s.Helper()
	return strings.Fields(cluster.MustKubectl(s, "get", "configmaps", "-n", harness.Namespace, "-l", labels.Archive,
		"-o", "jsonpath={.items[?(@.immutable==true)].metadata.name}"))
}

func (s *scene) waitArchive(revisions ...string) {
	s.Helper()
	var want []string
	for _, revision := range slices.Sorted(slices.Values(revisions)) {
		want = append(want, "hedgerow-revision-"+revision)
	}
	cluster.Eventually(s, func() error {
		if got := s.archive(); !slices.Equal(got, want) {
			return fmt.Errorf("the archive has %v, want %v", got, want)
		}
		return nil
	})
}

// garble replaces a revision's ConfigMap by one that has an empty config. It is immutable, so it cannot be edited.
func (s *scene) garble(revision string) {
	s.Helper()
	cluster.MustKubectlInput(s, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap,
  metadata: {name: hedgerow-revision-%s, labels: {%s: "true"}},
  binaryData: {config.yaml.gz: H4sIAAAAAAAAAwMAAAAAAAAAAAA=}}`,
		revision, labels.Archive), "replace", "--force", "-n", harness.Namespace, "-f", "-")
}

func TestTheLastTenConfigsAreKeptAndALostOneIsReported(t *testing.T) {
	s := begin(t, "")
	var revisions []string
	for pods := 1; pods <= 12; pods++ {
		revisions = append(revisions, s.edit(s.config(pods)))
	}
	revisions = revisions[2:]
	s.waitArchive(revisions...)
	deleted, garbled, inForce := revisions[7], revisions[8], revisions[9]

	t.Log("the config in force is put back")
	cluster.MustKubectl(t, "label", "configmap", "hedgerow-revision-"+inForce, "-n", harness.Namespace, labels.Archive+"-")
	s.waitEvent("DriftRepaired", inForce)
	s.waitArchive(revisions...)

	cluster.MustKubectl(t, "delete", "configmap", "hedgerow-revision-"+deleted, "-n", harness.Namespace)
	s.garble(garbled)
	s.waitEvent("RevisionLost", deleted)
	s.waitEvent("RevisionLost", garbled)
	s.waitMetric("hedgerow_config_revisions_lost", 2)
	s.request(`{"verb": "undo", "revision": %q, "given": %q}`, garbled, inForce)
	cluster.Eventually(t, func() error { return mentions(s.answer(), "deleted or garbled") })
	s.waitPods(12, 12, 12)

	t.Log("the history outlasts the state")
	s.restart(func() { cluster.MustKubectl(t, "delete", "configmap", "hedgerow-state", "-n", harness.Namespace) })
	s.waitInForce(inForce)
	s.hedgerow(0, "rollout", "undo", revisions[0])
	s.waitPods(3, 3, 3)
}

func TestALostCandidateEndsItsRollout(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}]")
	candidate := s.edit(s.config(30))
	s.waitSoaking(1)

	s.restart(func() {
		cluster.SetConfig(t, "not a config")
		s.garble(candidate)
	})
	s.waitEvent("RevisionLost", candidate, "cannot go on", s.first)
	s.waitInForce(s.first)
	s.waitPods(20, 20, 20)
}

func TestANewLeaderThatCannotListTheArchiveStillServes(t *testing.T) {
	s := begin(t, "")
	standby, err := cluster.StartDaemon(harness.Context(t))
	harness.Must(t, err)
	harness.Must(t, standby.WaitReady(t.Context()))
	defer s.denyList("", "configmaps")()
	daemon.MustStop(t)
	daemon = standby
	s.newNamespace(s.rest+"-new", s.rest)
	cluster.Eventually(t, func() error { return s.hasPods(s.rest+"-new", 20) })
}

func TestEditsGoOnWhileTheArchiveIsRefusedAndAreStoredLater(t *testing.T) {
	s := begin(t, "")
	create := authorizationv1.ResourceAttributes{Namespace: harness.Namespace, Resource: "configmaps", Verb: "create"}
	restore := s.deny(create, "role", `"create","update"`, `"update"`)
	defer restore()
	early := s.edit(s.config(1))
	s.edit(s.config(2))
	s.edit(s.config(3))
	s.waitPods(3, 3, 3)

	restore()
	s.edit(s.config(4))
	cluster.Eventually(t, func() error { return mentions(strings.Join(s.archive(), " "), early) })
	s.hedgerow(0, "rollout", "undo", early)
	s.waitPods(1, 1, 1)
}
