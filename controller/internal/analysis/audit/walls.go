package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Namespace says whose a namespace is, and whether its policies isolate every pod in each direction.
type Namespace struct {
	Name, Tenant            string
	IngressWall, EgressWall bool
	Remarks                 []string
}

func (c *cluster) describe(ctx context.Context, name string) Namespace {
	n := Namespace{Name: name, Tenant: c.tenants[name]}
	_, n.IngressWall = c.isolating(name, model.Ingress)
	_, n.EgressWall = c.isolating(name, model.Egress)
	remark := func(format string, args ...any) { n.Remarks = append(n.Remarks, fmt.Sprintf(format, args...)) }
	intent := labels.Parse(c.labels[name], c.world.Objects.Namespace(name).Annotations)
	for _, mistake := range intent.Mistakes {
		remark("%s is invalid", mistake.Key)
	}
	opens := func(p *networkingv1.NetworkPolicy) bool { return model.BreaksGlass(p.Name) }
	if slices.ContainsFunc(c.policies(name), opens) {
		n.IngressWall, n.EgressWall = false, false
		remark("opened by %s", labels.OpenUntil)
	}
	if n.Tenant == "" {
		return n
	}
	switch profile := c.envOf(name).Reader().Profile(n.Tenant, intent.Profile); {
	case c.envOf(name).Reader().Excludes(name):
		remark("excluded by the config")
	case intent.Paused:
		remark("paused")
	case c.env.Config == nil:
		remark("no config is in force")
	case profile.Settings == nil:
		remark("profile %s is unknown", intent.Profile)
	case profile.Name == config.AdoptProfile:
		remark("profile %s", profile.Name)
	case profile.Network.Isolate != config.IsolateBoth:
		remark("network.isolate is %s", profile.Network.Isolate)
	}
	if pending := c.pending(ctx, name); len(pending) > 0 {
		remark("the daemon has yet to write %s", strings.Join(pending, ", "))
	}
	return n
}

// pending names the policies that are not what the labels and the config ask for.
func (c *cluster) pending(ctx context.Context, namespace string) (names []string) {
	for _, change := range plan.Answered(ctx, c.world.View, namespace, c.world.Objects).Changes {
		if change.Kind == resource.NetworkPolicy {
			names = append(names, change.Ref().Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
