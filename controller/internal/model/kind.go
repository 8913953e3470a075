// Package model holds the types that the planner, the features and the write path share: the view that a plan reads,
// what a feature wishes for, and the changes and problems that come out.
package model

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/labels"
)

// Object is a Kubernetes object: typed for a built-in kind, unstructured for an optional one.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a set of objects that hedgerow reads or writes. One API kind can make several, told apart by a selector.
type Kind uint8

// The kinds. Those that hedgerow owns are written in this order, and removed in the reverse.
const (
	Namespace Kind = iota
	NetworkPolicy
	CiliumPolicy
	LimitRange
	ResourceQuota
	RoleBinding
	NetworkAttachment
	PodDefault

	Config
	State
	APIServerService
	APIServerEndpoints
	DNSService
	OpenShiftDNSService

	Definition
	ControlPlane
	SystemDaemonSet
	SystemDeployment
	Kiali
	OpenShiftNetwork
	ClusterNetwork
	NetNamespace
	WorkloadSource
	Notebook
	PodSetting

	Pod
	StatefulSet
	Deployment
	Service
	ConfigMap
	Event

	DaemonSet
	ReplicaSet
	ReplicationController
	Job
	CronJob

	kindCount
)

// Watch says how a kind's objects come to be known.
type Watch uint8

// The ways to watch a kind.
const (
	// Always is for built-in kinds.
	Always Watch = iota
	// WhenDefined is for kinds that a CustomResourceDefinition may bring, and take away again.
	WhenDefined
	// WhenNamed is for kinds of which only some objects are watched: those that the config names, and Signs.
	WhenNamed
	// Never is for kinds that are only read live.
	Never
)

// Ownership says how hedgerow tells its own objects of a kind from other people's.
type Ownership uint8

// The ways to own an object.
const (
	NotOwned Ownership = iota
	// ByName means that a name with NamePrefix is hedgerow's, whatever the labels say.
	ByName
	// ByLabel is for kinds whose names carry meaning.
	ByLabel
)

// KindInfo describes a kind.
type KindInfo struct {
	GroupVersion  schema.GroupVersion
	Name          string
	Resource      string
	ClusterScoped bool
	Watch         Watch
	Ownership     Ownership
	// OptIn means that the right to get and write the kind comes with WorkloadsComponent.
	OptIn bool

	// These narrow the set. AtHome means in the daemon's own namespace.
	AtHome    bool
	Namespace string
	Only      string // an object's name
	Selector  string

	qualified string
	empty     func() Object // nil for a kind with no Go type
}

var kinds = [kindCount]KindInfo{
	Namespace:     core[corev1.Namespace]("Namespace", "namespaces", KindInfo{ClusterScoped: true}),
	LimitRange:    core[corev1.LimitRange]("LimitRange", "limitranges", KindInfo{Ownership: ByName}),
	ResourceQuota: core[corev1.ResourceQuota]("ResourceQuota", "resourcequotas", KindInfo{Ownership: ByName}),
	NetworkPolicy: typed[networkingv1.NetworkPolicy](networkingv1.SchemeGroupVersion, "NetworkPolicy",
		"networkpolicies", KindInfo{Ownership: ByName}),
	RoleBinding: typed[rbacv1.RoleBinding](rbacv1.SchemeGroupVersion, "RoleBinding", "rolebindings",
		KindInfo{Ownership: ByName}),

	Config:              configMap(KindInfo{AtHome: true, Only: ConfigName}),
	State:               configMap(KindInfo{AtHome: true, Only: StateName}),
	APIServerService:    service(KindInfo{Namespace: metav1.NamespaceDefault, Only: "kubernetes"}),
	DNSService:          service(KindInfo{Namespace: metav1.NamespaceSystem, Selector: "k8s-app in (kube-dns,coredns)"}),
	OpenShiftDNSService: service(KindInfo{Namespace: "openshift-dns", Only: "dns-default"}),
	APIServerEndpoints: typed[discoveryv1.EndpointSlice](discoveryv1.SchemeGroupVersion, "EndpointSlice",
		// The API server keeps its addresses in this one. Anyone who may write in that namespace can label another.
		"endpointslices", KindInfo{Namespace: metav1.NamespaceDefault, Only: "kubernetes"}),

	Definition: typed[metav1.PartialObjectMetadata](schema.GroupVersion{Group: "apiextensions.k8s.io", Version: "v1"},
		"CustomResourceDefinition", "customresourcedefinitions", KindInfo{ClusterScoped: true}),
	NetworkAttachment: optional("k8s.cni.cncf.io", "v1", "NetworkAttachmentDefinition", "network-attachment-definitions",
		KindInfo{Ownership: ByLabel}),
	CiliumPolicy: optional("cilium.io", "v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies",
		KindInfo{Ownership: ByName, Only: NamePrefix + "tenant"}),
	PodDefault: optional("kubeflow.org", "v1alpha1", "PodDefault", "poddefaults", KindInfo{Ownership: ByLabel}),
	Notebook:   optional("kubeflow.org", "v1", "Notebook", "notebooks", KindInfo{}),
	PodSetting: configMap(KindInfo{Selector: labels.PodSetting + "=true"}),
	Kiali:      optional("kiali.io", "v1alpha1", "Kiali", "kialis", KindInfo{}),
	OpenShiftNetwork: optional("config.openshift.io", "v1", "Network", "networks",
		KindInfo{ClusterScoped: true, Only: "cluster"}),
	ClusterNetwork: optional("network.openshift.io", "v1", "ClusterNetwork", "clusternetworks",
		KindInfo{ClusterScoped: true, Only: "default"}),
	NetNamespace: optional("network.openshift.io", "v1", "NetNamespace", "netnamespaces",
		KindInfo{ClusterScoped: true}),
	ControlPlane:     deployment(KindInfo{Watch: WhenNamed}),
	SystemDaemonSet:  daemonSet(KindInfo{Watch: WhenNamed}),
	SystemDeployment: deployment(KindInfo{Watch: WhenNamed, Namespace: metav1.NamespaceSystem}),
	WorkloadSource:   configMap(KindInfo{AtHome: true, Selector: labels.Workloads + "=true"}),

	Pod:         core[corev1.Pod]("Pod", "pods", KindInfo{Watch: Never}),
	StatefulSet: statefulSet(KindInfo{Watch: Never, OptIn: true}),
	Deployment:  deployment(KindInfo{Watch: Never, OptIn: true}),
	Service:     service(KindInfo{Watch: Never, OptIn: true}),
	ConfigMap:   configMap(KindInfo{Watch: Never, OptIn: true}),
	Event:       core[corev1.Event]("Event", "events", KindInfo{Watch: Never}),

	// Only the commands read these.
	DaemonSet:  daemonSet(KindInfo{Watch: Never}),
	ReplicaSet: typed[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, "ReplicaSet", "replicasets", KindInfo{Watch: Never}),
	Job:        typed[batchv1.Job](batchv1.SchemeGroupVersion, "Job", "jobs", KindInfo{Watch: Never}),
	CronJob:    typed[batchv1.CronJob](batchv1.SchemeGroupVersion, "CronJob", "cronjobs", KindInfo{Watch: Never}),
	ReplicationController: core[corev1.ReplicationController]("ReplicationController", "replicationcontrollers",
		KindInfo{Watch: Never}),
}

