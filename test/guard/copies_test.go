package guard

import (
	"context"
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
)

const (
	copied    = "hedgerow.dev/tenant=copied"
	copyLabel = `labels: {hedgerow.dev/copy: "true"}`
	finalizer = "metadata: {finalizers: [example.com/hold]}"
	goneOwner = "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}"
)

func TestTenantCannotChangeOrForgeACopy(t *testing.T) {
	ns := home(t, "copies", copied)
	root.may(t, stores.create(ns, "name: shared, "+copyLabel, "spec: {}"))
	for k, c := range map[kind]struct{ content, edit string }{
		secrets:         {"", "stringData: {token: mine}"},
		serviceAccounts: {"", "imagePullSecrets: [{name: mine}]"},
		services:        {"spec: {ports: [{port: 80}]}", "spec: {selector: {app: mine}}"},
		roles:           {"", "rules: []"},
		stores:          {"", "spec: {server: mine}"},
	} {
		at := k.at(ns, "shared")
		tenant.may(t, get(at), k.create(ns, "name: mine", c.content), patch(k.at(ns, "mine"), c.edit))
		tenant.mayNot(t, labels.Copy, patch(at, c.edit), remove(at), remove(k.at(ns)).dry(), label(at, labels.Copy+"-"),
			patch(at, finalizer), patch(at, goneOwner),
			k.create(ns, "name: forged, "+copyLabel, c.content), label(k.at(ns, "mine"), labels.Copy+"=true"))
	}
	status := services.at(ns, "shared", "status")
	tenant.mayNot(t, labels.Copy, label(status, labels.Copy+"-"), annotate(status, "a=b"), patch(status, finalizer),
		patch(status, goneOwner), label(services.at(ns, "mine", "status"), labels.Copy+"=true"))
}

func TestControllersWorkOnCopies(t *testing.T) {
	ns := home(t, "controlled", copied)
	account, store := serviceAccounts.at(ns, "shared"), stores.at(ns, "shared")
	reconciler.may(t, patch(account, "{secrets: [{name: token}], imagePullSecrets: [{name: shared-dockercfg-x}]}"))

	// An operator with a Role in the namespace has what the tenant has.
	root.may(t, stores.create(ns, "name: shared, "+copyLabel, "spec: {}"))
	tenant.may(t, patch(store+"/status", "status: {ready: true}"))
	root.may(t, patch(store, goneOwner))
	waitGone(t, store)

	// These have their Service's labels.
	tenant.may(t, get(endpoints.at(ns, "shared")))
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		list, err := cluster.Client.DiscoveryV1().EndpointSlices(ns).List(ctx, metav1.ListOptions{LabelSelector: labels.Copy})
		if err == nil && len(list.Items) == 0 {
			return errors.New("the copied Service has no EndpointSlice with its labels")
		}
		return err
	})
}

func TestTenantCannotChangeARecordedAnnotation(t *testing.T) {
	// The second has no label on record.
	for _, name := range []string{
		home(t, "annotated", copied), home(t, "only-annotated", copied, "hedgerow.dev/profile=unlabelled"),
	} {
		ns := namespaceAt(name)
		tenant.mayNot(t, "the annotation example.com/owner", annotate(ns, "example.com/owner=mine"),
			annotate(ns, "example.com/owner-"), annotate(ns+"/status", "example.com/owner=mine"))
		// A label's record does not cover the annotation of that key, nor the reverse.
		tenant.may(t, annotate(ns, "cost-centre=mine", "owner=mine"), label(ns, "example.com/owner=mine"))
		platformAdmin.may(t, annotate(ns, "example.com/owner=other").dry())
	}
	tenant.mayNot(t, "the label cost-centre", label(namespaceAt("annotated"), "cost-centre=mine"))
	tenant.may(t, label(namespaceAt("only-annotated"), "cost-centre=mine"))
}
