package resource

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/labels"
)

// The two ConfigMaps in the daemon's namespace.
const (
	ConfigName = "hedgerow-config"
	StateName  = "hedgerow-state"
)

// DefaultBudget is the usual Descriptor.Budget for a kind that tenants may write.
const DefaultBudget = 16 << 20

var coreV1, appsV1 = corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion

// Namespace is the kind that keys are named after. Team spaces are also listed under their team, and a tenant's
// namespaces under its TenantScope, so that a plan finds them without a look at any other.
var Namespace = Typed[corev1.Namespace](coreV1, "namespaces", Descriptor{
	ClusterScoped: true, PerNamespace: true,
	Hooks: &Hooks{Scopes: func(obj Object) (scopes []string) {
		if team := Label(obj, labels.Team); team != "" && Label(obj, labels.Space) == labels.SpaceTeam {
			scopes = append(scopes, team)
		}
		if tenant := Label(obj, labels.Tenant); tenant != "" {
			scopes = append(scopes, TenantScope(tenant))
		}
		return scopes
	}},
})

// TenantScope gives the scope of a tenant's namespaces. No team's name has a slash.
func TenantScope(tenant string) string { return "tenant/" + tenant }

// The kinds that any feature may own. A feature describes further ones in its own package.
var (
	NetworkPolicy = Typed[networkingv1.NetworkPolicy](networkingv1.SchemeGroupVersion, "networkpolicies", Descriptor{
		Ownership: ByName, Phase: PhasePolicy, ReadsOthers: true, Budget: 3 * DefaultBudget,
		Hooks: withSpec(func(p *networkingv1.NetworkPolicy) *networkingv1.NetworkPolicySpec { return &p.Spec }, Hooks{
			Stub: func(obj, stub Object) {
				from, to := &obj.(*networkingv1.NetworkPolicy).Spec, &stub.(*networkingv1.NetworkPolicy).Spec
				if to.PolicyTypes = from.PolicyTypes; strings.HasPrefix(obj.GetName(), NamePrefix) {
					to.PodSelector = ifLight(from.PodSelector)
				}
			},
		}),
	})
	CiliumPolicy = CiliumPolicyNamed(NamePrefix + "tenant")
	LimitRange   = Typed[corev1.LimitRange](coreV1, "limitranges", Descriptor{
		Ownership: ByName, Phase: PhaseDefaults, Budget: DefaultBudget,
		Hooks: withSpec(func(r *corev1.LimitRange) *corev1.LimitRangeSpec { return &r.Spec }, Hooks{
			SameContent: sameLimits,
		}),
	})
	ResourceQuota = Typed[corev1.ResourceQuota](coreV1, "resourcequotas", Descriptor{
		Ownership: ByName, Phase: PhaseQuota, Budget: DefaultBudget,
		Hooks: withSpec(func(q *corev1.ResourceQuota) *corev1.ResourceQuotaSpec { return &q.Spec }, Hooks{
			SameContent: sameQuota,
			Updatable: func(from, to Object) bool {
				return slices.Equal(from.(*corev1.ResourceQuota).Spec.Scopes, to.(*corev1.ResourceQuota).Spec.Scopes)
			},
			Trim: inPlace(trimQuota),
			Stub: func(obj, stub Object) {
				stub.(*corev1.ResourceQuota).Spec.Scopes = ifLight(obj.(*corev1.ResourceQuota).Spec.Scopes)
			},
		}),
	})
	RoleBinding = Typed[rbacv1.RoleBinding](rbacv1.SchemeGroupVersion, "rolebindings", Descriptor{
		Ownership: ByName, Phase: PhaseAccess, ReadsOthers: true, Budget: DefaultBudget,
		Hooks: &Hooks{
			Content: func(obj Object) Content {
				binding := obj.(*rbacv1.RoleBinding)
				return &rbacv1.RoleBinding{RoleRef: binding.RoleRef, Subjects: binding.Subjects}
			},
			Updatable: func(from, to Object) bool {
				return from.(*rbacv1.RoleBinding).RoleRef == to.(*rbacv1.RoleBinding).RoleRef
			},
			Stub: func(obj, stub Object) {
				stub.(*rbacv1.RoleBinding).RoleRef = ifLight(obj.(*rbacv1.RoleBinding).RoleRef)
			},
		},
	})
)

