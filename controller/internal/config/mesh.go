package config

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
)

func defaultTemplates(mesh string) metav1.LabelSelector {
	return *canonical(in(labels.MeshTemplate, mesh))
}

func readKiali(v value, namespace string) ObjectName {
	if v.says("none") {
		return ObjectName{}
	}
	return v.qualifiedName(objectName("Kiali name"), ObjectName{Namespace: namespace, Name: "kiali"})
}

func readMeshes(v value) map[string]*Mesh {
	meshes := map[string]*Mesh{}
	for _, e := range v.entries() {
		labelName("mesh name").check(e.value, e.key)
		meshes[e.key] = readMesh(e)
	}
	return meshes
}

func readMesh(e entry) *Mesh {
	o := e.object("namespace", "enabled", "controlPlane", "mode", "revision", "networkMode", "memberTraffic",
		"ingress", "egress", "templates", "omitKeys", "namespaceLabels", "networkAttachment", "kiali")
	namespace := o.require("namespace", "name the control plane's, such as istio-system").name(namespaceName())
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
		Templates:         defaultTemplates(e.key),
		OmitKeys:          o.get("omitKeys").patterns(keyPattern()),
		NamespaceLabels:   o.get("namespaceLabels").namespaceLabels().over(nil),
		NetworkAttachment: o.get("networkAttachment").name(objectName("NetworkAttachmentDefinition name")),
		Kiali:             readKiali(o.get("kiali"), namespace),
		KialiByDefault:    !o.get("kiali").present(),
	}
	if templates := o.get("templates").selector(); templates != nil {
		if len(requirements(templates)) == 0 {
			o.get("templates").fail("would copy every RoleBinding and NetworkPolicy of the control plane; name a label")
		}
		m.Templates = *templates
	}
	return m
}
