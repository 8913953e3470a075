package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

// withTiers runs a command on testdata/tiers.yaml and further manifests.
func withTiers(t *testing.T, more, line string) outcome {
	t.Helper()
	return hedgerow(t, more, strings.Fields(line+" -f testdata/tiers.yaml -f -")...)
}

func (o outcome) lacks(t *testing.T, phrase string) {
	t.Helper()
	if strings.Contains(o.stdout, phrase) {
		t.Errorf("%q is in %q", phrase, o.stdout)
	}
}

// wantField is wantJSON for one field of an answer.
func wantField(t *testing.T, got outcome, field, wantYAML string) {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(got.stdout), &fields); err != nil {
		t.Fatal(err, got.stderr)
	}
	wantJSON(t, string(fields[field]), wantYAML)
}

func TestReachNamesTheRuleOfATier(t *testing.T) {
	got := withTiers(t, "", "reach shop/web bank/db -p 80")
	got.want(t, exitNo,
		`ingress  refused in the Admin tier by ClusterNetworkPolicy secure, spec.ingress[1] ("nothing-else")`,
		"can allow what the Admin tier denies; change ClusterNetworkPolicy secure", "check that yours does")
	got.lacks(t, "add a NetworkPolicy")

	got = withTiers(t, "", "reach ops/probe bank/db -p 5432")
	got.want(t, exitNo, "after a pass in the Admin tier by ClusterNetworkPolicy secure, spec.ingress[0]", "To allow it")
	got.lacks(t, "caveat")

	got = withTiers(t, "", "reach shop/web ops/probe -p 80")
	got.want(t, exitNo, "refused in the Baseline tier by BaselineAdminNetworkPolicy default", "no remedy is offered")
	got.lacks(t, "To allow it")

	wantField(t, withTiers(t, "", "reach ops/probe shop/web -p 9090 -o json"), "paths", `
- fromPods: [probe]
  toPods: [web]
  port: {number: 9090, protocol: TCP}
  allowed: true
  egress: {allowed: true, isolatedBy: []}
  ingress:
    allowed: true
    isolatedBy: [hedgerow-tenant-ingress]
    decidedBy: {tier: Admin, kind: AdminNetworkPolicy, policy: metrics, direction: Ingress, rule: 0, action: Accept}`)
}

func TestMapNamesTheRulesOfTheTiers(t *testing.T) {
	got := withTiers(t, "", "map shop bank ops")
	got.stdout = strings.Join(strings.Fields(got.stdout), " ")
	got.want(t, exitYes, "shop/web bank/db 5432/TCP", "ops/probe bank/db 9090/TCP",
		"ops/probe shop/web 9090/TCP Accept in AdminNetworkPolicy metrics, spec.ingress[0]",
		"shop/web bank/db every port but 5432/TCP Deny in ClusterNetworkPolicy secure, spec.ingress[1]",
		"the answer rests on AdminNetworkPolicy metrics, BaselineAdminNetworkPolicy default, ClusterNetworkPolicy secure")
	withTiers(t, "", "map ops -o json").want(t, exitYes, `"rulings"`, `"policy": "default"`)
}

func TestPlanSeesALabelThatOnlyATierSelects(t *testing.T) {
	withTiers(t, "", "plan --label bank:zone-").want(t, exitNo, "opened  shop/web -> bank/db: every port but 5432/TCP",
		"see Deny in ClusterNetworkPolicy secure, spec.ingress[1]", "caveat: the answer rests on ClusterNetworkPolicy secure")
	withTiers(t, "", "plan --label shop:zone=secure -o json").want(t, exitNo, `"decidedBy"`, `"reason": "PluginDiffers"`)
}

