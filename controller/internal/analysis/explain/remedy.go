package explain

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Remedy is one way to allow a connection. All of it is needed.
type Remedy struct {
	Labels []rehearsal.Label
	Rules  []Rule
}

// remedies finds the labels and rules that would allow a refused connection, by trying them.
func (c connection) remedies(ctx context.Context, judged *rehearsal.World, paths []Path) (found []Remedy, err error) {
	w, err := c.plannable(ctx, judged)
	switch {
	case apierrors.IsForbidden(err):
		// The verdict is still good: it was made from whole lists, and only the advice needs more.
		judged.Note("what would allow it could not be worked out: %s", kube.Explain(err))
		return nil, nil
	case err != nil:
		return nil, err
	case w != nil:
		w.Progress.Report("trying what would allow it")
		allowed, brokenNow := c.try(ctx, w, Remedy{})
		if allowed {
			judged.Note("the labels and the config already allow it, but the policies do not follow them yet; " +
				"hedgerow status says why")
			return nil, nil
		}
		forbidden := false
		found = slices.DeleteFunc(append(c.labelRemedies(w), c.ruleRemedies(w, paths)...), func(remedy Remedy) bool {
			allowed, broken := c.try(ctx, w, remedy)
			forbidden = forbidden || allowed && broken > brokenNow
			return !allowed || broken > brokenNow
		})
		if forbidden && len(found) == 0 {
			judged.Note("each label or config rule that would allow it would break an entry of connections.never")
			return nil, ctx.Err()
		}
	}
	if len(found) == 0 {
		judged.Note("no hedgerow label or config rule was found that would allow it; " +
			"add a NetworkPolicy at each end that refuses")
	}
	return found, ctx.Err()
}

// plannable gives a world in which the planner can be run, or nil if hedgerow has no part in either namespace.
func (c connection) plannable(ctx context.Context, w *rehearsal.World) (*rehearsal.World, error) {
	if !slices.ContainsFunc(c.namespaces(), w.HasOwnLabel) {
		return nil, nil
	}
	var err error
	switch {
	case w.View.Environment == nil:
		w, err = w.Open(ctx, inventory.Need{Namespaces: c.namespaces(), Planner: true})
	case w.Offline() && len(w.State.Config.Connections.Never) > 0:
		// A remedy may break a never in any namespace.
		w = w.Fork(w.State.Config, nil)
		_, err = w.Serve(ctx, w.NamespaceNames())
	}
	if err != nil || w.State.Config == nil {
		return nil, err
	}
	return w, nil
}

// try rehearses a remedy in a copy of the world, and counts the reports of a broken never. One that cannot be carried
// out allows nothing.
func (c connection) try(ctx context.Context, w *rehearsal.World, remedy Remedy) (allowed bool, broken int) {
	cfg, err := withRules(w.State, remedy.Rules)
	if err != nil {
		return false, 0
	}
	trial := w.Fork(cfg, remedy.Labels)
	result, err := trial.Rehearse(ctx, c.namespaces(), nil)
	if err != nil {
		return false, 0
	}
	for _, name := range c.namespaces() {
		for _, problem := range result.Problems[name] {
			if problem.Reason == model.ConnectionForbidden {
				broken++
			}
		}
	}
	if allowed = allAllowed(c.judge(trial)); allowed && len(remedy.Rules) > 0 {
		// A rule serves other namespaces too, and the daemon would reject it for what it opens there.
		mistakes, err := veto.Proposal{
			Present: w.View, Objects: w.Objects, Live: w.Objects, Next: trial.View.Environment, Text: w.State.Text,
		}.Check(ctx)
		return err == nil, broken + len(mistakes)
	}
	return allowed, broken
}

// intent is empty for an end that is in no namespace.
func (e foundEnd) intent(w *rehearsal.World) labels.Intent {
	if namespace := w.Objects.Namespace(e.Namespace); namespace != nil {
		return labels.Parse(namespace.Labels, namespace.Annotations)
	}
	return labels.Intent{}
}

// labelRemedies only adds labels. To move a namespace out of its tenant or mesh is no answer to one connection.
func (c connection) labelRemedies(w *rehearsal.World) []Remedy {
	if len(c.namespaces()) < 2 {
		return nil
	}
	var remedies []Remedy
	offer := func(end foundEnd, key, value string) {
		namespace := w.Objects.Namespace(end.Namespace)
		if value != "" && namespace != nil && namespace.Labels[key] == "" {
			remedies = append(remedies, Remedy{Labels: []rehearsal.Label{{Namespace: end.Namespace, Key: key, Value: value}}})
		}
	}
	from, to := c.from.intent(w), c.to.intent(w)
	if to.Messaging != "" {
		offer(c.from, labels.ClientPrefix+c.to.Namespace, "true")
	}
	offer(c.from, labels.Tenant, to.Tenant)
	offer(c.to, labels.Tenant, from.Tenant)
	offer(c.from, labels.Mesh, to.Mesh)
	offer(c.to, labels.Mesh, from.Mesh)
	return remedies
}

// ruleRemedies pairs each rule that could open the destination with the one that could open the source.
func (c connection) ruleRemedies(w *rehearsal.World, paths []Path) []Remedy {
	refusesEgress, refusesIngress := refusals(paths)
	var egress []Rule
	if len(refusesEgress) > 0 {
		tenant := c.from.intent(w).Tenant
		if tenant == "" {
			return nil
		}
		egress = append(egress, newRule([]string{"tenants", tenant, "network", "egress"}, c.rule(c.to, false)))
	}
	if len(refusesIngress) == 0 {
		return []Remedy{{Rules: egress}}
	}
	var remedies []Remedy
	for _, ingress := range c.ingressRules(w) {
		remedies = append(remedies, Remedy{Rules: slices.Concat(egress, []Rule{ingress})})
	}
	return remedies
}

func (c connection) ingressRules(w *rehearsal.World) (rules []Rule) {
	to, cfg := c.to.intent(w), w.State.Config
	if stack := cfg.Stacks[to.Messaging]; stack != nil {
		for _, broker := range stack.Brokers {
			rules = append(rules,
				newRule([]string{"messaging", to.Messaging, "brokers", broker.Name, "clients"}, c.rule(c.from, false)))
		}
	}
	if to.Notebooks {
		path := []string{"notebooks", "from"}
		rules = append(rules, newRule(path, append(presetRules(w.State.Text, cfg), c.rule(c.from, false))...))
	}
	if to.Tenant != "" {
		rules = append(rules, newRule([]string{"tenants", to.Tenant, "network", "ingress"}, c.rule(c.from, true)))
	} else if to.Mesh != "" {
		rules = append(rules, newRule([]string{"meshes", to.Mesh, "ingress"}, c.rule(c.from, true)))
	}
	return rules
}

// rule writes the rule for a peer on the connection's ports. narrow has it open only the destination's pods.
func (c connection) rule(peer foundEnd, narrow bool) string {
	text := "{namespace: " + edit.Scalar(peer.Namespace)
	if peer.Kind == KindAddress {
		text = "{cidrs: [" + edit.Scalar(peer.Name) + "]"
	} else if selector := peer.selector(); selector != "" {
		text += ", podSelector: " + edit.Scalar(selector)
	}
	text += ", ports: [" + c.portList() + "]"
	if selector := c.to.selector(); narrow && selector != "" {
		text += ", to: " + edit.Scalar(selector)
	}
	return text + "}"
}
