// Package explain says who may reach whom under the policies as they are or would be, why, and which label or rule
// would allow a connection that is refused.
package explain

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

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
	Unknown  bool
	From, To End
	Port     string
	Paths    []Path
	Remedies []Remedy
	Caveats  []Caveat
	Notes    []string
}

// Path is a verdict that some pairs of pods share. A decision that is in doubt is not Allowed.
type Path struct {
	reach.Verdict
	EgressDoubt, IngressDoubt Doubt
	FromPods, ToPods          []string
	Port                      reach.Port
}

// Refused reports whether one of the ends refuses for sure.
func (p Path) Refused() bool {
	return !p.Egress.Allowed && !p.EgressDoubt.Exists() || !p.Ingress.Allowed && !p.IngressDoubt.Exists()
}

// connection is a question with its ends and its port resolved.
type connection struct {
	from, to foundEnd
	targets  []target
}

// Reach judges a connection, given as a user types it, at both ends, or at the one that the caller may read.
func Reach(
	ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal, fromText, toText, portText string,
) (*Answer, error) {
	from, errFrom := parseSource(fromText)
	to, errTo := parseEnd(toText)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, err
	}
	port, err := to.portAsked(portText)
	if err != nil {
		return nil, err
	}
	if err := place(ctx, source, &from, &to); err != nil {
		return nil, err
	}
	w, err := openEnds(ctx, source, proposed, &from, &to)
	if err != nil {
		return nil, err
	}
	c, err := connect(w, from, to, port)
	if err != nil {
		return nil, err
	}
	paths := c.judge(w)
	answer := &Answer{Allowed: allAllowed(paths), From: c.from.End, To: c.to.End, Port: port.String(), Paths: paths}
	answer.Unknown = !answer.Allowed && !slices.ContainsFunc(paths, Path.Refused)
	answer.Caveats = slices.Concat(caveats(w, c.namespaces(), c.hostNetworked()), c.unknowns(w, paths),
		TierCaveats(w, c.namespaces(), deciding(paths)),
		PluginCaveats(w, c.namespaces(), slices.Concat(c.from.pods, c.to.pods)))
	if far := c.to.unread; far != nil && far.mayBeService && !answer.Unknown {
		w.Note("if %s is a Service, this assumes that it leads to pods in its own namespace; an ExternalName Service, or "+
			"one with no selector, can lead elsewhere", c.to.End)
	}
	switch {
	case answer.Allowed:
	case answer.Unknown:
		w.Note("for the whole answer, ask a platform admin to run this command")
	case noteDenials(w, paths):
	case c.partlyRead():
		w.Note("to learn what would allow it, ask a platform admin to run this command")
	default:
		if answer.Remedies, err = c.remedies(ctx, w, paths); err != nil {
			return nil, err
		}
	}
	answer.Notes = w.Notes()
	return answer, nil
}

// place gives each host name and address its namespace, if it has one. Each end may need the other's.
func place(ctx context.Context, source rehearsal.Source, from, to *endQuery) error {
	if err := from.resolve(ctx, source, ""); err != nil {
		return err
	}
	if from.namespace == "" && to.host != "" {
		// An address's namespace is not known yet, so the name is first taken by itself.
		if names := inventory.Meanings(to.host, ""); len(names) > 0 {
			to.namespace = names[0].Namespace
		}
	}
	if err := from.locate(ctx, source, to.namespace); err != nil {
		return err
	}
	if err := to.resolve(ctx, source, from.namespace); err != nil {
		return err
	}
	if err := to.locate(ctx, source, from.namespace); err != nil {
		return err
	}
	if from.namespace == "" && to.namespace == "" {
		return fmt.Errorf("neither %s nor %s is a pod's address, so no policy applies; name a pod at one end",
			from.ip, to.ip)
	}
	return nil
}

func connect(w *rehearsal.World, from, to endQuery, port portQuery) (c connection, err error) {
	if c.from, err = from.find(w, to.namespace, nil); err != nil {
		return c, err
	}
	if c.to, err = to.find(w, from.namespace, &port); err != nil {
		return c, err
	}
	c.targets, err = port.targets(c.to)
	return c, err
}

// namespaces gives those that were read. The destination's is first, since a client's policies follow from its
// brokers'.
func (c connection) namespaces() []string {
	return namespacesOf(c.to.readNamespace(), c.from.readNamespace())
}

func (c connection) partlyRead() bool { return c.from.unread != nil || c.to.unread != nil }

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
	network := networkOf(w, namespacesOf(c.to.Namespace, c.from.Namespace))
	d := doubter{w, network, w.Tiers()}
	for _, from := range c.from.pods {
		for _, to := range c.targets {
			source := from.Endpoint
			if strings.ContainsAny(source.Name, "*@") { // db-* or web@canary is many pods, which do not only call themselves.
				source.Name = ""
			}
			if samePod(source, to.Endpoint) {
				// A pod always reaches itself, which says nothing about its replicas.
				if len(c.from.pods)*len(c.targets) > 1 {
					continue
				}
				if c.from.Kind != resource.Pod.String() {
					source.Name = ""
				}
			}
			path := Path{Verdict: network.Check(source, to.Endpoint, to.port), Port: to.port}
			if !samePod(source, to.Endpoint) {
				path.EgressDoubt = d.question(&path.Egress,
					gate{direction: networkingv1.PolicyTypeEgress, own: from, far: c.to.unread, port: to.port}, c.from)
				path.IngressDoubt = d.question(&path.Ingress,
					gate{direction: networkingv1.PolicyTypeIngress, own: to.Pod, far: c.from.unread, port: to.port}, c.to)
			}
			i := slices.IndexFunc(paths, func(p Path) bool {
				p.FromPods, p.ToPods = nil, nil
				return reflect.DeepEqual(p, path)
			})
			if i < 0 {
				i, paths = len(paths), append(paths, path)
			}
			paths[i].FromPods, paths[i].ToPods = withName(paths[i].FromPods, from.Name), withName(paths[i].ToPods, to.Name)
		}
	}
	// Pods that do not exist are named only to tell paths apart.
	if len(paths) == 1 {
		paths[0].FromPods, paths[0].ToPods = c.from.existing(paths[0].FromPods), c.to.existing(paths[0].ToPods)
	}
	return paths
}

func (e foundEnd) existing(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(e.pods, func(pod inventory.Pod) bool { return pod.Foreseen && pod.Name == name })
	})
}

func samePod(a, b reach.Endpoint) bool {
	return a.Name != "" && a.Name == b.Name && a.Namespace == b.Namespace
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
