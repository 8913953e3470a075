package explain

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestAnAddedRuleChangesOnePlaceOnly(t *testing.T) {
	const text = `
version: 1
tenants:
  acme: &shared {network: {ingress: {namespace: a}}}
  007: *shared
  null: {<<: *shared}
  empty:
`
	got, err := withRules(state.State{Text: text}, []Rule{
		newRule([]string{"tenants", "007", "network", "ingress"}, "{namespace: b}"),
		newRule([]string{"tenants", "empty", "network", "egress"}, "{namespace: c}", "{namespace: d}"),
	})
	harness.Must(t, err)
	want, err := config.Parse([]byte(`
version: 1
tenants:
  acme: {network: {ingress: [{namespace: a}]}}
  "007": {network: {ingress: [{namespace: a}, {namespace: b}]}}
  "null": {network: {ingress: [{namespace: a}]}}
  empty: {network: {egress: [{namespace: c}, {namespace: d}]}}
`))
	harness.Must(t, err)
	gotText, err := got.Print()
	harness.Must(t, err)
	wantText, err := want.Print()
	harness.Must(t, err)
	if diff := cmp.Diff(string(wantText), string(gotText)); diff != "" {
		t.Errorf("config (-want +got):\n%s", diff)
	}
}
