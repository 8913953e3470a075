package feature

import (
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Record reads what a Namespace has on record, and fails unless these features could have written it.
func (s *Set) Record(namespace resource.Object) (model.Applied, error) {
	applied, err := model.ParseApplied(namespace)
	if err != nil {
		return model.Applied{}, err
	}
	for _, records := range []map[string]model.AppliedLabel{applied.Labels, applied.Annotations} {
		for key, record := range records {
			if s.Get(record.Feature) == nil {
				return model.Applied{}, fmt.Errorf("key %q: there is no such feature", key)
			}
		}
	}
	for _, fence := range applied.Fences {
		if !s.Fences(fence.Feature) {
			return model.Applied{}, fmt.Errorf("%q is not a fence that hedgerow could have written", fence.Name)
		}
		// A fence with malformed rules could not be put back, while the other policies would go on leaving its pods out.
		policy := netpol.Policy{Name: fence.Name, Direction: model.Ingress, Ingress: fence.Rules}.Render()
		policy.Namespace = namespace.GetName()
		if err := reach.Validate(policy); err != nil {
			return model.Applied{}, err
		}
	}
	return applied, nil
}
