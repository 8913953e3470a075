package impact

import (
	"iter"

	"hedgerow.dev/hedgerow/controller/reach"
)

// Pairs yields the ordered pairs of workloads for which a question about their connections holds. It asks once for
// many pairs that no policy tells apart, so its cost follows the policies and what it yields.
func Pairs(
	state State, workloads []Workload, holds func(from, to reach.Endpoint) bool,
) iter.Seq2[*Workload, *Workload] {
	return pairs(state, workloads, holds, narrowLimit)
}

func pairs(
	state State, workloads []Workload, holds func(from, to reach.Endpoint) bool, limit int,
) iter.Seq2[*Workload, *Workload] {
	return func(yield func(from, to *Workload) bool) {
		classes := classify(Compare(State{Network: reach.New(nil, nil)}, state).namespaces(workloads), workloads)
		p := within(classes, limit)
		for _, near := range classes {
			for s := range p.spans(near) {
				if holds(near.end, s.first().end) && !eachPair(near, s, yield) {
					return
				}
			}
		}
	}
}

func eachPair(near *class, s span, yield func(from, to *Workload) bool) bool {
	for far := range s.all {
		for _, from := range near.members {
			for _, to := range far.members {
				if !yield(from, to) {
					return false
				}
			}
		}
	}
	return true
}
