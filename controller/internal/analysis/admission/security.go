package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// checkSecurity holds a pod against the level that the namespace's labels enforce. The API server's own default level
// and exemptions cannot be read, so there are taken to be none.
func (n *Namespace) checkSecurity(pod *nextPod) []Refusal {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	levels, _ := api.PolicyToEvaluate(n.labels, api.Policy{Enforce: open}) // A malformed level means restricted.
	if levels.Enforce.Level == api.LevelPrivileged {
		return nil
	}
	evaluate := func(spec *corev1.PodSpec) policy.AggregateCheckResult {
		return policy.AggregateCheckResults(n.cluster.security.EvaluatePod(levels.Enforce, &pod.ObjectMeta, spec))
	}
	cause := "pods would be refused by the pod security level " + levels.Enforce.String()
	const relax = ", or set a lower " + api.EnforceLevelLabel

	// istio-init is judged apart, since the pod's author cannot mend it.
	spec := pod.Spec
	spec.InitContainers = slices.DeleteFunc(slices.Clone(spec.InitContainers),
		func(c corev1.Container) bool { return c.Name == istioInit })
	whole, own := evaluate(&pod.Spec), evaluate(&spec)
	var faults []Refusal
	for _, reason := range own.ForbiddenReasons {
		faults = append(faults, Refusal{rule: rule{PodRefused, cause, "make the pods meet it" + relax}, detail: reason})
	}
	if whole.ForbiddenDetail() != own.ForbiddenDetail() {
		faults = append(faults, Refusal{
			rule: rule{PodRefused, cause, "install Istio's CNI plugin" + relax}, detail: istioInit + " needs more privileges",
		})
	}
	return faults
}
