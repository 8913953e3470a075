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
	jobSuffix        = regexp.MustCompile(`-[0-9]+$`)
)

// podNames finds the workload of a pod that may be long gone.
type podNames struct {
	workloads inventory.ByNamespace
	byName    map[types.NamespacedName][]*inventory.Workload
	byPod     map[types.NamespacedName]*inventory.Workload
}

func newPodNames(workloads inventory.ByNamespace) *podNames {
	n := &podNames{
		workloads, map[types.NamespacedName][]*inventory.Workload{}, map[types.NamespacedName]*inventory.Workload{},
	}
	for namespace, all := range workloads {
		for _, w := range all {
			name := types.NamespacedName{Namespace: namespace, Name: w.Name}
			n.byName[name] = append(n.byName[name], w)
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
func (n *podNames) only(namespace, name string, test func(kind string) bool) (found *inventory.Workload) {
	for _, w := range n.byName[types.NamespacedName{Namespace: namespace, Name: name}] {
		if test(w.Kind) {
			if found != nil {
				return nil
			}
			found = w
		}
	}
	return found
}

func (n *podNames) named(namespace, kind, name string) *inventory.Workload {
	return n.only(namespace, name, func(actual string) bool { return inventory.MeansKind(kind, actual) })
}

// above gives the Deployment of a ReplicaSet, or the CronJob of a Job. With no kind, it may be either.
func (n *podNames) above(namespace, kind, name string) (w *inventory.Workload) {
	if inventory.MeansKind(kind, "ReplicaSet") && replicaSetSuffix.MatchString(name) {
		w = n.named(namespace, "Deployment", replicaSetSuffix.ReplaceAllString(name, ""))
	}
	if w == nil && inventory.MeansKind(kind, "Job") && jobSuffix.MatchString(name) {
		w = n.named(namespace, "CronJob", jobSuffix.ReplaceAllString(name, ""))
	}
	return w
}

// owning gives the workload whose pods' names start with an owner's name.
func (n *podNames) owning(namespace, owner string) *inventory.Workload {
	direct := n.only(namespace, owner, func(kind string) bool { return kind != "Deployment" && kind != "CronJob" })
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
			} else if !isUnlogged(key) {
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
