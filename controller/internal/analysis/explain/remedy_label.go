package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/allow"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// mostNamespaces is the size of the largest cluster in which labels are tried. A label can do harm in any namespace, so
// its check costs about as much as a plan.
const mostNamespaces = 500

// A labelling is a label that may allow a connection, and all that it means.
type labelling struct {
	rehearsal.Label
	means string
}

// labellings only adds labels, the narrowest first. To move a namespace out of its tenant is no answer to one
// connection, and nor is to give all its pods a mesh's sidecars.
func (c connection) labellings(w *rehearsal.World) (found []labelling) {
	if len(c.namespaces()) < 2 {
		return nil
	}
	from, to := w.Objects.Namespace(c.from.Namespace), w.Objects.Namespace(c.to.Namespace)
	if from == nil || to == nil {
		return nil
	}
	add := func(namespace, key, value, means string) {
		if value != "" && w.Objects.Namespace(namespace).Labels[key] == "" {
			found = append(found, labelling{rehearsal.Label{Namespace: namespace, Key: key, Value: value}, means})
		}
	}
	join := func(namespace, tenant string) {
		add(namespace, labels.Tenant, tenant, fmt.Sprintf("this puts %s in tenant %s, with its walls, quota and limits; "+
			"preview it with hedgerow plan --label", namespace, tenant))
	}
	source, destination := labels.Parse(from.Labels, nil), labels.Parse(to.Labels, nil)
	if destination.Messaging != "" {
		add(from.Name, labels.ClientPrefix+to.Name, "true",
			fmt.Sprintf("this makes every pod in %s a client of every broker in %s", from.Name, to.Name))
	}
	join(from.Name, destination.Tenant)
	join(to.Name, source.Tenant)
	return found
}

// offerLabels offers those that allow the connection and do no harm. The whole cluster is looked at only for one that
// has passed at the two ends.
func (c connection) offerLabels(ctx context.Context, a *advice, before trial) {
	whole := sync.OnceValues(func() (*survey, error) { return newSurvey(ctx, before.World) })
	for _, l := range c.labellings(before.World) {
		after, err := before.try(ctx, before.State.Config, l.Label)
		if err != nil || !allAllowed(c.judge(after.World)) {
			continue
		}
		harm := after.grants()
		if why := after.unready(l.Namespace); harm == "" && why != "" {
			harm = "cannot be checked, since " + why
		}
		if harm == "" {
			s, err := whole()
			if err == nil {
				harm, err = s.harm(ctx, l.Label)
			}
			if err != nil {
				harm = "cannot be checked: " + kube.Explain(err)
			}
		}
		if harm != "" {
			a.withhold("the label %s=%s on %s would allow it, but %s", l.Key, l.Value, l.Namespace, harm)
			continue
		}
		a.remedies = append(a.remedies,
			Remedy{Labels: []rehearsal.Label{l.Label}, Notes: append([]string{l.means}, after.warningsSince(before)...)})
	}
}

// grants names the first of a trial's writes that lets someone in.
func (t trial) grants() string {
	for _, edit := range t.Edits {
		if ref := edit.Ref; ref.Kind.Info().Phase == resource.PhaseAccess && edit.After != nil {
			return fmt.Sprintf("would give access through %s %s/%s", ref.Kind, ref.Namespace, ref.Name)
		}
	}
	return ""
}

// A survey is a trial of every namespace, with the connections that they need.
type survey struct {
	trial
	judge     *evidence.Judge
	evidence  *evidence.Found
	workloads inventory.ByNamespace
	// unread says what evidence had to be left out.
	unread string
}

func newSurvey(ctx context.Context, w *rehearsal.World) (*survey, error) {
	names := w.NamespaceNames()
	if len(names) > mostNamespaces {
		return nil, fmt.Errorf("there are more than %d namespaces; preview it with hedgerow plan --label", mostNamespaces)
	}
	read, err := w.Open(ctx, inventory.Need{Planner: true, Extras: evidence.Kinds()})
	if err != nil {
		return nil, err
	}
	s := &survey{judge: evidence.NewJudge(w), workloads: read.Workloads(), unread: read.Extras.Unread()}
	s.evidence = evidence.Gather(&read.Inventory, s.workloads)
	s.trial, err = settle(ctx, w, names)
	return s, err
}

// harm says what a label would do that no remedy may, if anything.
func (s *survey) harm(ctx context.Context, label rehearsal.Label) (string, error) {
	after, err := s.try(ctx, s.State.Config, label)
	if err != nil {
		return "", err
	}
	if opened := veto.Opened(s.World, after.World, s.names); len(opened) > 0 {
		return allow.Forbidden(opened[0]), nil
	}
	old, next := s.Network(), after.Network()
	for _, need := range s.evidence.Needs {
		worked := func(p evidence.Pair) bool { return old.Check(p.From, p.To, need.Port).Allowed() }
		if slices.ContainsFunc(s.judge.Refused(next, need), worked) {
			return "would break " + need.String(), nil
		}
	}
	doubts := append(s.evidence.GapsIn(sets.New(label.Namespace)), s.unread)
	if doubt := cmp.Or(doubts...); doubt != "" && s.isolates(old, next, label.Namespace) {
		return "may break a needed connection: " + doubt, nil
	}
	return after.grants(), nil
}

// isolates reports whether a change restricts a pod of a namespace in a direction in which it was free.
func (s *survey) isolates(old, next *reach.Network, namespace string) bool {
	restricted := func(n *reach.Network, pod reach.Endpoint) [2]bool {
		var host reach.Endpoint
		return [2]bool{
			len(n.Check(pod, host, reach.Port{}).Egress.IsolatedBy) > 0,
			len(n.Check(host, pod, reach.Port{}).Ingress.IsolatedBy) > 0,
		}
	}
	return slices.ContainsFunc(s.workloads[namespace], func(w *inventory.Workload) bool {
		return restricted(old, w.Template.Endpoint) != restricted(next, w.Template.Endpoint)
	})
}
