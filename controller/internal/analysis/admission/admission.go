// Package admission foresees what the API server would refuse in a namespace.
package admission

import "k8s.io/apimachinery/pkg/runtime/schema"

// Kinds lists the inventory's extras that the package reads.
func Kinds() []schema.GroupKind {
	return []schema.GroupKind{{Kind: "PersistentVolumeClaim"}, {Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}}
}
