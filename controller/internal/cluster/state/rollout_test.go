package state_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 50) }

const staged = "rollout: {stages: [{tenants: canary}]}\n"

func numbered(n int, more string) string {
	return fmt.Sprintf("version: 1\nprofiles: {default: {quota: {pods: %d}}}\n%s", n, more)
}

// daemon keeps a state and its archive as the leader does.
type daemon struct {
	state.State
	given    *corev1.ConfigMap
	archived state.Archive
}

func (d *daemon) edit(text string) {
	d.given = holding(text)
	d.State = d.WithConfigMap(d.given, inUse, time.Now())
	d.archived = append(d.archived, state.Revisions.Encode("home", text))
}

func (d *daemon) undo(revision string) (err error) {
	request := state.Request{Verb: state.UndoTo, Revision: revision, Given: state.GivenRevision(d.given)}
	d.State, err = d.Carried(request, d.given, d.archived, time.Now())
	return err
}

func TestUndoGoesBackThroughWhatWasInForce(t *testing.T) {
	var d daemon
	wantAfterUndo := func(want int) {
		t.Helper()
		if err := d.undo(d.Before()); err != nil || d.Text != numbered(want, "") {
			t.Fatalf("in force after an undo (%v):\n%s", err, d.Text)
		}
	}
	d.edit(numbered(1, ""))
	d.edit(numbered(2, ""))
	d.edit(numbered(3, ""))
	wantAfterUndo(2)
	d.edit(numbered(4, ""))
	wantAfterUndo(2) // and not 3, which was undone
	wantAfterUndo(1)
	if d.edit("version: 2"); d.Undo == nil || d.Error == "" {
		t.Errorf("an invalid text should be rejected, and end no undo: %+v", d.State)
	}
	if d.edit(numbered(4, "")); d.Text != numbered(1, "") {
		t.Errorf("the text that was undone is in force again")
	}
	if err := d.undo(state.Revision(numbered(4, ""))); err != nil || d.Undo != nil || d.Text != numbered(4, "") {
		t.Errorf("going to the ConfigMap's own revision should end the undo (%v): %+v", err, d.State)
	}
}

func TestTheFirstReleaseIsKeptOffWhatItWouldMisread(t *testing.T) {
	var d daemon
	var formats string
	for _, step := range []func(){
		func() { d.edit(numbered(1, "")) },
		func() { d.edit(numbered(2, staged)) },
		func() { d.edit(numbered(2, "")) },
		func() { _ = d.undo(state.Revision(numbered(1, ""))) },
		func() { d.edit(numbered(3, "")) },
	} {
		step()
		formats += d.Encode("home").Data["format"]
	}
	if formats != "12121" {
		t.Errorf("the formats are %s, want 2 just with stages and with an undo", formats)
	}
}

func TestAnUndoHoldsAVetoedTextToo(t *testing.T) {
	var d daemon
	d.edit(numbered(1, ""))
	d.edit(numbered(2, ""))
	d.Veto = &state.Veto{Revision: state.Revision(numbered(3, ""))}
	d.edit(numbered(3, ""))
	if err := d.undo(d.Before()); err != nil {
		t.Fatal(err)
	}
	if d.edit(numbered(3, "")); d.Text != numbered(1, "") {
		t.Errorf("with its veto gone, the unchanged text has ended the undo:\n%s", d.Text)
	}
}

func TestFailedCandidatesDoNotPushTheConfigInForceOutOfTheHistory(t *testing.T) {
	var d daemon
	d.edit(numbered(1, ""))
	d.edit(numbered(2, staged))
	for n := 3; n < 30; n++ {
		d.edit(numbered(n, staged))
	}
	for _, kept := range []string{numbered(1, ""), numbered(2, staged), numbered(29, staged)} {
		if _, err := d.Find(state.Revision(kept)); err != nil || len(d.History) != state.HistoryLength {
			t.Errorf("with %d entries: %v", len(d.History), err)
		}
	}
	if _, err := d.Find("3"); err == nil || !strings.Contains(err.Error(), d.Revision) {
		t.Errorf("an unknown revision should list those that exist: %v", err)
	}
}

func TestARequestIsRefusedOnceWhatItsSenderSawHasChanged(t *testing.T) {
	var d daemon
	d.edit(numbered(1, staged))
	d.edit(numbered(2, staged))
	d.State = d.NextStage("", time.Now())
	candidate := d.Rollout.Revision
	for want, request := range map[string]state.Request{
		"has reached stage 1":  {Verb: state.PromoteStage, Revision: candidate},
		"no longer":            {Verb: state.PromoteAll, Revision: d.Revision},
		"has been edited":      {Verb: state.UndoTo, Revision: d.Revision, Given: d.Revision},
		"does not know":        {Verb: "pause"},
		"there is no revision": {Verb: state.UndoTo, Given: candidate},
	} {
		got, err := d.Carried(request, d.given, d.archived, time.Now())
		if err == nil || !strings.Contains(err.Error(), want) || got.Rollout != d.Rollout {
			t.Errorf("%+v: got %v, want %q and no change", request, err, want)
		}
	}
}

