package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// MonitoringGroup is the API group of the Prometheus operator.
const MonitoringGroup = "monitoring.coreos.com"

const (
	shardLabel = "operator.prometheus.io/shard"
	// maxShards is how many are judged of those that have no StatefulSet yet.
	maxShards = 16
)

// shardSuffix ends the name of each StatefulSet of a Prometheus but the first.
var shardSuffix = regexp.MustCompile(`-shard-[0-9]+$`)

func monitoringKind[S customSpec](name, plural string) resource.Kind {
	return customKind[S](MonitoringGroup, name, plural)
}

// Scrapes says which monitors a Prometheus follows.
type Scrapes struct {
	ServiceMonitors          *metav1.LabelSelector `json:"serviceMonitorSelector"`
	ServiceMonitorNamespaces *metav1.LabelSelector `json:"serviceMonitorNamespaceSelector"`
	PodMonitors              *metav1.LabelSelector `json:"podMonitorSelector"`
	PodMonitorNamespaces     *metav1.LabelSelector `json:"podMonitorNamespaceSelector"`
	IgnoreNamespaceSelectors bool                  `json:"ignoreNamespaceSelectors"`
}

// monitoringSpec is what the operator's kinds have in common.
type monitoringSpec struct {
	Replicas       *int32             `json:"replicas"`
	Version        string             `json:"version"`
	PodMetadata    podMetadata        `json:"podMetadata"`
	PortName       string             `json:"portName"`
	ListenLocal    bool               `json:"listenLocal"`
	HostNetwork    bool               `json:"hostNetwork"`
	Containers     []corev1.Container `json:"containers"`
	InitContainers []corev1.Container `json:"initContainers"`
}

// A program is what the operator runs for one of its kinds.
type program struct {
	// app is the value of app.kubernetes.io/name, and prefix starts the name of the StatefulSet.
	app, prefix, container string
	// nameLabels have the object's name as their value.
	nameLabels []string
	// web is closed by listenLocal, and ports are not.
	web   int32
	ports []corev1.ContainerPort
	// versioned means that the pods are labelled with the program's version.
	versioned bool
}

func (s monitoringSpec) run(p program, name string, sidecars ...corev1.Container) blueprint {
	own := map[string]string{
		"app.kubernetes.io/name": p.app, "app.kubernetes.io/instance": name,
		"app.kubernetes.io/managed-by": "prometheus-operator",
	}
	for _, key := range p.nameLabels {
		own[key] = name
	}
	var version map[string]string
	if p.versioned {
		version = map[string]string{versionLabel: cmp.Or(strings.TrimPrefix(s.Version, "v"), UnknownValue)}
	}
	server, reloader := corev1.Container{Name: p.container, Ports: p.ports}, corev1.Container{Name: "config-reloader"}
	if !s.ListenLocal {
		server.Ports = append([]corev1.ContainerPort{{Name: cmp.Or(s.PortName, "web"), ContainerPort: p.web}}, p.ports...)
		reloader.Ports = []corev1.ContainerPort{{Name: "reloader-web", ContainerPort: 8080}}
	}
	b := statefulBlueprint(p.prefix+name, &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(version, s.PodMetadata.Labels, own), Annotations: s.PodMetadata.Annotations,
		},
		Spec: corev1.PodSpec{
			// The object's own containers come first, since one with the name of the operator's overrides its fields.
			Containers:     slices.Concat(s.Containers, []corev1.Container{server, reloader}, sidecars),
			InitContainers: s.InitContainers, HostNetwork: s.HostNetwork,
		},
	}, 0, max(0, ptr.Deref(s.Replicas, 1)))
	b.partial, b.generates = true, p.prefix+name
	return b
}

type alertmanagerSpec struct{ monitoringSpec }

func (s alertmanagerSpec) blueprint(name string) blueprint {
	return s.run(program{
		app: "alertmanager", prefix: "alertmanager-", container: "alertmanager", nameLabels: []string{"alertmanager"},
		versioned: true, web: 9093, ports: []corev1.ContainerPort{
			{Name: "mesh-tcp", ContainerPort: 9094}, {Name: "mesh-udp", ContainerPort: 9094, Protocol: corev1.ProtocolUDP},
		},
	}, name)
}

type rulerSpec struct{ monitoringSpec }

