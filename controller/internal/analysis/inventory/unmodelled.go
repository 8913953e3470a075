package inventory

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// podFields finds, in JSON, the fields by which operators are usually told what pods to start.
var podFields = regexp.MustCompile(
	`"(containers|container|podTemplate|podSpec|jobTemplate|nodeSets|replicas|replicaCount|instances|image)"\s*:`)

// startsPods says of a kind whether it does, where podFields would mislead. With no Kind, it is said of a domain.
var startsPods = map[schema.GroupKind]bool{
	{Group: "strimzi.io", Kind: "Kafka"}:             true,
	{Group: "kubevirt.io", Kind: machineInstance}:    true,
	{Group: "rabbitmq.com", Kind: "RabbitmqCluster"}: true,
	{Group: "istio.io", Kind: "IstioOperator"}:       true,
	{Group: "sailoperator.io", Kind: "Istio"}:        true,
	{Group: "jaegertracing.io", Kind: "Jaeger"}:      true,
	{Group: "integreatly.org", Kind: "Grafana"}:      true,
	{Group: "argoproj.io", Kind: "ArgoCD"}:           true,
	{Group: "kserve.io", Kind: "InferenceService"}:   true,
	{Group: "zalan.do", Kind: "postgresql"}:          true,
	{Group: "tekton.dev", Kind: "PipelineRun"}:       true,
	{Group: "coreos.com", Kind: "Subscription"}:      true,
	{Group: "flagger.app", Kind: "Canary"}:           true,
	{Group: "elastic.co", Kind: "Kibana"}:            true,

	{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}: true,
	{Group: "opentelemetry.io", Kind: "Instrumentation"}:        false,
	{Group: "strimzi.io", Kind: "KafkaTopic"}:                   false,
	{Group: "openshift.io", Kind: "ImageStream"}:                false,
	{Group: "istio.io", Kind: "ProxyConfig"}:                    false,
	{Group: "keda.sh", Kind: "ScaledObject"}:                    false,
	{Group: "kyverno.io"}:                                       false,
	{Group: "gatekeeper.sh"}:                                    false,
	{Group: "fluxcd.io"}:                                        false,
}

// domainOf gives the last two labels of an API group, or of the prefix of a label's key.
func domainOf(name string) string {
	name, _, _ = strings.Cut(name, "/")
	labels := strings.Split(name, ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}

// workloadNotes says which pods of a set of files are missing from an answer, or not known well enough for it.
func (inv *Inventory) workloadNotes() (notes []string) {
	note := func(format string, subjects []string) {
		if slices.Sort(subjects); len(subjects) > 0 {
			notes = append(notes, fmt.Sprintf(format, Some(slices.Compact(subjects))))
		}
	}
	note("these objects may start pods that are left out, since hedgerow does not know their kinds: %s; "+
		"add the pods or workloads that they generate, or ask a cluster", inv.unknownStarters())
	note("these Rollouts take their template from an object that was not found, so their pods have only the labels of "+
		"their selector: %s; add the Deployment or ReplicaSet of their workloadRef", inv.danglingRollouts())
	note("these select by a value that a controller makes up, such as a pod-template-hash, and no pod in the files "+
		"has it: %s; add the pods, or ask a cluster", inv.guessingPolicies())
	note("only the first "+strconv.Itoa(maxShards)+" shards of these are judged: %s; "+
		"add their StatefulSets, or ask a cluster", inv.overSharded())
	return notes
}

// unknownStarters leaves out an object whose pods are there.
func (inv *Inventory) unknownStarters() (names []string) {
	children := map[string]sets.Set[owner]{}
	for kind, texts := range inv.Extras.byKind {
		domain := domainOf(kind.Group)
		starts, known := startsPods[schema.GroupKind{Group: domain, Kind: kind.Kind}]
		if !known {
			starts, known = startsPods[schema.GroupKind{Group: domain}]
		}
		// Of Kubernetes's own kinds, only the workloads start pods. What deploys others has a note of its own.
		if known && !starts || deploysOthers(kind) || domain == "k8s.io" || !strings.Contains(domain, ".") {
			continue
		}
		suspects := inv.Extras
		suspects.byKind = nil
		for _, text := range texts {
			if starts || podFields.Match(text) {
				suspects.add(kind, text)
			}
		}
		objects, _ := Decode[metav1.PartialObjectMetadata](suspects, kind)
		for _, obj := range objects {
			if obj.Name+obj.GenerateName == "" { // It is some tool's config, and cannot be applied.
				continue
			}
			if children[obj.Namespace] == nil {
				children[obj.Namespace] = inv.parentsIn(obj.Namespace)
			}
			if !children[obj.Namespace].HasAny(owner{kind.Kind, obj.Name}, owner{domain, obj.Name}) {
				names = append(names, fmt.Sprintf("%s %s/%s", kind, obj.Namespace, obj.Name))
			}
		}
	}
	return names
}

// parentsIn gives what the pods and workloads of a namespace say that they come from: their owners and, with the domain
// for a kind, the values of their labels. An operator's pods often name its object only in a label.
func (inv *Inventory) parentsIn(namespace string) sets.Set[owner] {
	parents := sets.New[owner]()
	for _, kind := range slices.Concat(workloadKinds(), CustomKinds(), []resource.Kind{resource.Pod}) {
		for _, obj := range inv.Objects.List(model.Query{Kind: kind, Scope: namespace}) {
			for _, ref := range obj.GetOwnerReferences() {
				parents.Insert(owner{ref.Kind, ref.Name})
			}
			for key, value := range merged(obj.GetLabels(), Template(obj).Labels) {
				parents.Insert(owner{domainOf(key), value})
			}
		}
	}
	return parents
}

func (inv *Inventory) danglingRollouts() (names []string) {
	for _, obj := range inv.Objects.All(rolloutKind) {
		if b, _ := blueprintOf(obj).withBorrowed(inv.Objects, obj.GetNamespace()); b.partial {
			names = append(names, resource.Key(obj))
		}
	}
	return names
}

func (inv *Inventory) overSharded() (names []string) {
	for _, kind := range CustomKinds() {
		for _, obj := range inv.Objects.All(kind) {
			b := blueprintOf(obj)
			first := resource.Ref{Kind: resource.StatefulSet, Namespace: obj.GetNamespace(), Name: b.generates}
			if b.moreShards && inv.Objects.Get(first) == nil {
				names = append(names, kind.String()+" "+resource.Key(obj))
			}
		}
	}
	return names
}

// guessingPolicies names the policies and Services that select by a generated value which no pod has.
func (inv *Inventory) guessingPolicies() (names []string) {
	keys, wanted := generatedLabels(), map[string][]string{}
	for use := range podSelectors(inv.Objects) {
		for _, value := range use.valuesOf(keys...) {
			wanted[value] = append(wanted[value], use.by.Kind.String()+" "+End{"", use.by.Namespace, use.by.Name}.String())
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	for _, pod := range inv.Objects.All(resource.Pod) {
		for _, key := range keys {
			delete(wanted, pod.GetLabels()[key])
		}
	}
	return slices.Concat(slices.Collect(maps.Values(wanted))...)
}