// The two ConfigMaps in the daemon's namespace.
const (
	ConfigName = config.ConfigMapName
	StateName  = "hedgerow-state"
)

// NotebookMeshAnnotation says that a Notebook is reached through the mesh. It is all that plans read of one.
const NotebookMeshAnnotation = "opendatahub.io/service-mesh"

// WorkloadsComponent is the remedy when the daemon lacks a right on an OptIn kind.
const WorkloadsComponent = "apply manifests/components/restart for restarts alone, or manifests/components/workloads " +
	"for managed workloads too (in the chart: restart.enabled, workloads.enabled)"

// Kinds lists every kind.
func Kinds() []Kind {
	all := make([]Kind, kindCount)
	for i := range all {
		all[i] = Kind(i)
	}
	return all
}

// Info describes the kind.
func (k Kind) Info() KindInfo { return kinds[k] }

// String gives the API's name of the kind.
func (k Kind) String() string { return kinds[k].Name }

// Resource gives the kind's plural name, qualified by its group.
func (k Kind) Resource() string { return kinds[k].qualified }

// Definition names the CustomResourceDefinition of an optional kind.
func (k Kind) Definition() Ref { return Ref{Kind: Definition, Name: k.Resource()} }

// IsPolicy reports whether the kind's objects decide who reaches whom.
func (k Kind) IsPolicy() bool { return k == NetworkPolicy || k == CiliumPolicy }

// Typed reports whether the kind's objects have a Go type.
func (k Kind) Typed() bool { return kinds[k].empty != nil }

// New returns an empty object of the kind.
func (k Kind) New() Object {
	if k.Typed() {
		return kinds[k].empty()
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kinds[k].GroupVersion.WithKind(kinds[k].Name))
	return obj
}

// Scope gives the key under which an object is listed: its namespace or, for a team space, its team.
func (k Kind) Scope(obj Object) string {
	if k == Namespace && obj.GetLabels()[labels.Space] == labels.SpaceTeam {
		return obj.GetLabels()[labels.Team]
	}
	return obj.GetNamespace()
}

type pointerTo[T any] interface {
	*T
	Object
}

func typed[T any, P pointerTo[T]](version schema.GroupVersion, name, resource string, info KindInfo) KindInfo {
	info = info.called(version, name, resource)
	info.empty = func() Object { return P(new(T)) }
	return info
}

func optional(group, version, name, resource string, info KindInfo) KindInfo {
	info.Watch = WhenDefined
	return info.called(schema.GroupVersion{Group: group, Version: version}, name, resource)
}

func (i KindInfo) called(version schema.GroupVersion, name, resource string) KindInfo {
	i.GroupVersion, i.Name, i.Resource = version, name, resource
	i.qualified = version.WithResource(resource).GroupResource().String()
	return i
}

func core[T any, P pointerTo[T]](name, resource string, info KindInfo) KindInfo {
	return typed[T, P](corev1.SchemeGroupVersion, name, resource, info)
}

func configMap(info KindInfo) KindInfo {
	return core[corev1.ConfigMap]("ConfigMap", "configmaps", info)
}

func service(info KindInfo) KindInfo { return core[corev1.Service]("Service", "services", info) }

func statefulSet(info KindInfo) KindInfo {
	return typed[appsv1.StatefulSet](appsv1.SchemeGroupVersion, "StatefulSet", "statefulsets", info)
}

func daemonSet(info KindInfo) KindInfo {
	return typed[appsv1.DaemonSet](appsv1.SchemeGroupVersion, "DaemonSet", "daemonsets", info)
}

func deployment(info KindInfo) KindInfo {
	return typed[appsv1.Deployment](appsv1.SchemeGroupVersion, "Deployment", "deployments", info)
}
