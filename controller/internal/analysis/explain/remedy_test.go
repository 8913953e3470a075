package explain_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 60) }

// A scenario is a synthetic cluster. Its config ends inside the key connections, so that a remedy can be pasted there.
type scenario struct {
	source rehearsal.Source
	config string
	// ends has every workload, and a host.
	ends []string
}

func drawScenario(t *rapid.T) scenario {
	namespaces := []string{"a", "b", "c"}
	// The first has a label fewer than the second, and the last is a broker.
	apps := [][2]string{{"web", "app: web"}, {"web2", "app: web, track: new"}, {"mq", "app: mq, role: broker"}}
	s := scenario{ends: []string{"10.20.0.1"}}
	var manifests []string
	add := func(format string, args ...any) { manifests = append(manifests, fmt.Sprintf(format, args...)) }
	for _, namespace := range namespaces {
		add(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s%s}}}`, namespace,
			property.OneOf(t, "hedgerow.dev/tenant: x,", "", "hedgerow.dev/tenant: z,"),
			property.OneOf(t, "", "", "hedgerow.dev/messaging: mq"))
		for _, app := range apps {
			s.ends = append(s.ends, namespace+"/deploy/"+app[0])
			add(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: {template: {
  metadata: {labels: {%s}}, spec: {containers: [{name: main, env: [{name: PEER, value: %q}]}]}}}}`,
				app[0], namespace, app[1], property.OneOf(t, "", "", "", "web."+property.OneOf(t, namespaces...)+".svc:80"))
		}
		add(`{apiVersion: v1, kind: Service, metadata: {name: web, namespace: %s},
  spec: {selector: {app: web}, ports: [{port: 80}]}}`, namespace)
		if direction := property.OneOf(t, "", "", "", "Ingress", "Egress"); direction != "" {
			add(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: own, namespace: %s},
  spec: {podSelector: {matchLabels: {track: new}}, policyTypes: [%s]}}`, namespace, direction)
		}
	}
	end := func() string {
		return "{namespace: " + property.OneOf(t, namespaces...) + property.OneOf(t, ", podSelector: track=new", "") + "}"
	}
	s.config = fmt.Sprintf(`version: 1
tenants: {z: {access: [{clusterRole: admin, groups: [devs]}]}}
profiles: {default: {network: {sameNamespace: %t}}}
messaging: {mq: {brokers: [{name: mq, preset: kafka, podSelector: role=broker}]}}
connections:
  never: [%s]
`, rapid.Bool().Draw(t, "sameNamespace"), property.OneOf(t, "", "{from: "+end()+", to: "+end()+"}"))
	text := strings.Join(append(manifests, s.config), "\n---\n")
	t.Log(text)
	files, err := inventory.FromFiles([]string{"-"}, strings.NewReader(text), "home", "")
	must(t, err)
	s.source, err = rehearsal.FromFiles(files)
	must(t, err)
	return s
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// following gives the arguments of `hedgerow plan` for a remedy.
func (s scenario) following(remedy explain.Remedy) preview.Options {
	var labels []string
	for _, l := range remedy.Labels {
		labels = append(labels, l.Namespace+":"+l.Key+"="+l.Value)
	}
	config := s.config
	for _, rule := range remedy.Rules {
		config += strings.TrimPrefix(rule.Lines, "connections:\n")
	}
	return preview.Options{Config: "-", Stdin: strings.NewReader(config), Labels: labels}
}

func (s scenario) reach(t *rapid.T, remedy explain.Remedy, from, to, port string) *explain.Answer {
	options := s.following(remedy)
	proposal, err := rehearsal.ParseProposal(options.Config, options.Stdin, options.Labels)
	must(t, err)
	answer, err := explain.Reach(context.Background(), s.source, proposal, from, to, port)
	must(t, err)
	return answer
}

func (s scenario) plan(t *rapid.T, remedy explain.Remedy) *preview.Result {
	plan, err := preview.Run(context.Background(), s.source, s.following(remedy))
	must(t, err)
	return plan
}

func TestEveryRemedyOpensTheConnectionAndPlanFindsNoHarm(t *testing.T) {
	entries, labels := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		from, port := property.OneOf(t, s.ends...), property.OneOf(t, "9092", "80")
		to := property.OneOf(t, slices.DeleteFunc(slices.Clone(s.ends), func(end string) bool { return end == from })...)
		answer, err := explain.Reach(context.Background(), s.source, rehearsal.Proposal{}, from, to, port)
		must(t, err)
		if !answer.Allowed && len(answer.Remedies) == 0 &&
			!strings.Contains(fmt.Sprint(answer.Notes), "no remedy is offered") {
			t.Fatalf("no note says why there is no remedy: %q", answer.Notes)
		}
		for i, remedy := range answer.Remedies {
			if !s.reach(t, remedy, from, to, port).Allowed {
				t.Fatalf("%+v does not allow it", remedy)
			}
			wantNoHarm(t, s.plan(t, explain.Remedy{}), s.plan(t, remedy))
			if labels += len(remedy.Labels); len(remedy.Rules) == 0 {
				continue
			}
			if entries++; i > 0 {
				t.Fatalf("the entry is not first: %+v", answer.Remedies)
			}
			s.wantOnlyOpened(t, remedy, answer)
		}
	})
	if t.Logf("%d entries and %d labels", entries, labels); entries == 0 || labels == 0 {
		t.Error("a kind of remedy was never offered")
	}
}

func wantNoHarm(t *rapid.T, without, with *preview.Result) {
	forbidden := func(plan *preview.Result) (n int) {
		for _, problem := range plan.Problems.List {
			if problem.Reason == model.ConnectionForbidden || problem.Reason == model.ConfigRejected {
				n += len(plan.Problems.Namespaces[problem])
			}
		}
		return n
	}
	if len(with.Needs) > 0 || forbidden(with) > forbidden(without) {
		t.Fatalf("it breaks %v, with the problems %v", with.Needs, with.Problems.List)
	}
	for _, change := range with.Objects {
		if change.Kind == resource.RoleBinding.String() {
			t.Fatalf("it writes %+v", change)
		}
	}
}

// wantOnlyOpened fails if a remedy changes anything between workloads and hosts but the connection asked about.
func (s scenario) wantOnlyOpened(t *rapid.T, remedy explain.Remedy, asked *explain.Answer) {
	change, err := preview.Open(context.Background(), s.source, s.following(remedy))
	must(t, err)
	outcome, err := change.Rehearse(context.Background(), change.Proposal)
	must(t, err)
	ends := map[explain.End]reach.Endpoint{}
	for _, host := range []string{"10.20.0.1", "10.20.0.2"} {
		ips := []netip.Addr{netip.MustParseAddr(host)}
		ends[explain.End{Kind: explain.KindAddress, Name: host}] = reach.Endpoint{IPs: ips}
	}
	for _, workloads := range change.Workloads {
		for _, w := range workloads {
			ends[w.End()] = w.Template.Endpoint
		}
	}
	port := asked.Paths[0].Port
	for fromName, from := range ends {
		for toName, to := range ends {
			want := change.Today.Ports(from, to)
			if fromName == asked.From && toName == asked.To {
				want = want.Union(reach.NewPortSet(reach.PortRange{First: port.Number, Last: port.Number}))
			}
			if got := outcome.Network.Ports(from, to); !got.Equal(want) {
				t.Fatalf("%+v: %s reaches %s on %s, want %s", remedy, fromName, toName, got, want)
			}
		}
	}
}
