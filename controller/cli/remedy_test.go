package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// remedyCluster has an operator outside all tenants, two tenants, a broker and notebooks.
func remedyCluster(more ...string) []string {
	return append(more, namespaceYAML("shop", acme), namespaceYAML("blog", "hedgerow.dev/tenant: globex"),
		namespaceYAML("events", acme+`, hedgerow.dev/messaging: events, hedgerow.dev/notebooks: "true"`),
		appYAML("ops", "operator"), appYAML("shop", "web"), appYAML("shop", "db"), appYAML("blog", "cms"),
		appYAML("events", "kafka"))
}

func livePodYAML(namespace, name, owner, labels string, port int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {%s},
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %s, controller: true}]},
  spec: {containers: [{name: main, ports: [{name: main, containerPort: %d}]}]}}`, namespace, name, labels, owner, port)
}

func shutYAML(namespace string) string {
	return `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: shut, namespace: ` + namespace +
		`}, spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}`
}

// remediesIn gives the paragraphs of an answer that are remedies, each without its first line.
func remediesIn(got outcome) (remedies []string) {
	for paragraph := range strings.SplitSeq(got.stdout, "\n\n") {
		lead, rest, _ := strings.Cut(paragraph, "\n")
		if strings.HasPrefix(lead, "To allow") || strings.HasPrefix(lead, "Or ") {
			remedies = append(remedies, rest+"\n")
		}
	}
	return remedies
}

type entryCase struct {
	documents        []string
	config, question string
	// phrases are in the first remedy, and the questions in shut are still refused with it.
	phrases, shut []string
}

func (c entryCase) run(t *testing.T) {
	documents, config := remedyCluster(c.documents...), planBrokers+"\n"+c.config+"\n"
	got := askFiles(t, documents, config, "reach "+c.question)
	got.want(t, exitNo, "To allow it, add to the config:\n  connections:\n    allow:\n")
	if t.Failed() {
		return
	}
	first := remediesIn(got)[0]
	outcome{stdout: first}.want(t, exitYes, c.phrases...)
	entries := strings.Count(strings.Join(c.phrases, ""), "- {")
	if entries > 0 && strings.Count(first, "- {") != entries {
		t.Errorf("want %d entries in:\n%s", entries, first)
	}
	pasted := strings.ReplaceAll("\n"+first, "\n  ", "\n")
	if strings.Contains(config, "connections:") {
		pasted = strings.TrimPrefix(pasted, "\nconnections:")
	}
	after := askFiles(t, documents, config+pasted, "reach "+c.question)
	after.want(t, exitYes)
	after.lacks(t, "would reject")
	for _, question := range c.shut {
		askFiles(t, documents, config+pasted, "reach "+question).want(t, exitNo)
	}
}

func TestTheFirstRemedyOpensEachKindOfRefusal(t *testing.T) {
	const web, cms = "{namespace: shop, podSelector: app=web}", "{namespace: blog, podSelector: app=cms}"
	for name, c := range map[string]entryCase{
		"ingress": {question: "ops/operator shop/web -p 80",
			phrases: []string{"- {from: {namespace: ops, podSelector: app=operator}, to: " + web + ", ports: [80]}\n"},
			shut:    []string{"ops/operator shop/web -p 81", "ops/operator shop/db -p 80", "ops/app=other shop/web -p 80"}},
		"egress": {question: "shop/web ops/operator -p 53/UDP", phrases: []string{"from: " + web, "ports: [53/UDP]"},
			shut: []string{"shop/web ops/operator -p 53", "shop/db ops/operator -p 53/UDP"}},
		"both": {question: "blog/cms shop/web -p 80", phrases: []string{"from: " + cms + ", to: " + web},
			shut: []string{"blog/cms events/app=web -p 80", "shop/web blog/cms -p 80"}},
		"neighbours": {config: "profiles: {default: {network: {sameNamespace: false}}}", question: "shop/web shop/db -p 1",
			shut: []string{"shop/app=other shop/db -p 1"}},
		"a broker": {question: "blog/cms events/kafka -p 9092", shut: []string{"blog/app=other events/kafka -p 9092"}},
		"a notebook": {documents: []string{livePodYAML("events", "lab-0", "lab", "app: lab, notebook-name: lab", 1)},
			question: "ops/operator events/lab -p 8888", phrases: []string{`podSelector: "app=lab,notebook-name"`}},
		"to an address": {question: "shop/web fd00:20::5 -p 5432", phrases: []string{`to: {cidrs: ["fd00:20::5/128"]}`},
			shut: []string{"shop/web fd00:20::6 -p 5432", "shop/db fd00:20::5 -p 5432"}},
		"from an address": {question: "203.0.113.9 shop/web -p 443", phrases: []string{"from: {cidrs: [203.0.113.9/32]}"},
			shut: []string{"203.0.113.8 shop/web -p 443"}},
		"the API server": {config: "profiles: {default: {network: {apiServer: false}}}\n" +
			"cluster: {apiServer: [{cidrs: 10.9.0.1, ports: [443]}]}",
			question: "shop/web 10.9.0.1 -p 443", phrases: []string{"to: {apiServer: true}"}},
		"an ambient mesh": {
			documents: []string{namespaceYAML("lab", acme+", istio.io/dataplane-mode: ambient")},
			question:  "ops/operator lab/app=a -p 80", phrases: []string{"# lab would have the warning PortsNotEnforced"}},
		"a never about other pods": {
			config:   "connections:\n  never: {from: {namespace: blog, podSelector: track=new}, to: {namespace: shop}}",
			question: "blog/cms shop/web -p 80", phrases: []string{`"app=cms,track!=new"`}},
		"a config with anchors": {
			config:   "tenants: {acme: &shared {network: {egress: {cidrs: 10.1.0.0/16}}}, globex: {<<: *shared}}",
			question: "blog/cms 10.2.0.1 -p 80"},
	} {
		t.Run(name, c.run)
	}
}

func TestTheFirstRemedyNamesJustTheWorkloads(t *testing.T) {
	const service = `{apiVersion: v1, kind: Service, metadata: {namespace: events, name: all},
  spec: {selector: {part: all}, ports: [{port: 80, targetPort: main}]}}`
	for name, c := range map[string]entryCase{
		"one of several pods": {documents: []string{
			livePodYAML("shop", "pg-0", "pg", "app: pg, role: primary, controller-revision-hash: a", 1),
			livePodYAML("shop", "pg-1", "pg", "app: pg, role: replica, controller-revision-hash: b", 1),
		}, question: "ops/operator shop/pg-0 -p 1", phrases: []string{"podSelector: app=pg}"}},
		"a Service of two ports and a broker": {documents: []string{service,
			livePodYAML("events", "a-0", "a", "app: a, part: all", 1), livePodYAML("events", "b-0", "b", "app: b, part: all", 2),
			livePodYAML("events", "k-0", "k", "app: kafka, part: all", 2),
		}, question: "blog/cms events/all -p 80", phrases: []string{"- {", "- {", "- {", `"app=kafka,part=all"`},
			shut: []string{"blog/cms events/a -p 2", "blog/cms events/kafka -p 2"}},
		"a Service that is open in part": {documents: []string{service,
			livePodYAML("events", "a-0", "a", "app: a, part: all", 1),
			livePodYAML("events", "k-0", "k", "app: kafka, part: all", 1),
		}, question: "shop/web events/all -p 80", phrases: []string{"- {", "app=kafka"}},
		"a canary with one label more": {documents: []string{callerYAML("shop", "canary", "app: web, track: new", "")},
			question: "ops/operator shop/web -p 80", phrases: []string{`"app=web,!track"`},
			shut: []string{"ops/operator shop/canary -p 80"}},
		"a twin": {documents: []string{callerYAML("shop", "twin", "app: web", "")},
			question: "ops/operator shop/web -p 80", phrases: []string{"# the entry also selects shop/twin;"}},
		"no labels": {question: "ops/ shop/web -p 80", phrases: []string{"selects any other pod in ops"}},
		"a workload with no labels": {documents: []string{callerYAML("ops", "bare", "", "")},
			question: "ops/bare shop/web -p 80", phrases: []string{`"!app"`, "selects any other pod in ops"},
			shut: []string{"ops/operator shop/web -p 80"}},
		"the host's network": {documents: []string{`{apiVersion: v1, kind: Pod, spec: {hostNetwork: true},
  metadata: {namespace: ops, name: agent, labels: {app: agent}}}`},
			question: "ops/agent shop/web -p 80", phrases: []string{"# ops/agent is on the host's network"}},
		"words of YAML": {documents: []string{namespaceYAML(`"null"`, acme), namespaceYAML(`"007"`, "")},
			question: "007/on=no null/a.b/c=1e3,d= -p 80", phrases: []string{`namespace: "null"`}},
		"a name with a line break": {documents: []string{callerYAML("shop", `"a\nb: c"`, "app: web", "")},
			question: "ops/operator shop/web -p 80", phrases: []string{`shop/a\nb: c;`}},
	} {
		t.Run(name, c.run)
	}
}

func TestLabelsFollowTheEntryAndWork(t *testing.T) {
	for question, labels := range map[string][]string{
		"reach ops/operator shop/web -p 80":       {"ops hedgerow.dev/tenant=acme"},
		"reach blog/cms ops/operator -p 80":       {"ops hedgerow.dev/tenant=globex"},
		"reach blog/cms events/kafka -p 9092":     {"blog client.hedgerow.dev/events=true"},
		"reach blog/cms events/kafka -p 9404":     nil,
		"reach ops/operator events/kafka -p 9092": {"ops client.hedgerow.dev/events=true"},
		"reach blog/cms shop/web -p 80":           nil,
	} {
		t.Run(question, func(t *testing.T) {
			got := askFiles(t, remedyCluster(), planBrokers, question)
			remedies := remediesIn(got)
			if len(remedies) != 1+len(labels) {
				t.Fatalf("want an entry and %q in:\n%s", labels, got.stdout)
			}
			for i, label := range labels {
				outcome{stdout: remedies[1+i]}.want(t, exitYes, "  kubectl label namespace "+label+"\n  # this ")
				askFiles(t, remedyCluster(), planBrokers, question+" --label "+strings.Replace(label, " ", ":", 1)).want(t, exitYes)
			}
		})
	}
}

// In each case the operator's own policy keeps an entry from working, so that the note says why the label is withheld.
func TestALabelThatWouldDoHarmIsWithheld(t *testing.T) {
	const (
		question = "reach ops/operator shop/web -p 80"
		shut     = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: own, namespace: ops},
  spec: {podSelector: {}, policyTypes: [Egress]}}`
		admins = "tenants: {acme: {access: [{clusterRole: admin, groups: [devs]}]}}"
	)
	var many []string
	for i := range 500 {
		many = append(many, namespaceYAML(fmt.Sprint("ns-", i), ""))
	}
	askFiles(t, remedyCluster(shut), planBrokers, question).want(t, exitNo, "To allow it, label the namespace")
	for name, c := range map[string]struct {
		documents   []string
		config, why string
	}{
		"access": {nil, admins, "would give access through RoleBinding ops/hedgerow-tenant-access-"},
		"a needed connection": {
			[]string{serviceYAML("ops", "operator", "ClusterIP"), callerYAML("ci", "job", "app: job", "operator.ops.svc:80")},
			"", "would break ci/job -> ops/operator on 8080/TCP ("},
		"evidence with a gap": {[]string{serviceYAML("ops", "operator", "ClusterIP"),
			`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: ops, name: ui},
  spec: {ingressClassName: unheard, defaultBackend: {service: {name: operator, port: {number: 80}}}}}`},
			"", "may break a needed connection: "},
		"a never elsewhere": {nil, "connections: {never: {from: {namespace: ops}, to: {namespace: events}}}",
			"would open what connections.never[0] forbids"},
		"a large cluster": {many, "", "cannot be checked: there are more than 500 namespaces"},
	} {
		t.Run(name, func(t *testing.T) {
			documents := slices.Concat(c.documents, remedyCluster(shut))
			got := askFiles(t, documents, planBrokers+"\n"+c.config, question)
			got.want(t, exitNo, "no remedy is offered, since hedgerow's config does not control what refuses it in ops;",
				"the label hedgerow.dev/tenant=acme on ops would allow it, but "+c.why)
			got.lacks(t, "To allow it")
		})
	}
}

