package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

var (
	rolloutKind          = customKind[rolloutSpec]("argoproj.io", "Rollout", "rollouts")
	deploymentConfigKind = customKind[deploymentConfigSpec]("apps.openshift.io", "DeploymentConfig", "deploymentconfigs")
	virtualMachineKind   = customKind[virtualMachineSpec]("kubevirt.io", "VirtualMachine", "virtualmachines")
)

// A customSpec has those fields of a custom workload's spec that decide what its pods are like.
type customSpec interface{ blueprint(name string) blueprint }

// custom is a workload of a kind that is not built into Kubernetes.
type custom[S customSpec] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              S `json:"spec"`
}

// customKind names no version, since the fields that are read are the same in each.
func customKind[S customSpec](group, name, plural string) resource.Kind {
	return resource.Typed[custom[S]](schema.GroupVersion{Group: group}, plural,
		resource.Descriptor{Name: name, Watch: resource.Never})
}

func (c *custom[S]) blueprint() blueprint { return c.Spec.blueprint(c.Name) }

// DeepCopyObject implements runtime.Object.
func (c *custom[S]) DeepCopyObject() runtime.Object {
	clone := &custom[S]{}
	text, _ := json.Marshal(c) // It came from JSON.
	_ = json.Unmarshal(text, clone)
	return clone
}

// MaxSurge gives how many pods an object may have beyond its replicas while it replaces them, or nil for none.
func MaxSurge(obj resource.Object) *intstr.IntOrString {
	usual := new(intstr.FromString("25%"))
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		if strategy := obj.Spec.Strategy; strategy.Type != appsv1.RecreateDeploymentStrategyType {
			return cmp.Or(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}).MaxSurge, usual)
		}
	case *appsv1.DaemonSet:
		return ptr.Deref(obj.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{}).MaxSurge
	case *custom[rolloutSpec]:
		return cmp.Or(obj.Spec.maxSurge(), usual)
	case *custom[deploymentConfigSpec]:
		if strategy := obj.Spec.Strategy; strategy.Type == "" || strategy.Type == "Rolling" {
			return cmp.Or(strategy.RollingParams.MaxSurge, usual)
		}
	}
	return nil
}

// rolloutSpec is that of an Argo Rollout.
type rolloutSpec struct {
	Replicas    *int32                  `json:"replicas"`
	Selector    metav1.LabelSelector    `json:"selector"`
	Template    *corev1.PodTemplateSpec `json:"template"`
	WorkloadRef *workloadRef            `json:"workloadRef"`
	Strategy    struct {
		Canary struct {
			Stable             podMetadata         `json:"stableMetadata"`
			Canary             podMetadata         `json:"canaryMetadata"`
			MaxSurge           *intstr.IntOrString `json:"maxSurge"`
			TrafficRouting     *struct{}           `json:"trafficRouting"`
			DynamicStableScale bool                `json:"dynamicStableScale"`
			Steps              []struct {
				SetWeight *int32 `json:"setWeight"`
			} `json:"steps"`
		} `json:"canary"`
		BlueGreen *struct {
			Active  podMetadata `json:"activeMetadata"`
			Preview podMetadata `json:"previewMetadata"`
		} `json:"blueGreen"`
	} `json:"strategy"`
}

type podMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// A role is the labels and annotations that a Rollout's pods have for one part of their life.
type role struct {
	name string
	podMetadata
}

func (r role) pod(w *Workload) Pod {
	pod := w.Template
	pod.Name, pod.Foreseen = w.Name+"@"+r.name, true
	pod.Labels, pod.Annotations = merged(pod.Labels, r.Labels), merged(pod.Annotations, r.Annotations)
	return pod
}

func (s rolloutSpec) blueprint(string) blueprint {
	b := blueprint{template: s.Template, replicas: ptr.Deref(s.Replicas, 1), unknown: []string{rolloutHashLabel}}
	if s.WorkloadRef != nil {
		// Until the other object is found, only the selector shows the pods' labels.
		b.borrows, b.template, b.partial = s.WorkloadRef, relabelled(nil, s.Selector.MatchLabels), true
	}
	old, next := role{"stable", s.Strategy.Canary.Stable}, role{"canary", s.Strategy.Canary.Canary}
	if blueGreen := s.Strategy.BlueGreen; blueGreen != nil {
		old, next = role{"active", blueGreen.Active}, role{"preview", blueGreen.Preview}
	}
	if len(old.Labels)+len(old.Annotations)+len(next.Labels)+len(next.Annotations) > 0 {
		b.roles = []role{old, next}
	}
	return b
}

