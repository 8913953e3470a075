package plan_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// putCostly adds a policy that opens nothing, and takes work to see through: peers times ports of it.
func (w *world) putCostly(name, version string, size int) {
	var rule model.IngressRule
	for i := range size {
		rule.From = append(rule.From, model.Peer{PodSelector: &metav1.LabelSelector{
			MatchLabels: map[string]string{"n": fmt.Sprint(i)},
		}})
		rule.Ports = append(rule.Ports, model.TCP(int32(1000+i)))
	}
	w.Put(resource.NetworkPolicy, &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: here, Name: name, UID: types.UID(name), ResourceVersion: version},
		Spec:       networkingv1.NetworkPolicySpec{Ingress: []model.IngressRule{rule}},
	})
}

// judgeInTurns judges as the daemon does, and returns the last plan and the work of each sync.
func (w *world) judgeInTurns(verdicts *plan.Verdicts) (last plan.Plan, work []int) {
	view := w.view()
	view.Verdicts = verdicts
	for last.Unjudged = true; last.Unjudged; {
		verdicts.Due, verdicts.Allowance = true, plan.SyncAllowance
		last = plan.Answered(context.Background(), view, here, w)
		work = append(work, plan.SyncAllowance-verdicts.Allowance)
	}
	return last, work
}

func TestNothingIsJudgedBeforeTheWrites(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label(here, "tenant=acme", "messaging=events")
	w.add(resource.NetworkPolicy, `{metadata: {namespace: here, name: open}, spec: {ingress: [{}]}}`)
	view := w.view()
	view.Verdicts = &plan.Verdicts{Allowance: plan.SyncAllowance}
	outcome := plan.Converge(context.Background(), view, here, w)
	if len(outcome.Changes) > 0 || !outcome.Unjudged || view.Verdicts.Allowance != plan.SyncAllowance {
		t.Fatalf("left %v; unjudged: %t; work: %+v", outcome.Changes, outcome.Unjudged, view.Verdicts)
	}
	last, _ := w.judgeInTurns(view.Verdicts)
	w.wantReasons(plan.Outcome{Plan: last}, model.IsolationWidened, model.FenceWidened)
}

func TestAPolicyIsJudgedAgainOnlyWhenItOrTheWallsChange(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label(here, "tenant=acme")
	w.converge(here)
	for i := range 4 {
		w.putCostly(fmt.Sprint("p", i), "1", 60)
	}
	var verdicts plan.Verdicts
	last, first := w.judgeInTurns(&verdicts)
	if len(first) < 2 {
		t.Fatalf("the work was %v, want it spread over syncs", first)
	}
	w.wantReasons(plan.Outcome{Plan: last}, model.PolicyCancelled)
	if _, work := w.judgeInTurns(&verdicts); !slices.Equal(work, []int{0}) {
		t.Errorf("with no change, the work was %v", work)
	}
	w.putCostly("p2", "2", 60)
	if _, work := w.judgeInTurns(&verdicts); !slices.Equal(work, []int{verdicts.ByPolicy[plan.Version{
		UID: "p2", ResourceVersion: "2",
	}].Cost}) || work[0] == 0 {
		t.Errorf("after one edit, the work was %v", work)
	}
	w.label(here, "tenant=bolt")
	w.converge(here)
	if _, work := w.judgeInTurns(&verdicts); !slices.Equal(work, first) {
		t.Errorf("with other walls, the work was %v, want %v", work, first)
	}
}

func TestAPolicyPastTheBudgetIsNeverPassed(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label(here, "tenant=acme")
	w.converge(here)
	w.putCostly("costly", "1", 300)
	outcome := w.converge(here)
	if w.wantReasons(outcome, model.NotJudged); !strings.Contains(outcome.Problems[0].Message, "costly") {
		t.Errorf("the warning does not name it: %v", outcome.Problems)
	}
	if last, _ := w.judgeInTurns(&plan.Verdicts{}); !slices.Equal(last.Problems, outcome.Problems) {
		t.Errorf("the daemon finds %v, and a command %v", last.Problems, outcome.Problems)
	}

	w.Put(resource.NetworkPolicy, &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: here, Name: "costly"},
		Spec:       networkingv1.NetworkPolicySpec{Ingress: make([]model.IngressRule, 300_000)},
	})
	w.label(here, "messaging=events")
	if problems := w.converge(here).Problems; !slices.ContainsFunc(problems, func(p model.Problem) bool {
		return p.Reason == model.NotJudged && !p.Warning
	}) {
		t.Errorf("a fence beside it is called Ready: %v", problems)
	}
}
