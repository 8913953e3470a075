// Package notebook fences the Kubeflow and Open Data Hub notebooks that run in a namespace.
package notebook

import (
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// meshAnnotation says that a Notebook is reached through the mesh. It is all that plans read of one.
const meshAnnotation = "opendatahub.io/service-mesh"

// Kind is Kubeflow's Notebook. It is cached without its pod and its status.
var Kind = resource.Custom("kubeflow.org", "v1", "Notebook", "notebooks", resource.Descriptor{
	Hooks: &resource.Hooks{Trim: func(notebook resource.Object) resource.Object {
		small := resource.Bare(&unstructured.Unstructured{}, notebook)
		small.SetGroupVersionKind(notebook.GetObjectKind().GroupVersionKind())
		if meshed, ok := notebook.GetAnnotations()[meshAnnotation]; ok && len(meshed) <= len("false") {
			small.SetAnnotations(map[string]string{meshAnnotation: meshed})
		}
		return small
	}},
})

// Feature implements feature.Feature and feature.Fencer.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{Name: labels.FeatureNotebooks, Label: labels.Notebooks, Kinds: []resource.Kind{Kind}}
}

// Desired gives what the notebooks label asks for.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{}
	if in.Intent.Notebooks {
		d.Summary, d.Walled = "notebooks", true
		for _, key := range in.Config.Notebooks().PodLabels {
			d.Fences = append(d.Fences, fence(d, in, key))
		}
	} else if !in.Applied.Has(labels.FeatureNotebooks) {
		return d
	}
	// The exceptions stay for as long as the fence does, so that a notebook which outlives the label can still be used.
	name := fenceName(config.NotebookLabel)
	if !d.Knows(in, Kind, "opening each notebook's proxy") {
		keepExceptions(d, in, name)
		return d
	}
	for _, notebook := range in.Here(Kind) {
		// No pod can carry a name that is too long for a label.
		if notebook.GetDeletionTimestamp() != nil || len(validation.IsValidLabelValue(notebook.GetName())) > 0 {
			continue
		}
		// Open Data Hub reads the annotation this way, and takes what it cannot parse for false.
		meshed, _ := strconv.ParseBool(notebook.GetAnnotations()[meshAnnotation])
		switch settings := in.Config.Notebooks(); {
		case meshed:
			d.Policies = append(d.Policies, exception(notebook, name, settings.Port, true))
		case settings.ProxyPort != 0:
			d.Policies = append(d.Policies, exception(notebook, name, settings.ProxyPort, false))
		}
	}
	return d
}

// keepExceptions asks for the notebooks' policies as they are, for when it is not known which notebooks there are.
func keepExceptions(d *feature.Desired, in *feature.Input, fence string) {
	for _, owned := range in.Owned[labels.FeatureNotebooks] {
		policy, ok := owned.Object.(*networkingv1.NetworkPolicy)
		_, isFence := in.Applied.Fence(owned.Object.GetName())
		if ok && len(policy.OwnerReferences) > 0 && len(policy.Spec.Ingress) > 0 && !isFence {
			kept := netpol.Restore(policy, nil)
			// The rule after the first is the tunnel's, which the planner adds again.
			kept.ExceptionTo, kept.Owners, kept.Ingress = fence, policy.OwnerReferences, policy.Spec.Ingress[:1]
			d.Policies = append(d.Policies, kept)
		}
	}
}

// fenceName differs for each pod label, so that an earlier label's fence can stay over its pods. The empty part keeps
// it apart from the policy of any Notebook, whose name cannot start with a hyphen.
func fenceName(key string) string {
	if key == config.NotebookLabel {
		return resource.Name(labels.FeatureNotebooks)
	}
	return resource.Name(labels.FeatureNotebooks, "", resource.Hash(key))
}

// Essential implements feature.Fencer.
func (Feature) Essential(*feature.Input, model.IngressRule) bool { return false }

// Remedy implements feature.Fencer.
func (Feature) Remedy(foreign *networkingv1.NetworkPolicy, _ model.AppliedFence, usual string) string {
	if strings.HasSuffix(foreign.Name, "-ctrl-np") {
		return "the notebook controller writes it and would put it back, so name that controller's namespace under " +
			"notebooks.from in the config, or on OpenShift AI set notebooks.preset to rhoai"
	}
	return usual + ", or admit the same peers under notebooks.from in the config"
}

// Recognize implements feature.Fencer.
func (Feature) Recognize(in *feature.Input, policy *networkingv1.NetworkPolicy) (feature.Fence, bool) {
	key := config.NotebookLabel
	if pods := policy.Spec.PodSelector.MatchExpressions; policy.Name != fenceName(key) && len(pods) == 1 {
		key = pods[0].Key
	}
	if policy.Name != fenceName(key) {
		return feature.Fence{}, false
	}
	return fence(&feature.Desired{}, in, key), true
}

// fence is one for all the pods with a label key, so that it exists before any notebook starts.
func fence(d *feature.Desired, in *feature.Input, key string) feature.Fence {
	pods := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists}
	return feature.Fence{Name: fenceName(key), Pods: pods, Rules: d.Sources(in, in.Config.Notebooks().From...)}
}

// exception is the way in that one notebook has beside the fence's: its auth proxy, or the mesh's gateway. It is owned
// by the Notebook, so that it goes with it even while no daemon runs.
func exception(notebook resource.Object, fence string, port int32, viaMesh bool) netpol.Policy {
	return netpol.Policy{
		Name:        resource.Name(labels.FeatureNotebooks, notebook.GetName()),
		Direction:   model.Ingress,
		Pods:        metav1.LabelSelector{MatchLabels: map[string]string{config.NotebookLabel: notebook.GetName()}},
		Ingress:     []model.IngressRule{{Ports: []model.Port{model.TCP(port)}}},
		ViaGateway:  viaMesh,
		ExceptionTo: fence,
		Owners: []metav1.OwnerReference{{
			APIVersion: Kind.Info().GroupVersion.String(), Kind: Kind.String(),
			Name: notebook.GetName(), UID: notebook.GetUID(), Controller: new(true),
		}},
	}
}
