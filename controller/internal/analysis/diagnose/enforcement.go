package diagnose

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// enforcement names the check whose one finding a probe may replace.
const enforcement = "enforcement"

func (d *doctor) checkEnforcement(ctx context.Context, f *facts) ([]Finding, error) {
	finding, err := d.enforced(ctx, f)
	if err != nil {
		return nil, err
	}
	return []Finding{finding}, nil
}

// enforced goes by what was detected, since a name in the config is no evidence.
func (d *doctor) enforced(ctx context.Context, f *facts) (Finding, error) {
	signs := f.Platform
	var enforcers []platform.Name
	for _, effect := range signs.Effects(signs.Names) {
		if effect.Enforces {
			enforcers = append(enforcers, effect.Platform)
		}
	}
	openShift := mesh.OpenShift(f.objects)
	k3s := f.objects.Get(resource.Ref{Kind: resource.Definition, Name: "addons.k3s.cattle.io"}) != nil

	switch {
	case openShift.Unenforced():
		return found(Fault, "OpenShift SDN's plugin %s enforces no NetworkPolicy, so walls protect nothing",
			openShift.Plugin).next("move the cluster to OVN-Kubernetes, or to the networkpolicy plugin"), nil
	case openShift.SDN() && strings.HasSuffix(openShift.Plugin, "-networkpolicy"),
		strings.EqualFold(openShift.Type, "OVNKubernetes"):
		return found(OK, "OpenShift's network, %s, enforces NetworkPolicies", openShift.Type).next(probeStep), nil
	case len(enforcers) > 0:
		return found(OK, "detected %s, which enforces NetworkPolicies", join(enforcers)).next(probeStep), nil
	case len(signs.Unread) > 0:
		return found(Unknown, "no object that you may read shows that NetworkPolicies are enforced").next(rightStep), nil
	case slices.Contains(signs.Names, "aws-vpc-cni"):
		return d.enforcedByVPCCNI(ctx, f)
	case k3s:
		return found(Unknown, "k3s enforces NetworkPolicies unless that is switched off, which no object shows").
			next(probeStep), nil
	case slices.Contains(signs.Names, "flannel"):
		return found(Fault, "Flannel enforces no NetworkPolicy, and nothing that does was detected").
			next("install a policy engine; if there is one, %s", probeStep), nil
	}
	return found(Unknown, "nothing shows whether NetworkPolicies are enforced").next(probeStep), nil
}

// enforcedByVPCCNI looks for the controller's switch, and for its work: a PolicyEndpoint for each policy.
func (d *doctor) enforcedByVPCCNI(ctx context.Context, f *facts) (Finding, error) {
	const name, key = "amazon-vpc-cni", "enable-network-policy-controller"
	answer := d.Client.Read(ctx, model.Read{Kind: resource.ConfigMap, Namespace: metav1.NamespaceSystem, Name: name})
	if answer.Err != nil {
		return Finding{}, answer.Err
	}
	if settings, _ := answer.First().(*corev1.ConfigMap); settings == nil || settings.Data[key] != "true" {
		return found(Fault, "AWS VPC CNI enforces no NetworkPolicy: ConfigMap kube-system/%s does not set %s", name, key).
			next(`set enableNetworkPolicy in the vpc-cni add-on; in Auto Mode, set that key to "true"`), nil
	}
	endpoints, err := d.Client.Survey(ctx, schema.GroupKind{Group: "networking.k8s.aws", Kind: "PolicyEndpoint"}, "")
	if err != nil {
		return Finding{}, err
	}
	resolved := sets.New[types.NamespacedName]()
	for _, obj := range endpoints {
		policy, _, _ := unstructured.NestedString(obj.(*unstructured.Unstructured).Object, "spec", "policyRef", "name")
		resolved.Insert(types.NamespacedName{Namespace: obj.GetNamespace(), Name: policy})
	}
	var ignored []string
	for _, policy := range f.objects.All(resource.NetworkPolicy) {
		ref := types.NamespacedName{Namespace: policy.GetNamespace(), Name: policy.GetName()}
		if resource.Labelled(policy) && !resolved.Has(ref) {
			ignored = append(ignored, ref.String())
		}
	}
	switch {
	case len(ignored) > 0:
		return found(Fault, "AWS VPC CNI has made no PolicyEndpoint for %s, and enforces no policy without one",
			inventory.Some(ignored)).
			next("unless they were written just now, look at the health of the vpc-cni add-on"), nil
	case len(endpoints) == 0:
		return found(Unknown, "AWS VPC CNI's policy controller is switched on, but it has created no PolicyEndpoint").
			next(probeStep), nil
	}
	return found(OK, "AWS VPC CNI's policy controller is working; it covers no pod on Fargate or Windows, and may miss "+
		"one that has no owner").next(probeStep), nil
}
