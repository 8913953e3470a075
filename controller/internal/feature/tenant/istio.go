package tenant

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// othersLabel gives a label of the Namespace, unless hedgerow set it. Where it did, the mesh has policies of its own.
func (t tenancy) othersLabel(key string) string {
	if _, applied := t.in.Applied.Labels[key]; applied {
		return ""
	}
	return t.in.Namespace.Labels[key]
}

func (t tenancy) ambient() bool { return t.othersLabel(model.DataplaneLabel) == model.Ambient }

// probes admits the kubelet's probes where someone else has turned ambient mode on.
func (t tenancy) probes() []model.IngressRule {
	if !t.ambient() {
		return nil
	}
	return []model.IngressRule{model.Probes()}
}

// istiod keeps the way to Istio's control plane where someone else's label brings sidecars, or waypoints. Nothing says
// which namespace that runs in, so any will do but a tenant's.
func (t tenancy) istiod() []model.EgressRule {
	injection := t.othersLabel(model.InjectionLabel)
	if injection != "enabled" && (injection != "" || t.othersLabel(model.RevisionLabel) == "") && !t.ambient() {
		return nil
	}
	untenanted := model.Selecting(
		metav1.LabelSelectorRequirement{Key: labels.Tenant, Operator: metav1.LabelSelectorOpDoesNotExist})
	rule := model.Istiod(model.NamespaceNamed(model.IstioRoot), model.Peer{NamespaceSelector: &untenanted})
	return []model.EgressRule{rule}
}
