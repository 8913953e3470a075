package e2e

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// mayReadSecrets asks the API server about a member of a group.
func mayReadSecrets(t *testing.T, group, namespace string) bool {
	t.Helper()
	review, err := cluster.Client.AuthorizationV1().SubjectAccessReviews().Create(harness.Context(t),
		&authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "someone", Groups: []string{group},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "secrets"},
		}}, metav1.CreateOptions{})
	harness.Must(t, err)
	return review.Status.Allowed
}

func TestTheRemedyForAnOperatorGivesNobodyItsNamespace(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	access := fmt.Sprintf("tenants: {%s: {access: [{clusterRole: admin, groups: [%[1]s]}]}}\n", tenant)
	setConfig(t, "%s", access)
	operators, shop := newNamespace(t), newNamespace(t, tenantIs+tenant)
	createPod(t, operators, "operator", "app=operator")
	createPod(t, shop, "db", "app=db")
	waitConverged(t, shop)
	cluster.Eventually(t, func() error { return same(true, mayReadSecrets(t, tenant, shop)) })

	question := fmt.Sprintf("reach %s/operator %s/db --port 5432", operators, shop)
	answer := cli(t, question, 1).Stdout
	harness.Must(t, same(false, strings.Contains(answer, "kubectl label")))
	_, remedy, _ := strings.Cut(answer, "To allow it, add to the config:")
	remedy, _, _ = strings.Cut(remedy, "\n\n")
	setConfig(t, "%s", access+strings.ReplaceAll(remedy, "\n  ", "\n"))

	operator, db := podIn(operators, "app=operator"), podIn(shop, "app=db")
	wantReach(t, allowedOnly(operator, db, "5432"), denied(operator, podIn(shop, "app=web")),
		denied(podIn(operators, "app=other"), db), denied(db, operator))
	cli(t, question, 0, "from connections.allow")
	waitConverged(t, shop)
	waitNothingOwned(t, operators)
	harness.Must(t, same(false, mayReadSecrets(t, tenant, operators)))

	// The label that was withheld does give them the namespace.
	label(t, operators, tenantIs+tenant)
	cluster.Eventually(t, func() error { return same(true, mayReadSecrets(t, tenant, operators)) })
}

func TestRemediesGoAsFarAsTheCallersRights(t *testing.T) {
	t.Parallel()
	stack := unique("stack")
	setConfig(t, "messaging: {%s: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}", stack)
	home, client := newNamespace(t, "hedgerow.dev/messaging="+stack), newNamespace(t)
	waitConverged(t, home)
	d := newDeveloper(t, "edit", client)
	question := d.line(fmt.Sprintf("reach %s/app=web %s/app=kafka --port 9092", client, home))

	grantRights(t, d.account, home, documentedRights(t, "hedgerow reach and map", "the namespaces you name"))
	waitCLI(t, question, 1, "ingress  refused", "what would allow it could not be worked out")

	grantDocumentedRights(t, d.account, "hedgerow status")
	waitCLI(t, question, 1, "To allow it, add to the config")
	harness.Must(t, same(false, strings.Contains(cli(t, question, 1).Stdout, "kubectl label")))

	grantDocumentedRights(t, d.account, "hedgerow plan")
	waitCLI(t, question, 1, "To allow it, add to the config", "kubectl label namespace "+client+" "+clientOf(home))
}
