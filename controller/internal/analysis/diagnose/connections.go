package diagnose

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxRefused bounds the findings about single connections.
const maxRefused = 50

// checkConnections holds the needed connections against the policies that exist.
func (d *doctor) checkConnections(ctx context.Context) (findings []Finding, err error) {
	w, err := rehearsal.Source{Cluster: d.Cluster}.Open(ctx, inventory.Need{Planner: true, Extras: evidence.Kinds()})
	if err != nil {
		return nil, err
	}
	needed := evidence.Gather(&w.Inventory, w.Workloads())
	judge, network := evidence.NewJudge(w), w.Network()
	for _, need := range needed.Needs {
		if refused := judge.Refused(network, need); len(refused) > 0 {
			findings = append(findings, refusal(w, network, need, refused[0]))
		}
	}
	// Faults come before warnings.
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Verdict, b.Verdict) })
	if more := len(findings) - maxRefused; more > 0 {
		findings = append(findings[:maxRefused], found(findings[maxRefused].Verdict, "%d more needed connections are refused",
			more).next("settle those above, and run hedgerow doctor again"))
	}
	if len(findings) == 0 {
		findings = append(findings, found(OK, "the policies allow all %d connections that the cluster's objects show to be "+
			"needed; others may be needed too", len(needed.Needs)))
	}
	managed := sets.New[string]()
	for _, policy := range w.Objects.All(resource.NetworkPolicy) {
		if _, own := resource.NetworkPolicy.Owner(policy); own {
			managed.Insert(policy.GetNamespace())
		}
	}
	for _, gap := range needed.GapsIn(managed) {
		findings = append(findings, found(Unknown, "%s", gap).next("check those with hedgerow reach"))
	}
	for _, omitted := range w.Omitted {
		findings = append(findings, found(Unknown, "%s", omitted).next("check those workloads with hedgerow reach"))
	}
	if unread := w.Extras.Unread(); unread != "" {
		findings = append(findings, found(Unknown, "%s", unread).next(rightStep))
	}
	return findings, nil
}

// refusal is a fault if hedgerow's policies refuse a connection, and the config does not say that they should.
func refusal(w *rehearsal.World, network *reach.Network, need *evidence.Need, p evidence.Pair) Finding {
	holds := func(end config.End, party evidence.Party, pod reach.Endpoint) bool {
		namespace := w.Objects.Namespace(pod.Namespace)
		return end.Any || end.APIServer && party.Kind == evidence.KindAPIServer ||
			namespace != nil && end.Selects(namespace.Labels) && selector.Matches(end.Pods, pod.Labels) ||
			slices.ContainsFunc(end.CIDRs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(pod.IPs, cidr.Contains) })
	}
	forbids := func(never config.Connection) bool {
		return never.HasPort(need.Port) && holds(never.From, need.From, p.From) && holds(never.To, need.To, p.To)
	}
	walled := func(d reach.Decision) bool {
		return !d.Allowed && d.DecidedBy == nil &&
			slices.ContainsFunc(d.IsolatedBy, func(name string) bool { return strings.HasPrefix(name, resource.NamePrefix) })
	}
	switch verdict := network.Check(p.From, p.To, need.Port); {
	case slices.ContainsFunc(w.Configs(),
		func(cfg *config.Config) bool { return slices.ContainsFunc(cfg.Connections.Never, forbids) }):
		return found(Warning, "connections.never forbids %s", need).next("remove what asks for it, or narrow that entry")
	case walled(verdict.Egress) || walled(verdict.Ingress):
		return found(Fault, "hedgerow's policies refuse %s", need).next("add it to connections.allow; " +
			"if it is meant to be shut, add it to connections.never, or remove what asks for it")
	}
	return found(Warning, "someone else's policy refuses %s", need).next("hedgerow reach names the policy")
}
