package inventory

import (
	"maps"
	"slices"

	k8slabels "k8s.io/apimachinery/pkg/labels"
)

// LastingLabels gives the labels that all the pods have, less those that their replacements may lack.
func LastingLabels(pods []Pod) k8slabels.Set {
	shared := k8slabels.Set(maps.Clone(pods[0].Labels))
	for _, pod := range pods {
		maps.DeleteFunc(shared, func(key, value string) bool { return pod.Labels[key] != value })
	}
	maps.DeleteFunc(shared, func(_, value string) bool { return value == UnknownValue })
	if shared.Has(deploymentConfigLabel) {
		delete(shared, deploymentLabel)
	}
	for _, key := range append(generatedLabels(), podNameLabel, podIndexLabel, jobIndexLabel, "kubevirt.io/nodeName",
		versionLabel, "helm.sh/chart", "chart") {
		delete(shared, key)
	}
	return shared
}

// NamingLabels gives those of the LastingLabels that name the pods' application, and those that tell them from the
// others. If none names an application, it gives all.
func NamingLabels(pods, others []Pod) k8slabels.Set {
	lasting, naming := LastingLabels(pods), k8slabels.Set{}
	for _, key := range []string{"app", "app.kubernetes.io/name", "app.kubernetes.io/component", "k8s-app", "name"} {
		if lasting.Has(key) {
			naming[key] = lasting[key]
		}
	}
	if len(naming) == 0 {
		return lasting
	}
	matches := func() (n int) {
		for _, other := range others {
			if naming.AsSelectorPreValidated().Matches(k8slabels.Set(other.Labels)) {
				n++
			}
		}
		return n
	}
	for _, key := range slices.Sorted(maps.Keys(lasting)) {
		if before := matches(); !naming.Has(key) {
			if naming[key] = lasting[key]; matches() == before {
				delete(naming, key)
			}
		}
	}
	return naming
}
