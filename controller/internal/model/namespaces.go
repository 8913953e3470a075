package model

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Namespaces gives those that match a selector. One that lists names, or a tenant, costs no look at any other.
func Namespaces(cluster Cluster, sel metav1.LabelSelector) []*corev1.Namespace {
	var found []*corev1.Namespace
	for _, obj := range candidates(cluster, sel) {
		if namespace, ok := obj.(*corev1.Namespace); ok && selector.Matches(sel, namespace.Labels) {
			found = append(found, namespace)
		}
	}
	return found
}

func candidates(cluster Cluster, sel metav1.LabelSelector) (objects []resource.Object) {
	for _, r := range selector.Requirements(sel) {
		if r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpIn {
			for _, name := range r.Values {
				objects = append(objects, cluster.Get(resource.Ref{Kind: resource.Namespace, Name: name}))
			}
			return objects
		}
	}
	query := Query{Kind: resource.Namespace, Selector: sel}
	if tenant := sel.MatchLabels[labels.Tenant]; tenant != "" {
		query.Scope = resource.TenantScope(tenant)
	}
	return cluster.List(query)
}
