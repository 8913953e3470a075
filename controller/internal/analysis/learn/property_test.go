package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 15) }

// A scenario is a synthetic cluster, and a change to it.
type scenario struct {
	manifests, labels []string
	config            string
	// open means that nothing is refused today or forbidden, so that every needed connection can be kept.
	open bool
}

var (
	namespaces = []string{"a", "b", "c"}
	// The first has a label fewer than the second, so that no selector picks out it alone.
	apps = []struct{ name, labels string }{{"web", "app: web"}, {"web2", "app: web, track: new"}, {"db", "app: db"}}
)

func drawScenario(t *rapid.T) scenario {
	s := scenario{open: property.OneOf(t, false, true, false), config: "# Ours.\nversion: 1\n"}
	for _, namespace := range namespaces {
		label, tenant := "", property.OneOf(t, "x", "y", namespace)
		switch state := property.OneOf(t, "labelled", "labelled", "left", "walled"); {
		case state == "labelled":
			s.labels = append(s.labels, namespace+":hedgerow.dev/tenant="+tenant)
		case state == "walled" && !s.open:
			label = "hedgerow.dev/tenant: " + edit.Scalar("t"+tenant)
		}
		s.add(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}`, namespace, label)
		for _, app := range apps {
			s.addApp(t, namespace, app.name, app.labels)
		}
		if !s.open && rapid.Bool().Draw(t, "policy") {
			s.add(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: own, namespace: %s},
  spec: {podSelector: {matchLabels: {%s}}, policyTypes: [%s]}}`,
				namespace, property.OneOf(t, "track: new", "app: db"), property.OneOf(t, "Ingress", "Egress"))
		}
	}
	s.config += "cluster: {platform: " + property.OneOf(t, "[cilium]", "none", "[calico]") + "}\n"
	s.config += property.OneOf(t, "", "profiles: {default: {network: {sameNamespace: false}, quota: {pods: 3}}}\n")
	if !s.open {
		end := func(t *rapid.T) string {
			return "{namespace: " + property.OneOf(t, namespaces...) + property.OneOf(t, ", podSelector: track=new", "") + "}"
		}
		s.config += fmt.Sprintf("connections:\n  never:\n    - {from: %s, to: %s}\n",
			end(t), property.OneOf(t, end(t), end(t), "{cidrs: [10.0.0.0/8]}"))
	}
	return s
}

func (s *scenario) add(format string, args ...any) {
	s.manifests = append(s.manifests, fmt.Sprintf(format, args...))
}

func (s *scenario) addApp(t *rapid.T, namespace, name, labels string) {
	peers := []string{property.OneOf(t, "", "10.20.0.1:5432")}
	for range 2 {
		peers = append(peers, fmt.Sprintf("%s.%s.svc:%d",
			property.OneOf(t, apps...).name, property.OneOf(t, namespaces...), property.OneOf(t, 80, 81)))
	}
	s.add(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: {replicas: %d,
  template: {metadata: {labels: {%s}}, spec: {hostNetwork: %t, containers: [{name: main,
    env: [{name: PEERS, value: %q}], resources: {requests: {memory: %s}}}]}}}}`,
		name, namespace, property.OneOf(t, 1, 1, 2, 12), labels, name == "db" && property.OneOf(t, false, false, true),
		strings.Join(peers, ","), property.OneOf(t, "64Mi", "64Mi", "2Gi"))
	s.add(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: %s},
  spec: {selector: {%s}, ports: [{name: a, port: 80}, {name: b, port: 81}], %s}}`, name, namespace, labels,
		property.OneOf(t, "", "", "", "type: LoadBalancer", "type: LoadBalancer, loadBalancerSourceRanges: [11.0.0.0/8]"))
}

func (s scenario) source(t *rapid.T) rehearsal.Source {
	files, err := inventory.FromFiles([]string{"-"}, strings.NewReader(strings.Join(s.manifests, "\n---\n")), "home", "")
	must(t, err)
	source, err := rehearsal.FromFiles(files)
	must(t, err)
	return source
}

func (s scenario) options(config string) preview.Options {
	return preview.Options{Config: "-", Stdin: strings.NewReader(config), Labels: s.labels}
}

// plan is `hedgerow plan`, under a config.
func (s scenario) plan(t *rapid.T, source rehearsal.Source, config string) (*preview.Outcome, *preview.Result) {
	change, err := preview.Open(context.Background(), source, s.options(config))
	must(t, err)
	outcome, err := change.Rehearse(context.Background(), change.Proposal)
	must(t, err)
	result, err := outcome.Report(context.Background())
	must(t, err)
	return outcome, result
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLearnAddsWhatIsNeededAndNoMore(t *testing.T) {
	additions := 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		source := s.source(t)
		learnt, err := Run(context.Background(), source, s.options(s.config))
		must(t, err)
		t.Logf("%s\n%s\n%s", strings.Join(s.manifests, "\n---\n"), s.labels, learnt.Config)
		additions += len(learnt.Additions)

		before, planBefore := s.plan(t, source, s.config)
		after, planAfter := s.plan(t, source, learnt.Config)
		if len(planAfter.Refusals) > 0 || s.open && len(after.Broken) > 0 {
			t.Fatalf("still refused: %v; still broken: %v", planAfter.Refusals, learnt.Why)
		}
		for need, why := range learnt.Why {
			if !strings.Contains(why, "refused today") && !strings.Contains(why, "connections.never") {
				t.Fatalf("%s is left broken: %s", need, why)
			}
		}
		wantNothingOpened(t, before, after)
		if forbidden(planAfter) > forbidden(planBefore) {
			t.Fatalf("a never is broken: %v", planAfter.Problems.List)
		}
		for i, addition := range learnt.Additions {
			text, err := edit.Apply(s.config, slices.Delete(slices.Clone(learnt.Additions), i, i+1))
			must(t, err)
			if _, without := s.plan(t, source, text); len(without.Needs) == len(after.Broken) && len(without.Refusals) == 0 {
				t.Fatalf("nothing breaks without %v", addition)
			}
		}
		again, err := Run(context.Background(), source, s.options(learnt.Config))
		if must(t, err); again.Config != learnt.Config {
			t.Fatalf("a second run adds %v", again.Additions)
		}
	})
	if t.Logf("%d additions", additions); additions == 0 {
		t.Error("nothing was ever learnt")
	}
}

func forbidden(plan *preview.Result) (n int) {
	for _, problem := range plan.Problems.List {
		if problem.Reason == model.ConnectionForbidden || problem.Reason == model.ConfigRejected {
			n += len(plan.Problems.Namespaces[problem])
		}
	}
	return n
}

// wantNothingOpened fails if the additions open, between any two workloads or hosts, a port that is refused today.
func wantNothingOpened(t *rapid.T, before, after *preview.Outcome) {
	ends := slices.Clone(before.Judge.Hosts())
	for _, namespace := range namespaces {
		for _, w := range before.Workloads[namespace] {
			ends = append(ends, before.Judge.Pods(w.Ends())...)
		}
	}
	for _, from := range ends {
		for _, to := range ends {
			anyway := before.Today.Ports(from, to).Union(before.Network.Ports(from, to))
			if opened := after.Network.Ports(from, to).Subtract(anyway); !opened.IsEmpty() {
				t.Fatalf("%v -> %v is opened on %s", from, to, opened)
			}
		}
	}
}
