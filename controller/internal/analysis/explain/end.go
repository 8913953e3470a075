package explain

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The kinds of an End that are not Kubernetes's.
const (
	KindImagined = "ImaginedPod"
	KindAddress  = inventory.KindAddress
)

// End is what one end of a question turned out to be.
type End = inventory.End

// endQuery is an end as it was typed: an address, a host name, or a namespace with either labels or a name.
type endQuery struct {
	ip         netip.Addr
	namespace  string
	labels     k8slabels.Set
	kind, name string
	// host is resolved to a namespace, a Service's name and perhaps one pod behind that.
	host, pod string
	// port and protocol are stated after the end, and usualPort is that of a URL's scheme.
	port, usualPort int32
	protocol        corev1.Protocol
	// unread means that the caller may not look at the end. It then mayBeOutside the cluster, for all that is known.
	unread, mayBeOutside bool
}

// foundEnd is an End with the pods that stand for it, of which there is at least one.
type foundEnd struct {
	End
	pods    []inventory.Pod
	service *corev1.Service
	// unread is set if the one pod only stands in for what the caller may not look at.
	unread *unreadEnd
}

// readNamespace gives the end's namespace, if that was read.
func (e foundEnd) readNamespace() string {
	if e.unread != nil {
		return ""
	}
	return e.Namespace
}

func (e foundEnd) onHostNetwork() bool {
	return slices.ContainsFunc(e.pods, inventory.Pod.OnHostNetwork)
}

func parseEnd(text string) (endQuery, error) {
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return endQuery{ip: ip.Unmap().WithZone("")}, nil
	}
	namespace, rest, found := strings.Cut(text, "/")
	if !found || len(validation.IsDNS1123Label(namespace)) > 0 {
		return parseHost(text)
	}
	q := endQuery{namespace: namespace}
	rest, port, hasPort := strings.Cut(rest, ":")
	if hasPort {
		if err := q.setPort(port); err != nil {
			return q, fmt.Errorf("%q: %w", text, err)
		}
	}
	if rest == "" || strings.Contains(rest, "=") {
		var err error
		if q.labels, err = k8slabels.ConvertSelectorToLabelsMap(rest); err != nil {
			return endQuery{}, fmt.Errorf("%q: %w; write the labels as KEY=VALUE,KEY=VALUE", text, err)
		}
	} else if kind, name, hasKind := strings.Cut(rest, "/"); hasKind {
		q.kind, q.name = kind, name
	} else {
		q.name = rest
	}
	return q, nil
}

// parseSource is parseEnd, but for a bare host name, which has a meaning only beside the source.
func parseSource(text string) (endQuery, error) {
	q, err := parseEnd(text)
	if q.host != "" && !strings.Contains(q.host, ".") {
		return q, invalidEnd(q.host)
	}
	return q, err
}

func invalidEnd(text string) error {
	return fmt.Errorf("%q is not a valid source or destination; "+
		"write NAMESPACE/NAME, NAMESPACE/KEY=VALUE, SERVICE.NAMESPACE or one IP address", text)
}

func (q endQuery) mayMeanService() bool {
	return inventory.MeansKind(q.kind, resource.Service.String())
}

// service gives the Service that has the query's name, or nil.
func (q endQuery) service(w *rehearsal.World) *corev1.Service {
	ref := resource.Ref{Kind: resource.Service, Namespace: q.namespace, Name: q.name}
	service, _ := w.Objects.Get(ref).(*corev1.Service)
	return service
}

