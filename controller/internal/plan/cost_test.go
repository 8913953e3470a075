package plan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/plan"
)

// toRules is a config with n rules that each open the pods with another value of a label.
func toRules(n int, key string) string {
	var text strings.Builder
	_, stacks, _ := strings.Cut(baseConfig, "messaging:")
	text.WriteString("messaging:" + stacks)
	text.WriteString("version: 1\nnotebooks: {preset: odh}\nprofiles:\n  default:\n    network:\n      ingress:\n")
	for i := range n {
		fmt.Fprintf(&text, "      - {namespace: gateway, to: %s=v%d}\n", key, i)
	}
	return text.String()
}

// crowds gives ways to make a fenced namespace that is to have n further policies.
func crowds() map[string]func(t tester, n int) *world {
	return map[string]func(tester, int) *world{
		"notebooks": func(t tester, n int) *world {
			w := newWorld(t, toRules(0, ""))
			w.label(here, "tenant=acme", "notebooks=true")
			for i := range n {
				w.add(notebook.Kind, fmt.Sprintf(`{kind: Notebook, metadata: {namespace: here, name: n%d}}`, i))
			}
			return w
		},
		"rules": func(t tester, n int) *world {
			w := newWorld(t, toRules(n, "app"))
			w.label(here, "tenant=acme", "notebooks=true")
			return w
		},
	}
}

// eachPlan gives the plans of a crowded namespace's life, one after the other.
func eachPlan(w *world, n int, visit func(stage string, run func() plan.Plan)) {
	for _, stage := range []struct {
		name   string
		change func()
	}{
		{"first", func() {}},
		{"converged", func() {}},
		{"fenced", func() { w.label(here, "messaging=events") }},
		{"other rules", func() { w.configure(toRules(n, "role")) }},
		{"held", func() { w.label(here, "messaging=renamed", "profil=x") }},
		{"opted out", func() { w.label(here, "tenant-", "notebooks-", "messaging-", "profil-") }},
	} {
		stage.change()
		visit(stage.name, func() plan.Plan { return plan.Answered(context.Background(), w.view(), here, w.Snapshot) })
		w.converge(here)
	}
}

func TestAPlanGrowsAsItsPoliciesDo(t *testing.T) {
	for name, crowd := range crowds() {
		work := func(n int) map[string]float64 {
			counts := map[string]float64{}
			eachPlan(crowd(t, n), n, func(stage string, run func() plan.Plan) {
				counts[stage+" plan's allocations"] = testing.AllocsPerRun(1, func() { run() })
				for _, change := range run().Changes {
					counts[stage+" plan's needs"] += float64(len(change.Needs))
				}
			})
			return counts
		}
		few := work(15)
		for what, many := range work(150) {
			if many > 12*few[what] {
				t.Errorf("with ten times the %s, the %s go from %.0f to %.0f", name, what, few[what], many)
			}
		}
	}
}

func TestFencesAndWallsComeBeforeWhatRestsOnThem(t *testing.T) {
	for name, crowd := range crowds() {
		got := fmt.Sprint(crowd(t, 5).converge(here).Done[:4])
		if want := "[patch Namespace here create NetworkPolicy hedgerow-notebooks create NetworkPolicy " +
			"hedgerow-tenant-ingress create NetworkPolicy hedgerow-tenant-egress]"; got != want {
			t.Errorf("with %s, the first writes are %s", name, got)
		}
	}
}

func BenchmarkCrowdedNamespace(b *testing.B) {
	for name, crowd := range crowds() {
		for _, n := range []int{100, 1000} {
			eachPlan(crowd(b, n), n, func(stage string, run func() plan.Plan) {
				b.Run(fmt.Sprintf("%s/%s/%d", name, stage, n), func(b *testing.B) {
					for b.Loop() {
						run()
					}
				})
			})
		}
	}
}
