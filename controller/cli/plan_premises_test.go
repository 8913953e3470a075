package cli

import "testing"

func TestPlanTakesNoNamedRangeForTheInternet(t *testing.T) {
	const cut = "-> the internet"
	const partner = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: partner, namespace: shop},
  spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: 8.0.0.0/5}}, {ipBlock: {cidr: "2600::/12"}}]}],
  policyTypes: [Egress]}}`
	const tier = `{apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: partner},
  spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Allow, to: [{networks: [11.0.0.0/8]}]}]}}`
	const closed = "profiles: {default: {network: {internet: false}}}"
	planCases{
		"a range becomes private": {
			documents: walledShop(), config: `cluster: {privateCIDRs: [11.0.0.0/8, "2600::/16"]}`, code: exitNo,
			want: []string{"Connections: 0 cut"},
		},
		"a range is no longer private": {
			documents: append(walledShop(), "version: 1\ncluster: {privateCIDRs: [11.0.0.0/8, '2600::/16']}"),
			config:    "# nothing", code: exitNo, want: []string{"0 cut, 0 opened"},
		},
		"a policy keeps a range open": {
			documents: append(walledShop(), partner), config: closed, code: exitNo, want: []string{"db/pg, shop/web " + cut},
		},
		"a tier keeps a range open": {
			documents: append(walledShop(), tier, "version: 1\ncluster: {privateCIDRs: ['2000::/3']}"),
			config:    closed, code: exitNo, want: []string{"db/pg, shop/web " + cut},
		},
	}.run(t)
}

func TestPlanShowsWhatResumingWouldDo(t *testing.T) {
	paused := openShop("{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {" + acme +
		"}, annotations: {hedgerow.dev/paused: 'true'}}}")
	planCases{
		"named": {documents: paused, args: "shop", code: exitNo, unwant: []string{"update Namespace"}, want: []string{
			"Paused", "what resuming it would do", "create NetworkPolicy hedgerow-tenant-ingress in shop",
			"cut     shop/web -> blog/cms",
		}},
		"not named": {documents: paused, config: "# nothing", want: []string{"No change.", "hedgerow plan shop"}},
		"another is named": {
			documents: paused, config: "# nothing", args: "db", want: []string{"No change."}, unwant: []string{"paused"},
		},
	}.run(t)
}

func TestPlanNamesTheRightOthersWhereItNamesThemAll(t *testing.T) {
	planCases{"two namespaces open to each other": {
		documents: []string{
			namespaceYAML("a", "hedgerow.dev/tenant: a"), appYAML("a", "web"),
			namespaceYAML("b", "hedgerow.dev/tenant: b"), appYAML("b", "web"),
		},
		config: "profiles: {default: {network: {isolate: none}}}", code: exitNo,
		want: []string{"opened  a/web -> b/web", "opened  b/web -> a/web"},
	}}.run(t)
}
