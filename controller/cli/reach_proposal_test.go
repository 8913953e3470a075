package cli

import (
	"strings"
	"testing"
)

// stalePolicy is one of hedgerow's, as in a dump of a cluster. It shuts db to everyone.
const stalePolicy = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  namespace: db
  name: hedgerow-tenant-ingress
  labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: tenant}
spec: {podSelector: {}, policyTypes: [Ingress]}`

// askFiles runs a command on the documents, with config, unless it is empty, as the one to try.
func askFiles(t *testing.T, documents []string, config, line string) outcome {
	t.Helper()
	args := strings.Fields(line + " -f -")
	if config != "" {
		args = append(args, "--config", writeFile(t, "next.yaml", "version: 1\n"+config))
	}
	return hedgerow(t, strings.Join(append([]string{planSystem}, documents...), "\n---\n"), args...)
}

func TestReachAndMapAnswerForAProposal(t *testing.T) {
	const (
		question = "reach shop/web db/pg -p 5432 "
		admit    = "tenants: {acme: {network: {ingress: {namespace: shop, ports: [5432]}}}}\n"
		forbid   = "connections: {never: {from: {namespace: shop}, to: {namespace: db}}}"
		foretold = "note: this is what would hold once the daemon has acted on "
	)
	for files, documents := range map[string][]string{"manifests": openShop(), "a dump": openShop(stalePolicy)} {
		for name, c := range map[string]struct {
			config, line string
			code         int
			phrases      []string
		}{
			"today":     {"", question, exitNo, nil},
			"a label":   {"", question + joinAcme, exitYes, []string{foretold + joinAcme}},
			"a removal": {"", question + "--label db:hedgerow.dev/tenant-", exitYes, []string{"no policy in db", "tenant-\n"}},
			"a config":  {admit, question, exitYes, []string{foretold + "the config in ", "hedgerow-tenant-rules"}},
			"both": {admit, question + "--label shop:hedgerow.dev/tenant=globex", exitNo,
				[]string{"next.yaml and --label", "egress   refused", "ingress  allowed", "add to the config"}},
			"a map": {admit, "map shop db", exitYes, []string{"5432/TCP", foretold}},
			"a mistake": {"", question + "--label shop:hedgerow.dev/mesh=mian", exitNo,
				[]string{"shop would not be ready (UnknownMesh)"}},
			"a mistake keeps the walls": {"", question + "--label db:hedgerow.dev/profile=typo", exitNo,
				[]string{"ingress  refused", "db would not be ready (UnknownProfile)"}},
			"a veto": {admit + forbid, question, exitYes,
				[]string{"would reject this config", "next.yaml:3: connections.never[0]"}},
			"a broken never": {forbid, question + joinAcme, exitYes, []string{"would not be ready (ConnectionForbidden)"}},
			"a bad label":    {"", question + "--label shpo:a=b", exitError, []string{`"shpo" does not exist`}},
			"a bad config":   {"tenant: {}", "map shop", exitError, []string{"next.yaml:2: tenant:"}},
			"a bad name":     {admit, "map shpo", exitError, []string{`"shpo" is not in the files`}},
			"two inputs":     {"", "map shop --config -", exitError, []string{"cannot both read standard input"}},
		} {
			t.Run(files+"/"+name, func(t *testing.T) {
				askFiles(t, documents, c.config, c.line).want(t, c.code, c.phrases...)
			})
		}
	}
}

func TestARemedyAddsToTheProposedConfig(t *testing.T) {
	askFiles(t, openShop(namespaceYAML("events", "hedgerow.dev/messaging: events")), planBrokers,
		"reach shop/web events/app=kafka -p 9092").want(t, exitNo, "- {from:", "client.hedgerow.dev/events=true")
}

func TestANamespaceThatTheConfigCreatesCanBeLabelled(t *testing.T) {
	documents := openShop("version: 1\ntenants: {acme: {namespaces: [made]}}")
	askFiles(t, documents, "", "map made --label made:team=a").want(t, exitYes)
}

func TestAProposedConfigStandsInForABadOne(t *testing.T) {
	documents := openShop("{kind: ConfigMap, apiVersion: v1, metadata: {name: hedgerow-config}, data: {config.yaml: bad}}")
	askFiles(t, documents, "tenants: {}", "map shop").want(t, exitYes)
	askFiles(t, documents, "", "map shop "+joinAcme).want(t, exitError, "the config is invalid")
}
