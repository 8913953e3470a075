package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/test/harness"
)

// An admissionCase is a namespace's rules, and the specs of a pod and a claim to create under them.
type admissionCase struct {
	level, limits, quota, scope, pod, claim string
	refused                                 bool
}

func admissionCases() map[string]admissionCase {
	using := func(resources string) string {
		return "containers: [{name: a, image: x, resources: {" + resources + "}}]"
	}
	const (
		defaults = "type: Container, default: {cpu: 500m, memory: 500Mi}"
		ratio    = "type: Container, maxLimitRequestRatio: {cpu: 2}"
		claims   = "type: PersistentVolumeClaim, max: {storage: 1Gi}"
		sidecar  = ", initContainers: [{name: b, image: x, restartPolicy: Always}, {name: c, image: x}]"
		setup    = ", initContainers: [{name: istio-init, image: x, securityContext: {capabilities: {add: [NET_ADMIN]}}}]"
	)
	return map[string]admissionCase{
		"at the default limit":    {limits: defaults, pod: using("requests: {memory: 500Mi}")},
		"above the default limit": {limits: defaults, pod: using("requests: {memory: 501Mi}"), refused: true},
		"at the quota":            {limits: defaults, quota: "limits.cpu: 1", pod: using("") + sidecar},
		"above the quota":         {limits: defaults, quota: "limits.cpu: 999m", pod: using("") + sidecar, refused: true},
		"a limit as the request":  {quota: "requests.cpu: 1", pod: using("limits: {cpu: 1}")},
		"no request":              {quota: "requests.cpu: 1", pod: using(""), refused: true},
		"no storage limit":        {quota: "limits.ephemeral-storage: 1Gi", pod: using("")},
		"pod-level resources":     {quota: "limits.cpu: 1", pod: using("") + ", resources: {limits: {cpu: 1}}"},
		"out of scope":            {quota: "pods: 0", scope: "BestEffort", pod: using("requests: {cpu: 1m}")},
		"in scope":                {quota: "pods: 0", scope: "BestEffort", pod: using(""), refused: true},
		"at the ratio":            {limits: ratio, pod: using("requests: {cpu: 1}, limits: {cpu: 2}")},
		"above the ratio":         {limits: ratio, pod: using("requests: {cpu: 1}, limits: {cpu: 2001m}"), refused: true},
		"at the minimum":          {limits: "type: Container, min: {cpu: 1}", pod: using("")},
		"no limit for a maximum":  {limits: "type: Pod, max: {cpu: 1}", pod: using(""), refused: true},
		"baseline":                {level: "baseline", pod: using("")},
		"baseline and istio-init": {level: "baseline", pod: using("") + setup, refused: true},
		"restricted":              {level: "restricted", pod: using(""), refused: true},
		"a claim at both bounds":  {limits: claims, quota: "requests.storage: 1Gi", claim: "1Gi"},
		"a claim above the quota": {quota: "requests.storage: 1Gi", claim: "1025Mi", refused: true},
		"a claim above a maximum": {limits: claims, claim: "1025Mi", refused: true},
	}
}

// manifests gives the rules and the object to try.
func (c admissionCase) manifests(ns string) (rules, object string) {
	document := func(kind, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: it, namespace: %s}, spec: {%s}}\n",
			kind, ns, spec)
	}
	rules = fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: %s}}}\n",
		ns, "pod-security.kubernetes.io/enforce", cmp.Or(c.level, "privileged"))
	if c.limits != "" {
		rules += document("LimitRange", "limits: [{"+c.limits+"}]")
	}
	if c.quota != "" {
		rules += document("ResourceQuota", "hard: {"+c.quota+"}, scopes: ["+c.scope+"]")
	}
	if c.claim != "" {
		return rules, document("PersistentVolumeClaim",
			"accessModes: [ReadWriteOnce], resources: {requests: {storage: "+c.claim+"}}")
	}
	return rules, document("Pod", c.pod)
}

func TestPlanRefusesWhatTheAPIServerDoes(t *testing.T) {
	t.Parallel()
	cases, namespaces := admissionCases(), map[string]string{}
	var rules, objects string
	for name, c := range cases {
		namespaces[name] = newNamespace(t)
		rule, object := c.manifests(namespaces[name])
		rules, objects = rules+rule, objects+object
	}
	base := filepath.Join(t.TempDir(), "base.yaml")
	harness.Must(t, os.WriteFile(base, []byte(objects), 0o600))
	result, err := cluster.HedgerowInput(harness.Context(t), rules+objects,
		"plan", "--base", base, "-f", "-", "--fail-on", "refused", "-o", "json")
	harness.Must(t, err)
	var plan struct {
		Warnings []struct{ Namespaces []string }
	}
	harness.Must(t, json.Unmarshal([]byte(result.Stdout), &plan))
	foreseen := sets.New[string]()
	for _, warning := range plan.Warnings {
		foreseen.Insert(warning.Namespaces...)
	}

	cluster.MustKubectlInput(t, rules, "apply", "--server-side", "-f", "-")
	for name, c := range cases {
		ns := namespaces[name]
		if foreseen.Has(ns) != c.refused {
			t.Errorf("%s: plan warns of a refusal: %t, want %t", name, foreseen.Has(ns), c.refused)
		}
		waitQuotasCounted(t, ns)
		_, object := c.manifests(ns)
		cluster.Eventually(t, func() error { // The API server's cache of quotas may lag.
			_, err := cluster.KubectlInput(harness.Context(t), object,
				"create", "--dry-run=server", "--validate=false", "-f", "-")
			if (err != nil) != c.refused {
				return fmt.Errorf("%s: the API server says %q, want refused: %t", name, fmt.Sprint(err), c.refused)
			}
			return nil
		})
	}
}

// A quota is enforced only once the controller manager has given it a status.
func waitQuotasCounted(t *testing.T, ns string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		quotas, err := cluster.Client.CoreV1().ResourceQuotas(ns).List(harness.Context(t), metav1.ListOptions{})
		uncounted := func(q corev1.ResourceQuota) bool { return q.Status.Used == nil }
		if err == nil && slices.ContainsFunc(quotas.Items, uncounted) {
			return fmt.Errorf("a quota in %s has no status", ns)
		}
		return err
	})
}

func TestPlanKnowsWhichLimitsOfAPodWereDefaults(t *testing.T) {
	t.Parallel()
	tenant := unique("tenant")
	setConfig(t, `tenants: {%s: {quota: {limits.cpu: 500m}}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	createPod(t, ns, "web")

	file := filepath.Join(t.TempDir(), "config.yaml")
	const next = "{version: 1, tenants: {%s: {quota: {limits.cpu: 500m}, containerDefaults: {limits: {cpu: 501m}}}}}"
	harness.Must(t, os.WriteFile(file, fmt.Appendf(nil, next, tenant), 0o600))
	cli(t, "plan --fail-on refused --config "+file+" "+ns, 1,
		"QuotaExceeded in "+ns, "web (limits.cpu is 501m, over 500m)")
}
