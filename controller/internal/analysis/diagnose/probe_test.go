package diagnose

import (
	"cmp"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/probe"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The packet tests show the common outcomes with real pods. These are the ones that could mislead.
func TestJudge(t *testing.T) {
	const silence = "i/o timeout"
	for name, test := range map[string]struct {
		change func(*probe.Outcome, *config.Network)
		// verdicts are those of DNS, the API server, peers, ingress, egress and enforcement.
		verdicts, phrase string
	}{
		"all is well": {func(*probe.Outcome, *config.Network) {}, "ok ok ok ok ok ok", "blocked"},
		"the control's server is dead": {
			func(o *probe.Outcome, _ *config.Network) {
				o.Control.Client.Peer.Error, o.Control.Server = silence, nil
			},
			"ok ok ok unknown unknown -", "failed to reach each other too",
		},
		"the tenant's server is dead": {
			func(o *probe.Outcome, _ *config.Network) { o.Tenant.Client.Peer.Error, o.Tenant.Server = silence, nil },
			"ok ok fault unknown unknown -", "do not reach each other",
		},
		"the egress wall was dropped": {
			func(o *probe.Outcome, _ *config.Network) { o.Tenant.Across.Error = "" },
			"ok ok ok ok fault ok", "egress wall let",
		},
		"someone else walls the control": {
			func(o *probe.Outcome, _ *config.Network) {
				o.Tenant.Policies.Ingress = reach.Decision{IsolatedBy: []string{"default-deny"}}
			},
			"ok ok ok ok unknown ok", "default-deny",
		},
		"DNS is cut on the server's node only": {
			func(o *probe.Outcome, _ *config.Network) { o.Tenant.Server.DNS.Error = silence },
			"fault ok ok ok ok ok", "pods with no walls do",
		},
		"DNS is down for everyone": {
			func(o *probe.Outcome, _ *config.Network) {
				o.Tenant.Client.DNS.Error, o.Control.Client.DNS.Error = silence, silence
			},
			"fault ok ok ok ok ok", "with walls or without",
		},
		"the API server is cut": {
			func(o *probe.Outcome, _ *config.Network) { o.Tenant.Client.APIServer.Error = silence },
			"ok fault ok ok ok ok", "cluster.apiServer",
		},
		"the API server is cut on purpose": {
			func(o *probe.Outcome, n *config.Network) {
				o.Tenant.Client.APIServer.Error, n.APIServer = silence, false
			},
			"ok ok ok ok ok ok", "does not allow",
		},
		"there is one node": {
			func(o *probe.Outcome, _ *config.Network) { o.Tenant.SameNode = true },
			"ok ok ok ok ok ok", "between nodes was not tried",
		},
	} {
		t.Run(name, func(t *testing.T) {
			side := func() probe.Side {
				return probe.Side{Report: probe.Report{Server: &probe.Needs{}, Across: probe.Attempt{Error: silence}}}
			}
			outcome := probe.Outcome{Tenant: side(), Control: side()}
			outcome.Tenant.Policies.Ingress.Allowed, outcome.Control.Policies.Egress.Allowed = true, true
			profile := config.Builtin().Profiles[config.DefaultProfile].Network
			test.change(&outcome, &profile)

			findings, enforced := judge(outcome, profile)
			var verdicts, text []string
			for _, f := range append(findings, enforced) {
				verdicts, text = append(verdicts, cmp.Or(f.Verdict, "-")), append(text, f.Message, f.Next)
			}
			got, said := strings.Join(verdicts, " "), strings.Join(text, "\n")
			if got != test.verdicts || !strings.Contains(said, test.phrase) {
				t.Errorf("got %q, want %q and %q in:\n%s", got, test.verdicts, test.phrase, said)
			}
		})
	}
}
