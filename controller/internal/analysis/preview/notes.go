package preview

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func (c *comparison) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *comparison) notePaused() {
	for _, problem := range c.Problems.List {
		if problem.Reason == model.Paused && len(c.asked) == 0 {
			c.note("a paused namespace stays as it is; to see what resuming one would do, name it: hedgerow plan %s",
				c.Problems.Namespaces[problem][0])
		}
	}
}

func (c *comparison) noteConfig() {
	w, home := c.start, c.start.View.Home
	if !w.Offline() && w.Objects.Namespace(home) == nil {
		c.note("namespace %s does not exist, so this is what a new installation would do; "+
			"if hedgerow runs elsewhere, name its namespace with --namespace", home)
	}
	if !w.Offline() && w.State.Error != "" && c.Proposal.Config == nil {
		instead := "this plan uses the config in force, revision " + state.Revision(w.State.Text)
		if w.State.Config == nil {
			instead = "no config is in force"
		}
		c.note("ConfigMap %s/%s is rejected, and %s; hedgerow status says why", home, resource.ConfigName, instead)
	}
	// A misspelt never would seem to be kept, and a misspelt stage tests nothing. A rule is passed over, since files
	// seldom have the namespaces that it names.
	for _, missing := range inventory.Dangling(c.Proposal.Source.Text, c.future.Objects.All(resource.Namespace)) {
		if strings.HasPrefix(missing.Path, "connections.") || strings.HasPrefix(missing.Path, "rollout.") {
			c.note("%s: %s", missing.Path, missing.Message)
		}
	}
	foreign := sets.New[string]()
	for _, object := range w.Foreign {
		if object.Namespace == "" || c.shown.Has(object.Namespace) {
			foreign.Insert(object.Product + " " + object.Kind)
		}
	}
	if len(foreign) > 0 {
		c.note("these kinds of policy are not judged, and may decide otherwise: %s", inventory.Some(sets.List(foreign)))
	}
}

// noteEvidence says what the list of broken connections may lack.
func (c *comparison) noteEvidence() {
	if unread := c.start.Extras.Unread(); unread != "" {
		c.note("%s", unread)
	}
	if len(c.Refused) > 0 {
		var names []string
		for _, need := range c.Refused {
			names = append(names, need.Key().String())
		}
		c.note("these needed connections are refused already: %s; hedgerow reach says why", inventory.Some(names))
	}
	rewritten := sets.New[string]()
	for _, e := range c.done.Edits {
		if e.Ref.Kind == resource.NetworkPolicy && c.shown.Has(e.Ref.Namespace) {
			rewritten.Insert(e.Ref.Namespace)
		}
	}
	c.Notes = append(c.Notes, c.evidence.GapsIn(rewritten)...)
	if c.evidence.Flows != nil {
		flows := *c.evidence.Flows
		flows.Unseen = slices.DeleteFunc(slices.Clone(flows.Unseen),
			func(end evidence.End) bool { return !c.shown.Has(end.Namespace) })
		c.Flows, c.Notes = &flows, append(c.Notes, flows.Notes...)
	}
	if c.Flows != nil || slices.ContainsFunc(c.Connections, func(c impact.Connection) bool { return !c.Opened }) {
		next := "add a flow log with --flows"
		if c.Flows != nil {
			next = "a longer flow log shows rarer ones"
		}
		c.note("no evidence is not the same as unused: other connections may be needed too; %s", next)
	}
}
