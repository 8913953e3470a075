package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	shopFirst = "rollout: {stages: [{tenants: [shop], soak: 10m}, {tenants: [nobody], soak: manual}]}\n"
	fewPods   = "profiles: {default: {quota: {pods: 7}}}\n"
	feedsWeb  = "connections: {allow: [{from: {namespace: blog}, to: {namespace: shop}, ports: [8080]}]}\n"
)

// twoTenants is calledShop, with shop and blog as tenants of their own.
func twoTenants(more ...string) []string {
	return calledShop(append(more,
		namespaceYAML("shop", "hedgerow.dev/tenant: shop"), namespaceYAML("blog", "hedgerow.dev/tenant: blog"))...)
}

func configYAML(text string) string { return "version: 1\n" + text }

// stateYAML is a dump of hedgerow-state with a config in force, and with a rollout or an undo.
func stateYAML(t *testing.T, inForce string, s state.State) string {
	t.Helper()
	s.Text, s.Config = configYAML(inForce), config.Builtin()
	stored := s.Encode("hedgerow-system")
	stored.APIVersion, stored.Kind = "v1", "ConfigMap"
	text, err := json.Marshal(stored)
	harness.Must(t, err)
	return string(text)
}

// givenYAML is the ConfigMap hedgerow-config.
func givenYAML(text string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-config, namespace: hedgerow-system}, "+
		"data: {config.yaml: %q}}", configYAML(text))
}

func atFirstStage(candidate string) state.State {
	return state.State{Rollout: &state.Rollout{Revision: state.Revision(configYAML(candidate)), Stage: 1}}
}

func TestPlanShowsTheStagesOfTheConfigInForce(t *testing.T) {
	const stages = `  stage 1 of 3, soak 10m
    tenants:    shop
    namespaces: shop
    changed:    none
  stage 2 of 3, soak manual
    tenants:    none
    namespaces: none
    changed:    none
  stage 3 of 3, the rest
    tenants:    acme, blog
    namespaces: blog, db
    changed:    blog
`
	const next = "tenants: {blog: {quota: {pods: 7}}}\n"
	documents := twoTenants(givenYAML(shopFirst))
	for _, format := range []string{"text", "markdown"} {
		planFiles(t, documents, next, "-o "+format).want(t, exitNo, stages,
			"no namespace of stage 1 would change", "stage 2 takes no namespace")
	}
	wantField(t, planFiles(t, documents, next, "-o json blog"), "stages", `
- {number: 1, soak: 10m, tenants: [], namespaces: [], changed: []}
- {number: 2, soak: manual, tenants: [], namespaces: [], changed: []}
- {number: 3, tenants: [blog], namespaces: [blog], changed: [blog]}`)

	base := writeFile(t, "base.yaml", strings.Join(append(documents, planSystem), "\n---\n"))
	planFiles(t, twoTenants(givenYAML(next)), "", "--base "+base).want(t, exitNo, stages)
	planFiles(t, twoTenants(givenYAML(fewPods), stateYAML(t, shopFirst, atFirstStage(next))), "", "").
		want(t, exitNo, "    changed:    shop\n")

	planFiles(t, twoTenants(), shopFirst+fewPods, "").lacks(t, "Stages")
	got := planFiles(t, documents, "# No stages.\n", "")
	got.want(t, exitYes, "applies at once and not in stages")
	got.lacks(t, "Stages")
}

func TestStagesAreShortForALargeCluster(t *testing.T) {
	names := make([]string, 10000)
	for i := range names {
		names[i] = fmt.Sprint("team-", i)
	}
	var text strings.Builder
	stage := inspect.PlanStage{Number: 1, Tenants: names, Namespaces: names, Changed: names}
	planText{Plan: &inspect.Plan{Stages: []inspect.PlanStage{stage}}}.print(newPrinter(&text))
	if text.Len() > 300 || !strings.Contains(text.String(), "10000 namespaces (team-0, ") {
		t.Errorf("got %.400s", text.String())
	}
}

func TestPlanForeseesAHaltForANever(t *testing.T) {
	const (
		never = "connections: {never: [{from: {namespace: blog}, to: {namespace: shop}}]}\n"
		old   = never + "tenants: {blog: {network: {egress: [{namespace: shop}]}}}\n"
		next  = never + "tenants: {shop: {network: {ingress: [{namespace: blog}]}}}\n"
	)
	planFiles(t, twoTenants(givenYAML(shopFirst+old)), next, "--fail-on problem").want(t, exitNo,
		"RolloutHalted", "would halt before stage 1 of 3, which would open what connections.never[0]")
	planFiles(t, twoTenants(givenYAML("rollout: {stages: [{tenants: [blog]}]}\n"+old)), next, "--fail-on problem").
		want(t, exitYes, "stage 1 of 2")
}

