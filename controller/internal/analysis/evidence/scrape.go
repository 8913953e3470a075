package evidence

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	scrapeAnnotation     = "prometheus.io/scrape"
	scrapePortAnnotation = "prometheus.io/port"
)

// scrapeAnnotations shows that Prometheus calls the pods and Services that ask for it.
type scrapeAnnotations struct{}

func (scrapeAnnotations) kinds() []schema.GroupKind { return nil }

func (scrapeAnnotations) find(f *finder) {
	// The operator's servers heed the annotations only if they are told to, so any other comes first.
	servers := f.servers(runsPrometheus)
	if plain := slices.DeleteFunc(slices.Clone(servers), func(p Party) bool {
		return p.Workload.Template.Labels["app.kubernetes.io/managed-by"] == "prometheus-operator"
	}); len(plain) > 0 {
		servers = plain
	}
	servers = oneInstallation(servers)

	scrape := func(owner End, to []Party, port corev1.ServicePort) {
		e := Evidence{"Annotation", scrapeAnnotation + " on " + owner.Kind + " " + owner.String()}
		switch {
		case len(servers) == 0:
			f.lost(owner.Namespace, gapNoPrometheus, e)
		case port.Port == 0:
			f.lost(owner.Namespace, gapScrapePort, e)
		default:
			f.needEach(servers, to, port, owner.Namespace, e)
		}
	}
	for _, w := range f.everyWorkload() {
		// The pods of one port are followed together, since a DaemonSet may have thousands.
		byPort := map[int32][]inventory.Pod{}
		for _, pod := range w.Ends() {
			var only corev1.ServicePort
			if len(pod.Ports) == 1 {
				only.Port = pod.Ports[0].ContainerPort
			}
			if port, asks := scrapedOn(pod.Annotations, only); asks {
				byPort[port.Port] = append(byPort[port.Port], pod)
			}
		}
		for _, port := range slices.Sorted(maps.Keys(byPort)) {
			to := podsOf(w, byPort[port]...)
			scrape(to.End, []Party{to}, corev1.ServicePort{Port: port})
		}
	}
	for _, service := range f.services() {
		only, _ := portOf(service, intstr.IntOrString{})
		if port, asks := scrapedOn(service.Annotations, only); asks {
			end := End{Kind: resource.Service.String(), Namespace: service.Namespace, Name: service.Name}
			scrape(end, f.behind(service), port)
		}
	}
}

// scrapedOn gives the port that annotations name, or else the only one, and reports whether they ask to be scraped.
func scrapedOn(annotations map[string]string, port corev1.ServicePort) (corev1.ServicePort, bool) {
	if text := annotations[scrapePortAnnotation]; text != "" {
		port = corev1.ServicePort{Port: portNumber(text)}
	}
	return port, annotations[scrapeAnnotation] == "true"
}
