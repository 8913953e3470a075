package diagnose

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
)

func (d *doctor) checkGuard(ctx context.Context) ([]Finding, error) {
	const exposed = "so whoever may edit a Namespace or its policies can take its walls down"
	admission, installed := d.api.AdmissionregistrationV1(), metav1.ListOptions{LabelSelector: election.Installed}
	policies, err := admission.ValidatingAdmissionPolicies().List(ctx, installed)
	if apierrors.IsNotFound(err) {
		return []Finding{found(Warning, "this cluster has no ValidatingAdmissionPolicy, %s", exposed).
			next("upgrade to Kubernetes 1.30 or later, and install the guard")}, nil
	}
	if err != nil {
		return nil, err
	}
	bindings, err := admission.ValidatingAdmissionPolicyBindings().List(ctx, installed)
	if err != nil {
		return nil, err
	}
	const install = "run kubectl apply -k manifests/guard, or set guard.enabled in the chart"
	if len(policies.Items)+len(bindings.Items) == 0 {
		return []Finding{found(Warning, "the guard is not installed, %s", exposed).next(install)}, nil
	}
	// An opt-in is expected once a part of it is installed.
	expected := sets.New("hedgerow-addresses", "hedgerow-namespaces", "hedgerow-objects", "hedgerow-pod-settings")
	if f, err := d.facts(); err == nil && len(copied(f)) > 0 {
		expected.Insert("hedgerow-copies")
	}
	denying := sets.New[string]()
	for _, policy := range policies.Items {
		expected.Insert(policy.Name)
	}
	for _, binding := range bindings.Items {
		name := binding.Spec.PolicyName
		expected.Insert(name)
		if slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) &&
			slices.ContainsFunc(policies.Items, func(p admissionv1.ValidatingAdmissionPolicy) bool { return p.Name == name }) {
			denying.Insert(name)
		}
	}
	if broken := expected.Difference(denying); len(broken) > 0 {
		return []Finding{found(Fault, "the guard lacks the policy, or a binding with the action Deny, for %s",
			inventory.Some(sets.List(broken))).next("apply the guard and its opt-ins again")}, nil
	}
	findings, err := d.checkExcludedNames(policies.Items)
	findings = append(findings, d.checkLedgerParameter(bindings.Items)...)
	return append(findings, found(OK, "these policies are installed and enforced: %s", join(sets.List(denying)))), err
}

// checkLedgerParameter warns if the guard looks for the tenants' ledgers where there are none.
func (d *doctor) checkLedgerParameter(bindings []admissionv1.ValidatingAdmissionPolicyBinding) (findings []Finding) {
	for _, binding := range bindings {
		ref := binding.Spec.ParamRef
		if binding.Spec.PolicyName == "hedgerow-max-namespaces" && ref != nil && ref.Namespace != d.Namespace {
			findings = append(findings, found(Warning, "binding %s looks for the ledgers in namespace %q, so it refuses no "+
				"namespace past maxNamespaces", binding.Name, ref.Namespace).next("set its paramRef.namespace to %s", d.Namespace))
		}
	}
	return findings
}

// checkExcludedNames compares require-tenant's copy of cluster.exclude with the config, which a policy cannot read.
func (d *doctor) checkExcludedNames(policies []admissionv1.ValidatingAdmissionPolicy) ([]Finding, error) {
	const name = "hedgerow-require-tenant"
	i := slices.IndexFunc(policies, func(p admissionv1.ValidatingAdmissionPolicy) bool { return p.Name == name })
	if i < 0 {
		return nil, nil
	}
	f, err := d.facts()
	if err != nil {
		return nil, err
	}
	var refused []string
	for _, variable := range policies[i].Spec.Variables {
		if variable.Name == "exclude" {
			_ = json.Unmarshal([]byte(variable.Expression), &refused) // What cannot be read counts as missing.
		}
	}
	_, newest := f.Newest()
	missing := sets.New(f.Config.Cluster.Exclude...).Insert(newest.Cluster.Exclude...).Delete(refused...)
	if len(missing) == 0 {
		return nil, nil
	}
	return []Finding{found(Warning, "%s does not refuse the excluded names %s, so whoever may create a namespace can "+
		"make one without walls", name, inventory.Some(sets.List(missing))).
		next("copy cluster.exclude into that policy: see docs/guides/security.md#excluded-names")}, nil
}
