package rollout

import (
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// Under each config one end shuts the connection. With the canary alone on the candidate, neither would.
func TestAStageThatWouldOpenWhatBothRevisionsForbidIsNotBegun(t *testing.T) {
	s := begin(t, "onFailure: undo, stages: [{tenants: $canary}]")
	const never = "connections: {never: {from: {tenant: $canary}, to: {tenant: $rest}}}"
	before := s.edit(s.config(20, never, "tenants: {$rest: {network: {ingress: {namespace: $canary}}}}"))
	s.waitInForce(before)
	s.settle()
	mark := cluster.Audit.Mark()

	candidate := s.edit(s.config(30, never, "tenants: {$canary: {network: {egress: {namespace: $rest}}}}"))
	s.waitHalted(0, "stage 1 of 2 would open what connections.never[0] of the config in force forbids", s.rest)
	s.waitEvent("RolloutHalted", candidate, "promote --all")
	s.wantNoWrites(mark)

	harness.Must(t, mentions(s.hedgerow(0, "rollout", "promote", "--all"), candidate))
	s.waitPods(30, 30, 30)
}
