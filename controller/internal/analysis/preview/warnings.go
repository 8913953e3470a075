package preview

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func (c *comparison) warn(namespace string, reason model.Reason, format string, args ...any) {
	c.Warnings.add(namespace, model.Warning(reason, format, args...))
}

func (c *comparison) addWarnings(edits []rehearsal.Edit) {
	for _, need := range c.Broken {
		c.warnOfBackend(need)
	}
	c.warnOfAdmission(edits)
	for _, e := range edits {
		switch after := e.After.(type) {
		case *appsv1.StatefulSet, *appsv1.Deployment:
			if e.Before != nil && !equality.Semantic.DeepEqual(inventory.Template(e.Before), inventory.Template(after)) {
				c.warn(e.Ref.Namespace, "BrokerRestart", "%s would be restarted, and its clients would have to reconnect; "+
					"apply the change when that is acceptable", e.Ref)
			}
		}
	}
}

// warnOfBackend warns if a broken connection is the API server's to a webhook or an aggregated API.
func (c *comparison) warnOfBackend(need *evidence.Need) {
	for _, e := range need.Evidence {
		if e.Kind == evidence.KindWebhook || e.Kind == evidence.KindAPIService {
			c.warn(need.To.Namespace, "BackendCutOff", "the API server would no longer reach %s; %s",
				e.Detail, c.backendRemedy(need))
		}
	}
}

// backendRemedy names the list of rules that belongs to whatever shuts the backend in.
func (c *comparison) backendRemedy(need *evidence.Need) string {
	namespace := c.future.Objects.Namespace(need.To.Namespace)
	intent := labels.Parse(namespace.Labels, nil)
	pods := edit.Scalar(inventory.NamingLabels(need.To.Pods, nil).String())
	why, peer, rule := "", "apiServer: true", "{apiServer: true}"
	if c.future.View.Platform.CallersUnknown() {
		why, peer = "on this platform no rule can name where its calls come from, so ", "any: true"
		rule = fmt.Sprintf("{any: true, to: %s, ports: [%d]}", pods, need.Port.Number)
	}
	applied, _ := model.ParseApplied(namespace) // A record that cannot be read is among the problems.
	switch fenced := netpol.FenceOver(metav1.LabelSelector{MatchLabels: need.To.Pods[0].Labels}, applied.Fences) != ""; {
	case fenced:
		return fmt.Sprintf("%sadd {from: {%s}, to: {namespace: %s, podSelector: %s}, ports: [%d]} to connections.allow",
			why, peer, edit.Scalar(namespace.Name), pods, need.Port.Number)
	case c.future.Objects.Get(resource.Ref{
		Kind: resource.NetworkPolicy, Namespace: namespace.Name, Name: tenant.IngressWall,
	}) != nil:
		return why + "add " + rule + " to the tenant's network.ingress"
	case intent.Mesh != "":
		return why + "add " + rule + " to meshes." + intent.Mesh + ".ingress"
	}
	return "admit it in the policy that refuses it"
}
