package e2e

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// wantSlowed calls undo until the daemon warns, and asserts that its writes have by then had to wait for each other.
func wantSlowed(t *testing.T, ns string, undo func(round int), writes func(harness.Requests) harness.Requests) {
	t.Helper()
	mark, round := cluster.Audit.Mark(), 0
	cluster.Eventually(t, func() error {
		round++
		undo(round)
		made := writes(cluster.RequestsSince(t, mark).In(ns).Writes()).Where(func(r harness.Request) bool {
			return r.Code < 300
		})
		if len(made) > 3*rounds {
			t.Fatalf("the daemon answers every undoing at once:\n%s", made)
		}
		for i := 1; i < len(made); i++ {
			if i > 10 && made[i].Time.Sub(made[i-1].Time) >= 500*time.Millisecond {
				return nil
			}
		}
		return errors.New("no write has waited yet")
	})
	waitEvent(t, ns, "DriftLoop")
}

func patchNamespace(t *testing.T, ns, patch string, subresource ...string) {
	t.Helper()
	_, err := cluster.Client.CoreV1().Namespaces().
		Patch(harness.Context(t), ns, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	harness.Must(t, err)
}

func TestEveryKindOfWriteBacksOffWhileItIsUndone(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {namespaceLabels: {example.com/tier: gold}}}`, tenant)
	for name, c := range map[string]struct{ label, patch, subresource string }{
		"conditions are stripped": {tenantIs + tenant, `{"status": {"conditions": null}}%.0s`, "status"},
		"the record is stripped": {
			"hedgerow.dev/notebooks=true", `{"metadata": {"annotations": {"hedgerow.dev/applied": null}}}%.0s`, "",
		},
		"a label is reverted and stamped": {
			tenantIs + tenant, `{"metadata": {"labels": {"example.com/tier": "tin", "example.com/sync": "%s"}}}`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := newNamespace(t, c.label)
			waitReady(t, ns)
			var subresource []string
			if c.subresource != "" {
				subresource = append(subresource, c.subresource)
			}
			wantSlowed(t, ns, func(round int) { patchNamespace(t, ns, fmt.Sprintf(c.patch, fmt.Sprint(round)), subresource...) },
				func(all harness.Requests) harness.Requests {
					return all.Resource("namespaces").Where(func(r harness.Request) bool { return r.Subresource == c.subresource })
				})
		})
	}
}

func TestAWebhookThatRewritesManagedByMeetsBackoff(t *testing.T) {
	t.Parallel()
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{
				UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
				Patch: []byte(`[{"op": "add", "path": "/metadata/labels/app.kubernetes.io~1managed-by", "value": "other"}]`),
			}
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	t.Cleanup(webhook.Close)
	ns := newNamespace(t)
	registration := decode[registrationv1.MutatingWebhookConfiguration](t, `
metadata: {name: %[1]s}
webhooks:
  - name: rewrite.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "%[2]s"}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [limitranges]}]`,
		ns, webhook.URL)
	registration.Webhooks[0].ClientConfig.CABundle = pem.EncodeToMemory(
		&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
	registrations := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	_, err := registrations.Create(harness.Context(t), registration, metav1.CreateOptions{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, registrations.Delete(harness.Context(t), ns, metav1.DeleteOptions{})) })
	cluster.Eventually(t, func() error {
		trial := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "trial", Labels: labelSet([]string{"a=b"})}}
		trial, err := cluster.Client.CoreV1().LimitRanges(ns).
			Create(harness.Context(t), trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		harness.Must(t, err)
		return hasLabels(trial, "app.kubernetes.io/managed-by=other")
	})

	wantSlowed(t, ns, func(round int) {
		if round == 1 {
			label(t, ns, tenantIs+unique("acme"))
		}
	}, func(all harness.Requests) harness.Requests { return all.Resource("limitranges") })
	waitReason(t, ns, "WriteFailed", "LimitRange")
}

func TestALabelThatFlapsIsNoDrift(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {id: %[1]s}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	for range 2 * rounds {
		label(t, ns, "hedgerow.dev/tenant-")
		cluster.Eventually(t, func() error {
			return absent(cluster.Client.CoreV1().LimitRanges(ns).Get(harness.Context(t), "hedgerow-tenant",
				metav1.GetOptions{}))
		})
		label(t, ns, tenantIs+tenant)
		waitQuota(t, ns, quantities{"pods": "20"})
	}
	createPolicy(t, ns, "last", `{podSelector: {}, ingress: [{}]}`)
	waitEvent(t, ns, "IsolationWidened")
	harness.Must(t, same(0, len(eventsIn(t, ns, "DriftRepaired"))+len(eventsIn(t, ns, "DriftLoop"))))
}
