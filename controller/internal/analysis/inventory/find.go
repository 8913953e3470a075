package inventory

import (
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// MeansKind reports whether a kind is meant by a spelling that kubectl takes, such as "deploy". None means any kind.
func MeansKind(spelling, kind string) bool {
	short, plural := map[string]string{"Pod": "po", "Service": "svc"}[kind], kind+"s"
	if i := slices.IndexFunc(kindTable, func(k workloadKind) bool { return k.String() == kind }); i >= 0 {
		short, plural = kindTable[i].short, kindTable[i].Info().Resource
	}
	return slices.ContainsFunc([]string{"", kind, plural, short},
		func(known string) bool { return strings.EqualFold(spelling, known) })
}

// A Match is something that has a name, with the pods that stand for it.
type Match struct {
	End
	Pods []Pod
}

// Find gives the workloads and pods of a name, and of a kind as MeansKind takes it. If there is none, it gives the
// workloads of which such an object is a part, and the pods of that name that a workload would start.
func Find(workloads []*Workload, kind, name string) []Match {
	var exact, others []Match
	pods := MeansKind(kind, resource.Pod.String())
	podMatch := func(pod Pod) Match { return Match{End{resource.Pod.String(), pod.Namespace, name}, []Pod{pod}} }
	for _, w := range workloads {
		if w.Name == name && w.Kind != resource.Pod.String() && MeansKind(kind, w.Kind) {
			exact = append(exact, Match{w.End(), w.Ends()})
		}
		for _, alias := range w.aliases {
			if alias.name == name && MeansKind(kind, alias.kind) {
				others = append(others, Match{End{alias.kind, w.Namespace, name}, w.Ends()})
			}
		}
		if !pods {
			continue
		}
		i := slices.IndexFunc(w.Ends(), func(pod Pod) bool { return pod.Name == name })
		if i >= 0 && len(w.Pods) > 0 {
			exact = append(exact, podMatch(w.Pods[i]))
		} else if i >= 0 {
			others = append(others, podMatch(w.Ends()[i]))
		} else if pod, ok := w.replica(name); ok {
			others = append(others, podMatch(pod))
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return others
}

// Names lists the workload's own name, and those of the other objects and StatefulSets that are part of it.
func (w *Workload) Names() []End {
	names := []End{w.End()}
	for _, alias := range w.aliases {
		names = append(names, End{alias.kind, w.Namespace, alias.name})
	}
	for _, s := range w.series {
		if shard := (End{w.Kind, w.Namespace, s.stem}); !slices.Contains(names, shard) {
			names = append(names, shard)
		}
	}
	return names
}