// Argo: where something else than the number of pods divides the traffic, the old pods all stay until the end. With
// dynamicStableScale they stay until the new ones have reached each step's weight.
func (s rolloutSpec) maxSurge() *intstr.IntOrString {
	canary := s.Strategy.Canary
	if s.Strategy.BlueGreen == nil && canary.TrafficRouting == nil {
		return canary.MaxSurge
	}
	var weight, leap int32
	for _, step := range canary.Steps {
		if step.SetWeight != nil && canary.DynamicStableScale {
			weight, leap = *step.SetWeight, max(leap, *step.SetWeight-weight)
		}
	}
	return new(intstr.FromString(fmt.Sprintf("%d%%", max(leap, 100-weight))))
}

// A workloadRef names the object that has a Rollout's template.
type workloadRef struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	ScaleDown string `json:"scaleDown"`
}

func (r *workloadRef) owner() owner { return owner{r.Kind, r.Name} }

// withBorrowed fills in another object's template. idle means that the other is not meant to keep pods of its own.
func (b blueprint) withBorrowed(cluster model.Cluster, namespace string) (_ blueprint, idle bool) {
	for _, kind := range []resource.Kind{resource.Deployment, resource.ReplicaSet} {
		if b.borrows == nil || b.borrows.Kind != kind.String() {
			continue
		}
		if obj := cluster.Get(resource.Ref{Kind: kind, Namespace: namespace, Name: b.borrows.Name}); obj != nil {
			b.template, b.partial = Template(obj), false
			return b, Replicas(obj) == 0 || cmp.Or(b.borrows.ScaleDown, "never") != "never"
		}
	}
	return b, false
}

// deploymentConfigSpec is that of OpenShift's DeploymentConfig.
type deploymentConfigSpec struct {
	Replicas *int32                  `json:"replicas"`
	Template *corev1.PodTemplateSpec `json:"template"`
	Strategy struct {
		Type          string `json:"type"`
		RollingParams struct {
			MaxSurge *intstr.IntOrString `json:"maxSurge"`
		} `json:"rollingParams"`
	} `json:"strategy"`
}

func (s deploymentConfigSpec) blueprint(name string) blueprint {
	template := cmp.Or(s.Template, &corev1.PodTemplateSpec{})
	return blueprint{
		template: relabelled(template, template.Labels, map[string]string{deploymentConfigLabel: name}),
		replicas: ptr.Deref(s.Replicas, 1), unknown: []string{deploymentLabel},
	}
}

// machineInstance is the kind that stands between a VirtualMachine and its pod, and has the machine's name.
const machineInstance = "VirtualMachineInstance"

// virtualMachineSpec is that of KubeVirt's VirtualMachine, which runs in one pod.
type virtualMachineSpec struct {
	Running     *bool  `json:"running"`
	RunStrategy string `json:"runStrategy"`
	Template    struct {
		Metadata podMetadata `json:"metadata"`
		Spec     struct {
			Hostname string `json:"hostname"`
			Domain   struct {
				Devices struct {
					Interfaces []struct {
						Ports []struct {
							Name     string          `json:"name"`
							Port     int32           `json:"port"`
							Protocol corev1.Protocol `json:"protocol"`
						} `json:"ports"`
					} `json:"interfaces"`
				} `json:"devices"`
			} `json:"domain"`
		} `json:"spec"`
	} `json:"template"`
}

func (s virtualMachineSpec) blueprint(name string) blueprint {
	compute := corev1.Container{Name: "compute"}
	for _, device := range s.Template.Spec.Domain.Devices.Interfaces {
		for _, p := range device.Ports {
			compute.Ports = append(compute.Ports,
				corev1.ContainerPort{Name: p.Name, ContainerPort: p.Port, Protocol: p.Protocol})
		}
	}
	// KubeVirt: a host's name has no dot.
	hostname, _, _ := strings.Cut(cmp.Or(s.Template.Spec.Hostname, name), ".")
	b := blueprint{partial: true, unknown: []string{machineUIDLabel}, template: &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Annotations: s.Template.Metadata.Annotations,
			Labels: merged(s.Template.Metadata.Labels, map[string]string{
				"kubevirt.io": "virt-launcher", "vm.kubevirt.io/name": hostname, "vmi.kubevirt.io/id": name,
			}),
		},
		Spec: corev1.PodSpec{Hostname: hostname, Containers: []corev1.Container{compute}},
	}}
	if ptr.Deref(s.Running, s.RunStrategy != "" && s.RunStrategy != "Halted") {
		b.replicas = 1
	}
	return b
}