func TestPlanNamesWhatOnlyAStageWouldCut(t *testing.T) {
	labelled := func(key string) string {
		return fmt.Sprintf(`tenants:
  blog: {namespaceLabels: {%s: reader}, network: {egress: [{namespace: shop}]}}
  shop: {network: {ingress: [{namespaceSelector: %[1]s=reader}]}}
`, key)
	}
	got := planFiles(t, twoTenants(givenYAML(shopFirst+labelled("role"))), labelled("part"), "--fail-on broken")
	got.want(t, exitNo, "CutDuringRollout in blog, shop: stage 1 of 3 would cut", "blog/feed -> shop/web on 8080/TCP")
	got.lacks(t, "Needed connections that would break")

	together := "rollout: {stages: [{tenants: [blog, shop]}]}\n"
	planFiles(t, twoTenants(givenYAML(together+labelled("role"))), labelled("part"), "--fail-on broken").want(t, exitYes)
	planFiles(t, twoTenants(givenYAML(shopFirst)), feedsWeb, "--fail-on broken").want(t, exitYes)
}

func TestCommandsFollowADumpOfARollout(t *testing.T) {
	const candidate = shopFirst + fewPods + feedsWeb
	revision, stored := state.Revision(configYAML(candidate)), stateYAML(t, shopFirst, atFirstStage(candidate))
	documents := twoTenants(stored, givenYAML(candidate))

	got := planFiles(t, documents, "", "--all shop")
	got.want(t, exitNo, `pods: "7"`, "hedgerow rollout history "+revision+" | hedgerow plan --config -")
	planFiles(t, documents, "", "--all blog").lacks(t, `pods: "7"`)
	planFiles(t, documents, shopFirst, "").want(t, exitNo, "ends the rollout of revision "+revision)
	planFiles(t, documents, fewPods, "").want(t, exitNo, "would replace revision "+revision, "Stages")
	got = planFiles(t, documents, candidate, "")
	got.want(t, exitNo, "is at stage 1 of 3", "    changed:    blog, db\n")
	got.lacks(t, "of stage 1 would change")
	planFiles(t, twoTenants(stored), "", "").want(t, exitError, "add ConfigMap hedgerow-config")

	askFiles(t, documents, "", "learn").want(t, exitYes, candidate)
	askFiles(t, documents, "", "map --by tenant -o json").want(t, exitYes, "connections.allow[0]")
	askFiles(t, documents, "", "reach blog/feed shop/web -p 80").want(t, exitNo, "being rolled out allows it")
	askFiles(t, documents, "", "reach blog/feed db/pg -p 5432").want(t, exitNo, "the entry is for revision "+revision)
}

func TestNoLabelIsOfferedThatOnlyTheCandidateForbids(t *testing.T) {
	const question, label = "reach blog/feed shop/web -p 8080", "hedgerow.dev/tenant=shop"
	during := func(candidate string) []string {
		return calledShop(namespaceYAML("shop", "hedgerow.dev/tenant: shop"),
			stateYAML(t, shopFirst, atFirstStage(candidate)), givenYAML(candidate))
	}
	askFiles(t, during(fewPods), "", question).want(t, exitNo, "kubectl label namespace blog "+label)
	askFiles(t, during("connections: {never: {from: {namespace: blog}, to: {namespace: shop}}}"), "", question).
		want(t, exitNo, label+" on blog would allow it, but would open what connections.never[0]")
}

func TestCommandsFollowADumpOfAnUndo(t *testing.T) {
	undo := state.State{Undo: &state.Undo{Held: []string{state.Revision(configYAML(fewPods))}}}
	documents := twoTenants(stateYAML(t, "", undo), givenYAML(fewPods))

	got := planFiles(t, documents, "", "--all")
	got.want(t, exitNo, "was undone")
	got.lacks(t, `pods: "7"`)
	planFiles(t, documents, fewPods, "").want(t, exitNo, "an undo stands against this very text")
	planFiles(t, documents, fewPods+"# Again.\n", "").lacks(t, "undo")
	askFiles(t, documents, "", "learn").lacks(t, "pods: 7")
	askFiles(t, documents, "", "reach blog/feed db/pg -p 5432").want(t, exitNo, "which was undone")
}