// The label alone opens the connection, and the bindings would follow on the day that the pause ends.
func TestAPauseDoesNotHideTheAccessThatALabelGives(t *testing.T) {
	paused := `{apiVersion: v1, kind: Namespace, metadata: {name: ops, annotations: {hedgerow.dev/paused: "true"}}}`
	got := askFiles(t, remedyCluster(paused), "tenants: {acme: {access: [{clusterRole: admin, groups: [devs]}]}}",
		"reach ops/operator shop/web -p 80")
	got.want(t, exitNo, "To allow it, add to the config")
	got.lacks(t, "kubectl label")
}

func TestANoteSaysWhyNoEntryIsOffered(t *testing.T) {
	const forbidden = "an entry of connections.allow would open what connections.never[0] forbids"
	for name, c := range map[string]struct {
		documents             []string
		config, question, why string
	}{
		"a never": {nil, "connections: {never: {from: {tenant: globex}, to: {tenant: acme}}}",
			"blog/cms shop/web -p 80", forbidden},
		"a never about an address": {nil, "connections: {never: {from: {any: true}, to: {namespace: shop}, ports: [22]}}",
			"203.0.113.9 shop/web -p 22", forbidden},
		"a never behind the tunnel": {[]string{namespaceYAML("lab", acme+", istio.io/dataplane-mode: ambient")},
			"connections: {never: {from: {namespace: blog}, to: {namespace: lab}, ports: [22]}}",
			"blog/cms lab/app=a -p 80", forbidden},
		"someone else's policy": {[]string{shutYAML("ops")}, "", "10.0.0.1 ops/operator -p 80",
			"hedgerow's config does not control what refuses it in ops; add a NetworkPolicy there"},
		"a pause": {[]string{shutYAML("lab"), `{apiVersion: v1, kind: Namespace,
  metadata: {name: lab, labels: {` + acme + `}, annotations: {hedgerow.dev/paused: "true"}}}`},
			"", "blog/cms lab/app=a -p 80", "lab would not be ready (Paused)"},
		"a label that is no label": {[]string{callerYAML("blog", "odd", `app: "a}, to: {any: true"`, "")}, "",
			"blog/odd shop/web -p 80", "the API server would refuse these pods"},
	} {
		t.Run(name, func(t *testing.T) {
			got := askFiles(t, remedyCluster(c.documents...), planBrokers+"\n"+c.config, "reach "+c.question)
			got.want(t, exitNo, "note: no remedy is offered, since "+c.why)
			got.lacks(t, "To allow it")
		})
	}
}

func TestRemediesInJSON(t *testing.T) {
	const item = "{from: {namespace: shop, podSelector: app=web}, to: {namespace: events, podSelector: app=kafka}, " +
		"ports: [9092]}"
	wantField(t, askFiles(t, remedyCluster(), planBrokers, "reach shop/web events/kafka -p 9092 -o json"), "remedies", `
- labels: []
  rules: [{path: [connections, allow], add: ["`+item+`"], lines: "connections:\n  allow:\n    - `+item+`\n"}]
  notes: []
- labels: [{namespace: shop, key: client.hedgerow.dev/events, value: "true"}]
  rules: []
  notes: [this makes every pod in shop a client of every broker in events]`)
}

// A fence stays while its pods run, and in files a workload counts as running.
func TestARemedyKeepsTheFenceOfADroppedBroker(t *testing.T) {
	const dropped = "messaging: {events: {brokers: [{name: nats, preset: nats, podSelector: app=nats}]}}"
	got := askFiles(t, remedyCluster(givenYAML(planBrokers)), dropped, "reach shop/web events/kafka -p 80")
	got.want(t, exitNo, "no rule of hedgerow-messaging-kafka", "To allow it, add to the config")
}