func (s rulerSpec) blueprint(name string) blueprint {
	return s.run(program{
		app: "thanos-ruler", prefix: "thanos-ruler-", container: "thanos-ruler", nameLabels: []string{"thanos-ruler"},
		web: 10902, ports: []corev1.ContainerPort{{Name: "grpc", ContainerPort: 10901}},
	}, name)
}

// scraperSpec is what a Prometheus and a PrometheusAgent have in common.
type scraperSpec struct {
	monitoringSpec
	Scrapes
	Shards int32 `json:"shards"`
}

func (s scraperSpec) scrape(p program, name string, sidecars ...corev1.Container) blueprint {
	p.container, p.web, p.versioned = "prometheus", 9090, true
	p.nameLabels = append(p.nameLabels, "operator.prometheus.io/name")
	b := s.run(p, name, sidecars...)
	b.scrapes = &s.Scrapes
	return b
}

// sharded repeats a blueprint's StatefulSet.
func (s scraperSpec) sharded(b blueprint) blueprint {
	shards, first := max(s.Shards, 1), b.series[0]
	b.series, b.unknown, b.moreShards = nil, append(b.unknown, shardLabel), shards > maxShards
	for i := range min(shards, maxShards) {
		shard := first
		if shard.labels = map[string]string{shardLabel: strconv.Itoa(int(i))}; i > 0 {
			shard.stem = fmt.Sprintf("%s-shard-%d", first.stem, i)
		}
		b.series = append(b.series, shard)
	}
	b.replicas = int32(min(int64(b.replicas)*int64(shards), math.MaxInt32))
	return b
}

type prometheusSpec struct {
	scraperSpec
	Thanos *struct{} `json:"thanos"`
}

func (s prometheusSpec) blueprint(name string) blueprint {
	var sidecars []corev1.Container
	if s.Thanos != nil {
		sidecars = []corev1.Container{{Name: "thanos-sidecar", Ports: []corev1.ContainerPort{
			{Name: "http", ContainerPort: 10902}, {Name: "grpc", ContainerPort: 10901},
		}}}
	}
	p := program{app: "prometheus", prefix: "prometheus-", nameLabels: []string{"prometheus"}}
	return s.sharded(s.scrape(p, name, sidecars...))
}

type agentSpec struct {
	scraperSpec
	Mode string `json:"mode"`
}

func (s agentSpec) blueprint(name string) blueprint {
	b := s.scrape(program{app: "prometheus-agent", prefix: "prom-agent-"}, name)
	if s.Mode != resource.DaemonSet.String() {
		return s.sharded(b)
	}
	b.series, b.replicas, b.unknown = nil, 1, blueprintOf(&appsv1.DaemonSet{}).unknown
	return b
}

type operatedObject struct {
	owner
	blueprint
}

// addOperated makes one workload of each object and the StatefulSets that the operator has generated for it. It has the
// name of the first of those, whether that exists or not, so that files and a cluster give the same answer.
func (n *listing) addOperated(objects []operatedObject) {
	if len(objects) == 0 {
		return
	}
	children := map[string][]*Workload{}
	for _, obj := range objects {
		children[obj.generates] = nil
	}
	for _, w := range slices.SortedFunc(maps.Values(n.found), byNameAndKind) {
		stem := w.Name
		if _, exact := children[stem]; !exact {
			stem = shardSuffix.ReplaceAllString(stem, "")
		}
		if w.Kind == resource.StatefulSet.String() || w.Kind == resource.DaemonSet.String() {
			children[stem] = append(children[stem], w)
		}
	}
	for _, obj := range objects {
		parts := children[obj.generates]
		if len(parts) == 0 {
			kind := resource.StatefulSet
			if len(obj.series) == 0 {
				kind = resource.DaemonSet
			}
			parts = []*Workload{n.start(owner{kind.String(), obj.generates}, obj.blueprint)}
		}
		w := parts[0]
		w.Scrapes, w.aliases = obj.scrapes, append(w.aliases, obj.owner)
		for _, shard := range parts[1:] {
			key := owner{shard.Kind, shard.Name}
			w.Pods, w.series = append(w.Pods, shard.Pods...), append(w.series, shard.series...)
			w.Replicas, w.aliases = int32(min(int64(w.Replicas)+int64(shard.Replicas), math.MaxInt32)), append(w.aliases, key)
			delete(n.found, key)
		}
		slices.SortFunc(w.Pods, func(a, b Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
}
