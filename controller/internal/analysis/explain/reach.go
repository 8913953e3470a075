// Package explain says who may reach whom under the policies as they are or would be, why, and which label or rule
// would allow a connection that is refused.
package explain

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Answer is the verdict on a connection. inspect.Reach describes the fields.
type Answer struct {
	Allowed  bool
	From, To End
	Port     string
	Paths    []Path
	Remedies []Remedy
	Caveats  []Caveat
	Notes    []string
}

// Path is a verdict that some pairs of pods share.
type Path struct {
	reach.Verdict
	FromPods, ToPods []string
	Port             reach.Port
}

// connection is a question with its ends and its port resolved.
type connection struct {
	from, to foundEnd
	targets  []target
}

// Reach judges a connection, given as a user types it, at both ends.
func Reach(
	ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal, fromText, toText, portText string,
) (*Answer, error) {
	from, errFrom := parseEnd(fromText)
	to, errTo := parseEnd(toText)
	port, errPort := parsePort(portText)
	if err := errors.Join(errFrom, errTo, errPort); err != nil {
		return nil, err
	}
	if err := locate(ctx, source, &from, &to); err != nil {
		return nil, err
	}
	namespaces := namespacesOf(from.namespace, to.namespace)
	if len(namespaces) == 0 {
		return nil, fmt.Errorf("neither %s nor %s is a pod's address, so no policy applies; name a pod at one end",
			fromText, toText)
	}
	w, err := open(ctx, source, proposed, namespaces)
	if err != nil {
		return nil, err
	}
	c, err := connect(w, from, to, port)
	if err != nil {
		return nil, err
	}
	paths := c.judge(w)
	answer := &Answer{Allowed: allAllowed(paths), From: c.from.End, To: c.to.End, Port: port.String(), Paths: paths}
	answer.Caveats = slices.Concat(caveats(w, c.namespaces(), c.hostNetworked()), c.unknowns(w, paths),
		TierCaveats(w, c.namespaces(), deciding(paths)),
		PluginCaveats(w, c.namespaces(), slices.Concat(c.from.pods, c.to.pods)))
	if !answer.Allowed && !noteDenials(w, paths) {
		if answer.Remedies, err = c.remedies(ctx, w, paths); err != nil {
			return nil, err
		}
	}
	answer.Notes = w.Notes()
	return answer, nil
}

// locate gives each address the namespace of the pod or Service that has it, if any does.
func locate(ctx context.Context, source rehearsal.Source, ends ...*endQuery) error {
	ends = slices.DeleteFunc(ends, func(end *endQuery) bool { return !end.ip.IsValid() })
	if len(ends) == 0 {
		return nil
	}
	pods, err := source.ListAll(ctx, resource.Pod)
	if err != nil {
		return err
	}
	services, err := source.ListAll(ctx, resource.Service)
	for _, end := range ends {
		end.namespace = inventory.NamespaceOf(end.ip, slices.Concat(pods, services))
	}
	return err
}

func connect(w *rehearsal.World, from, to endQuery, port portQuery) (c connection, err error) {
	if c.from, err = from.find(w, nil); err != nil {
		return c, err
	}
	if c.to, err = to.find(w, &port); err != nil {
		return c, err
	}
	c.targets, err = port.targets(c.to)
	return c, err
}

// namespaces puts the destination's first, since a client's policies follow from its brokers'.
func (c connection) namespaces() []string { return namespacesOf(c.to.Namespace, c.from.Namespace) }

// namespacesOf gives two ends' namespaces, each once. An end outside the cluster has none.
func namespacesOf(first, second string) []string {
	return slices.DeleteFunc(slices.Compact([]string{first, second}), func(name string) bool { return name == "" })
}

func (c connection) hostNetworked() (names []string) {
	for _, end := range []foundEnd{c.from, c.to} {
		if end.onHostNetwork() {
			names = append(names, end.String())
		}
	}
	return slices.Compact(names)
}

// networkOf evaluates the policies of the named namespaces, which are distinct, and the tiers.
func networkOf(w *rehearsal.World, names []string) *reach.Network {
	var namespaces []*corev1.Namespace
	var policies []*networkingv1.NetworkPolicy
	for _, name := range names {
		if namespace := w.Objects.Namespace(name); namespace != nil {
			namespaces, policies = append(namespaces, namespace), append(policies, policiesIn(w, name)...)
		}
	}
	return reach.New(namespaces, policies).WithTiers(w.Tiers().Policies)
}

func policiesIn(w *rehearsal.World, name string) []*networkingv1.NetworkPolicy {
	return snapshot.As[*networkingv1.NetworkPolicy](w.Objects.List(model.Query{Kind: resource.NetworkPolicy, Scope: name}))
}

// judge checks every pair of pods, and groups those that get the same verdict.
func (c connection) judge(w *rehearsal.World) (paths []Path) {
	network := networkOf(w, c.namespaces())
	for _, from := range c.from.pods {
		for _, to := range c.targets {
			source := from.Endpoint
			if source.Name != "" && source.Name == to.Name && source.Namespace == to.Namespace {
				// A pod always reaches itself, which says nothing about its replicas.
				if len(c.from.pods)*len(c.targets) > 1 {
					continue
				}
				if c.from.Kind != resource.Pod.String() {
					source.Name = ""
				}
			}
			verdict := network.Check(source, to.Endpoint, to.port)
			i := slices.IndexFunc(paths, func(p Path) bool { return p.Port == to.port && reflect.DeepEqual(p.Verdict, verdict) })
			if i < 0 {
				i, paths = len(paths), append(paths, Path{Verdict: verdict, Port: to.port})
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
	return !slices.ContainsFunc(paths, func(p Path) bool { return !p.Allowed() })
}