// The kinds from which the config, the addresses and the platform are known.
var (
	Config = Typed[corev1.ConfigMap](coreV1, "configmaps", Descriptor{AtHome: true, Only: ConfigName})
	State  = Typed[corev1.ConfigMap](coreV1, "configmaps", Descriptor{AtHome: true, Only: StateName})
	// Archive holds the accepted configs, and the health record of a rollout.
	Archive = Typed[corev1.ConfigMap](coreV1, "configmaps", Descriptor{AtHome: true, Selector: labels.Archive + "=true"})
	// Ledger holds, for one tenant, what each of its namespaces has been granted.
	Ledger = Typed[corev1.ConfigMap](coreV1, "configmaps",
		Descriptor{AtHome: true, Selector: labels.Ledger + "=true", ByReference: true})

	APIServerService    = service(Descriptor{Namespace: metav1.NamespaceDefault, Only: "kubernetes"})
	DNSService          = service(Descriptor{Namespace: metav1.NamespaceSystem, Selector: "k8s-app in (kube-dns,coredns)"})
	OpenShiftDNSService = service(Descriptor{Namespace: "openshift-dns", Only: "dns-default"})
	// The API server keeps its addresses in the slice of this name. Anyone who may write there can label another.
	APIServerEndpoints = Typed[discoveryv1.EndpointSlice](discoveryv1.SchemeGroupVersion, "endpointslices",
		Descriptor{Namespace: metav1.NamespaceDefault, Only: "kubernetes"})

	Definition = Typed[metav1.PartialObjectMetadata](schema.GroupVersion{Group: "apiextensions.k8s.io", Version: "v1"},
		"customresourcedefinitions", Descriptor{
			Name: "CustomResourceDefinition", ClusterScoped: true,
			Hooks: &Hooks{Trim: func(obj Object) Object { return Bare(&metav1.PartialObjectMetadata{}, obj) }},
		})
	OpenShiftNetwork = Custom("config.openshift.io", "v1", "Network", "networks",
		Descriptor{ClusterScoped: true, Only: "cluster"})
	NamedDeployment  = namedDeployment("")
	SystemDeployment = namedDeployment(metav1.NamespaceSystem)
	SystemDaemonSet  = Typed[appsv1.DaemonSet](appsV1, "daemonsets",
		Descriptor{Watch: WhenNamed, ByReference: true, Hooks: &Hooks{Trim: inPlace(trimDaemonSet)}})
)

// workloadsGrant gives the rights on the kinds that hedgerow may restart or apply.
const workloadsGrant = "apply manifests/components/restart for restarts alone, or manifests/components/workloads " +
	"for managed workloads too (in the chart: restart.enabled, workloads.enabled)"

// The kinds that are never watched. Only the commands read those from DaemonSet on.
var (
	Pod         = Typed[corev1.Pod](coreV1, "pods", Descriptor{Watch: Never, Hooks: &Hooks{Trim: trimPod}})
	Event       = Typed[corev1.Event](coreV1, "events", Descriptor{Watch: Never})
	StatefulSet = Typed[appsv1.StatefulSet](appsV1, "statefulsets", Descriptor{Watch: Never, Grant: workloadsGrant})
	Deployment  = Typed[appsv1.Deployment](appsV1, "deployments", Descriptor{Watch: Never, Grant: workloadsGrant})
	Service     = Typed[corev1.Service](coreV1, "services", Descriptor{Watch: Never, Grant: workloadsGrant})
	ConfigMap   = Typed[corev1.ConfigMap](coreV1, "configmaps", Descriptor{Watch: Never, Grant: workloadsGrant})

	DaemonSet             = Typed[appsv1.DaemonSet](appsV1, "daemonsets", Descriptor{Watch: Never})
	ReplicaSet            = Typed[appsv1.ReplicaSet](appsV1, "replicasets", Descriptor{Watch: Never})
	ReplicationController = Typed[corev1.ReplicationController](coreV1, "replicationcontrollers", Descriptor{Watch: Never})
	Job                   = Typed[batchv1.Job](batchv1.SchemeGroupVersion, "jobs", Descriptor{Watch: Never})
	CronJob               = Typed[batchv1.CronJob](batchv1.SchemeGroupVersion, "cronjobs", Descriptor{Watch: Never})
)

