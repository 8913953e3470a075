package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/labels"
)

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	PromoteStage Verb = "promote"
	PromoteAll   Verb = "promote-all"
	UndoTo       Verb = "undo"
)

// Request is what a command asks of the leader, in the annotation labels.Request on the state's ConfigMap. The leader
// answers there, in the write that saves the outcome, so a request is carried out once.
type Request struct {
	// ID lets the command know its own request.
	ID   string `json:"id"`
	Verb Verb   `json:"verb"`
	// Revision is the candidate to promote, or the revision to go back to.
	Revision string `json:"revision"`

	// These are what the sender saw, since a request may wait for a leader: Stage and Halted for a promotion, and the
	// GivenRevision for an undo.
	Stage  int    `json:"stage,omitempty"`
	Halted bool   `json:"halted,omitempty"`
	Given  string `json:"given,omitempty"`

	// Answered means that the request has been carried out, unless there is a Refusal.
	Answered bool   `json:"answered,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

// RequestOn gives the last request on the state's ConfigMap, which may be nil. One that cannot be read is none.
func RequestOn(stored *corev1.ConfigMap) (request *Request) {
	if stored == nil || json.Unmarshal([]byte(stored.Annotations[labels.Request]), &request) != nil {
		return nil
	}
	return request
}

// SetOn puts the request on the state's ConfigMap.
func (r *Request) SetOn(stored *corev1.ConfigMap) {
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, labels.Request, encode(r))
}

// Carried returns the state after a request, or why it is refused. It must have seen given, the config's ConfigMap.
func (s State) Carried(r Request, given *corev1.ConfigMap, archived Archive, now time.Time) (State, error) {
	switch r.Verb {
	case PromoteStage, PromoteAll:
		return s.promoted(r)
	case UndoTo:
		if r.Given != GivenRevision(given) {
			return s, errors.New("the config has been edited since the undo was asked for")
		}
		return s.undoneTo(r.Revision, archived, now)
	}
	return s, fmt.Errorf("this release does not know the request %.40q", r.Verb)
}

func (s State) promoted(r Request) (State, error) {
	switch {
	case s.Rollout == nil || s.Rollout.Revision != r.Revision:
		return s, fmt.Errorf("revision %.40s is no longer being rolled out", r.Revision)
	case s.Rollout.Halted() && !r.Halted:
		return s, errors.New("the rollout has halted meanwhile: " + s.Rollout.Failure)
	case r.Verb == PromoteAll:
		return s.withInForce(s.Rollout.Text, s.Rollout.Config), nil
	case s.Rollout.Stage != r.Stage:
		return s, errors.New("the rollout has reached " + s.StageName() + " meanwhile")
	}
	return s.WithRollout(func(r *Rollout) { r.Promoted = true }), nil
}

func (s State) undoneTo(name string, archived Archive, now time.Time) (State, error) {
	revision, err := s.Find(name)
	if err != nil {
		return s, err
	}
	text, cfg := s.Text, s.Config
	if revision != s.Revision {
		if text, err = s.TextOf(revision, archived); err == nil {
			cfg, err = config.Parse([]byte(text))
		}
	}
	if err != nil {
		return s, fmt.Errorf("revision %s cannot be read: %w", revision, err)
	}
	return s.undone(text, cfg, "", now), nil
}
