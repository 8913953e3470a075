package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Reach says whether a connection may be made.
type Reach struct {
	// Allowed means from every pod of From to every pod of To.
	Allowed bool `json:"allowed"`
	From    End  `json:"from"`
	To      End  `json:"to"`
	// Port is the one that was asked about, as "9092/TCP" or a name.
	Port string `json:"port"`
	// Paths has one entry, unless the pods of an end fare differently.
	Paths []Path `json:"paths"`
	// Remedies are alternatives. Each was rehearsed with the planner, and allows the connection.
	Remedies []Remedy `json:"remedies"`
	Caveats  []Caveat `json:"caveats"`
	Notes    []string `json:"notes"`
}

// Path is a verdict that some pairs of pods share.
type Path struct {
	// FromPods and ToPods are empty where no pod exists.
	FromPods []string `json:"fromPods"`
	ToPods   []string `json:"toPods"`
	// Port is the one at the pod, to which a Service or a name led.
	Port    reach.Port `json:"port"`
	Allowed bool       `json:"allowed"`
	Egress  Decision   `json:"egress"`
	Ingress Decision   `json:"ingress"`
}

// Decision is one end's answer. The policies that it names are in that end's namespace.
type Decision struct {
	Allowed bool `json:"allowed"`
	// IsolatedBy names the policies that select this end in this direction.
	IsolatedBy []string `json:"isolatedBy"`
	// Policy is the first that allows the connection, if any does, and Rule the index of its rule.
	Policy string `json:"policy,omitempty"`
	Rule   *int   `json:"rule,omitempty"`
}

// connection is a question with its ends and its port resolved.
type connection struct {
	from, to foundEnd
	targets  []target
}

// Reach judges a connection at both ends, over everyone's policies. An end is NAMESPACE/NAME, NAMESPACE/KIND/NAME,
// NAMESPACE/KEY=VALUE,... or an IP address. The port is a number, NUMBER/PROTOCOL or a name.
func (s *Source) Reach(ctx context.Context, from, to, port string) (*Reach, error) {
	source, errFrom := parseEnd(from)
	destination, errTo := parseEnd(to)
	asked, errPort := parsePort(port)
	if err := errors.Join(errFrom, errTo, errPort); err != nil {
		return nil, err
	}
	if err := s.locate(ctx, &source, &destination); err != nil {
		return nil, err
	}
	namespaces := inhabited(source.namespace, destination.namespace)
	if len(namespaces) == 0 {
		return nil, fmt.Errorf("neither %s nor %s is a pod's address, so no policy applies; name a pod at one end", from, to)
	}
	w, err := s.openNamespaces(ctx, namespaces)
	if err != nil {
		return nil, err
	}
	c, err := w.connect(source, destination, asked)
	if err != nil {
		return nil, err
	}
	result := &Reach{From: c.from.End, To: c.to.End, Port: asked.String(), Paths: c.judge(w), Remedies: []Remedy{}}
	result.Allowed = allAllowed(result.Paths)
	result.Caveats = append(w.caveats(c.namespaces(), c.hostNetworked()), c.unknowns(w, result.Paths)...)
	if !result.Allowed {
		if result.Remedies, err = s.remedies(ctx, w, c, result.Paths); err != nil {
			return nil, err
		}
	}
	result.Notes = w.remarks()
	return result, nil
}

// locate gives each address the namespace of the pod or Service that has it, if any does.
func (s *Source) locate(ctx context.Context, ends ...*endQuery) error {
	if !slices.ContainsFunc(ends, func(end *endQuery) bool { return end.ip.IsValid() }) {
		return nil
	}
	pods, err := s.everywhere(ctx, model.Pod)
	if err != nil {
		return err
	}
	services, err := s.everywhere(ctx, model.Service)
	if err != nil {
		return err
	}
	for _, end := range ends {
		if end.ip.IsValid() {
			end.namespace = inventory.Holder(slices.Concat(pods, services), end.ip)
		}
	}
	return nil
}

func (w *world) connect(from, to endQuery, port portQuery) (c connection, err error) {
	if c.from, err = w.findEnd(from, nil); err != nil {
		return c, err
	}
	if c.to, err = w.findEnd(to, &port); err != nil {
		return c, err
	}
	c.targets, err = port.targets(c.to)
	return c, err
}

// namespaces puts the destination's first, since a client's policies follow from its brokers'.
func (c connection) namespaces() []string { return inhabited(c.to.Namespace, c.from.Namespace) }

// inhabited gives two ends' namespaces, each once. An end outside the cluster has none.
func inhabited(first, second string) []string {
	return slices.DeleteFunc(slices.Compact([]string{first, second}), func(name string) bool { return name == "" })
}

func (c connection) hostNetworked() []string {
	var names []string
	for _, end := range []foundEnd{c.from, c.to} {
		if slices.ContainsFunc(end.pods, onHostNetwork) {
			names = append(names, end.String())
		}
	}
	return slices.Compact(names)
}

// judge checks every pair of pods, and groups those that fare alike.
func (c connection) judge(w *world) []Path {
	network := w.network(c.namespaces()...)
	var paths []Path
	for _, from := range c.from.pods {
		for _, to := range c.targets {
			source := from.Endpoint
			if source.Name != "" && source.Name == to.Name && source.Namespace == to.Namespace {
				// A pod always reaches itself, which says nothing about its like.
				if len(c.from.pods)*len(c.targets) > 1 {
					continue
				}
				if c.from.Kind != model.Pod.String() {
					source.Name = ""
				}
			}
			verdict := network.Check(source, to.Endpoint, to.port)
			i := slices.IndexFunc(paths, func(p Path) bool {
				return p.Port == to.port && p.Egress.is(verdict.Egress) && p.Ingress.is(verdict.Ingress)
			})
			if i < 0 {
				i, paths = len(paths), append(paths, Path{
					FromPods: []string{}, ToPods: []string{}, Port: to.port, Allowed: verdict.Allowed(),
					Egress: newDecision(verdict.Egress), Ingress: newDecision(verdict.Ingress),
				})
			}
			paths[i].FromPods, paths[i].ToPods = withName(paths[i].FromPods, from.Name), withName(paths[i].ToPods, to.Name)
		}
	}
	return paths
}

// withName adds a name to a sorted set.
func withName(names []string, name string) []string {
	if i, found := slices.BinarySearch(names, name); !found && name != "" {
		return slices.Insert(names, i, name)
	}
	return names
}

func allAllowed(paths []Path) bool {
	return !slices.ContainsFunc(paths, func(p Path) bool { return !p.Allowed })
}

func newDecision(d reach.Decision) Decision {
	decision := Decision{Allowed: d.Allowed, IsolatedBy: append([]string{}, d.IsolatedBy...), Policy: d.Policy}
	if d.Policy != "" {
		decision.Rule = &d.Rule
	}
	return decision
}

func (d Decision) is(other reach.Decision) bool {
	return d.Allowed == other.Allowed && d.Policy == other.Policy && (d.Rule == nil || *d.Rule == other.Rule) &&
		slices.Equal(d.IsolatedBy, other.IsolatedBy)
}