func TestWhatATierLeavesOpenIsACaveat(t *testing.T) {
	for rules, want := range map[string]string{
		"egress: [{action: Deny, to: [{nodes: {}}]}]":                 "nodes and domain names were taken to match nothing",
		"egress: [{action: Deny, to: [{novel: {}}]}]":                 "a peer of an unknown sort",
		"egress: [{action: Deny, to: [{networks: [10.244.0.0/16]}]}]": "not known, and",
		"ingress: [{action: Accept, from: [{namespaces: {}}]}]":       "has the priority of another policy",
	} {
		more := "{apiVersion: policy.networking.k8s.io/v1beta1, kind: ClusterNetworkPolicy, metadata: {name: more}, " +
			"spec: {tier: Admin, priority: 10, subject: {namespaces: {}}, " + rules + "}}"
		for _, line := range []string{"reach shop/web bank/app=db -p 80", "map shop bank"} {
			if got := withTiers(t, more, line); !strings.Contains(got.stdout, want) {
				t.Errorf("%s under %s: %q is not in %+v", line, rules, want, got)
			}
			withTiers(t, "", line).lacks(t, want)
		}
	}
	withTiers(t, "{apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: bare}}",
		"map shop").want(t, exitError, "<stdin>:1", "AdminNetworkPolicy bare: spec.priority is missing")
}

func TestThePluginMayDiffer(t *testing.T) {
	const manifests = `
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: app}, status: {podIP: 10.244.0.1}}
--- {apiVersion: v1, kind: Pod, metadata: {name: b, namespace: app}, status: {podIP: 10.244.0.2}}
--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: app},
  spec: {ingress: [{from: [{ipBlock: BLOCK}]}]}}`
	blocks := map[string]string{
		"cilium": "{cidr: 10.0.0.0/8}", "aws-vpc-cni": "{cidr: 0.0.0.0/0, except: [10.0.0.0/8]}",
		"azure-npm": "{cidr: '::/0'}",
	}
	for plugin := range blocks {
		config := writeFile(t, "config.yaml", "version: 1\ncluster: {platform: "+plugin+"}")
		for affected, block := range blocks {
			for _, line := range []string{"reach app/a app/b -p 80", "map app"} {
				got := hedgerow(t, strings.Replace(manifests, "BLOCK", block, 1),
					strings.Fields(line+" -o json -f - --config "+config)...)
				if strings.Contains(got.stdout, "PluginDiffers") != (plugin == affected) {
					t.Errorf("%s with %s and %s: %+v", line, plugin, block, got)
				}
			}
		}
	}
	hedgerow(t, namespaceYAML("app", `k8s.ovn.org/primary-user-defined-network: ""`),
		strings.Fields("reach -f - app/ app/ -p 80")...).want(t, exitYes, "caveat: on a user-defined network: app")
}

func TestCommandsUnderstandDeclaredConnections(t *testing.T) {
	manifests := strings.Join([]string{
		planSystem, namespaceYAML("shop", "hedgerow.dev/tenant: a"), namespaceYAML("pay", "hedgerow.dev/tenant: b"),
		workloadYAML("Deployment", "shop", "web", 1, ""), workloadYAML("Deployment", "pay", "db", 1, ""),
	}, "\n---\n")
	ask := func(cluster, line string) outcome {
		config := writeFile(t, "config.yaml", "version: 1\ncluster: {platform: cilium"+cluster+`}
connections:
  allow:
    - {from: {namespace: shop}, to: {namespace: pay}, ports: [5432]}
    - {from: {namespace: pay}, to: {domains: [api.example.com]}}
  never: [{from: {namespace: pay}, to: {namespace: shop}}]`)
		return hedgerow(t, manifests, strings.Fields(line+" -f - --config "+config)...)
	}
	const domains = "caveat: pods in pay may also reach the domains"
	got := ask("", "reach shop/web pay/db -p 5432")
	got.want(t, exitYes, "spec.egress[0], from connections.allow", "spec.ingress[0], from connections.allow")
	got.lacks(t, "caveat")
	ask("", "reach pay/db 10.20.0.1 -p 443").want(t, exitNo, domains)
	ask("", "map shop pay").want(t, exitYes, domains)
	ask("", "plan").want(t, exitNo, "opened  shop/web -> pay/db: 5432/TCP", domains)

	got = ask("", "reach pay/db shop/web -p 80")
	got.want(t, exitNo, "what connections.never[0] forbids")
	got.lacks(t, "To allow it")
	ask(", backstop: true", "reach pay/db shop/web -p 80").want(t, exitNo, "backstop, so change connections.never")
}
