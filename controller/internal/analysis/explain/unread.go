package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// KindUnread is the Kind of an End that is named in a namespace which the caller may not read.
const KindUnread = "Unread"

// locate gives an address the namespace of the pod or Service that has it, if any does. Whoever may not look in all
// namespaces looks in that of the other end, which may be "".
func (q *endQuery) locate(ctx context.Context, source rehearsal.Source, other string) error {
	if !q.ip.IsValid() {
		return nil
	}
	holders := func(list func(resource.Kind) ([]resource.Object, error)) ([]resource.Object, error) {
		pods, errPods := list(resource.Pod)
		services, errServices := list(resource.Service)
		return slices.Concat(pods, services), cmp.Or(errPods, errServices)
	}
	objects, err := holders(func(kind resource.Kind) ([]resource.Object, error) { return source.ListAll(ctx, kind) })
	partly := apierrors.IsForbidden(err)
	if partly && other != "" {
		objects, err = holders(func(kind resource.Kind) ([]resource.Object, error) {
			return listIn(ctx, source, kind, other)
		})
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("you may not look for %s in every namespace; write your own end as NAMESPACE/NAME", q.ip)
	}
	if q.namespace = inventory.NamespaceOf(q.ip, objects); partly && q.namespace == "" {
		q.unread, q.mayBeOutside = true, true
	}
	return err
}

// openEnds is open for the namespaces of two ends. If the caller may read only one, it marks the other end as unread.
func openEnds(
	ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal, from, to *endQuery,
) (*rehearsal.World, error) {
	namespaces := namespacesOf(from.namespace, to.namespace)
	w, err := open(ctx, source, proposed, namespaces)
	if !apierrors.IsForbidden(err) || len(namespaces) < 2 || !proposed.Empty() {
		return w, err
	}
	far := to
	if w, err = source.OpenNamespaces(ctx, from.namespace); apierrors.IsForbidden(err) {
		far = from
		w, err = source.OpenNamespaces(ctx, to.namespace)
	}
	if err != nil {
		return nil, err
	}
	// Many who may not look into a namespace may read its labels.
	far.unread = true
	answer := source.Cluster.Client.Read(ctx, model.Read{Kind: resource.Namespace, Name: far.namespace})
	switch {
	case apierrors.IsForbidden(answer.Err):
	case answer.Err != nil:
		return nil, answer.Err
	case answer.First() == nil:
		return nil, fmt.Errorf("namespace %q does not exist; check its name", far.namespace)
	default:
		w.Objects.Put(resource.Namespace, answer.First())
	}
	return w, nil
}

// An unreadEnd is all that is known of an end that the caller may not look at. What is not known is zero.
type unreadEnd struct {
	ip                      netip.Addr
	namespace               string
	namespaceLabels, labels map[string]string
	// mayBeService means that a connection to it may arrive at any port, and mayBeOutside that it may be no pod at all.
	mayBeService, mayBeOutside bool
	// podRanges hold the address of every pod.
	podRanges []netip.Prefix
}

// standIn is one of the things that the end could be: that which has nothing but what is known.
func (u *unreadEnd) standIn() reach.Endpoint {
	end := reach.Endpoint{Namespace: u.namespace, Labels: u.labels}
	if u.ip.IsValid() {
		end.IPs = []netip.Addr{u.ip}
	}
	return end
}

// findUnread stands in for such an end. own is the namespace that could be read, and port is nil for the source.
func (q endQuery) findUnread(w *rehearsal.World, own string, port *portQuery) (foundEnd, error) {
	if port != nil && port.name != "" {
		return foundEnd{}, errors.New("you may not read the destination, so its port names are not known; " +
			"give the port's number")
	}
	u := &unreadEnd{
		ip: q.ip, namespace: q.namespace, labels: q.labels, podRanges: podRanges(w, own), mayBeOutside: q.mayBeOutside,
		mayBeService: port != nil && q.pod == "" && q.labels == nil && q.mayMeanService(),
	}
	if namespace := w.Objects.Namespace(q.namespace); namespace != nil {
		u.namespaceLabels = namespace.Labels
	}
	end := foundEnd{
		End:  End{Kind: KindUnread, Namespace: q.namespace, Name: cmp.Or(q.pod, q.name)},
		pods: []inventory.Pod{{Endpoint: u.standIn()}}, unread: u,
	}
	switch {
	case q.labels != nil:
		end.Kind, end.Name = KindImagined, q.labels.String()
	case q.ip.IsValid():
		end.Kind, end.Name = KindAddress, q.ip.String()
		if q.namespace == "" && !addresses.InAny(u.podRanges, q.ip) {
			w.Note("%s counts as outside the cluster, since it is not private, and not near an address in %s", q.ip, own)
			end.unread = nil
		}
	case q.mayBeOutside:
		w.Note("%s could also be a host outside the cluster; if it is a Service, write %[1]s.svc", q.host)
	case u.mayBeService && q.namespace == metav1.NamespaceDefault && q.name == "kubernetes":
		u.mayBeOutside = true // It leads to the API server.
	}
	return end, nil
}

// A Doubt says why the decision of one end is not known. The zero value means that it is.
type Doubt struct {
	// Unread means that the end's own policies could not be read.
	Unread bool
	// DependsOn lists what could turn the decision of an end whose policies were read.
	DependsOn []string
}

// Exists reports whether there is any doubt.
func (d Doubt) Exists() bool { return d.Unread || len(d.DependsOn) > 0 }

// A doubter finds which decisions rest on what the caller may not read.
type doubter struct {
	w       *rehearsal.World
	network *reach.Network
	tiers   inventory.Tiers
}

// question takes back the decision of one pod of an end, if it is not sure, and says why.
func (d doubter) question(decision *reach.Decision, g gate, end foundEnd) (doubt Doubt) {
	if end.unread != nil {
		*decision = reach.Decision{}
		return Doubt{Unread: true}
	}
	if g.own.Namespace == "" {
		return doubt
	}
	if g.far != nil {
		doubt.DependsOn = g.doubts(d.network.TierRulesIn(g.own.Namespace),
			policiesNamed(d.w, g.own.Namespace, decision.IsolatedBy))
	}
	byAdmin := g.far == nil && decision.DecidedBy != nil && decision.DecidedBy.Tier == reach.AdminTier
	switch {
	case d.tiers.AdminUnread:
		doubt.DependsOn = append(doubt.DependsOn, "the Admin tier, which you may not list")
	case len(d.tiers.Unread) > 0 && !decision.Isolated && !byAdmin:
		doubt.DependsOn = append(doubt.DependsOn, "the Baseline tier, which you may not list")
	}
	decision.Allowed = decision.Allowed && !doubt.Exists()
	return doubt
}

// podRanges gives the usual ranges of pods and Services and, since some clusters use public ones, a wide range around
// each address in a namespace.
func podRanges(w *rehearsal.World, namespace string) []netip.Prefix {
	var seen []netip.Addr
	for _, obj := range w.Objects.List(model.Query{Kind: resource.Pod, Scope: namespace}) {
		seen = append(seen, inventory.PodIPs(obj.(*corev1.Pod))...)
	}
	for _, obj := range w.Objects.List(model.Query{Kind: resource.Service, Scope: namespace}) {
		seen = append(seen, inventory.ClusterIPs(obj.(*corev1.Service))...)
	}
	ranges := addresses.PodRanges()
	for _, ip := range seen {
		if !addresses.InAny(ranges, ip) {
			ranges = append(ranges, netip.PrefixFrom(ip, ip.BitLen()/4).Masked())
		}
	}
	return ranges
}