// find resolves the query. other is the other end's namespace, and port is nil for the source.
func (q endQuery) find(w *rehearsal.World, other string, port *portQuery) (foundEnd, error) {
	switch {
	case q.unread:
		return q.findUnread(w, other, port)
	case q.host != "":
		return q.findHost(w)
	case q.ip.IsValid():
		return q.findAddress(w, port), nil
	case q.labels != nil:
		pod := inventory.Pod{Endpoint: reach.Endpoint{Namespace: q.namespace, Labels: q.labels}}
		imagined := End{Kind: KindImagined, Namespace: q.namespace, Name: q.labels.String()}
		return foundEnd{End: imagined, pods: []inventory.Pod{pod}}, nil
	}
	workloads := inventory.Workloads(w.Objects, q.namespace)
	var matches []foundEnd
	for _, m := range inventory.Find(workloads, q.kind, q.name) {
		matches = append(matches, foundEnd{End: m.End, pods: m.Pods})
	}
	service := q.service(w)
	if service != nil && q.mayMeanService() {
		// A Service often has its workload's name. It is the one meant if it has the port.
		if port != nil {
			if _, has := port.of(service); has || len(matches) == 0 {
				return serviceEnd(service, workloads)
			}
		} else if len(matches) == 0 {
			return foundEnd{}, fmt.Errorf("%s/%s is a Service, which makes no connections; name a pod or workload behind it",
				q.namespace, q.name)
		}
	}
	switch len(matches) {
	case 0:
		others := slices.DeleteFunc(EndNames(w, q.namespace), func(name string) bool { return name == q.name })
		return foundEnd{}, fmt.Errorf("namespace %s has no pod, workload or Service %q%s; for a pod that does not exist "+
			"yet, write %[1]s/KEY=VALUE", q.namespace, strings.TrimPrefix(q.kind+"/"+q.name, "/"),
			spell.Hint(q.name, others))
	case 1:
		return matches[0], nil
	}
	return foundEnd{}, fmt.Errorf("%s is both a %s and a %s; say which, as in %s/%s/%s", matches[0].End,
		matches[0].Kind, matches[1].Kind, q.namespace, strings.ToLower(matches[0].Kind), q.name)
}

func workloadEnd(w *inventory.Workload) foundEnd {
	return foundEnd{End: w.End(), pods: w.Ends()}
}

func podEnd(pod inventory.Pod) foundEnd {
	end := End{Kind: resource.Pod.String(), Namespace: pod.Namespace, Name: pod.Name}
	return foundEnd{End: end, pods: []inventory.Pod{pod}}
}

func serviceEnd(service *corev1.Service, workloads []*inventory.Workload) (foundEnd, error) {
	end := foundEnd{
		End:  End{Kind: resource.Service.String(), Namespace: service.Namespace, Name: service.Name},
		pods: inventory.Behind(service, workloads), service: service,
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return end, fmt.Errorf("the Service %s is only another name for %s; ask about that name if it is a Service's, "+
			"or else about its IP address", end.End, service.Spec.ExternalName)
	}
	if len(end.pods) == 0 {
		return end, fmt.Errorf("the Service %s selects no pod and no workload; check its selector, or ask about the "+
			"address that it leads to", end.End)
	}
	return end, nil
}

// findAddress looks in the query's namespace, if the address was located in one.
func (q endQuery) findAddress(w *rehearsal.World, port *portQuery) foundEnd {
	host := inventory.Pod{Endpoint: reach.Endpoint{IPs: []netip.Addr{q.ip}}}
	workloads := inventory.Workloads(w.Objects, q.namespace)
	for _, workload := range workloads {
		for _, pod := range workload.Pods {
			switch {
			case !slices.Contains(pod.IPs, q.ip):
			case pod.OnHostNetwork():
				host.Spec = pod.Spec // The address is the node's, and no one pod's.
			default:
				pod.IPs = host.IPs
				return podEnd(pod)
			}
		}
	}
	for _, obj := range w.Objects.List(model.Query{Kind: resource.Service, Scope: q.namespace}) {
		if service := obj.(*corev1.Service); port != nil && slices.Contains(inventory.ClusterIPs(service), q.ip) {
			if end, err := serviceEnd(service, workloads); err == nil {
				return end
			}
			w.Note("%s is the Service %s/%s, whose pods are not known; most network plugins "+
				"apply policies to the address behind a Service, so ask about that one", q.ip, service.Namespace, service.Name)
		}
	}
	return foundEnd{End: End{Kind: KindAddress, Name: q.ip.String()}, pods: []inventory.Pod{host}}
}

// EndNames lists a namespace's workloads, pods and Services, sorted.
func EndNames(w *rehearsal.World, namespace string) []string {
	names := sets.New(snapshot.Names(w.Objects.List(model.Query{Kind: resource.Service, Scope: namespace}))...)
	for _, workload := range inventory.Workloads(w.Objects, namespace) {
		for _, end := range workload.Names() {
			names.Insert(end.Name)
		}
		for _, pod := range workload.Pods {
			names.Insert(pod.Name)
		}
	}
	return sets.List(names)
}
