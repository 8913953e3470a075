package e2e

import (
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestCommandsJudgeTheTiersOfACluster(t *testing.T) {
	const group = "policy.networking.k8s.io"
	current := crd{group: group, version: "v1alpha2", kind: "ClusterNetworkPolicy", plural: "clusternetworkpolicies"}
	older := crd{group: group, version: "v1alpha1", kind: "AdminNetworkPolicy", plural: "adminnetworkpolicies"}
	installCRD(t, current)
	installCRD(t, older)
	namespace := newNamespace(t)
	createPod(t, namespace, "web", "app=web")
	createPod(t, namespace, "db", "app=db")
	subject := "subject: {namespaces: {matchLabels: {kubernetes.io/metadata.name: " + namespace + "}}}"
	current.create(t, "", "shut", "spec: {tier: Admin, priority: 2, %s, ingress: [{action: Deny, "+
		"from: [{namespaces: {matchExpressions: [{key: trusted, operator: DoesNotExist}]}}]}]}", subject)
	older.create(t, "", "sql", "spec: {priority: 1, %s, ingress: [{action: Allow, from: [{namespaces: {}}], "+
		"ports: [{portNumber: {port: 5432, protocol: TCP}}]}]}", subject)

	question := fmt.Sprintf("reach %[1]s/web %[1]s/db --port ", namespace)
	cli(t, question+"5432", 0, "AdminNetworkPolicy sql, spec.ingress[0]")
	cli(t, question+"80", 1, "refused in the Admin tier by ClusterNetworkPolicy shut")
	cli(t, "plan "+namespace+" --label "+namespace+":trusted=yes", 1, "see Deny in ClusterNetworkPolicy shut")

	// The server does not check a selector's operator.
	older.create(t, "", "odd",
		"spec: {priority: 3, subject: {namespaces: {matchExpressions: [{key: a, operator: Like}]}}}")
	cli(t, "map "+namespace, 0, "caveat: not judged, and may decide otherwise: AdminNetworkPolicy odd")

	cluster.MustKubectl(t, "create", "serviceaccount", "reader", "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, "reader")
	harness.Must(t, err)
	grantRights(t, namespace+":reader", namespace,
		documentedRights(t, "hedgerow reach and map", "the namespaces you name"))
	waitCLI(t, question+"80 --kubeconfig="+kubeconfig, 2, "you may not list "+older.name()+", "+current.name())
}
