package platform

import (
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// showing reads a cluster that has one object, under every sign of that name.
func showing(name string, obj metav1.Object) func(Sign) (metav1.Object, error) {
	return func(sign Sign) (metav1.Object, error) {
		if sign.Name != name {
			return nil, nil
		}
		return obj, nil
	}
}

func TestASignCountsOnlyAsItsRowSays(t *testing.T) {
	agents := func(key string, hostNetwork bool) *appsv1.Deployment {
		return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{key: "konnectivity-agent"}},
			Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{HostNetwork: hostNetwork}},
		}}
	}
	scheduled := func(nodes int32) *appsv1.DaemonSet {
		return &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: nodes}}
	}
	managed := &metav1.ObjectMeta{Labels: map[string]string{"kubernetes.azure.com/managedby": "aks"}}
	for what, c := range map[string]struct {
		name string
		obj  metav1.Object
		want []Name
	}{
		"a DaemonSet that runs":         {"gke-metadata-server", scheduled(3), []Name{"gke"}},
		"one that selects no node":      {"gke-metadata-server", scheduled(0), nil},
		"one from a file":               {"canal", &appsv1.DaemonSet{}, []Name{"calico", "flannel"}},
		"agents with AKS's label":       {"konnectivity-agent", agents("app", false), []Name{"aks"}},
		"agents with anyone's label":    {"konnectivity-agent", agents("k8s-app", false), nil},
		"agents on the host's network":  {"konnectivity-agent", agents("app", true), nil},
		"kube-system with AKS's label":  {"kube-system", managed, []Name{"aks"}},
		"kube-system without the label": {"kube-system", &metav1.ObjectMeta{}, nil},
	} {
		if got := Detect(Detection{}, showing(c.name, c.obj)).Names; !slices.Equal(got, c.want) {
			t.Errorf("%s: detected %v, want %v", what, got, c.want)
		}
	}
}

func TestAFailedReadKeepsWhatWasKnownAndAnAbsentSignDoesNot(t *testing.T) {
	known := Detect(Detection{}, showing("aws-node", &appsv1.DaemonSet{}))
	blind := Detect(known, func(Sign) (metav1.Object, error) { return nil, errors.New("forbidden") })
	if !slices.Equal(blind.Names, []Name{"aws-vpc-cni"}) || len(blind.Unread) != len(Signs()) {
		t.Errorf("with no sign readable, got %+v", blind)
	}
	if gone := Detect(blind, showing("", nil)); len(gone.Names)+len(gone.Found)+len(gone.Unread) > 0 {
		t.Errorf("with every sign absent, got %+v", gone)
	}
}

func TestNamingAPlatformOpensNoIdentityAgentThatDoesNotRun(t *testing.T) {
	if rules := (Detection{}).Traits(Names()).Identity; len(rules) > 0 {
		t.Errorf("opened %v", rules)
	}
	running := Detect(Detection{}, showing("gke-metadata-server", &appsv1.DaemonSet{}))
	if len(running.Traits([]Name{"gke"}).Identity) == 0 || len(running.Traits([]Name{"eks"}).Identity) > 0 {
		t.Error("GKE's metadata server should be opened under gke, and under no other name")
	}
}
