// Package labels holds every label, annotation and condition key that hedgerow reads or writes, and parses a
// Namespace's labels and annotations into one typed value.
package labels

// Prefix starts every key of hedgerow's, except ClientPrefix and SettingPrefix.
const Prefix = "hedgerow.dev/"

// Labels that people put on a Namespace.
const (
	Tenant       = Prefix + "tenant"
	Profile      = Prefix + "profile"
	Mesh         = Prefix + "mesh"
	MeshRevision = Prefix + "mesh-revision"
	Messaging    = Prefix + "messaging"
	Notebooks    = Prefix + "notebooks"
	Team         = Prefix + "team"
	Space        = Prefix + "space"

	// ClientPrefix is followed by the name of the namespace whose brokers may be used.
	ClientPrefix = "client." + Prefix
)

// Annotations that people put on a Namespace.
const (
	Paused    = Prefix + "paused"
	OpenUntil = Prefix + "open-until"
	Drop      = Prefix + "drop"
)

// Labels that people put on other objects.
const (
	MeshTemplate = Prefix + "mesh-template"
	Workloads    = Prefix + "workloads"
	PodSetting   = Prefix + "pod-setting"

	// SettingPrefix is followed by the name of the pod setting that a pod asks for.
	SettingPrefix = "setting." + Prefix
)

// What hedgerow writes on a Namespace: two labels, an annotation and three conditions.
const (
	MemberOf = Prefix + "member-of"
	TenantID = Prefix + "tenant-id"

	Applied = Prefix + "applied"

	ConditionReady   = Prefix + "Ready"
	ConditionWarning = Prefix + "Warning"
	ConditionFenced  = Prefix + "Fenced"
	// ConditionOpenRefused has, as its message, a time in OpenUntil that was too far ahead, and so never opens anything.
	ConditionOpenRefused = Prefix + "OpenRefused"
)

// Keys on ConfigMaps in the daemon's namespace.
const (
	// Archive is a label on each stored revision of the config, and on the health record of a rollout.
	Archive = Prefix + "archive"
	// Request is the annotation on hedgerow-state by which a command asks for a promotion or an undo.
	Request = Prefix + "request"
	// Ledger is a label on the ConfigMap that says how one tenant's budget and namespaces are shared out. Full is on it
	// too while the tenant may have no further namespace.
	Ledger = Prefix + "ledger"
	Full   = Prefix + "full"
)

// Keys on some of the objects that hedgerow owns.
const (
	// Copy is a label on each object that a profile's copy has made.
	Copy = Prefix + "copy"
	// Budget is an annotation on a ResourceQuota. It lists the keys that come from the tenant's budget.
	Budget = Prefix + "budget"
)

// Labels on every object that hedgerow owns. ManagedBy has the value Manager, and OwningFeature a Feature.
const (
	ManagedBy     = "app.kubernetes.io/managed-by"
	Manager       = "hedgerow"
	OwningFeature = Prefix + "feature"
)

// Feature is one of the things that hedgerow gives a namespace.
type Feature string

// The features.
const (
	FeatureTenant    Feature = "tenant"
	FeatureMesh      Feature = "mesh"
	FeatureMessaging Feature = "messaging"
	FeatureNotebooks Feature = "notebooks"
	FeatureTeam      Feature = "team"
	// FeatureConnections has no label: the config alone says where it applies.
	FeatureConnections Feature = "connections"
	// FeatureBackstop has none either, and owns the cluster-scoped policies.
	FeatureBackstop Feature = "backstop"
)

// AllFeatures lists the features that a label asks for, in the order in which they are reported.
func AllFeatures() []Feature {
	return []Feature{FeatureTenant, FeatureMesh, FeatureMessaging, FeatureNotebooks, FeatureTeam}
}

// The values of the Space label.
const (
	SpaceTeam = "team"
	SpaceUser = "user"
)

// DropWorkloads is the value of the Drop annotation that deletes managed brokers. Its other values are the features
// that have fences.
const DropWorkloads = "workloads"
