//nolint:revive // These only forward.
package model

import "hedgerow.dev/hedgerow/controller/internal/resource"

// These live in package resource.
type (
	Object    = resource.Object
	Kind      = resource.Kind
	Ref       = resource.Ref
	Condensed = resource.Condensed
	Owned     = resource.Item
)

// These live in package resource.
const (
	NamePrefix   = resource.NamePrefix
	MaxObject    = resource.MaxObject
	MaxNamespace = resource.MaxNamespace
	Limits       = resource.Limits
	Always       = resource.Always
	WhenDefined  = resource.WhenDefined
	WhenNamed    = resource.WhenNamed
	Never        = resource.Never
	NotOwned     = resource.NotOwned
	ByName       = resource.ByName
	ByLabel      = resource.ByLabel
	ConfigName   = resource.ConfigName
	StateName    = resource.StateName
	Source       = resource.SourceAnnotation
	Copied       = resource.CopiedKeysAnnotation
)

// These live in package resource.
var (
	RefTo                 = resource.RefTo
	Name                  = resource.Name
	Hash                  = resource.Hash
	Labelled              = resource.Labelled
	Condition             = resource.Condition
	Label                 = resource.Label
	IsStub                = resource.IsStub
	Weight                = resource.Weight
	WeightOf              = resource.WeightOf
	Namespace             = resource.Namespace
	NetworkPolicy         = resource.NetworkPolicy
	CiliumPolicy          = resource.CiliumPolicy
	LimitRange            = resource.LimitRange
	ResourceQuota         = resource.ResourceQuota
	RoleBinding           = resource.RoleBinding
	Config                = resource.Config
	State                 = resource.State
	APIServerService      = resource.APIServerService
	APIServerEndpoints    = resource.APIServerEndpoints
	DNSService            = resource.DNSService
	OpenShiftDNSService   = resource.OpenShiftDNSService
	Definition            = resource.Definition
	SystemDaemonSet       = resource.SystemDaemonSet
	SystemDeployment      = resource.SystemDeployment
	OpenShiftNetwork      = resource.OpenShiftNetwork
	Pod                   = resource.Pod
	StatefulSet           = resource.StatefulSet
	Deployment            = resource.Deployment
	Service               = resource.Service
	ConfigMap             = resource.ConfigMap
	Event                 = resource.Event
	DaemonSet             = resource.DaemonSet
	ReplicaSet            = resource.ReplicaSet
	ReplicationController = resource.ReplicationController
	Job                   = resource.Job
	CronJob               = resource.CronJob
	SourceOf              = resource.Key
	Owner                 = resource.Kind.Owner
	SortByName            = resource.SortByName[Object]
	ControlPlane          = resource.NamedDeployment
)
