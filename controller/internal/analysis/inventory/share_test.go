package inventory

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
)

func TestOnlyEqualMapsAreShared(t *testing.T) {
	var s Sharer
	pod := func(app, cpu string) *corev1.Pod {
		p := &corev1.Pod{Spec: corev1.PodSpec{Containers: make([]corev1.Container, 1)}}
		p.Labels = map[string]string{"app": app, "tier": "web"}
		p.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": apiresource.MustParse(cpu)}
		want := p.DeepCopy()
		if s.Share(p); !reflect.DeepEqual(p, want) {
			t.Errorf("sharing made %v of %v", p, want)
		}
		return p
	}
	one := func(a, b any) bool { return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer() }
	first, sameLabels, sameLimits := pod("a", "1"), pod("a", "2"), pod("b", "1")
	if !one(first.Labels, sameLabels.Labels) ||
		!one(first.Spec.Containers[0].Resources.Limits, sameLimits.Spec.Containers[0].Resources.Limits) {
		t.Error("equal maps are still two")
	}
}
