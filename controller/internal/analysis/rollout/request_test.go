package rollout

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

const (
	staged = "version: 1\nrollout: {stages: [{tenants: a, soak: manual}]}\n"
	edited = staged + "profiles: {default: {quota: {pods: 1}}}\n"
)

// viewOf gives the view after the daemon has seen some texts, and before it has seen one more.
func viewOf(seen []string, given string) (v View) {
	for _, text := range append(seen, given) {
		v.Saved, v.Given = v.Next, &corev1.ConfigMap{Data: map[string]string{config.ConfigMapKey: text}}
		v.Next = v.Saved.WithConfigMap(v.Given, func() bool { return false }, time.Now())
		v.Archive = append(v.Archive, state.Revisions.Encode("home", text))
	}
	return v
}

func TestWhereABareUndoGoes(t *testing.T) {
	const first, invalid = "version: 1\n", "version: 0\n"
	for name, test := range map[string]struct {
		seen                 []string
		given, want, refusal string
	}{
		"no config":             {given: invalid, refusal: "no config is kept"},
		"the first config":      {seen: []string{first}, given: first, refusal: "no config is kept"},
		"an edit":               {seen: []string{first, staged}, given: staged, want: first},
		"an unseen edit":        {seen: []string{first}, given: staged, want: first},
		"an unseen candidate":   {seen: []string{first, staged}, given: edited, want: staged},
		"a rejected edit":       {seen: []string{first, staged}, given: invalid, refusal: "undo " + state.Revision(first)},
		"a rejected correction": {seen: []string{first, staged, edited}, given: invalid, want: staged},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := viewOf(test.seen, test.given).Undo("")
			if test.refusal == "" && (err != nil || request.Revision != state.Revision(test.want)) {
				t.Errorf("got %+v and %v, want revision %s", request, err, state.Revision(test.want))
			}
			if refusal, _ := errors.AsType[RefusedError](err); !strings.Contains(string(refusal), test.refusal) {
				t.Errorf("got %v, want a refusal with %q", err, test.refusal)
			}
		})
	}
}

func TestABareUndoDoesNotGuessInAHistoryThatWasRebuilt(t *testing.T) {
	v := viewOf([]string{"version: 1", staged}, staged)
	v.Next.History[0].Previous = ""
	_, err := v.Undo("")
	if refusal, _ := errors.AsType[RefusedError](err); !strings.Contains(string(refusal), "name a revision") {
		t.Errorf("got %v, want to be asked for a revision", err)
	}
}

func TestABareUndoDoesNotAddToTheDaemons(t *testing.T) {
	const first, undoing = "version: 1\n", "version: 1\nrollout: {onFailure: undo, stages: [{tenants: a}]}\n"
	v := viewOf([]string{first, undoing}, edited)
	v.Next = v.Next.NextStage("", time.Now()).Failed("pods are refused", time.Now())
	v.Saved = v.Next
	_, err := v.Undo("")
	if refusal, _ := errors.AsType[RefusedError](err); !strings.Contains(string(refusal), "undo "+state.Revision(first)) {
		t.Errorf("got %v, want to be asked to name revision %s", err, state.Revision(first))
	}
}

func TestAPromotionOverrulesTheHaltThatItsSenderSaw(t *testing.T) {
	v := viewOf([]string{staged}, edited)
	v.Next = v.Next.NextStage("", time.Now()).Halt("pods are refused", false)
	request, err := v.Promotion(false)
	if err != nil {
		t.Fatal(err)
	}
	if after, err := v.Next.Carried(request, v.Given, v.Archive, time.Now()); err != nil || after.Rollout.Halted() {
		t.Errorf("after %+v the rollout is %+v: %v", request, after.Rollout, err)
	}
}