func TestAnArchivedTextIsTakenOnlyWhole(t *testing.T) {
	revision := state.Revision(first)
	for name, damage := range map[string]func(stored *corev1.ConfigMap){
		"deleted": func(c *corev1.ConfigMap) { c.Name = "other" },
		"emptied": func(c *corev1.ConfigMap) { c.BinaryData = nil },
		"cut off": func(c *corev1.ConfigMap) { c.BinaryData["config.yaml.gz"] = c.BinaryData["config.yaml.gz"][:30] },
		"swapped": func(c *corev1.ConfigMap) { c.BinaryData = state.Revisions.Encode("home", second).BinaryData },
		"a bomb": func(c *corev1.ConfigMap) {
			c.BinaryData = state.Revisions.Encode("home", first+strings.Repeat(" ", 8<<20)).BinaryData
		},
	} {
		stored := state.Revisions.Encode("home", first)
		if text, err := (state.Archive{stored}).Text(state.Revisions, revision); err != nil || text != first {
			t.Fatalf("intact: %q, %v", text, err)
		}
		damage(stored)
		if text, err := (state.Archive{stored}).Text(state.Revisions, revision); !errors.Is(err, state.ErrLost) {
			t.Errorf("%s: %.20q, %v", name, text, err)
		}
	}
}

func TestAStoredPartThatMakesNoSenseIsReportedAndDropped(t *testing.T) {
	var d daemon
	d.edit(numbered(1, staged))
	d.edit(numbered(2, staged))
	atStage := `{"revision": "` + d.Rollout.Revision + `", "stage": %d}`
	for name, c := range map[string]struct{ key, text string }{
		"no candidate":     {"rollout", "{}"},
		"before the start": {"rollout", fmt.Sprintf(atStage, -1)},
		"past the end":     {"rollout", fmt.Sprintf(atStage, 3)},
		"nothing held":     {"undo", "{}"},
		"no entry":         {"history", "[]"},
		"an empty entry":   {"history", "[{}]"},
		"too many entries": {"history", "[" + strings.Repeat(`{"revision": "`+d.Revision+`"},`, 11) + `{"revision": "a"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			stored := d.Encode("home")
			stored.Data[c.key] = c.text
			got, err := state.Decode(stored, nil, d.archived)
			if err == nil || !strings.Contains(err.Error(), "the "+c.key+" saved") {
				t.Errorf("the error is %v", err)
			}
			got = got.WithConfigMap(d.given, inUse, time.Now())
			if got.Revision != d.Revision || got.Rollout.Stage != 0 || got.Undo != nil || len(got.History) != 2 {
				t.Errorf("want the rollout at its start, and both revisions in the history: %v", got.Encode("home").Data)
			}
		})
	}
}

func TestAnUndoWithNoConfigInForceUndoesNoRevision(t *testing.T) {
	var d daemon
	d.edit(numbered(1, ""))
	d.State, _ = state.Decode(nil, nil, d.archived)
	d.edit("version: 2")
	if err := d.undo(state.Revision(numbered(1, ""))); err != nil || d.Text != numbered(1, "") || d.Undo != nil {
		t.Errorf("got %v and %v", err, d.Encode("home").Data)
	}
}

// After any edits, stages, failures and undos, a new leader comes to the same state, and seeing the same ConfigMap
// again changes nothing.
func TestEveryStateSurvivesARestart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d daemon
		d.edit(numbered(0, staged))
		for range 30 {
			switch step := property.OneOf(t, "edit", "edit", "invalid", "stage", "stage", "fail", "undo"); {
			case step == "edit":
				d.edit(numbered(rapid.IntRange(0, 12).Draw(t, "pods"),
					property.OneOf(t, "", staged, strings.Replace(staged, "{stages", "{onFailure: undo, stages", 1))))
			case step == "invalid":
				d.edit("version: 2")
			case step == "undo":
				if err := d.undo(property.OneOf(t, d.History...).Revision); err != nil {
					t.Fatal(err)
				}
			case d.Rollout == nil:
			case step == "stage":
				d.State = d.NextStage("health", time.Now())
			default:
				d.State = d.Failed("it broke", time.Now())
			}
			stored := d.Encode("home")
			next, err := state.Decode(stored, d.given, d.archived)
			if diff := cmp.Diff(stored.Data, next.WithConfigMap(d.given, inUse, time.Now()).Encode("home").Data); diff != "" ||
				err != nil {
				t.Fatalf("after a restart (%v):\n%s", err, diff)
			}
			kept := slices.ContainsFunc(d.History, func(e state.Entry) bool { return e.Revision == d.Revision })
			if !kept || len(d.History) > state.HistoryLength || d.Rollout != nil && d.Undo != nil {
				t.Fatalf("inconsistent: %v", stored.Data)
			}
		}
	})
}
