package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// What controllers append to a name. Random suffixes avoid most vowels, which keeps words from passing for one.
var (
	podSuffix        = regexp.MustCompile(`-([0-9]+|[0-9a-hj-np-tv-z]{5})$`)
	replicaSetSuffix = regexp.MustCompile(`-[0-9a-f]{5,10}$`)
	numberSuffix     = regexp.MustCompile(`-[0-9]+$`)
)

// podNames finds the workload of a pod that may be long gone.
type podNames struct {
	workloads inventory.ByNamespace
	byName    map[types.NamespacedName][]kindOf
	byPod     map[types.NamespacedName]*inventory.Workload
}

// kindOf is the kind of the object by whose name a workload is known.
type kindOf struct {
	kind     string
	workload *inventory.Workload
}

func newPodNames(workloads inventory.ByNamespace) *podNames {
	n := &podNames{
		workloads, map[types.NamespacedName][]kindOf{}, map[types.NamespacedName]*inventory.Workload{},
	}
	for namespace, all := range workloads {
		for _, w := range all {
			for _, known := range w.Names() {
				name := types.NamespacedName{Namespace: namespace, Name: known.Name}
				n.byName[name] = append(n.byName[name], kindOf{known.Kind, w})
			}
			for _, pod := range w.Pods {
				n.byPod[types.NamespacedName{Namespace: namespace, Name: pod.Name}] = w
			}
		}
	}
	return n
}

// find tries the surest sign first. It gives nil if none shows exactly one workload.
func (n *podNames) find(e flowlog.End) *inventory.Workload {
	if w := n.named(e.Namespace, e.Kind, e.Name); w != nil {
		return w
	}
	if inventory.MeansKind(e.Kind, "Pod") {
		e.Pod = cmp.Or(e.Pod, e.Name)
	}
	owner := strings.TrimSuffix(e.GenerateName, "-")
	if podSuffix.MatchString(e.Pod) {
		owner = podSuffix.ReplaceAllString(e.Pod, "")
	}
	exact := n.byPod[types.NamespacedName{Namespace: e.Namespace, Name: e.Pod}]
	if w := cmp.Or(exact, n.above(e.Namespace, e.Kind, e.Name), n.owning(e.Namespace, owner)); w != nil {
		return w
	}
	return n.labelled(e.Namespace, e.Labels)
}

// only gives the workload of a name that passes a test, if there is just one.
func (n *podNames) only(namespace, name string, test func(kindOf) bool) (found *inventory.Workload) {
	for _, known := range n.byName[types.NamespacedName{Namespace: namespace, Name: name}] {
		if test(known) {
			if found != nil && found != known.workload {
				return nil
			}
			found = known.workload
		}
	}
	return found
}

func (n *podNames) named(namespace, kind, name string) *inventory.Workload {
	return n.only(namespace, name, func(known kindOf) bool { return inventory.MeansKind(kind, known.kind) })
}

// A generation is how the controllers of some kinds name the object that owns their pods.
type generation struct {
	parents []string
	child   string
	affix   *regexp.Regexp
}

var generations = []generation{
	{[]string{"Deployment", "Rollout"}, "ReplicaSet", replicaSetSuffix},
	{[]string{"CronJob"}, "Job", numberSuffix},
	{[]string{"DeploymentConfig"}, "ReplicationController", numberSuffix},
	{[]string{"VirtualMachine"}, "VirtualMachineInstance", regexp.MustCompile(`^virt-launcher-`)},
}

// above gives the workload that generated an object, such as a ReplicaSet. With no kind, it may be of any.
func (n *podNames) above(namespace, kind, name string) (w *inventory.Workload) {
	for _, g := range generations {
		if w == nil && inventory.MeansKind(kind, g.child) && g.affix.MatchString(name) {
			w = n.only(namespace, g.affix.ReplaceAllString(name, ""), g.isParent)
		}
	}
	return w
}

func (g generation) isParent(known kindOf) bool { return slices.Contains(g.parents, known.kind) }

// owning gives the workload whose pods' names start with an owner's name.
func (n *podNames) owning(namespace, owner string) *inventory.Workload {
	direct := n.only(namespace, owner, func(known kindOf) bool {
		return known.kind == known.workload.Kind &&
			!slices.ContainsFunc(generations, func(g generation) bool { return g.isParent(known) })
	})
	return cmp.Or(direct, n.above(namespace, "", owner))
}

// labelled gives the workload whose template's labels are all among a pod's. Of several, the one with most wins.
func (n *podNames) labelled(namespace, labels string) (found *inventory.Workload) {
	logged, most := sets.New(strings.Split(labels, ",")...), 0
	for _, w := range n.workloads[namespace] {
		matched := 0
		for key, value := range w.Template.Labels {
			if logged.Has(key + "=" + value) {
				matched++
			} else if !isUnlogged(key) && value != inventory.UnknownValue {
				matched = -1
				break
			}
		}
		if matched > most {
			found, most = w, matched
		} else if matched == most {
			found = nil
		}
	}
	return found
}

// isUnlogged reports whether a label is left out of logs, by Cilium or because it differs among a workload's pods.
func isUnlogged(key string) bool {
	return strings.HasPrefix(key, "kubernetes.io") || strings.HasPrefix(key, "k8s.io") || slices.Contains([]string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.StatefulSetRevisionLabel, appsv1.StatefulSetPodNameLabel,
		appsv1.PodIndexLabel,
	}, key)
}

// lastingName names an unknown end so that the pods of one owner share the name.
func lastingName(e flowlog.End) string {
	if e.Pod == "" && e.Name != "" {
		return e.Name
	}
	name := cmp.Or(e.Pod, e.GenerateName, e.Labels)
	stem := replicaSetSuffix.ReplaceAllString(strings.TrimSuffix(podSuffix.ReplaceAllString(name, ""), "-"), "")
	if stem != name {
		return stem + "-*"
	}
	return cmp.Or(name, "*")
}
