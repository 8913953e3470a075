package config

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Demand is an amount that every container must have under some quota, or the API server refuses its pod.
type Demand struct {
	// List is "limits" or "requests".
	List     string
	Resource corev1.ResourceName
}

// Demands gives those of a quota. API: only cpu and memory are demanded. A limit stands for a request that is left out,
// so where a quota counts both, the limit is enough.
func Demands(quota corev1.ResourceList) []Demand {
	counts := func(key corev1.ResourceName) bool {
		_, found := quota[key]
		return found
	}
	var demands []Demand
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		switch {
		case counts("limits." + name):
			demands = append(demands, Demand{"limits", name})
		case counts("requests."+name) || counts(name):
			demands = append(demands, Demand{"requests", name})
		}
	}
	return demands
}

// MetBy reports whether a container, or a set of defaults, has the amount.
func (d Demand) MetBy(r corev1.ResourceRequirements) bool {
	_, limited := r.Limits[d.Resource]
	_, requested := r.Requests[d.Resource]
	return limited || requested && d.List == "requests"
}

// unmet names the demands of a quota for which the settings have no default.
func (s *Settings) unmet(quota corev1.ResourceList) (names []string) {
	for _, demand := range Demands(quota) {
		if !demand.MetBy(corev1.ResourceRequirements{Limits: s.Limits, Requests: s.Requests}) {
			names = append(names, demand.String())
		}
	}
	return names
}

// Builtin gives the built-in profile's default for it.
func (d Demand) Builtin() resource.Quantity {
	if d.List == "limits" {
		return builtinProfile().Limits[d.Resource]
	}
	return builtinProfile().Requests[d.Resource]
}

func (d Demand) String() string { return d.List + "." + string(d.Resource) }
