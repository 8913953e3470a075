// Package audit says who reaches whom among tenants, for all the pods that could exist, and why.
//
// It never looks at a pair of namespaces. Rules that allow the same thing are one allowance, with a set of namespaces
// that have it and a set that it is about. An egress and an ingress allowance then give all their connections at once,
// by intersecting those sets. Where that cannot be exact, it errs towards listing a connection.
package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Report is the whole answer. inspect.TenantMap describes the fields, and those of the types below.
type Report struct {
	Namespaces               []Namespace
	Connections              []Connection
	Ranges, OneEnded, Denied []Opening
	// HostNetworked names the workloads that no policy holds.
	HostNetworked []string
}

// Connection is open from each namespace of one side to each of the other. Connections share their sides.
type Connection struct {
	From, To  *Side
	Ports     Ports
	ByAddress bool
}

// Side is some namespaces at one end, and why they let a connection pass.
type Side struct {
	*Group
	SomePods           bool
	Origins, LimitedBy []Origin
}

// Opening is what the rules of some namespaces say about some peers, whatever the other end says.
type Opening struct {
	Side
	Direction direction
	Peers     []string
	Ports     Ports
}

type direction = networkingv1.PolicyType

// Tenants audits every namespace of a world that is ready for the planner.
func Tenants(ctx context.Context, w *rehearsal.World) (*Report, error) {
	c := newCluster(w, w.NamespaceNames())
	report := &Report{HostNetworked: c.readPods()}
	for i, name := range c.names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		w.Progress.Report("reading the policies of namespace %d of %d", i+1, len(c.names))
		c.read(name)
		report.Namespaces = append(report.Namespaces, c.describe(ctx, name))
	}
	if len(c.unlisted) > 0 {
		w.Note("connections.allow names domains that are not listed, since only Cilium opens them and hedgerow's %s "+
			"for them was not found: %s", connection.DomainPolicy, inventory.Some(distinct(c.unlisted)))
	}
	j := newJoin(c)
	if err := j.run(ctx); err != nil {
		return nil, err
	}
	report.Connections = c.mergeConnections(j.found)
	for _, a := range c.allowances {
		owners := c.ofTenants(c.ownersOf(a))
		switch {
		case a.denies:
			report.Denied = append(report.Denied, c.asWritten(a, c.ownersOf(a))...)
		case a.peer.namespaces == nil:
			report.Ranges = append(report.Ranges, c.rangesOf(a, owners)...)
		case !a.peer.byAddress && !a.peer.anywhere:
			report.OneEnded = append(report.OneEnded, c.asWritten(a, j.unmet(a, owners))...)
		}
	}
	for _, openings := range []*[]Opening{&report.Ranges, &report.OneEnded, &report.Denied} {
		*openings = c.mergeOpenings(*openings)
	}
	return report, nil
}

// Beyond gives what the rules of some namespaces allow to and from other namespaces and address ranges. It leaves out
// the internet, and pods that no policy isolates. It needs no other namespace to have been read.
func Beyond(w *rehearsal.World, namespaces []string) []Opening {
	c := newCluster(w, namespaces)
	clear(c.tenants) // The rest of a tenant lies beyond these namespaces too.
	for _, name := range namespaces {
		c.readRules(name)
	}
	var openings []Opening
	for _, a := range c.allowances {
		switch p := a.peer; {
		case a.denies || p.byAddress || p.text == internet || p.namespaces == nil && p.anywhere:
		case p.namespaces == nil || !selector.Covered(*p.namespaces, model.Selecting(model.Named(namespaces...))):
			for _, o := range c.asWritten(a, c.ownersOf(a)) {
				if slices.Equal(o.Origins, []Origin{dnsOrigin()}) {
					o.Peers = []string{"the cluster's DNS"}
				}
				openings = append(openings, o)
			}
		}
	}
	return c.mergeOpenings(openings)
}

// asWritten gives an allowance of some of its owners, whatever the tiers say.
func (c *cluster) asWritten(a *allowance, owners *Group) []Opening {
	if owners == nil {
		return nil
	}
	var verdicts []verdict
	for _, name := range owners.Names {
		for _, g := range a.grants[name] {
			verdicts = append(verdicts, verdict{name, a.ports, !g.allPods(), g.origins, nil})
		}
	}
	return a.openings(c.gather(verdicts))
}

// rangesOf gives an allowance of addresses, less what the tiers deny.
func (c *cluster) rangesOf(a *allowance, owners *Group) []Opening {
	if owners == nil {
		return nil
	}
	return a.openings(c.passages(a, owners, everyPod(), ""))
}

func (a *allowance) openings(passages []passage) (openings []Opening) {
	for _, p := range passages {
		// A host has no port names.
		if a.direction == model.Egress && a.peer.namespaces == nil {
			p.ports.Names = nil
		}
		if !p.ports.isEmpty() {
			openings = append(openings, Opening{*p.Side, a.direction, []string{a.peer.text}, p.ports})
		}
	}
	return openings
}

func (s Side) tidy() Side {
	for _, origins := range []*[]Origin{&s.Origins, &s.LimitedBy} {
		slices.SortFunc(*origins, func(a, b Origin) int {
			// Entries of one list go by their places.
			listA, placeA, _ := strings.Cut(a.Name, "[")
			listB, placeB, _ := strings.Cut(b.Name, "[")
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(listA, listB), cmp.Compare(len(placeA), len(placeB)),
				cmp.Compare(a.Name, b.Name))
		})
		*origins = slices.Clip(slices.Compact(*origins))
	}
	return s
}
