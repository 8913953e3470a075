package metrics

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// Rollout says which revisions of the config are in use.
type Rollout struct {
	// Revision is the one in force, and Candidate the one that is being rolled out. Either may be empty.
	Revision, Candidate string
	// Stage is how many of the Stages have the candidate.
	Stage, Stages  int
	Halted, Undone bool
	// LostRevisions counts those in the history that no undo can go back to.
	LostRevisions int
}

// rollout holds vectors, since those have no series on a standby.
type rollout struct {
	revisions, stage, stages, halted, undone, lost *prometheus.GaugeVec
	// shown has the labels of the one series in revisions.
	shown atomic.Pointer[[2]string]
}

func newRollout(f factory) *rollout {
	return &rollout{
		revisions: f.gauge("hedgerow_config_revision_info",
			"Always 1. The labels name the revision in force, and the candidate if there is one.", "revision", "candidate"),
		stage:  f.gauge("hedgerow_rollout_stage", "The last stage that has the candidate. 0 with no rollout."),
		stages: f.gauge("hedgerow_rollout_stages", "How many stages the rollout has. 0 with no rollout."),
		halted: f.gauge("hedgerow_rollout_halted", "1 while a rollout has halted."),
		undone: f.gauge("hedgerow_config_undone", "1 while an undo keeps the ConfigMap's config from being in force."),
		lost:   f.gauge("hedgerow_config_revisions_lost", "Revisions in the history that are not stored intact."),
	}
}

// SetRollout records which revisions are in use. The series are absent until the first call.
func (m *Metrics) SetRollout(r Rollout) {
	shown := [2]string{text(r.Revision), text(r.Candidate)}
	m.rollout.revisions.WithLabelValues(shown[:]...).Set(1)
	if old := m.rollout.shown.Swap(&shown); old != nil && *old != shown {
		m.rollout.revisions.DeleteLabelValues(old[:]...)
	}
	m.rollout.stage.WithLabelValues().Set(float64(r.Stage))
	m.rollout.stages.WithLabelValues().Set(float64(r.Stages))
	m.rollout.halted.WithLabelValues().Set(oneIf(r.Halted))
	m.rollout.undone.WithLabelValues().Set(oneIf(r.Undone))
	m.rollout.lost.WithLabelValues().Set(float64(r.LostRevisions))
}

func (r *rollout) reset() {
	for _, gauge := range []*prometheus.GaugeVec{r.revisions, r.stage, r.stages, r.halted, r.undone, r.lost} {
		gauge.Reset()
	}
}
