// Package notebook fences the Kubeflow and Open Data Hub notebooks that run in a namespace.
package notebook

import (
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Wish gives what the notebooks label asks for.
func Wish(in *model.Input) *model.Wish {
	w := &model.Wish{Feature: labels.FeatureNotebooks}
	if in.Intent.Notebooks {
		w.Summary, w.Walled = "notebooks", true
		for _, key := range in.Config.Notebooks.PodLabels {
			w.Fences = append(w.Fences, fence(w, in, key))
		}
	} else if !in.Applied.Has(labels.FeatureNotebooks) {
		return w
	}
	// The doors stay for as long as the fence does, so that a notebook which outlives the label can still be used.
	name := fenceName(config.NotebookLabel)
	if !w.Knows(in, model.Notebook, "opening each notebook's proxy") {
		keepDoors(w, in, name)
		return w
	}
	for _, notebook := range in.Here(model.Notebook) {
		// No pod can carry a name that is too long for a label.
		if notebook.GetDeletionTimestamp() != nil || len(validation.IsValidLabelValue(notebook.GetName())) > 0 {
			continue
		}
		// Open Data Hub reads the annotation this way, and takes what it cannot parse for false.
		meshed, _ := strconv.ParseBool(notebook.GetAnnotations()[model.NotebookMeshAnnotation])
		switch settings := in.Config.Notebooks; {
		case meshed:
			w.Policies = append(w.Policies, door(notebook, name, settings.Port, true))
		case settings.ProxyPort != 0:
			w.Policies = append(w.Policies, door(notebook, name, settings.ProxyPort, false))
		}
	}
	return w
}

// keepDoors wishes for the notebooks' policies as they stand, for when it is not known which notebooks there are.
func keepDoors(w *model.Wish, in *model.Input, fence string) {
	for _, owned := range in.Owned(labels.FeatureNotebooks) {
		policy, ok := owned.Object.(*networkingv1.NetworkPolicy)
		_, isFence := in.Applied.Fence(owned.Object.GetName())
		if ok && len(policy.OwnerReferences) > 0 && len(policy.Spec.Ingress) > 0 && !isFence {
			standing := model.AsWished(policy)
			// The rule after the first is the tunnel's, which the planner adds again.
			standing.Within, standing.Owners, standing.Ingress = fence, policy.OwnerReferences, policy.Spec.Ingress[:1]
			w.Policies = append(w.Policies, standing)
		}
	}
}

// fenceName differs for each pod label, so that an earlier label's fence can stay over its pods. The empty part keeps
// it apart from the policy of any Notebook, whose name cannot start with a hyphen.
func fenceName(key string) string {
	if key == config.NotebookLabel {
		return model.Name(labels.FeatureNotebooks)
	}
	return model.Name(labels.FeatureNotebooks, "", model.Hash(key))
}

// Recognize reports whether a policy that is not on record can be a fence of notebooks, and gives that with every rule
// that it may be trusted with.
func Recognize(in *model.Input, policy *networkingv1.NetworkPolicy) (model.Fence, bool) {
	key := config.NotebookLabel
	if pods := policy.Spec.PodSelector.MatchExpressions; policy.Name != fenceName(key) && len(pods) == 1 {
		key = pods[0].Key
	}
	if policy.Name != fenceName(key) {
		return model.Fence{}, false
	}
	return fence(&model.Wish{}, in, key), true
}

// fence is one for all the pods with a label key, so that it stands before any notebook starts.
func fence(w *model.Wish, in *model.Input, key string) model.Fence {
	fence := model.Fence{
		Name: fenceName(key), Pods: metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists},
	}
	if in.Config == nil {
		return fence
	}
	for _, rule := range in.Config.Notebooks.From {
		if peers, ok := w.Peers(in.Environment, rule); ok {
			fence.Rules = append(fence.Rules, model.IngressRule{From: peers, Ports: rule.Ports})
		}
	}
	return fence
}

// door is the way in that one notebook has beside the fence's: its auth proxy, or the mesh's gateway. It is owned by
// the Notebook, so that it goes with it even while no daemon runs.
func door(notebook model.Object, fence string, port int32, viaMesh bool) model.Policy {
	return model.Policy{
		Name:      model.Name(labels.FeatureNotebooks, notebook.GetName()),
		Direction: model.Ingress,
		Pods:      metav1.LabelSelector{MatchLabels: map[string]string{config.NotebookLabel: notebook.GetName()}},
		Ingress:   []model.IngressRule{{Ports: []model.Port{model.TCP(port)}}},
		ViaMesh:   viaMesh,
		Within:    fence,
		Owners: []metav1.OwnerReference{{
			APIVersion: model.Notebook.Info().GroupVersion.String(), Kind: model.Notebook.String(),
			Name: notebook.GetName(), UID: notebook.GetUID(), Controller: new(true),
		}},
	}
}
