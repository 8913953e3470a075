package inventory

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// firstReplicas is how many of a series are always judged one by one. Later ones are, if a selector names them.
const firstReplicas = 8

// A series is pods that differ only in a number: those of a StatefulSet, or of an indexed Job.
type series struct {
	// stem starts their names, and indexLabel holds the number.
	stem, indexLabel string
	first, count     int64
	template         *Pod
	// labels are laid over the template's.
	labels map[string]string
}

// newSeries has at least one pod, since a workload with no replicas is judged by the one that it would start first.
func newSeries(stem, indexLabel string, first, count int32) series {
	return series{stem: stem, indexLabel: indexLabel, first: int64(first), count: int64(max(count, 1))}
}

func (s series) has(ordinal int64) bool { return ordinal >= s.first && ordinal < s.first+s.count }

func (s series) pod(ordinal int64) Pod {
	pod, number := s.rest(), strconv.FormatInt(ordinal, 10)
	pod.Name, pod.Labels[s.indexLabel] = s.stem+"-"+number, number
	if s.indexLabel == podIndexLabel {
		pod.Labels[podNameLabel] = pod.Name
	}
	return pod
}

// rest stands for the pods that no selector names.
func (s series) rest() Pod {
	pod := *s.template
	pod.Name, pod.Foreseen, pod.Labels = s.stem+"-*", true, merged(pod.Labels, s.labels)
	return pod
}

// splitOrdinal reads a name such as db-0.
func splitOrdinal(name string) (stem string, ordinal int64, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.ParseInt(name[dash+1:], 10, 64)
	return name[:max(dash, 0)], ordinal, err == nil && strconv.FormatInt(ordinal, 10) == name[dash+1:]
}

// replica gives the pod of a name, if the workload has no pods and would start that one.
func (w *Workload) replica(name string) (Pod, bool) {
	if stem, ordinal, ok := splitOrdinal(name); ok && len(w.Pods) == 0 {
		for _, s := range w.series {
			if s.stem == stem && s.has(ordinal) {
				return s.pod(ordinal), true
			}
		}
	}
	return Pod{}, false
}

// AnswersTo reports whether one of the workload's Ends has a host name, or stands for a pod that has it.
func (w *Workload) AnswersTo(pod Pod, hostname string) bool {
	if pod.Name == hostname || pod.Spec.Hostname == hostname {
		return true
	}
	if stem, _, _ := splitOrdinal(hostname); pod.Name != stem+"-*" {
		return false
	}
	_, starts := w.replica(hostname)
	return starts && !slices.ContainsFunc(w.standIns, func(other Pod) bool { return other.Name == hostname })
}

// standInsOf gives a pod for each set of labels among those that a workload would start, as far as selectors can tell.
func (l *lister) standInsOf(w *Workload) []Pod {
	pods := w.standIns
	for _, s := range w.series {
		var ordinals []int64
		for i := range min(s.count, firstReplicas) {
			ordinals = append(ordinals, s.first+i)
		}
		if s.count > firstReplicas {
			ordinals = append(ordinals, l.singledOut().in(s)...)
			slices.Sort(ordinals)
			ordinals = slices.Compact(ordinals)
		}
		for _, ordinal := range ordinals {
			pods = append(pods, s.pod(ordinal))
		}
		if int64(len(ordinals)) < s.count {
			pods = append(pods, s.rest())
		}
	}
	if len(pods) == 0 {
		return []Pod{w.Template}
	}
	return slices.Clip(pods)
}

// singledOut holds the ordinals that selectors name, by the stem of a pod's name. Those of no stem are indexes.
type singledOut map[scopedStem]map[int64]bool

// scopedStem has no namespace if the selector looks beyond its own.
type scopedStem struct{ namespace, stem string }

func findSingledOut(states []Alternative) singledOut {
	named := singledOut{}
	for _, state := range states {
		for use := range podSelectors(state.Objects) {
			named.add(use)
		}
		for _, cfg := range state.Configs {
			for _, use := range selectorsOfConfig(cfg) {
				named.add(use)
			}
		}
	}
	return named
}

func (named singledOut) add(use selectorUse) {
	for _, value := range use.valuesOf(podNameLabel, podIndexLabel, jobIndexLabel) {
		if stem, ordinal, ok := splitOrdinal(value); ok {
			key := scopedStem{use.namespace, stem}
			if named[key] == nil {
				named[key] = map[int64]bool{}
			}
			named[key][ordinal] = true
		}
	}
}

func (named singledOut) in(s series) (ordinals []int64) {
	for _, namespace := range []string{s.template.Namespace, metav1.NamespaceAll} {
		for _, stem := range []string{s.stem, ""} {
			ordinals = slices.AppendSeq(ordinals, maps.Keys(named[scopedStem{namespace, stem}]))
		}
	}
	return slices.DeleteFunc(ordinals, func(ordinal int64) bool { return !s.has(ordinal) })
}
