package evidence

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const gapNoRouter = "no router was found in openshift-ingress for these, so add its Deployment, or allow it by hand"

var openShiftRouteKind = schema.GroupKind{Group: "route.openshift.io", Kind: "Route"}

type openShiftRoute struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		To                corev1.LocalObjectReference   `json:"to"`
		AlternateBackends []corev1.LocalObjectReference `json:"alternateBackends"`
		Port              struct {
			TargetPort intstr.IntOrString `json:"targetPort"`
		} `json:"port"`
	} `json:"spec"`
	Status struct {
		Ingress []struct {
			RouterName string `json:"routerName"`
		} `json:"ingress"`
	} `json:"status"`
}

// openShiftRoutes shows that OpenShift's routers call a Route's backends.
type openShiftRoutes struct{}

func (openShiftRoutes) kinds() []schema.GroupKind { return []schema.GroupKind{openShiftRouteKind} }

func (openShiftRoutes) find(f *finder) {
	routers := map[string][]Party{}
	for _, w := range f.workloads["openshift-ingress"] {
		if name := w.Template.Labels[routerLabel]; name != "" {
			routers[name] = append(routers[name], podsOf(w))
		}
	}
	for _, route := range decode[openShiftRoute](f, openShiftRouteKind) {
		var from []Party
		for _, status := range route.Status.Ingress {
			from = append(from, routers[status.RouterName]...)
		}
		if len(route.Status.Ingress) == 0 {
			from = routers["default"]
		}
		e := Evidence{openShiftRouteKind.Kind, nameOf(route)}
		if len(from) == 0 {
			f.lost(route.Namespace, gapNoRouter, e)
			continue
		}
		// API: a name is that of the Service's port, but a number is the pods'.
		port := route.Spec.Port.TargetPort
		for _, to := range append(route.Spec.AlternateBackends, route.Spec.To) {
			f.needBackend(from, backend{route.Namespace, to.Name, port, port.IntVal != 0}, e)
		}
	}
}
