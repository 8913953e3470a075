package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func stateKey() key { return key{configMaps, harness.Namespace, "hedgerow-state"} }

// ask starts `hedgerow rollout`, once the last one has ended. It may be refused, since the rollout goes on.
func (s *storm) ask(args ...string) {
	s.awaitAnswer()
	var (
		command sync.WaitGroup
		result  harness.Result
		err     error
	)
	args = slices.Concat([]string{"rollout"}, args, []string{"--timeout", patience.String()})
	command.Go(func() { result, err = s.Hedgerow(s.t.Context(), args...) })
	s.awaitAnswer = func() {
		s.awaitAnswer = func() {}
		command.Wait()
		harness.Must(s.t, err)
		if result.Code == 0 || strings.Contains(result.Stdout, "was promoted, but") {
			s.granted++
		}
		s.check()
		seen := s.ledger.seen
		// Faults may have kept the revision that an undo asks for from being archived.
		broken := result.Code > 1 && !strings.Contains(result.Stderr, "cannot be read")
		if carried := seen[promote] + seen[promoteAll] + seen[undo]; broken || carried != s.granted {
			s.t.Fatalf("%d requests were carried out, and %d commands say so. The last, %s, exited with code %d:\n%s%s",
				carried, s.granted, args, result.Code, result.Stdout, result.Stderr)
		}
	}
}

// command is ask, and waits for the answer.
func (s *storm) command(args ...string) {
	s.ask(args...)
	s.awaitAnswer()
}

func (r *rig) saved() saved {
	r.t.Helper()
	stored, err := r.resource(configMaps).Namespace(harness.Namespace).
		Get(r.t.Context(), stateKey().name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return saved{}
	}
	harness.Must(r.t, err)
	now, err := parseSaved(stored)
	harness.Must(r.t, err)
	return now
}

// edit writes a valid config with the first layout, and waits until it is accepted.
func (s *storm) edit() (revision string) {
	s.awaitAnswer()
	revision = s.configure(layouts()[0], "name=kafka")
	s.Eventually(s.t, func() error { return unless(s.saved().accepted() == revision, "the edit is not accepted") })
	return revision
}

// impose is edit, and puts that config in force. The brake may be quicker, and undo it.
func (s *storm) impose() {
	s.Eventually(s.t, func() error {
		revision := s.edit()
		if s.saved().inForce != revision {
			s.command("promote", "--all")
		}
		return unless(s.saved().inForce == revision, "the edit is not in force")
	})
}

// awaitSteady waits until each steady namespace has the config that it follows.
func (s *storm) awaitSteady() {
	s.t.Helper()
	s.Eventually(s.t, func() error {
		s.check()
		return s.ledger.lagging(true)
	})
}

// walk takes an edit through the stages of the first layout, which must be in force. It promotes those that are manual,
// halted or stuck.
func (s *storm) walk(stuckAfter time.Duration) {
	revision := s.edit()
	s.Eventually(s.t, func() error {
		now := s.saved()
		if now.inForce == revision {
			s.check()
			return nil
		}
		stage, soaks := now.rollout, layouts()[0].soaks
		waitsForUs := stage.Stage == slices.Index(soaks, manual)+1 && !stage.Converged.IsZero()
		if waitsForUs || stage.Failure != "" || stage.Waiting != "" && time.Since(stage.Since) > stuckAfter {
			s.awaitSteady()
			s.command("promote")
		}
		return fmt.Errorf("the rollout has not ended: %+v", stage)
	})
}

// takeBack undoes an edit that has reached a namespace. The brake may be quicker, or the config before may be lost.
func (s *storm) takeBack(_, _ *replica) {
	s.Eventually(s.t, func() error {
		s.edit()
		s.awaitSteady()
		before := s.granted
		s.command("undo")
		return unless(s.granted > before, "the undo was refused")
	})
	s.awaitSteady()
}

// litter names what the archive has beyond the history, in a cluster at rest, or that it lacks the config in force.
func (l *ledger) litter() error {
	left := maps.Clone(l.archived)
	for _, entry := range l.now.history {
		delete(left, revisionPrefix+entry.Revision)
	}
	if len(left) > 0 {
		return fmt.Errorf("the archive still has %v", slices.Sorted(maps.Keys(left)))
	}
	return unless(l.archived[revisionPrefix+l.now.inForce], "the archive lacks the config in force")
}

const revisionPrefix = "hedgerow-revision-"

func isArchived(name string) bool {
	return strings.HasPrefix(name, revisionPrefix) || strings.HasPrefix(name, "hedgerow-health-")
}
