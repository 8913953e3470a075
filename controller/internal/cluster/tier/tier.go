// Package tier describes the cluster-scoped policies of policy.networking.k8s.io, which are evaluated before and after
// NetworkPolicies, and finds them in a cluster.
package tier

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// The kinds. ClusterPolicy replaces the other two.
var (
	ClusterPolicy = define("v1beta1", "ClusterNetworkPolicy", "clusternetworkpolicies",
		resource.Descriptor{Ownership: resource.ByName, OlderVersion: "v1alpha2"})
	AdminPolicy = define("v1alpha1", "AdminNetworkPolicy", "adminnetworkpolicies",
		resource.Descriptor{Ownership: resource.ByName})
	BaselinePolicy = define("v1alpha1", "BaselineAdminNetworkPolicy", "baselineadminnetworkpolicies",
		resource.Descriptor{Ownership: resource.ByLabel})
)

// BaselineName is the only name that a BaselinePolicy may have.
const BaselineName = "default"

func define(version, name, plural string, d resource.Descriptor) resource.Kind {
	d.ClusterScoped, d.ReadsOthers, d.Dispensable = true, true, true
	d.Grant = "apply manifests/components/backstop (in the chart: backstop.enabled)"
	d.Hooks = &resource.Hooks{Trim: resource.WithoutStatus}
	return resource.Custom("policy.networking.k8s.io", version, name, plural, d)
}

// Kinds lists the kinds.
func Kinds() []resource.Kind { return []resource.Kind{ClusterPolicy, AdminPolicy, BaselinePolicy} }

// Objects gives the policies of every kind, hedgerow's too. They must not be changed. It fails if a kind is served and
// cannot be read, and then gives those of the other kinds.
func Objects(cluster model.Cluster) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	var unread []error
	for _, kind := range Kinds() {
		if err := cluster.Served(kind); errors.Is(err, model.ErrNotServed) {
			continue
		} else if err != nil {
			unread = append(unread, fmt.Errorf("%s: %w", kind.Resource(), err))
			continue
		}
		for _, obj := range cluster.List(model.Query{Kind: kind}) {
			objects = append(objects, obj.(*unstructured.Unstructured))
		}
	}
	return objects, errors.Join(unread...)
}

// Own reports whether a policy is the backstop's. The name decides where it can, since labels can be stripped.
func Own(obj resource.Object) bool {
	if obj.GetName() == BaselineName {
		return resource.Labelled(obj) && resource.Label(obj, labels.OwningFeature) == string(labels.FeatureBackstop)
	}
	return strings.HasPrefix(obj.GetName(), resource.Name(labels.FeatureBackstop)+"-")
}
