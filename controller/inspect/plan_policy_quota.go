package inspect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// problemsOf gives what the daemon would report of a namespace. A rehearsal refuses no write, as a full quota does.
func (f *forecast) problemsOf(namespace string) []model.Problem {
	problems, quota := f.stage.problems[namespace], f.policiesRefused(namespace)
	if quota == "" {
		return problems
	}
	opening := model.Ref{Kind: model.NetworkPolicy, Namespace: namespace, Name: model.OpenIngress}
	problems = slices.DeleteFunc(slices.Clone(problems), func(p model.Problem) bool {
		return p.Reason == model.Opened && f.present.Objects.Get(opening) == nil
	})
	return append(problems, model.Problem{Reason: model.WriteFailed, Message: "ResourceQuota " + quota +
		" has no room for all the new NetworkPolicies, so part of this plan would be refused; raise its count of them"})
}

// policiesRefused names a quota that stands and stays, and has no room for the NetworkPolicies that a namespace would
// gain, or gives "".
func (f *forecast) policiesRefused(namespace string) string {
	policies := model.Query{Kind: model.NetworkPolicy, Scope: namespace}
	future := f.stage.world.Objects
	count := len(future.List(policies))
	if count <= len(f.present.Objects.List(policies)) {
		return ""
	}
	key := corev1.ResourceName("count/" + model.NetworkPolicy.Resource())
	for _, obj := range future.List(model.Query{Kind: model.ResourceQuota, Scope: namespace}) {
		limit, limited := obj.(*corev1.ResourceQuota).Spec.Hard[key]
		stands := f.present.Objects.Get(model.RefTo(model.ResourceQuota, obj)) != nil
		if stands && limited && limit.CmpInt64(int64(count)) < 0 {
			return obj.GetName()
		}
	}
	return ""
}
