package plan

import (
	"cmp"

	"hedgerow.dev/hedgerow/controller/internal/never"
)

// reportForbidden judges the entries of connections.never that have an end here, by the policies that exist. It comes
// after reportWideners, whose work is remembered from sync to sync, so that the whole budget is spent only once.
func (p *planner) reportForbidden(view View) {
	p.judgedBy = view.Reader()
	entries := p.judgedBy.Never(p.Namespace.Name, p.Namespace.Labels)
	if len(entries) == 0 || view.Retiring || p.judgedBy.Excludes(p.Namespace.Name) {
		return
	}
	budget := namespaceBudget
	switch memory := p.verdicts; {
	case memory == nil:
	case !memory.Due:
		p.Unjudged = true
		return
	case p.Unjudged || memory.Allowance <= 0:
		budget = SyncAllowance
	}
	var unenforced string
	for _, d := range p.desired {
		unenforced = cmp.Or(unenforced, d.Network.Unenforced)
	}
	network := never.New(p.in.Cluster, p.in.Topology, p.in.Memo, budget)
	for _, entry := range entries {
		if problem, kept := network.Judge(entry, p.Namespace, unenforced); !kept {
			p.Problems = append(p.Problems, problem)
		}
	}
	p.Unjudged = p.Unjudged || network.Spent() && budget < namespaceBudget
	p.forbids = true
}
