package inspect

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Remedy is one way to allow a connection. All of it is needed.
type Remedy struct {
	Labels []NewLabel `json:"labels"`
	Rules  []NewRule  `json:"rules"`
}

// NewLabel is a label that a namespace lacks.
type NewLabel struct {
	Namespace string `json:"namespace"`
	Key       string `json:"key"`
	Value     string `json:"value"`
}

// remedies finds the labels and rules that would allow a refused connection, by trying them.
func (s *Source) remedies(ctx context.Context, judged *world, c connection, paths []Path) ([]Remedy, error) {
	found := []Remedy{}
	w, err := s.plannable(ctx, judged, c)
	switch {
	case apierrors.IsForbidden(err):
		// The verdict stands: it was made of whole lists, and only the advice needs more.
		judged.notes = append(judged.notes, "what would allow it could not be worked out: "+err.Error())
		return found, nil
	case err != nil:
		return nil, err
	}
	if w != nil {
		s.report("trying what would allow it")
		if c.allowedAfter(ctx, w, Remedy{}) {
			judged.notes = append(judged.notes, "the labels and the config already allow it, but the policies do not "+
				"follow them yet; hedgerow status says why")
			return found, nil
		}
		for _, remedy := range append(c.labelRemedies(w), c.ruleRemedies(w, paths)...) {
			if c.allowedAfter(ctx, w, remedy) {
				found = append(found, remedy)
			}
		}
	}
	if len(found) == 0 {
		judged.notes = append(judged.notes, "no label or rule of hedgerow's was found that would allow it; "+
			"that takes a NetworkPolicy at each end that refuses")
	}
	return found, ctx.Err()
}

// plannable gives a world in which the planner can be run, or nil if hedgerow has no part in either namespace.
func (s *Source) plannable(ctx context.Context, w *world, c connection) (*world, error) {
	if !slices.ContainsFunc(c.namespaces(), func(name string) bool {
		return hasOwnLabel(namespaceIn(w.Objects, name))
	}) {
		return nil, nil
	}
	if w.offline {
		return w, nil
	}
	w, err := s.open(ctx, inventory.Need{Namespaces: c.namespaces(), Planner: true})
	if err != nil || w.view.Config == nil {
		return nil, err
	}
	return w, nil
}

// allowedAfter rehearses a remedy in a copy of the world. One that cannot be carried out allows nothing.
func (c connection) allowedAfter(ctx context.Context, w *world, remedy Remedy) bool {
	cfg := w.view.Config
	if len(remedy.Rules) > 0 {
		text, err := addRules(w.state.Text, remedy.Rules)
		if err != nil {
			return false
		}
		if cfg, err = config.Parse(text); err != nil {
			return false
		}
	}
	trial := w.fork(cfg)
	for _, label := range remedy.Labels {
		namespace := namespaceIn(trial.Objects, label.Namespace).DeepCopy()
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, label.Key, label.Value)
		trial.Objects.Put(model.Namespace, namespace)
	}
	for _, name := range c.namespaces() {
		if _, err := trial.converge(ctx, name); err != nil {
			return false
		}
	}
	return allAllowed(c.judge(trial))
}

// intentOf is empty for an end that is in no namespace.
func (w *world) intentOf(end foundEnd) labels.Intent {
	if namespace := namespaceIn(w.Objects, end.Namespace); namespace != nil {
		return labels.Parse(namespace.Labels, namespace.Annotations)
	}
	return labels.Intent{}
}

// labelRemedies only adds labels. To move a namespace out of its tenant or mesh is no answer to one connection.
func (c connection) labelRemedies(w *world) []Remedy {
	if len(c.namespaces()) < 2 {
		return nil
	}
	var remedies []Remedy
	offer := func(end foundEnd, key, value string) {
		namespace := namespaceIn(w.Objects, end.Namespace)
		if value != "" && namespace != nil && namespace.Labels[key] == "" {
			remedies = append(remedies, Remedy{Labels: []NewLabel{{end.Namespace, key, value}}, Rules: []NewRule{}})
		}
	}
	from, to := w.intentOf(c.from), w.intentOf(c.to)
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
func (c connection) ruleRemedies(w *world, paths []Path) []Remedy {
	refusesEgress, refusesIngress := refusals(paths)
	egress := []NewRule{}
	if len(refusesEgress) > 0 {
		tenant := w.intentOf(c.from).Tenant
		if tenant == "" {
			return nil
		}
		egress = append(egress, newRule([]string{"tenants", tenant, "network", "egress"}, c.rule(c.to, false)))
	}
	if len(refusesIngress) == 0 {
		return []Remedy{{Labels: []NewLabel{}, Rules: egress}}
	}
	var remedies []Remedy
	for _, ingress := range c.ingressRules(w) {
		remedies = append(remedies, Remedy{Labels: []NewLabel{}, Rules: slices.Concat(egress, []NewRule{ingress})})
	}
	return remedies
}

func (c connection) ingressRules(w *world) []NewRule {
	var rules []NewRule
	to, cfg := w.intentOf(c.to), w.view.Config
	if stack := cfg.Stacks[to.Messaging]; stack != nil {
		for _, broker := range stack.Brokers {
			rules = append(rules,
				newRule([]string{"messaging", to.Messaging, brokersKey, broker.Name, "clients"}, c.rule(c.from, false)))
		}
	}
	if to.Notebooks {
		path := []string{"notebooks", "from"}
		rules = append(rules, newRule(path, append(presetRules(w.state.Text, cfg), c.rule(c.from, false))...))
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
	text := "{namespace: " + scalar(peer.Namespace)
	if peer.Kind == KindAddress {
		text = "{cidrs: [" + scalar(peer.Name) + "]"
	} else if selector := peer.selector(); selector != "" {
		text += ", podSelector: " + scalar(selector)
	}
	text += ", ports: [" + c.portList() + "]"
	if selector := c.to.selector(); narrow && selector != "" {
		text += ", to: " + scalar(selector)
	}
	return text + "}"
}
