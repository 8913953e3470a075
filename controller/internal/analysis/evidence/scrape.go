package evidence

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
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

	scrape := func(owner End, annotations map[string]string, to func() []Party, only corev1.ServicePort) {
		if annotations[scrapeAnnotation] != "true" {
			return
		}
		e, port := Evidence{"Annotation", scrapeAnnotation + " on " + owner.Kind + " " + owner.String()}, only
		if text := annotations[scrapePortAnnotation]; text != "" {
			port = corev1.ServicePort{Port: portNumber(text)}
		}
		switch {
		case len(servers) == 0:
			f.lost(owner.Namespace, gapNoPrometheus, e)
		case port.Port == 0:
			f.lost(owner.Namespace, gapScrapePort, e)
		default:
			f.needEach(servers, to(), port, owner.Namespace, e)
		}
	}
	for _, w := range f.everyWorkload() {
		for _, pod := range w.Ends() {
			var only corev1.ServicePort
			if len(pod.Ports) == 1 {
				only.Port = pod.Ports[0].ContainerPort
			}
			scrape(podsOf(w).End, pod.Annotations, func() []Party { return []Party{podsOf(w, pod)} }, only)
		}
	}
	for _, service := range snapshot.As[*corev1.Service](f.Objects.All(resource.Service)) {
		only, _ := portOf(service, intstr.IntOrString{})
		owner := End{resource.Service.String(), service.Namespace, service.Name}
		scrape(owner, service.Annotations, func() []Party { return f.behind(service) }, only)
	}
}
