// Package config parses config.yaml into a Config that cannot be invalid: defaults are filled in, profiles are
// resolved, presets are expanded, and whatever the API server would reject later is rejected here.
//
// The yaml tags are for Print only. Parse walks the YAML nodes, so that every error has its line and key path.
package config

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
)

// The built-in profiles.
const (
	DefaultProfile = "default"
	AdoptProfile   = "adopt"
)

// Config is an accepted config. It is shared between workers: nothing reachable from it may be changed.
type Config struct {
	Cluster   Cluster
	Profiles  map[string]*Settings // resolved; holds the built-in ones too
	Tenants   map[string]*Tenant
	Meshes    map[string]*Mesh
	Stacks    map[string]*Stack
	Notebooks Notebooks

	Connections Connections
	Rollout     Rollout

	// Listed maps each namespace that a tenant lists to that tenant's name.
	Listed map[string]string
	// Copies has each different entry of copy once, whichever profile or tenant has it.
	Copies []Copy

	anyTenant Limits
	// declared holds the profiles before a missing request is set to its limit, which a tenant may still override.
	declared map[string]*Settings
}

// Cluster holds what cannot be discovered about the cluster.
type Cluster struct {
	Exclude      []string       `yaml:"exclude,flow"` // path.Match patterns
	DNS          []Rule         `yaml:"dns"`
	APIServer    []Rule         `yaml:"apiServer"`
	PrivateCIDRs []netip.Prefix `yaml:"privateCIDRs,flow"`
	Backstop     bool           `yaml:"backstop"`
	// Platforms replaces those that are detected, unless it is nil.
	Platforms []platform.Name `yaml:"-"`
}

// Settings is what a profile gives a namespace.
type Settings struct {
	Quota           corev1.ResourceList // empty: no ResourceQuota
	Limits          corev1.ResourceList // container defaults; both empty: no LimitRange
	Requests        corev1.ResourceList
	NamespaceLabels map[string]string
	Network         Network
	// The values of NamespaceAnnotations, and the subjects of Access, have placeholders for Fill.
	NamespaceAnnotations map[string]string
	Access               []Access // one per ClusterRole, sorted by it
	Copies               []Copy
}

// Isolation says which directions of a tenant's traffic are restricted.
type Isolation string

// The values of network.isolate.
const (
	IsolateBoth    Isolation = "both"
	IsolateIngress Isolation = "ingress"
	IsolateNone    Isolation = "none"
)

// Network holds the network switches and a profile's rules.
type Network struct {
	Isolate       Isolation `yaml:"isolate"`
	SameNamespace bool      `yaml:"sameNamespace"`
	SameTenant    bool      `yaml:"sameTenant"`
	Internet      bool      `yaml:"internet"`
	APIServer     bool      `yaml:"apiServer"`
	CloudIdentity bool      `yaml:"cloudIdentity"`
	Ingress       []Rule    `yaml:"ingress"`
	Egress        []Rule    `yaml:"egress"`
}

// Tenant is an entry of tenants.
type Tenant struct {
	ID         string   `yaml:"id,omitempty"`
	Profile    string   `yaml:"profile,omitempty"` // DefaultProfile when left out
	Namespaces []string `yaml:"namespaces,flow,omitempty"`
	Access     []Access `yaml:"access,omitempty"` // one per ClusterRole, sorted by it

	// Ingress and Egress are the entry's own rules. They stay apart from the profile's, because they still apply while
	// a namespace names an unknown profile and its other settings are frozen.
	Ingress []Rule `yaml:"-"`
	Egress  []Rule `yaml:"-"`
	// Limits has those of AnyTenant where the entry states none.
	Limits Limits `yaml:"-"`

	overrides overrides
	settings  *Settings // Profile, with the overrides applied
}

// Rule names peers and ports. At least one of Peers, APIServer and Any is set.
type Rule struct {
	Peers     []networkingv1.NetworkPolicyPeer
	APIServer bool
	Any       bool
	Ports     []networkingv1.NetworkPolicyPort // each with its protocol; empty: all
	To        *metav1.LabelSelector            // nil: all pods
}

// MeshMode says which of Istio's labels a member gets.
type MeshMode string

// The values of a mesh's mode.
const (
	ModeSidecar MeshMode = "sidecar"
	ModeAmbient MeshMode = "ambient"
	ModeNone    MeshMode = "none"
)

// NetworkMode says how a member is connected to its mesh.
type NetworkMode string

// The values of a mesh's networkMode.
const (
	NetworkAuto        NetworkMode = "auto"
	NetworkPolicy      NetworkMode = "policy"
	NetworkMultitenant NetworkMode = "multitenant"
	NetworkNone        NetworkMode = "none"
)

// MemberTraffic says whether members admit each other.
type MemberTraffic string

// The values of a mesh's memberTraffic.
const (
	TrafficAll    MemberTraffic = "all"
	TrafficTenant MemberTraffic = "tenant"
)

// Mesh is an entry of meshes.
type Mesh struct {
	Namespace         string
	Enabled           bool
	ControlPlane      string
	Mode              MeshMode
	Revision          string
	NetworkMode       NetworkMode
	MemberTraffic     MemberTraffic
	Ingress           []Rule
	Egress            []Rule
	Templates         metav1.LabelSelector // never empty
	OmitKeys          []string             // path.Match patterns
	NamespaceLabels   map[string]string
	NetworkAttachment string
	Kiali             ObjectName // zero: none
	KialiByDefault    bool       // the key kiali is left out
}

// ObjectName locates a namespaced object.
type ObjectName struct {
	Namespace, Name string
}

// Stack is an entry of messaging.
type Stack struct {
	Untrusted    string   `yaml:"untrusted,omitempty"`
	Restart      bool     `yaml:"restart"`
	RestartToken string   `yaml:"restartToken,omitempty"`
	Workloads    string   `yaml:"workloads,omitempty"`
	Tolerate     []string `yaml:"tolerate,flow"` // path.Match patterns
	Brokers      []Broker `yaml:"brokers"`       // in start order; never empty
}

// Broker is one fenced set of pods.
type Broker struct {
	Name   string
	Preset string

	// Pods has the operator In, with sorted values, or Exists, so that its negation is one requirement too.
	Pods metav1.LabelSelectorRequirement

	ClientPorts   []networkingv1.NetworkPolicyPort // never empty
	MemberPorts   []networkingv1.NetworkPolicyPort
	RemoteClients *metav1.LabelSelector // nil: none; empty: all
	Clients       []Rule                // the preset's and the config's; Ports is never empty
}

// Notebooks configures the notebook fence.
type Notebooks struct {
	Preset    string   `yaml:"preset"`
	PodLabels []string `yaml:"podLabels,flow"` // label keys, sorted; never empty
	Port      int32    `yaml:"port"`
	From      []Rule   `yaml:"from"`      // Ports is never empty: Port, where the rule names none
	ProxyPort int32    `yaml:"proxyPort"` // 0: none
}
