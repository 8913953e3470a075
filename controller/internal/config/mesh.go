package config

import (
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

func readMesh(e entry) *Mesh {
	o := e.object("namespace", "enabled", "controlPlane", "mode", "revision", "networkMode", "memberTraffic",
		"ingress", "egress", "templates", "omitKeys", "namespaceLabels", "networkAttachment", "kiali")
	namespace := o.require("namespace", "say where the control plane runs, such as istio-system").name(namespaceName())
	m := &Mesh{
		Namespace:    namespace,
		Enabled:      o.get("enabled").boolean(true),
		ControlPlane: o.get("controlPlane").name(objectName("Deployment name")),
		Mode:         oneOf(o.get("mode"), ModeSidecar, ModeSidecar, ModeAmbient, ModeNone),
		Revision:     o.get("revision").name(labelName("revision")),
		NetworkMode: oneOf(o.get("networkMode"), NetworkAuto,
			NetworkAuto, NetworkPolicy, NetworkMultitenant, NetworkNone),
		MemberTraffic:     oneOf(o.get("memberTraffic"), TrafficAll, TrafficAll, TrafficTenant),
		Ingress:           o.get("ingress").rules(ruleKind{to: true}),
		Egress:            o.get("egress").rules(ruleKind{}),
		Templates:         *canonical(selector.In(labels.MeshTemplate, e.key)),
		OmitKeys:          o.get("omitKeys").patterns(keyPattern()),
		NamespaceLabels:   o.get("namespaceLabels").namespaceLabels().over(nil),
		NetworkAttachment: o.get("networkAttachment").name(objectName("NetworkAttachmentDefinition name")),
		Kiali:             readKiali(o.get("kiali"), namespace),
		KialiByDefault:    !o.get("kiali").present(),
	}
	if templates := o.get("templates").selector(); templates != nil {
		if len(selector.Requirements(*templates)) == 0 {
			o.get("templates").fail("would copy every RoleBinding and NetworkPolicy of the control plane; select by a label")
		}
		m.Templates = *templates
	}
	return m
}

func readKiali(v value, namespace string) ObjectName {
	if v.isKeyword("none") {
		return ObjectName{}
	}
	if !v.present() {
		return ObjectName{Namespace: namespace, Name: "kiali"}
	}
	return v.qualifiedName(namespaceName(), objectName("Kiali name"), namespace)
}
