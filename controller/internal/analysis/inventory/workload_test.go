package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	webTemplate   = "template: {metadata: {labels: {app: web}}, spec: {containers: [{ports: [{containerPort: 80}]}]}}"
	rolloutIs     = "argoproj.io/v1alpha1 Rollout "
	monitoringIs  = "monitoring.coreos.com/v1 "
	statefulSetIs = "apps/v1 StatefulSet "
	networkIs     = "networking.k8s.io/v1 NetworkPolicy "
)

// objectOf gives a manifest. id is its apiVersion, kind and name, which more fields of the metadata may follow.
func objectOf(id, spec string) string {
	parts := strings.SplitN(id, " ", 3)
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}\n",
		parts[0], parts[1], parts[2], spec)
}

func controlledBy(kind, name string) string {
	return fmt.Sprintf(", ownerReferences: [{kind: %s, name: %s, controller: true}]", kind, name)
}

func workloadsIn(t *testing.T, manifests string) []*Workload {
	t.Helper()
	files, err := read(manifests)
	harness.Must(t, err)
	return Workloads(files.Objects, "default")
}

// abbreviated keeps the lines of a table short.
var abbreviated = strings.NewReplacer(UnknownValue, "?", "app.kubernetes.io/", "", "operator.prometheus.io/", "",
	"apps.kubernetes.io/", "", "statefulset.kubernetes.io/", "", "controller-revision-hash", "revision")

