package model

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Label gives one of an object's labels. A custom object's GetLabels copies them all, which adds up in a plan.
func Label(obj Object, key string) string {
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(custom.Object, "metadata", "labels", key)
		return value
	}
	return obj.GetLabels()[key]
}
