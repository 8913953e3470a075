package cli

import (
	"fmt"
	"testing"
	"time"
)

func TestPlanForeseesAFullQuotaOfPolicies(t *testing.T) {
	until := time.Now().Add(time.Hour).Format(time.RFC3339)
	glass := func(room int) []string {
		return []string{fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {hedgerow.dev/open-until: "%s"}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: shop},
  spec: {hard: {count/networkpolicies.networking.k8s.io: "%d"}}}`, until, room)}
	}
	planCases{
		"full": {
			documents: glass(0), code: exitNo, want: []string{"ResourceQuota few has no room"}, unwant: []string{"Opened"},
		},
		"room": {documents: glass(1), code: exitNo, want: []string{"Opened"}, unwant: []string{"WriteFailed"}},
	}.run(t)
}
