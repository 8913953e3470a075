package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// recordReserve is the part of a Namespace's annotations that is kept for all but the fences' rules. The daemon does
	// not cache others' annotations, and so cannot count them.
	recordReserve = 32 << 10
	// abridgedSize is how much of a fence's rules stays on record when they do not all fit.
	abridgedSize = 4 << 10
)

// readRecord reads what is on record for the Namespace, and recovers the fences that the record has lost.
func (p *planner) readRecord() error {
	applied, err := p.features.Record(p.Namespace)
	if err != nil {
		return err
	}
	p.stored, p.in.Applied = applied, applied
	for _, f := range p.features.List {
		if fencer, ok := f.(feature.Fencer); ok {
			p.recoverFences(f.Info().Name, fencer)
		}
	}
	return nil
}

// recordFences gives the step that puts new and changed fences on record, or nil.
func (p *planner) recordFences(records []model.AppliedFence) *step {
	for _, record := range records {
		if old, _ := p.stored.Fence(record.Name); p.isFence(record.Name) && !old.Equal(record) {
			applied := p.stored
			applied.Fences = records
			return p.patchNamespace(record.Feature, p.Namespace.Labels, p.Namespace.Annotations, applied)
		}
	}
	return nil
}

// forgetFences gives the step that takes the fences that go off the record, or nil.
func (p *planner) forgetFences() *step {
	gone := func(f model.AppliedFence) bool { return !p.isFence(f.Name) }
	applied := p.stored
	i := slices.IndexFunc(applied.Fences, gone)
	if i < 0 {
		return nil
	}
	owner := applied.Fences[i].Feature
	applied.Fences = slices.DeleteFunc(slices.Clone(applied.Fences), gone)
	return p.patchNamespace(owner, p.Namespace.Labels, p.Namespace.Annotations, applied)
}

// fenceRecords gives the fences that should exist, with those that have yet to go. The largest are abridged until the
// Namespace has room for all. It gives none if the record has just those.
func (p *planner) fenceRecords() []model.AppliedFence {
	records := slices.Clone(p.fences)
	for _, old := range p.in.Applied.Fences {
		if !p.isFence(old.Name) {
			records = append(records, old)
		}
	}
	if slices.EqualFunc(records, p.stored.Fences, model.AppliedFence.Equal) {
		return nil
	}
	room := validation.TotalAnnotationSizeLimitB - recordReserve
	sizes := map[string]int{}
	for _, record := range records {
		sizes[record.Name] = len(encode(record.Rules))
		room -= sizes[record.Name]
	}
	slices.SortStableFunc(records, func(a, b model.AppliedFence) int { return cmp.Compare(sizes[b.Name], sizes[a.Name]) })
	for i, record := range records {
		if room < 0 && sizes[record.Name] > abridgedSize {
			records[i] = p.abridge(record)
			room += sizes[record.Name] - abridgedSize
		}
	}
	sortFences(records)
	return records
}

// abridge keeps the rules that fit, the essential ones first.
func (p *planner) abridge(fence model.AppliedFence) model.AppliedFence {
	if !fence.Partial {
		fence.Partial, fence.Digest = true, digest(p.essence(fence.Rules))
	}
	fencer := p.features.Get(fence.Feature).(feature.Fencer)
	rules, room := fence.Rules, abridgedSize
	fence.Rules = nil
	for _, essential := range []bool{true, false} {
		for _, rule := range rules {
			if size := len(encode(rule)) + 1; size < room && fencer.Essential(p.in, rule) == essential {
				fence.Rules, room = append(fence.Rules, rule), room-size
			}
		}
	}
	return fence
}

// complete gives a fence that is no longer desired all its rules. Those that its record had no room for come from
// its policy, as long as that is as it was written.
func (p *planner) complete(fence model.AppliedFence) model.AppliedFence {
	if !fence.Partial {
		return fence
	}
	ref := resource.Ref{Kind: resource.NetworkPolicy, Namespace: p.Namespace.Name, Name: fence.Name}
	if policy, ok := p.existing[ref].(*networkingv1.NetworkPolicy); ok {
		if rules := p.essence(policy.Spec.Ingress); digest(rules) == fence.Digest {
			fence.Rules, fence.Partial, fence.Digest = rules, false, ""
			return fence
		}
	}
	p.desiredBy(fence.Feature).Fail(model.WaitingForPods, "NetworkPolicy %s may refuse some of its clients, because the "+
		"annotation %s does not have all its rules; restore the label and the config entry that asked for this fence",
		fence.Name, labels.Applied)
	return fence
}

// essence gives what a fence's rules and those of its policy have in common: not what the platform leaves out, and not
// ambient mode's tunnel and probes. Only the rule for the probes has no ports.
func (p *planner) essence(rules []model.IngressRule) []model.IngressRule {
	spec := networkingv1.NetworkPolicySpec{Ingress: slices.Clone(rules)}
	if p.in.Platform.IPv4Only {
		netpol.DropIPv6(&spec)
	}
	return slices.DeleteFunc(spec.Ingress, func(rule model.IngressRule) bool {
		return len(rule.Ports) == 0 || reflect.DeepEqual(rule.Ports, []model.Port{model.TCP(model.TunnelPort)})
	})
}

func digest(rules []model.IngressRule) string { return fmt.Sprintf("%x", sha256.Sum256(encode(rules))) }

func encode[T model.IngressRule | []model.IngressRule](rules T) []byte {
	text, _ := json.Marshal(rules) // Rules hold nothing that JSON cannot.
	return text
}

// maxRecovered is twice the fences that a stack can have. It bounds what forged policies can add to a record.
const maxRecovered = 64

// recoverFences stands in for a record that was lost, as by `kubectl replace`. The Fenced condition outlasts that, and
// no tenant can set it. While it lists a feature that has no fence on record, the oldest policies that can be that
// feature's fences count as such. At any other time a policy that is not on record is drift.
func (p *planner) recoverFences(name labels.Feature, fencer feature.Fencer) {
	in := p.in
	if p.stored.Has(name) || !in.WasFenced(name) {
		return
	}
	var found []model.AppliedFence
	for _, owned := range in.Owned[name] {
		policy, ok := owned.Object.(*networkingv1.NetworkPolicy)
		if !ok {
			continue
		}
		fence, ok := fencer.Recognize(in, policy)
		record := model.AppliedFence{
			Name: policy.Name, Feature: name, Pods: fence.Pods, Since: policy.CreationTimestamp,
			OldDrop: in.Intent.Drops(string(name)),
		}
		if ok && record.Valid() {
			record.Rules, record.Partial = p.trusted(policy.Spec.Ingress, fence.Rules)
			found = append(found, record)
		}
	}
	slices.SortStableFunc(found, func(a, b model.AppliedFence) int { return a.Since.Compare(b.Since.Time) })
	in.Applied.Fences = slices.Concat(in.Applied.Fences, found[:min(len(found), maxRecovered)])
	sortFences(in.Applied.Fences)
}

// trusted keeps those of a policy's rules that are vouched for, and reports whether it may have had others.
func (p *planner) trusted(existing, vouched []model.IngressRule) (rules []model.IngressRule, partial bool) {
	known := map[string]bool{}
	for _, rule := range p.essence(vouched) {
		known[string(encode(rule))] = true
	}
	existing = p.essence(existing)
	rules = slices.DeleteFunc(slices.Clone(existing), func(r model.IngressRule) bool { return !known[string(encode(r))] })
	return rules, len(rules) < len(existing) || len(rules) == 0 && len(known) > 0
}
