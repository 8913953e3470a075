package cli

import (
	"fmt"
	"strings"
	"testing"
)

const backstopConfig = `cluster: {backstop: true}
connections: {never: [{from: {namespace: blog}, to: {namespace: shop}}]}
`

func TestPlanShowsTheBackstop(t *testing.T) {
	planFiles(t, openShop(), backstopConfig, "").want(t, 1,
		"create ClusterNetworkPolicy hedgerow-backstop-baseline in the cluster", "blog/cms -> shop/web", "2 to create")

	const foreign = `{apiVersion: policy.networking.k8s.io/v1alpha1, kind: BaselineAdminNetworkPolicy,
  metadata: {name: default}, spec: {subject: {namespaces: {}}}}`
	planFiles(t, openShop(foreign), backstopConfig, "").want(t, 1,
		"create AdminNetworkPolicy hedgerow-backstop-never-", "NameConflict in hedgerow-system", "1 to create")
}

func TestReachInFilesSeesTheBackstop(t *testing.T) {
	config := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-config}, data: {config.yaml: %q}}",
		"version: 1\n"+backstopConfig)
	hedgerow(t, strings.Join(openShop(config), "\n---\n"), "reach", "-f", "-", "blog/cms", "shop/web", "--port", "80").
		want(t, 1, "hedgerow-backstop-never-", "the files lack the backstop's policies")
}
