package inspect

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The kinds of an End that are not Kubernetes's.
const (
	KindImagined = "ImaginedPod"
	KindAddress  = "Address"
)

// End is what one end of a question turned out to be.
type End struct {
	// Kind is Pod, Service, the kind of a workload, KindImagined or KindAddress.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	// Name is an object's name, an imagined pod's labels, or an address.
	Name string `json:"name"`
}

// String gives the end as a question would name it.
func (e End) String() string {
	if e.Namespace == "" {
		return e.Name
	}
	return e.Namespace + "/" + e.Name
}

// endQuery is an end as it was typed: an address, or a namespace with either labels or a name.
type endQuery struct {
	ip         netip.Addr
	namespace  string
	labels     k8slabels.Set
	kind, name string
}

// foundEnd is an End with the pods that stand for it, of which there is at least one.
type foundEnd struct {
	End
	pods    []inventory.Pod
	service *corev1.Service
}

func parseEnd(text string) (endQuery, error) {
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return endQuery{ip: ip.Unmap().WithZone("")}, nil
	}
	namespace, rest, found := strings.Cut(text, "/")
	if !found || len(validation.IsDNS1123Label(namespace)) > 0 {
		return endQuery{}, fmt.Errorf("%q names no end; write NAMESPACE/NAME, NAMESPACE/KEY=VALUE or one IP address", text)
	}
	query := endQuery{namespace: namespace, name: rest}
	if rest == "" || strings.Contains(rest, "=") {
		var err error
		if query.labels, err = k8slabels.ConvertSelectorToLabelsMap(rest); err != nil {
			return endQuery{}, fmt.Errorf("%q: %w; write the labels as KEY=VALUE,KEY=VALUE", text, err)
		}
	} else if kind, name, hasKind := strings.Cut(rest, "/"); hasKind {
		query.kind, query.name = kind, name
	}
	return query, nil
}

// admits reports whether the query could mean an object. A kind may be spelt as for kubectl.
func (q endQuery) admits(kind, name string) bool {
	short := map[string]string{
		"Pod": "po", "Service": "svc", "Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds",
		"ReplicaSet": "rs", "ReplicationController": "rc", "CronJob": "cj",
	}
	spellings := []string{"", strings.ToLower(kind), strings.ToLower(kind) + "s", short[kind]}
	return name == q.name && slices.Contains(spellings, strings.ToLower(q.kind))
}

// findEnd resolves a query. port is nil for the source, which cannot be a Service.
func (w *world) findEnd(query endQuery, port *portQuery) (foundEnd, error) {
	switch {
	case query.ip.IsValid():
		return w.findAddress(query, port), nil
	case query.labels != nil:
		pod := inventory.Pod{Endpoint: reach.Endpoint{Namespace: query.namespace, Labels: query.labels}}
		return foundEnd{End: End{KindImagined, query.namespace, query.labels.String()}, pods: []inventory.Pod{pod}}, nil
	}
	workloads := inventory.Workloads(w.Objects, query.namespace)
	matches := podsAndWorkloads(workloads, query)
	ref := model.Ref{Kind: model.Service, Namespace: query.namespace, Name: query.name}
	service, _ := w.Objects.Get(ref).(*corev1.Service)
	if service != nil && query.admits(model.Service.String(), service.Name) {
		// A Service often has its workload's name. It is the one meant if it has the port.
		if port != nil {
			if _, has := port.of(service); has || len(matches) == 0 {
				return serviceEnd(service, workloads)
			}
		} else if len(matches) == 0 {
			return foundEnd{}, fmt.Errorf("%s/%s is a Service, which makes no connections; name a pod or workload behind it",
				query.namespace, query.name)
		}
	}
	switch len(matches) {
	case 0:
		others := slices.DeleteFunc(w.endNames(query.namespace), func(name string) bool { return name == query.name })
		return foundEnd{}, fmt.Errorf("namespace %s has no pod, workload or Service %q%s; for a pod that does not exist "+
			"yet, write %[1]s/KEY=VALUE", query.namespace, strings.TrimPrefix(query.kind+"/"+query.name, "/"),
			spell.Hint(query.name, others))
	case 1:
		return matches[0], nil
	}
	return foundEnd{}, fmt.Errorf("%s is both a %s and a %s; say which, as in %s/%s/%s", matches[0].End,
		matches[0].Kind, matches[1].Kind, query.namespace, strings.ToLower(matches[0].Kind), query.name)
}

func podsAndWorkloads(workloads []*inventory.Workload, query endQuery) []foundEnd {
	var matches []foundEnd
	for _, workload := range workloads {
		if workload.Kind != model.Pod.String() && query.admits(workload.Kind, workload.Name) {
			end := End{workload.Kind, workload.Namespace, workload.Name}
			matches = append(matches, foundEnd{End: end, pods: workload.Ends()})
		}
		for _, pod := range workload.Pods {
			if query.admits(model.Pod.String(), pod.Name) {
				matches = append(matches, podEnd(pod))
			}
		}
	}
	return matches
}

func podEnd(pod inventory.Pod) foundEnd {
	return foundEnd{End: End{model.Pod.String(), pod.Namespace, pod.Name}, pods: []inventory.Pod{pod}}
}

func serviceEnd(service *corev1.Service, workloads []*inventory.Workload) (foundEnd, error) {
	end := foundEnd{
		End:  End{model.Service.String(), service.Namespace, service.Name},
		pods: inventory.Behind(service, workloads), service: service,
	}
	if len(end.pods) == 0 {
		return end, fmt.Errorf("the Service %s selects no pod and no workload; check its selector, or ask about the "+
			"address that it leads to", end.End)
	}
	return end, nil
}

// findAddress looks in the query's namespace, if the address was located in one.
func (w *world) findAddress(query endQuery, port *portQuery) foundEnd {
	host := inventory.Pod{Endpoint: reach.Endpoint{IPs: []netip.Addr{query.ip}}}
	workloads := inventory.Workloads(w.Objects, query.namespace)
	for _, workload := range workloads {
		for _, pod := range workload.Pods {
			switch {
			case !slices.Contains(pod.IPs, query.ip):
			case onHostNetwork(pod):
				host.Spec = pod.Spec // The address is the node's, and no one pod's.
			default:
				pod.IPs = host.IPs
				return podEnd(pod)
			}
		}
	}
	for _, obj := range w.Objects.List(model.Query{Kind: model.Service, Scope: query.namespace}) {
		if service := obj.(*corev1.Service); port != nil && slices.Contains(inventory.ClusterIPs(service), query.ip) {
			if end, err := serviceEnd(service, workloads); err == nil {
				return end
			}
			w.notes = append(w.notes, fmt.Sprintf("%s is the Service %s/%s, whose pods are not known; most network plugins "+
				"judge the address behind it instead", query.ip, service.Namespace, service.Name))
		}
	}
	return foundEnd{End: End{Kind: KindAddress, Name: query.ip.String()}, pods: []inventory.Pod{host}}
}

func onHostNetwork(pod inventory.Pod) bool { return pod.Spec != nil && pod.Spec.HostNetwork }

// endNames lists a namespace's workloads, pods and Services.
func (w *world) endNames(namespace string) []string {
	var names []string
	for _, workload := range inventory.Workloads(w.Objects, namespace) {
		names = append(names, workload.Name)
		for _, pod := range workload.Pods {
			names = append(names, pod.Name)
		}
	}
	for _, service := range w.Objects.List(model.Query{Kind: model.Service, Scope: namespace}) {
		names = append(names, service.GetName())
	}
	slices.Sort(names)
	return slices.Compact(names)
}
