package impact

import (
	"iter"
	"maps"
	"slices"

	"hedgerow.dev/hedgerow/controller/reach"
)

// A finding is a delta between a near class and a landmark, or a span.
type finding struct {
	delta
	inbound  bool
	landmark *Landmark
	far      span
	// others means that far is a group in other namespaces.
	others bool
}

// farEnds gives ends that stand for the far end.
func (f finding) farEnds() (ends []reach.Endpoint) {
	switch {
	case f.landmark == nil:
		return []reach.Endpoint{f.far.first().end}
	case f.inbound:
		return f.landmark.Sources
	}
	for _, target := range f.landmark.Targets {
		ends = append(ends, target.End)
	}
	return ends
}

// A scan judges one class after another.
type scan struct {
	*Change
	across *partition
	// judged holds the deltas between classes of different namespaces, by their signatures or by their groups.
	judged   map[[2]int]delta
	findings []finding
}

// scan yields each class whose connections may change, with findings that last until the next one.
func (c *Change) scan(
	workloads []Workload, landmarks []Landmark, focus []string, limit int,
) iter.Seq2[*class, []finding] {
	return func(yield func(*class, []finding) bool) {
		namespaces := c.namespaces(workloads)
		if !slices.ContainsFunc(slices.Collect(maps.Values(namespaces)), func(ns *namespace) bool { return ns.changed }) {
			return
		}
		for name, ns := range namespaces {
			ns.near = slices.Contains(focus, name) || len(focus) == 0 && ns.changed
		}
		classes := classify(namespaces, workloads)
		s := &scan{Change: c, across: across(mergeOutward(classes), limit), judged: map[[2]int]delta{}}
		// DNS runs in a namespace, and a change there concerns everyone.
		moved := len(focus) == 0 && slices.ContainsFunc(landmarks, func(l Landmark) bool {
			return slices.ContainsFunc(l.Targets, func(t Target) bool {
				return namespaces[t.End.Namespace] != nil && namespaces[t.End.Namespace].changed
			})
		})
		var own *partition
		for _, class := range classes {
			ns := class.namespace
			if s.findings = s.findings[:0]; ns.near || moved {
				s.judgeLandmarks(class, landmarks)
			}
			if ns.near && ns.changed {
				if class == ns.classes[0] {
					own = within(ns.classes, limit)
				}
				s.judgeOwnNamespace(class, own)
			}
			if ns.near {
				s.judgeOtherNamespaces(class.outward)
			}
			if !yield(class, s.findings) {
				return
			}
		}
	}
}

func (s *scan) note(f finding) {
	if !f.none() {
		s.findings = append(s.findings, f)
	}
}

func (s *scan) judgeLandmarks(near *class, landmarks []Landmark) {
	for i, landmark := range landmarks {
		var out, in delta
		for _, target := range landmark.Targets {
			out = out.with(s.routed(near.end, target.End), target.Ports)
		}
		for _, source := range landmark.Sources {
			in = in.with(s.routed(source, near.end), reach.AllPorts())
		}
		s.note(finding{delta: out, landmark: &landmarks[i]})
		s.note(finding{delta: in, landmark: &landmarks[i], inbound: true})
	}
}

// judgeOwnNamespace covers the class itself too, since a workload's pods call each other.
func (s *scan) judgeOwnNamespace(near *class, own *partition) {
	for far := range own.spans(near) {
		s.note(finding{delta: s.delta(near.end, far.first().end), far: far})
	}
}

// judgeOtherNamespaces leaves a pair of near classes to its source.
func (s *scan) judgeOtherNamespaces(near *class) {
	for span := range s.across.spans(near) {
		far, others := span.first(), span.group != nil
		nearID, farID := near.signature, far.signature
		if others {
			nearID, farID = s.across.groupOf[near].id, span.group.id
		}
		s.note(finding{delta: s.judge(near, far, [2]int{nearID, farID}), far: span, others: others})
		if !far.namespace.near {
			s.note(finding{delta: s.judge(far, near, [2]int{farID, nearID}), far: span, others: others, inbound: true})
		}
	}
}

func (s *scan) judge(from, to *class, key [2]int) delta {
	found, ok := s.judged[key]
	if !ok {
		found = s.delta(from.end, to.end)
		s.judged[key] = found
	}
	return found
}
