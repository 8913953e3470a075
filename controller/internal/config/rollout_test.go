package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

func withRollout(t *testing.T, section string) *Config {
	t.Helper()
	c, err := Parse([]byte("version: 1\nrollout: " + section))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRolloutMistakes(t *testing.T) {
	for stages, want := range map[string]Error{
		"{tenants: a}, {tenants: [b, a]}":             {2, "rollout.stages[1].tenants[1]", "also in rollout.stages[0]"},
		"{percent: 0}":                                {2, "rollout.stages[0].percent", "from 1 to 100"},
		"{percent: 101}":                              {2, "rollout.stages[0].percent", "from 1 to 100"},
		"{percent: 0.25}":                             {2, "rollout.stages[0].percent", "whole number"},
		"{percent: 50}, {tenants: a}, {percent: 25}":  {2, "rollout.stages[2].percent", "below the 50"},
		"{percent: 5, soak: 10}":                      {2, "rollout.stages[0].soak", "such as 90s"},
		"{percent: 5, soak: -1m}":                     {2, "rollout.stages[0].soak", "such as 90s"},
		"{percent: 5, soak: 1d}":                      {2, "rollout.stages[0].soak", "24h"},
		"{percent: 5, soak: }":                        {2, "rollout.stages[0].soak", "has no value"},
		"{soak: 1m}":                                  {2, "rollout.stages[0]", "takes no tenant"},
		"{tenants: []}":                               {2, "rollout.stages[0].tenants", "is empty"},
		"{tenant: a}":                                 {2, "rollout.stages[0].tenant", "tenants"},
		strings.Repeat("{percent: 5}, ", maxStages+1): {2, "rollout.stages", "at most 20"},
	} {
		checkOnlyError(t, "version: 1\nrollout: {stages: ["+stages+"]}", want)
	}
	checkOnlyError(t, "version: 1\nrollout: {onFailure: undo}", Error{2, "rollout.onFailure", "has no effect"})
	checkOnlyError(t, "version: 1\nrollout: {stages: {percent: 5}, onFailure: stop}",
		Error{2, "rollout.onFailure", "halt"})
}

func TestRolloutAsPeopleTypeIt(t *testing.T) {
	c := withRollout(t, `{onFailure: Undo, stages: [{tenants: 007, soak: 600s}, {percent: "25", soak: Manual},
  {percent: 25%, tenants: [no, no]}]}`)
	want := []Stage{{[]string{"007"}, 0, Soak(10 * time.Minute)}, {nil, 25, Manual}, {[]string{"no"}, 25, 0}}
	if d := diff(want, c.Rollout.Stages); d != "" || c.Rollout.OnFailure != Undo {
		t.Errorf("onFailure is %s, and the stages differ by:\n%s", c.Rollout.OnFailure, d)
	}
	printed, err := c.Print()
	if err != nil {
		t.Fatal(err)
	}
	again, err := Parse(printed)
	if err != nil || diff(c, again) != "" || !strings.Contains(string(printed), "soak: 10m}") {
		t.Errorf("the printed form does not read back (%v):\n%s", err, printed)
	}
}

func TestStagesTakeTenantsByNameAndThenByAStableHash(t *testing.T) {
	r := withRollout(t, "{stages: [{percent: 10}, {percent: 50}, {tenants: t0}, {percent: 100}]}").Rollout
	counts := make([]int, r.Last()+1)
	for i := range 10_000 {
		counts[r.StageOf(fmt.Sprint("t", i))]++
	}
	// A rollout outlasts an upgrade, so these must never change.
	if want := []int{0, 1004, 3889, 1, 5106, 0}; !slices.Equal(counts, want) {
		t.Errorf("the stages take %v tenants, want %v", counts, want)
	}
	if stage := r.StageOf(""); stage != 5 {
		t.Errorf("a namespace with no tenant is in stage %d, want the last", stage)
	}
}

func TestOnlyTheConfigInForceDecidesWhetherAnEditIsStaged(t *testing.T) {
	const stages, edit = "{stages: {percent: 5}}", "\nprofiles: {default: {quota: {pods: 3}}}"
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{stages, stages + edit, true},
		{stages, "{}" + edit, true},
		{"{}", stages + edit, false},
		{stages + edit, "{}" + edit, false},
		{stages + edit, stages + " # a comment" + edit, false},
	} {
		if got := withRollout(t, c.from).Stages(withRollout(t, c.to)); got != c.want {
			t.Errorf("from %q to %q: staged is %v", c.from, c.to, got)
		}
	}
}

func TestAStagesUnknownTenantIsNamed(t *testing.T) {
	got := Dangling([]byte("{version: 1, rollout: {stages: [{tenants: [sandbux]}]}}"), nil, sets.New("sandbox"))
	if len(got) != 1 || got[0].Path != "rollout.stages[0].tenants[0]" || !strings.Contains(got[0].Message, `"sandbox"`) {
		t.Errorf("got %v", got)
	}
}
