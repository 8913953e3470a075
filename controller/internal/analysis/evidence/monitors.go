package evidence

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

const (
	gapNoPrometheus = "no single Prometheus was found that scrapes these, so add its workload, or allow it by hand"
	gapScrapePort   = "these do not say which port to scrape, so name one"
)

var (
	serviceMonitorKind = schema.GroupKind{Group: inventory.MonitoringGroup, Kind: "ServiceMonitor"}
	podMonitorKind     = schema.GroupKind{Group: inventory.MonitoringGroup, Kind: "PodMonitor"}
)

// A monitor is a ServiceMonitor or a PodMonitor.
type monitor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector          metav1.LabelSelector `json:"selector"`
		NamespaceSelector struct {
			Any        bool     `json:"any"`
			MatchNames []string `json:"matchNames"`
		} `json:"namespaceSelector"`
		Endpoints           []scrapeEndpoint `json:"endpoints"`
		PodMetricsEndpoints []scrapeEndpoint `json:"podMetricsEndpoints"`
	} `json:"spec"`
}

type scrapeEndpoint struct {
	Port       string             `json:"port"`
	PortNumber int32              `json:"portNumber"`
	TargetPort intstr.IntOrString `json:"targetPort"`
}

type prometheus struct {
	*inventory.Scrapes
	pods []Party
}

// monitors shows that Prometheus calls the pods that ServiceMonitors and PodMonitors select.
type monitors struct{}

func (monitors) kinds() []schema.GroupKind {
	return []schema.GroupKind{serviceMonitorKind, podMonitorKind}
}

func (monitors) find(f *finder) {
	servers := f.prometheuses()
	if all := decode[monitor](f, serviceMonitorKind); len(all) > 0 {
		services := indexObjects(f, f.services())
		for _, s := range f.scrapes(servers, serviceMonitorKind, all) {
			for _, service := range services.find(s.namespaces, s.Spec.Selector) {
				f.scrapeService(s, service)
			}
		}
	}
	for _, s := range f.scrapes(servers, podMonitorKind, decode[monitor](f, podMonitorKind)) {
		to := f.pods().find(s.namespaces, s.Spec.Selector)
		for _, endpoint := range s.Spec.PodMetricsEndpoints {
			f.scrapePods(s, to, endpoint)
		}
	}
}

// prometheuses gives the operator's servers with their pods. If there is no such object, a workload that runs
// Prometheus is taken to select every monitor.
func (f *finder) prometheuses() (servers []prometheus) {
	for _, w := range f.everyWorkload() {
		if w.Scrapes != nil {
			servers = append(servers, prometheus{w.Scrapes, []Party{podsOf(w)}})
		}
	}
	if len(servers) > 0 {
		return servers
	}
	all := &metav1.LabelSelector{}
	return []prometheus{{
		&inventory.Scrapes{ServiceMonitors: all, ServiceMonitorNamespaces: all, PodMonitors: all, PodMonitorNamespaces: all},
		oneInstallation(f.servers(runsPrometheus)),
	}}
}

// runsPrometheus does not go by the label of the name alone, which older charts also give to exporters.
func runsPrometheus(pod inventory.Pod) bool {
	component := cmp.Or(pod.Labels["app.kubernetes.io/component"], "server")
	return hasImage(pod, "prometheus") ||
		pod.Labels[nameLabel] == "prometheus" && (component == "server" || component == "prometheus")
}

// A scrape is a monitor as one Prometheus follows it.
type scrape struct {
	*monitor
	from       []Party
	namespaces metav1.LabelSelector
	evidence   Evidence
}

// scrapes pairs the monitors of one kind with the servers that select them, and gives a gap for each that has none.
func (f *finder) scrapes(servers []prometheus, kind schema.GroupKind, all []*monitor) (scrapes []scrape) {
	index, selected := indexObjects(f, all), map[*monitor]bool{}
	for _, server := range servers {
		own, namespaces := server.ServiceMonitors, server.ServiceMonitorNamespaces
		if kind == podMonitorKind {
			own, namespaces = server.PodMonitors, server.PodMonitorNamespaces
		}
		// API: a missing selector selects no monitor, and a missing one for namespaces selects the server's own.
		if own == nil || len(server.pods) == 0 {
			continue
		}
		// A chart may put one monitor of all namespaces into each of them. The first shows as much as they all do.
		seen := map[string]bool{}
		for _, m := range index.find(ptr.Deref(namespaces, inNamespaces(server.pods[0].Namespace)), *own) {
			s := scrape{m, server.pods, inNamespaces(m.Namespace), Evidence{kind.Kind, nameOf(m)}}
			switch wanted := m.Spec.NamespaceSelector; {
			case server.IgnoreNamespaceSelectors:
			case wanted.Any:
				s.namespaces = metav1.LabelSelector{}
			case len(wanted.MatchNames) > 0:
				s.namespaces = inNamespaces(wanted.MatchNames...)
			}
			if key := fmt.Sprint(s.namespaces, m.Spec); !seen[key] {
				scrapes, seen[key] = append(scrapes, s), true
			}
			selected[m] = true
		}
	}
	for _, m := range all {
		if !selected[m] {
			f.lost(m.Namespace, gapNoPrometheus, Evidence{kind.Kind, nameOf(m)})
		}
	}
	return scrapes
}

// scrapeService passes over a Service that lacks the port, as Prometheus does.
func (f *finder) scrapeService(s scrape, service *corev1.Service) {
	pods := f.behind(service)
	for _, endpoint := range s.Spec.Endpoints {
		if endpoint.Port == "" {
			f.scrapePods(s, pods, endpoint)
		} else if port, ok := portOf(service, intstr.FromString(endpoint.Port)); ok {
			f.needEach(s.from, pods, port, service.Namespace, s.evidence)
		}
	}
}

func (f *finder) scrapePods(s scrape, to []Party, endpoint scrapeEndpoint) {
	target := cmp.Or(intstr.FromInt32(endpoint.PortNumber), endpoint.TargetPort)
	if endpoint.Port != "" {
		target = intstr.FromString(endpoint.Port)
	}
	if target == (intstr.IntOrString{}) {
		f.lost(s.Namespace, gapScrapePort, s.evidence)
		return
	}
	f.needPods(s.from, to, corev1.ServicePort{TargetPort: target}, s.evidence)
}
