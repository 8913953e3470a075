package status

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
)

func TestControlCharactersAreEscapedInAConditionAndToldOnce(t *testing.T) {
	var outcome plan.Outcome
	outcome.Namespace, outcome.Involved = &corev1.Namespace{}, true
	outcome.Problems = []model.Problem{{Reason: model.WriteFailed, Message: "refused: \x1b[2J\n\u202e"}}
	problems := Problems(outcome)
	conditions := Conditions(outcome.Plan, problems, time.Now())
	if got, want := conditions[0].Message, `refused: \x1b[2J\n\u202e`; !strings.Contains(got, want) {
		t.Errorf("Ready says %q, want %q", got, want)
	}
	for _, want := range []int{1, 0} {
		if notes := new(Pending).events(outcome.Plan, problems); len(notes) != want {
			t.Errorf("the Events are %v, want %d", notes, want)
		}
		outcome.Namespace.Status.Conditions = conditions
	}
}
