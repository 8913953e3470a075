package inventory

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A workloadKind is a kind whose objects start pods.
type workloadKind struct {
	resource.Kind
	// short is kubectl's abbreviation.
	short string
	// custom means that a cluster may lack the kind.
	custom bool
	// generated means that an object is a part of the workload that controls it.
	generated bool
}

// kindTable has each kind before those that its controller generates.
var kindTable = []workloadKind{
	{Kind: resource.Deployment, short: "deploy"},
	{Kind: resource.StatefulSet, short: "sts"},
	{Kind: resource.DaemonSet, short: "ds"},
	{Kind: resource.CronJob, short: "cj"},
	{Kind: rolloutKind, short: "ro", custom: true},
	{Kind: deploymentConfigKind, short: "dc", custom: true},
	{Kind: virtualMachineKind, short: "vm", custom: true},
	{Kind: monitoringKind[prometheusSpec]("Prometheus", "prometheuses"), short: "prom", custom: true},
	{Kind: monitoringKind[agentSpec]("PrometheusAgent", "prometheusagents"), short: "promagent", custom: true},
	{Kind: monitoringKind[alertmanagerSpec]("Alertmanager", "alertmanagers"), short: "am", custom: true},
	{Kind: monitoringKind[rulerSpec]("ThanosRuler", "thanosrulers"), short: "ruler", custom: true},
	{Kind: resource.ReplicationController, short: "rc", generated: true},
	{Kind: resource.ReplicaSet, short: "rs", generated: true},
	{Kind: resource.Job, generated: true},
}

// workloadKinds lists those that every cluster has.
func workloadKinds() []resource.Kind { return kindsWhere(false) }

// CustomKinds lists the kinds of workload that an inventory holds beyond those that the features know.
func CustomKinds() []resource.Kind { return kindsWhere(true) }

func kindsWhere(custom bool) (kinds []resource.Kind) {
	for _, kind := range kindTable {
		if kind.custom == custom {
			kinds = append(kinds, kind.Kind)
		}
	}
	return kinds
}

func groupKindOf(kind resource.Kind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Info().GroupVersion.Group, Kind: kind.String()}
}

// decoder knows the kinds that matter. It is safe for concurrent use.
type decoder struct {
	// sets gives the kinds that an object may belong to.
	sets    map[schema.GroupKind][]resource.Kind
	foreign map[schema.GroupKind]foreignKind
	// builtin gives the apiVersion of each built-in kind.
	builtin map[string]schema.GroupVersion
	// namespace, if set, is for the objects that name none.
	namespace string
	shared    Sharer
}

func newDecoder(namespace string) *decoder {
	d := &decoder{
		sets: map[schema.GroupKind][]resource.Kind{}, foreign: foreignKinds(),
		builtin: map[string]schema.GroupVersion{}, namespace: namespace,
	}
	for _, kind := range all.Features.Kinds(nil) {
		if kind == resource.Event {
			continue
		}
		key := groupKindOf(kind)
		d.sets[key] = append(d.sets[key], kind)
		if kind.Typed() {
			d.builtin[key.Kind] = kind.Info().GroupVersion
		}
	}
	for _, kind := range CustomKinds() {
		d.sets[groupKindOf(kind)] = []resource.Kind{kind}
	}
	// OpenShift 3 had this kind in the core group, and many a manifest still says so.
	d.sets[schema.GroupKind{Kind: deploymentConfigKind.String()}] = []resource.Kind{deploymentConfigKind}
	return d
}
