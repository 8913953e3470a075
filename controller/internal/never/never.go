// Package never judges the entries of connections.never against the policies of a cluster, for every pod that could
// exist in its namespaces. It is pure.
package never

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A breach is why an entry is not known to be kept. At most one field is set, and none where it is kept.
type breach struct {
	// connection is allowed.
	connection *reach.Connection
	undecided  error
}

// Judge says what is wrong with an entry, of the connections that have an end in a namespace. unenforced, unless empty,
// says why no policy has any effect.
func (n *Network) Judge(entry config.Numbered, here *corev1.Namespace, unenforced string) (_ model.Problem, kept bool) {
	name := fmt.Sprintf("connections.never[%d] (%s)", entry.Index, quote.Clip(entry.String(), maxEntry))
	if unenforced != "" {
		return model.Problem{Reason: model.ConnectionForbidden, Message: name + " is not kept, because " + unenforced +
			"; move the cluster to a network plugin that enforces them"}, false
	}
	questions, err := n.questions(entry.Connection, here)
	worst, covered := n.examine(questions, here.Name)
	switch undecided := cmp.Or(worst.undecided, err); {
	case worst.connection != nil:
		return model.Problem{Reason: model.ConnectionForbidden,
			Message: name + " is broken: " + n.explain(worst.connection)}, false
	case undecided != nil:
		return model.Problem{Reason: model.NotJudged, Message: fmt.Sprintf("%s is undecided: %v", name, undecided)}, false
	case covered == nil:
		return model.Problem{}, true
	}
	without := fmt.Sprintf("it is undecided: %v", covered.undecided)
	if covered.connection != nil {
		without = n.explain(covered.connection)
	}
	return model.Warning(model.ConnectionForbidden, "%s is kept only by the backstop, which the network plugin may not "+
		"enforce; without it, %s", name, without), false
}

// examine gives the first connection that is allowed, or else the first doubt. covered is the first breach that only
// the backstop closes.
func (n *Network) examine(questions iter.Seq[reach.Question], here string) (worst breach, covered *breach) {
	for q := range questions {
		if n.Spent() {
			return breach{undecided: cmp.Or(worst.undecided, errComplex)}, nil
		}
		var found breach
		if covered == nil {
			if found = n.find(n.plain, q, here); found == (breach{}) {
				continue
			}
		}
		if backstopped := n.backstopped(); backstopped != nil {
			without := found
			if found = n.find(backstopped, q, here); found == (breach{}) && covered == nil {
				covered = &without
			}
		}
		if found.connection != nil {
			return found, nil
		}
		worst.undecided = cmp.Or(worst.undecided, found.undecided)
	}
	return worst, covered
}

// Opened describes a connection that the entry forbids and n allows, and that each of the others refuses. It is empty
// if none is found, which may be for want of an answer. The backstop does not count, and nor does a pair of namespaces
// of which neither is changed. others is called only if n allows something.
func (n *Network) Opened(entry config.Connection, changed func(string) bool, others func() []*Network) string {
	questions, _ := n.questions(entry, nil)
	for q := range questions {
		if n.Spent() {
			break
		}
		if !changed(q.From.Namespace) && !changed(q.To.Namespace) || n.find(n.plain, q, q.To.Namespace).connection == nil {
			continue
		}
		var refusing []*reach.Search
		for _, other := range others() {
			// Nothing connects with a namespace that has yet to be created.
			if other.has(q.From) && other.has(q.To) {
				refusing = append(refusing, other.plain)
			}
		}
		if found := n.confirm(n.ask(n.plain, n.withoutHosts(q), refusing...)); found.connection != nil {
			return n.describe(found.connection)
		}
	}
	return ""
}

// find first asks each end alone, that in the namespace here first. Most often it refuses, and the other is not read.
func (n *Network) find(search *reach.Search, q reach.Question, here string) breach {
	if n.unreadTiers != nil {
		return breach{undecided: n.unreadTiers}
	}
	directions := []direction{model.Egress, model.Ingress}
	if q.From.Namespace != here {
		directions = []direction{model.Ingress, model.Egress}
	}
	for _, q.Only = range directions {
		if n.ask(search, n.withoutHosts(q)) == (breach{}) {
			return breach{}
		}
	}
	q.Only = ""
	return n.confirm(n.ask(search, n.withoutHosts(q)))
}

var errComplex = errors.New("the policies at its ends are too complex to decide it; make them smaller or fewer")

func (n *Network) ask(search *reach.Search, q reach.Question, refusing ...*reach.Search) breach {
	granted := min(questionBudget, n.budget)
	budget := granted
	connection, err := search.Find(q, &budget, refusing...)
	if n.budget -= 1 + granted - budget; errors.Is(err, reach.ErrUndecided) {
		err = errComplex
	}
	return breach{connection, err}
}

// confirm turns a connection into a doubt if it rests on what is not known.
func (n *Network) confirm(b breach) breach {
	c := b.connection
	if c == nil {
		return b
	}
	if !c.Verdict.Allowed() {
		return breach{undecided: errors.New("a cluster-scoped policy names nodes or domains, whose addresses are not " +
			"known; give it address ranges instead")}
	}
	if err := cmp.Or(n.unread(c.From, c.Verdict.Egress), n.unread(c.To, c.Verdict.Ingress)); err != nil {
		return breach{undecided: err}
	}
	return b
}
