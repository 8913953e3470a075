// Package admission foresees which pods and volume claims the API server would refuse in a namespace, for its
// LimitRanges, its ResourceQuotas and its pod security level. It sends no request.
package admission

import (
	"reflect"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

var (
	claimKind      = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	autoscalerKind = schema.GroupKind{Group: autoscalingv2.GroupName, Kind: "HorizontalPodAutoscaler"}
)

// Kinds lists the inventory's extras that New reads.
func Kinds() []schema.GroupKind { return []schema.GroupKind{claimKind, autoscalerKind} }

// Cluster holds what no rehearsal changes.
type Cluster struct {
	// Unreadable names the claims and autoscalers that were left out.
	Unreadable []string

	found       *snapshot.Snapshot
	claims      map[string][]*corev1.PersistentVolumeClaim
	minReplicas map[string]map[scaleTarget]int32
	sidecar     injection
	security    policy.Evaluator
}

type scaleTarget struct{ kind, name string }

// New prepares for questions about an inventory, and about rehearsals on forks of it.
func New(inv *inventory.Inventory) *Cluster {
	claims, badClaims := inventory.Decode[corev1.PersistentVolumeClaim](inv.Extras, claimKind)
	// The fields that matter are the same in every version.
	scalers, badScalers := inventory.Decode[autoscalingv2.HorizontalPodAutoscaler](inv.Extras, autoscalerKind)
	c := &Cluster{
		Unreadable: append(badClaims, badScalers...), found: inv.Objects,
		claims: map[string][]*corev1.PersistentVolumeClaim{}, minReplicas: map[string]map[scaleTarget]int32{},
		sidecar: usualSidecar(inv.Objects),
	}
	c.security, _ = policy.NewEvaluator(policy.DefaultChecks(), nil) // It fails only for malformed checks.
	for _, claim := range claims {
		c.claims[claim.Namespace] = append(c.claims[claim.Namespace], claim)
	}
	for _, scaler := range scalers {
		if c.minReplicas[scaler.Namespace] == nil {
			c.minReplicas[scaler.Namespace] = map[scaleTarget]int32{}
		}
		ref := scaler.Spec.ScaleTargetRef
		c.minReplicas[scaler.Namespace][scaleTarget{ref.Kind, ref.Name}] = ptr.Deref(scaler.Spec.MinReplicas, 1)
	}
	return c
}

// Namespace is one namespace, before or after a change.
type Namespace struct {
	cluster *Cluster
	contents
}

// contents is all of a namespace that a verdict depends on.
type contents struct {
	name        string
	labels      map[string]string
	sidecar     injection
	limitRanges []*corev1.LimitRange
	quotas      []*corev1.ResourceQuota
	workloads   []*inventory.Workload
	minReplicas map[scaleTarget]int32
	claims      []*corev1.PersistentVolumeClaim
	services    []*corev1.Service
	configMaps  []string
	// newCopies is how many more copies a change leaves, by the keys that count them.
	newCopies usage
	// ofTenant holds the refusals by its tenant's budget or maxNamespaces.
	ofTenant []Refusal
}

// Namespace gives a namespace as it is in objects, which are the inventory's or a fork of them. It need not exist.
func (c *Cluster) Namespace(objects *snapshot.Snapshot, name string, workloads []*inventory.Workload) *Namespace {
	return &Namespace{c, contents{
		name: name, labels: labelsOf(objects, name), workloads: workloads,
		minReplicas: c.minReplicas[name], claims: c.claims[name], sidecar: c.sidecar,
		limitRanges: list[*corev1.LimitRange](objects, resource.LimitRange, name),
		quotas:      list[*corev1.ResourceQuota](objects, resource.ResourceQuota, name),
		services:    list[*corev1.Service](objects, resource.Service, name),
		configMaps:  snapshot.Names(list[resource.Object](objects, resource.ConfigMap, name)),
	}}
}

func list[T resource.Object](objects *snapshot.Snapshot, kind resource.Kind, namespace string) []T {
	return snapshot.As[T](objects.List(model.Query{Kind: kind, Scope: namespace}))
}

func labelsOf(objects *snapshot.Snapshot, name string) map[string]string {
	if namespace := objects.Namespace(name); namespace != nil {
		return namespace.Labels
	}
	return nil
}

// refusals tries every workload's next pod, and every claim. The API server stops at a pod's first fault. This goes
// on, so that all of them can be mended at once. A fault may come more than once.
func (n *Namespace) refusals() []Refusal {
	refusals := slices.Clone(n.ofTenant)
	pods, claims, limits := n.podSets(), n.claimSets(), tightest(n.limitRanges)
	for _, set := range pods {
		for _, pod := range set.next {
			refusals = append(refusals,
				of(set.name, pod.overDefault, limits.checkPod(pod), n.checkSecurity(pod), n.checkStated(pod))...)
		}
	}
	for _, set := range claims {
		refusals = append(refusals, of(set.name, limits.checkClaim(set.spec))...)
	}
	reported := n.reported()
	for _, quota := range n.quotas {
		refusals = append(refusals, checkRoom(quota, n.consumers(quota, pods, claims), reported[scopeKey(quota)])...)
	}
	return refusals
}

// Caused gives the refusals of after that before lacks, each once. It costs little where the two are the same.
func Caused(before, after *Namespace) []Refusal {
	if reflect.DeepEqual(before.contents, after.contents) {
		return nil
	}
	refusals := after.refusals()
	if len(refusals) == 0 {
		return nil
	}
	return without(refusals, before.refusals())
}

// Untried names the Sketchy workloads that Caused would have tried: those that are new or changed, or all of them if
// the namespace's rules have changed.
func Untried(before, after *Namespace) (names []string) {
	if len(after.limitRanges)+len(after.quotas) == 0 && after.labels[api.EnforceLevelLabel] == "" {
		return nil
	}
	known := map[inventory.End]*inventory.Workload{}
	for _, w := range before.workloads {
		if w.Sketchy() {
			known[w.End()] = w
		}
	}
	for _, w := range after.workloads {
		if w.Sketchy() && (!after.hasRulesOf(before) || !reflect.DeepEqual(w, known[w.End()])) {
			names = append(names, w.End().String())
		}
	}
	return names
}

func (n *Namespace) hasRulesOf(other *Namespace) bool {
	return reflect.DeepEqual(n.limitRanges, other.limitRanges) && reflect.DeepEqual(n.quotas, other.quotas) &&
		n.labels[api.EnforceLevelLabel] == other.labels[api.EnforceLevelLabel] &&
		n.labels[api.EnforceVersionLabel] == other.labels[api.EnforceVersionLabel]
}

// without drops the refusals that are known, and repetitions.
func without(refusals, known []Refusal) []Refusal {
	seen := sets.New[string]()
	for _, r := range known {
		seen.Insert(r.Message())
	}
	return slices.DeleteFunc(refusals, func(r Refusal) bool {
		message := r.Message()
		repeated := seen.Has(message)
		seen.Insert(message)
		return repeated
	})
}
