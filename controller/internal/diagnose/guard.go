package diagnose

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func (d *doctor) checkGuard(ctx context.Context) ([]Finding, error) {
	const exposed = "so whoever may edit a Namespace or its policies can take its walls down"
	admission, ours := d.api.AdmissionregistrationV1(), metav1.ListOptions{LabelSelector: installed}
	policies, err := admission.ValidatingAdmissionPolicies().List(ctx, ours)
	if apierrors.IsNotFound(err) {
		return []Finding{found(Warning, "this cluster has no ValidatingAdmissionPolicy, %s", exposed).
			next("upgrade to Kubernetes 1.30 or later, and install the guard")}, nil
	}
	if err != nil {
		return nil, err
	}
	bindings, err := admission.ValidatingAdmissionPolicyBindings().List(ctx, ours)
	if err != nil {
		return nil, err
	}
	const install = "run kubectl apply -k manifests/guard, or set guard.enabled in the chart"
	if len(policies.Items)+len(bindings.Items) == 0 {
		return []Finding{found(Warning, "the guard is not installed, %s", exposed).next(install)}, nil
	}
	// An opt-in is expected once a part of it stands.
	expected, denying := sets.New("hedgerow-namespaces", "hedgerow-objects", "hedgerow-pod-settings"), sets.New[string]()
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
		return []Finding{found(Fault, "the guard lacks the policy, or a binding that denies, for %s",
			some(sets.List(broken))).next("apply the guard and its opt-ins again")}, nil
	}
	return []Finding{found(OK, "these policies stand and deny: %s", list(sets.List(denying)))}, nil
}