// Core lists the kinds of this package that are watched.
func Core() []Kind {
	return []Kind{
		Namespace, NetworkPolicy, CiliumPolicy, LimitRange, ResourceQuota, RoleBinding,
		Config, State, Archive, Ledger, APIServerService, APIServerEndpoints, DNSService, OpenShiftDNSService,
		Definition, NamedDeployment, SystemDaemonSet, SystemDeployment, OpenShiftNetwork,
	}
}

// Unwatched lists the others.
func Unwatched() []Kind {
	return []Kind{
		Pod, StatefulSet, Deployment, Service, ConfigMap, Event, DaemonSet, ReplicaSet, ReplicationController, Job, CronJob,
	}
}

// CiliumPolicyNamed gives the kind of the CiliumNetworkPolicies of one name, since the daemon may read no others.
func CiliumPolicyNamed(name string) Kind {
	return Custom("cilium.io", "v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies", Descriptor{
		Ownership: ByName, Phase: PhaseMirror, Only: name, Budget: DefaultBudget,
		Hooks: &Hooks{Trim: WithoutStatus},
	})
}

func service(d Descriptor) Kind {
	d.Hooks = &Hooks{Trim: inPlace(func(s *corev1.Service) { s.Status = corev1.ServiceStatus{} })}
	return Typed[corev1.Service](coreV1, "services", d)
}

func namedDeployment(namespace string) Kind {
	return Typed[appsv1.Deployment](appsV1, "deployments",
		Descriptor{Watch: WhenNamed, ByReference: true, Namespace: namespace, Hooks: &Hooks{Trim: inPlace(trimDeployment)}})
}

func inPlace[O Object](trim func(O)) func(Object) Object {
	return func(obj Object) Object {
		trim(obj.(O))
		return obj
	}
}

// WithoutStatus trims a custom object.
func WithoutStatus(obj Object) Object {
	delete(obj.(*unstructured.Unstructured).Object, "status")
	return obj
}

// trimQuota keeps the status of only the keys that come from a budget. Any other changes with each pod, to no purpose.
func trimQuota(q *corev1.ResourceQuota) {
	keys := strings.Fields(q.Annotations[labels.Budget])
	budgeted := func(key corev1.ResourceName) bool { return slices.Contains(keys, string(key)) }
	q.Status = corev1.ResourceQuotaStatus{Hard: Pick(q.Status.Hard, budgeted), Used: Pick(q.Status.Used, budgeted)}
}

// trimDeployment keeps what tells whether it is available and has rolled out, and which pods it runs.
func trimDeployment(d *appsv1.Deployment) {
	small := Bare(&appsv1.Deployment{Status: appsv1.DeploymentStatus{
		ObservedGeneration: d.Status.ObservedGeneration, Replicas: d.Status.Replicas,
		UpdatedReplicas: d.Status.UpdatedReplicas, AvailableReplicas: min(d.Status.AvailableReplicas, 1),
	}}, d)
	small.Generation, small.Spec.Selector = d.Generation, d.Spec.Selector
	small.Spec.Template.Spec.HostNetwork = d.Spec.Template.Spec.HostNetwork
	*d = *small
}

// trimDaemonSet keeps what tells whether it runs on any node.
func trimDaemonSet(d *appsv1.DaemonSet) {
	*d = *Bare(&appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{
		ObservedGeneration:     min(d.Status.ObservedGeneration, 1),
		DesiredNumberScheduled: min(d.Status.DesiredNumberScheduled, 1),
	}}, d)
}

// trimPod keeps what tells which fence a pod is behind, since when, and what runs it.
func trimPod(obj Object) Object {
	small := Bare(&corev1.Pod{Status: corev1.PodStatus{Phase: obj.(*corev1.Pod).Status.Phase}}, obj)
	small.Labels = obj.GetLabels()
	if controller := metav1.GetControllerOf(obj); controller != nil {
		small.OwnerReferences = []metav1.OwnerReference{*controller}
	}
	return small
}