func TestThePodsOfEachKind(t *testing.T) {
	const managed = "managed-by=prometheus-operator"
	for name, c := range map[string]struct{ manifests, want string }{
		"a Rollout": {objectOf(rolloutIs+"web", webTemplate), "Rollout web: app=web,rollouts-pod-template-hash=? :80"},
		"a Rollout's roles": {
			objectOf(rolloutIs+"web", webTemplate+", strategy: {blueGreen: {activeMetadata: {labels: {role: live}}}}"),
			`Rollout web: web@active app=web,role=live,rollouts-pod-template-hash=? :80
			 Rollout web: web@preview app=web,rollouts-pod-template-hash=? :80`,
		},
		"a borrowed template": {
			objectOf(rolloutIs+"ro", "workloadRef: {kind: Deployment, name: web}") +
				objectOf("apps/v1 Deployment web", "replicas: 0, "+webTemplate),
			"Rollout ro: app=web,rollouts-pod-template-hash=? :80",
		},
		"a lender that keeps its pods": {
			objectOf(rolloutIs+"ro", "workloadRef: {kind: Deployment, name: web, scaleDown: never}") +
				objectOf("apps/v1 Deployment web", webTemplate),
			`Rollout ro: app=web,rollouts-pod-template-hash=? :80
			 Deployment web: app=web,pod-template-hash=? :80`,
		},
		"no lender": {
			objectOf(rolloutIs+"ro", "workloadRef: {kind: Deployment, name: web}, selector: {matchLabels: {a: b}}"),
			"Rollout ro: a=b,rollouts-pod-template-hash=?",
		},
		"a DeploymentConfig": {
			objectOf("apps.openshift.io/v1 DeploymentConfig web", webTemplate) + objectOf("v1 DeploymentConfig old", ""),
			`DeploymentConfig old: deployment=?,deploymentconfig=old
			 DeploymentConfig web: app=web,deployment=?,deploymentconfig=web :80`,
		},
		"a VirtualMachine": {
			objectOf("kubevirt.io/v1 VirtualMachine a.b", "template: {metadata: {labels: {app: x}}, "+
				"spec: {domain: {devices: {interfaces: [{ports: [{name: ssh, port: 22}]}]}}}}"),
			"VirtualMachine a.b: app=x,kubevirt.io/created-by=?,kubevirt.io=virt-launcher,vm.kubevirt.io/name=a," +
				"vmi.kubevirt.io/id=a.b ssh:22",
		},
		"a Prometheus": {
			objectOf(monitoringIs+"Prometheus k8s", "version: v3.1.0, portName: ui, thanos: {}, "+
				"podMetadata: {labels: {a: b, prometheus: overridden}}"),
			"StatefulSet prometheus-k8s: prometheus-k8s-0 a=b,instance=k8s," + managed + ",name=prometheus,version=3.1.0," +
				"pod-index=0,revision=?,name=k8s,shard=0,prometheus=k8s,pod-name=prometheus-k8s-0 " +
				"ui:9090 reloader-web:8080 http:10902 grpc:10901",
		},
		"an agent on each node": {
			objectOf("monitoring.coreos.com/v1alpha1 PrometheusAgent a", "mode: DaemonSet, listenLocal: true"),
			"DaemonSet prom-agent-a: instance=a," + managed + ",name=prometheus-agent,version=?,revision=?,name=a," +
				"pod-template-generation=?",
		},
		"an Alertmanager": {
			objectOf(monitoringIs+"Alertmanager a", "containers: [{name: proxy, ports: [{containerPort: 443}]}]"),
			"StatefulSet alertmanager-a: alertmanager-a-0 alertmanager=a,instance=a," + managed + ",name=alertmanager," +
				"version=?,pod-index=0,revision=?,pod-name=alertmanager-a-0 " +
				":443 web:9093 mesh-tcp:9094 mesh-udp:9094 reloader-web:8080",
		},
		"a ThanosRuler": {
			objectOf(monitoringIs+"ThanosRuler a", "listenLocal: true"),
			"StatefulSet thanos-ruler-a: thanos-ruler-a-0 instance=a," + managed + ",name=thanos-ruler,pod-index=0," +
				"revision=?,pod-name=thanos-ruler-a-0,thanos-ruler=a grpc:10901",
		},
		"a StatefulSet with no replicas": {
			objectOf(statefulSetIs+"db", "replicas: 0, ordinals: {start: 4}"),
			"StatefulSet db: db-4 pod-index=4,revision=?,pod-name=db-4",
		},
		"a Job with its own selector": {
			objectOf("batch/v1 Job j", "manualSelector: true, "+webTemplate), "Job j: app=web :80",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, w := range workloadsIn(t, c.manifests) {
				for _, pod := range w.Ends() {
					got = append(got, w.Kind, w.Name+":", pod.Name, abbreviated.Replace(k8slabels.Set(pod.Labels).String()))
					for _, port := range pod.Ports {
						got = append(got, fmt.Sprint(port.Name, ":", port.ContainerPort))
					}
				}
			}
			if diff := cmp.Diff(strings.Fields(c.want), strings.Fields(strings.Join(got, " "))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatAControllerGeneratesIsPartOfItsWorkload(t *testing.T) {
	pod := func(name, kind, owner, labels string) string {
		return objectOf("v1 Pod "+name+controlledBy(kind, owner)+", labels: {"+labels+"}", "")
	}
	files, err := read(objectOf(rolloutIs+"ro", "") +
		objectOf("apps/v1 ReplicaSet ro-a"+controlledBy("Rollout", "ro"), "") +
		pod("ro-a-1", "ReplicaSet", "ro-a", "") + pod("ro-b-1", "ReplicaSet", "ro-b", "rollouts-pod-template-hash: b") +
		objectOf("apps.openshift.io/v1 DeploymentConfig dc", "") +
		objectOf("v1 ReplicationController dc-1"+controlledBy("DeploymentConfig", "dc"), "") +
		pod("dc-1-x", "ReplicationController", "dc-1", "") +
		pod("dc-2-x", "ReplicationController", "dc-2", "deploymentconfig: dc") +
		objectOf("kubevirt.io/v1 VirtualMachine vm", "") + pod("virt-launcher-vm-x", "VirtualMachineInstance", "vm", "") +
		objectOf(monitoringIs+"Prometheus k8s", "shards: 2") + objectOf(statefulSetIs+"prometheus-k8s", "") +
		objectOf(statefulSetIs+"prometheus-k8s-shard-1", "") + objectOf(statefulSetIs+"prometheus-k8s-shard-x", "") +
		pod("p-1", "StatefulSet", "prometheus-k8s", "") + pod("p-0", "StatefulSet", "prometheus-k8s-shard-1", ""))
	wantWorkloads(t, files, err, "DeploymentConfig dc: dc-1-x dc-2-x", "StatefulSet prometheus-k8s: p-0 p-1",
		"StatefulSet prometheus-k8s-shard-x:", "Rollout ro: ro-a-1 ro-b-1", "VirtualMachine vm: virt-launcher-vm-x")
}

func podNames(pods []Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return strings.Join(names, " ")
}

func TestALongSeriesHasOnlyTheReplicasThatSelectorsName(t *testing.T) {
	named := func(name string) string { return "{matchLabels: {" + podNameLabel + ": " + name + "}}" }
	w := workloadsIn(t, objectOf(statefulSetIs+"db", "replicas: 2147483647, ordinals: {start: 10}")+
		objectOf(networkIs+"own", "podSelector: "+named("db-100")+", ingress: [{from: [{podSelector: "+named("db-3")+"}]}]")+
		objectOf(networkIs+"far, namespace: far", "podSelector: "+named("db-99")+
			", egress: [{to: [{namespaceSelector: {}, podSelector: "+named("db-200")+"}]}]")+
		objectOf("v1 Service one", "selector: {"+podIndexLabel+": '2147483650'}")+
		objectOf("policy.networking.k8s.io/v1alpha1 AdminNetworkPolicy a", "priority: 1, subject: {pods: "+
			"{namespaceSelector: {}, podSelector: {matchExpressions: [{key: "+podNameLabel+
			", operator: NotIn, values: [db-300, db-0301, other-302]}]}}}"))[0]
	want := "db-10 db-11 db-12 db-13 db-14 db-15 db-16 db-17 db-100 db-200 db-300 db-2147483650 db-*"
	if got := podNames(w.Ends()); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	for host, want := range map[string]string{"db-10": "db-10", "db-100": "db-100", "db-50": "db-*", "db-9": ""} {
		var answering []Pod
		for _, pod := range w.Ends() {
			if w.AnswersTo(pod, host) {
				answering = append(answering, pod)
			}
		}
		if got := podNames(answering); got != want {
			t.Errorf("%q answer to %s, want %q", got, host, want)
		}
	}
}

func TestEachSelectorOfAConfigSinglesOutItsReplica(t *testing.T) {
	text := `version: 1
cluster: {dns: [{namespace: a, podSelector: @, ports: [53]}]}
profiles: {p: {network: {ingress: [{any: true, to: @}], egress: [{namespace: a, podSelector: @}]}}}
tenants: {t: {network: {ingress: [{namespace: a, podSelector: @}], egress: [{namespace: a, podSelector: @}]}}}
meshes: {m: {namespace: m, ingress: [{namespace: a, podSelector: @}], egress: [{namespace: a, podSelector: @}]}}
messaging: {s: {brokers: [{name: b, podSelector: @, clientPorts: [1], clients: [{podSelector: @, ports: [1]}]}]}}
notebooks: {from: [{namespace: a, podSelector: @}]}
connections:
  allow: [{from: {namespace: a, podSelector: @}, to: {namespace: b, podSelector: @}}]
  never: [{from: {namespace: c}, to: {namespace: d, podSelector: @}}]`
	want := "db-0 db-1 db-2 db-3 db-4 db-5 db-6 db-7 "
	for i := 100; strings.Contains(text, "@"); i++ {
		text = strings.Replace(text, "@", fmt.Sprint(podNameLabel, "=db-", i), 1)
		want += fmt.Sprint("db-", i, " ")
	}
	cfg, err := Config{Text: text}.Parse()
	harness.Must(t, err)
	files, err := read(objectOf(statefulSetIs+"db", "replicas: 1000"))
	harness.Must(t, err)
	other := Alternative{files.Objects, []*config.Config{cfg}}
	w := WorkloadsOf(files.Objects, []string{"default"}, other)["default"][0]
	if got := podNames(w.Ends()); got != want+"db-*" {
		t.Errorf("got %s, want %sdb-*", got, want)
	}
}

func TestManyShardsStayCheap(t *testing.T) {
	w := workloadsIn(t, objectOf(monitoringIs+"Prometheus p", "shards: 2147483647, replicas: 2147483647"))[0]
	if got, want := len(w.Ends()), maxShards*(firstReplicas+1); got != want || w.Replicas <= 0 {
		t.Errorf("%d ends of %d replicas, want %d ends", got, w.Replicas, want)
	}
}

func TestFind(t *testing.T) {
	workloads := workloadsIn(t, objectOf(statefulSetIs+"db", "replicas: 100")+objectOf("apps/v1 Deployment db-1", "")+
		objectOf(monitoringIs+"Prometheus main", "shards: 2")+objectOf(monitoringIs+"Alertmanager main", ""))
	const prometheus = " prometheus-main-0 prometheus-main-shard-1-0"
	for query, want := range map[string][]string{
		"/db-0":               {"Pod db-0"},
		"/db-99":              {"Pod db-99"},
		"/db-100":             nil,
		"/db-1":               {"Deployment "},
		"po/db-1":             {"Pod db-1"},
		"deploy/db-0":         nil,
		"sts/prometheus-main": {"StatefulSet" + prometheus},
		"prometheuses/main":   {"Prometheus" + prometheus},
		"/main":               {"Alertmanager alertmanager-main-0", "Prometheus" + prometheus},
	} {
		var got []string
		kind, name, _ := strings.Cut(query, "/")
		for _, m := range Find(workloads, kind, name) {
			got = append(got, m.Kind+" "+podNames(m.Pods))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

func TestNoSelectorIsMadeOfAGeneratedLabel(t *testing.T) {
	for _, w := range workloadsIn(t, objectOf(rolloutIs+"a", webTemplate)+objectOf(statefulSetIs+"b", webTemplate)+
		objectOf("batch/v1 CronJob c", "jobTemplate: {spec: {completionMode: Indexed, "+webTemplate+"}}")) {
		if got := LastingLabels(w.Ends()).String(); got != "app=web" {
			t.Errorf("%s: got %s", w.Name, got)
		}
	}
}

func TestTemplatesShareTheirLabelsAndLeaveTheObjectsAlone(t *testing.T) {
	files, err := read(objectOf("apps/v1 Deployment web, namespace: a", webTemplate) +
		objectOf("apps/v1 Deployment web, namespace: b", webTemplate))
	harness.Must(t, err)
	deployments := files.Objects.All(resource.Deployment)
	Template(deployments[1]).Labels = Template(deployments[0]).Labels
	all := WorkloadsOf(files.Objects, []string{"a", "b"})
	if reflect.ValueOf(all["a"][0].Template.Labels).Pointer() != reflect.ValueOf(all["b"][0].Template.Labels).Pointer() {
		t.Error("each has a map of its own")
	}
	if got := k8slabels.Set(Template(deployments[0]).Labels).String(); got != "app=web" {
		t.Errorf("the Deployment's labels became %s", got)
	}
}

func TestNotesOnWorkloads(t *testing.T) {
	database := objectOf("postgresql.cnpg.io/v1 Cluster pg", "instances: 3")
	hashed := objectOf(networkIs+"p", "podSelector: {matchLabels: {pod-template-hash: abc}}")
	for name, c := range map[string]struct{ manifests, want string }{
		"by a field":     {database, ": Cluster.postgresql.cnpg.io default/pg;"},
		"by a template":  {objectOf("serving.knative.dev/v1 Service s", webTemplate), "serving.knative.dev default/s"},
		"by its kind":    {objectOf("kafka.strimzi.io/v1 Kafka k", ""), "Kafka.kafka.strimzi.io default/k"},
		"a copy":         {objectOf("flagger.app/v1beta1 Canary c", ""), "Canary.flagger.app default/c"},
		"its own pod":    {database + objectOf("v1 Pod p"+controlledBy("Cluster", "pg"), ""), ""},
		"a labelled pod": {database + objectOf("v1 Pod p, labels: {cnpg.io/cluster: pg}", ""), ""},
		"another's pod":  {database + objectOf("v1 Pod p, labels: {cnpg.io/cluster: other, app: pg}", ""), "default/pg"},
		"no pods": {
			objectOf("kafka.strimzi.io/v1 KafkaTopic t", "replicas: 3") + objectOf("cert-manager.io/v1 Certificate c", "") +
				objectOf("kyverno.io/v1 ClusterPolicy p", webTemplate) + objectOf("v1 PodTemplate t", webTemplate) +
				objectOf("keda.sh/v1alpha1 ScaledObject s", "fallback: {replicas: 3}"), "",
		},
		"no name": {
			database + "--- {apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, nodes: [{image: a}]}",
			"kinds: Cluster.postgresql",
		},
		"no lender":    {objectOf(rolloutIs+"ro", "workloadRef: {kind: Deployment, name: web}"), "selector: default/ro;"},
		"a hash":       {hashed, "NetworkPolicy default/p;"},
		"a pod's hash": {hashed + objectOf("v1 Pod p, labels: {pod-template-hash: abc}", ""), ""},
		"many shards":  {objectOf(monitoringIs+"Prometheus p", "shards: 17"), "Prometheus default/p"},
		"some shards":  {objectOf(monitoringIs+"Prometheus p", "shards: 16"), ""},
	} {
		files, err := read(c.manifests)
		harness.Must(t, err)
		if got := strings.Join(files.workloadNotes(), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheCompanysOperatorsNeedNoNote(t *testing.T) {
	shared := os.Getenv("HEDGEROW_SHARED")
	if shared == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with company/cluster")
	}
	folder := filepath.Join(shared, "company", "cluster")
	for path, want := range map[string]int{folder: 0, filepath.Join(folder, "kafka.yaml"): 1} {
		files, err := FromFiles([]string{path}, nil, "hedgerow-system", "")
		harness.Must(t, err)
		if notes := files.workloadNotes(); len(notes) != want {
			t.Errorf("%s: got %q, want %d", path, notes, want)
		}
	}
}
