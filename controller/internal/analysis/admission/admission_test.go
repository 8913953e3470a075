package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n---\n", apiVersion, kind, metadata, rest)
}

func namespace(labels string) string {
	return object("v1", "Namespace", "default, labels: {"+labels+"}", "")
}

func quota(hard string) string {
	return object("v1", "ResourceQuota", "hedgerow-tenant", "spec: {hard: {"+hard+"}}")
}

func limitRange(name, item string) string {
	return object("v1", "LimitRange", name, "spec: {limits: [{"+item+"}]}")
}

func defaults(limits string) string {
	return limitRange("hedgerow-tenant", "type: Container, default: {"+limits+"}")
}

func running(resources string) string {
	return "containers: [{name: main, resources: {" + resources + "}}]"
}

func pod(metadata, spec string) string { return object("v1", "Pod", metadata, "spec: {"+spec+"}") }

func workload(kind, name, spec, podSpec string) string {
	return object("apps/v1", kind, name, "spec: {template: {spec: {"+podSpec+"}}, "+spec+"}")
}

func claim(metadata, size string) string {
	return object("v1", "PersistentVolumeClaim", metadata, "spec: {resources: {requests: {storage: "+size+"}}}")
}

func ownedBy(kind, name string) string {
	return fmt.Sprintf(", ownerReferences: [{kind: %s, name: %s, controller: true}]", kind, name)
}

// A scenario has the objects of the namespace default, and the Namespace, quotas and LimitRanges that a change puts
// there. Each refusal that it wants is "subjects: detail", and then " -> path=amount (evidence)" if it has a fix.
type scenario struct {
	today, change string
	want          []string
}

type scenarios map[string]scenario

func (s scenario) refusals(t *testing.T) []Refusal {
	t.Helper()
	read := func(text string) *inventory.Inventory {
		files, err := inventory.FromFiles([]string{"-"}, strings.NewReader(text), "home", "")
		harness.Must(t, err)
		return &files.Inventory
	}
	today, change := read(s.today), read(s.change)
	after := today.Objects.Fork()
	for _, kind := range []resource.Kind{resource.Namespace, resource.ResourceQuota, resource.LimitRange} {
		for _, obj := range change.Objects.All(kind) {
			if kind != resource.Namespace || strings.Contains(s.change, "kind: Namespace") {
				after.Put(kind, obj)
			}
		}
	}
	cluster, workloads := New(today), inventory.Workloads(today.Objects, "default")
	return Caused(cluster.Namespace(today.Objects, "default", workloads), cluster.Namespace(after, "default", workloads))
}

func (all scenarios) run(t *testing.T) {
	for name, s := range all {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, r := range s.refusals(t) {
				line := strings.Join(r.Subjects, ", ") + ": " + r.detail
				if fix := r.Fix; fix != nil {
					line += fmt.Sprintf(" -> %s=%s (%s)", strings.Join(fix.Path, ":"), &fix.Amount, fix.Evidence)
				}
				got = append(got, line)
			}
			if diff := cmp.Diff(s.want, got); diff != "" {
				t.Errorf("refusals (-want +got):\n%s", diff)
			}
		})
	}
}

func TestDefaultLimits(t *testing.T) {
	const aboveDefault = "lab: main requests memory 1Gi, over 500Mi"
	const fix = " -> containerDefaults:limits:memory=1Gi (lab/main requests memory 1Gi and has no limit)"
	lab := workload("StatefulSet", "lab", "replicas: 0", running("requests: {memory: 1Gi}"))
	const recorded = `lab, annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu request for container ` +
		`main; cpu, memory limit for container main"}`
	limited := running("requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 2Gi}")
	var many string
	for i := range 2 * maxOrders {
		many += limitRange(fmt.Sprint("a", i), "type: Container, default: {memory: 4Gi}")
	}
	scenarios{
		"a request above the limit": {lab, defaults("memory: 500Mi"), []string{aboveDefault + fix}},
		"a request at the limit":    {lab, defaults("memory: 1Gi"), nil},
		"refused so already":        {lab + defaults("memory: 500Mi"), quota("pods: 5"), nil},
		"a limit of its own":        {pod("lab", limited), defaults("cpu: 100m, memory: 500Mi"), nil},
		"a limit that was a default": {
			pod(recorded, limited), defaults("cpu: 100m, memory: 500Mi"), []string{aboveDefault + fix},
		},
		"a finished Job": {
			object("batch/v1", "Job", "lab", "spec: {template: {spec: {"+running("requests: {memory: 1Gi}")+
				"}}}, status: {conditions: [{type: Complete, status: 'True'}]}"), defaults("memory: 500Mi"), nil,
		},
		"either of two LimitRanges may decide": {
			lab + limitRange("a-first", "type: Container, default: {memory: 2Gi}"), defaults("memory: 500Mi"),
			[]string{aboveDefault + fix},
		},
		"ours is tried among many": {lab + many, defaults("memory: 500Mi"), []string{aboveDefault + fix}},
		"only the tightest bounds": {
			pod("web", limited), limitRange("a", "type: Pod, min: {memory: 2Gi}, max: {cpu: 100m}") +
				limitRange("b", "type: Pod, min: {memory: 3Gi}, max: {cpu: 200m}"), []string{
				"web: the pod requests memory 1Gi, under the minimum of 3Gi",
				"web: the pod may use cpu 1, over the maximum of 100m",
			},
		},
		"someone else's default": {
			lab, limitRange("theirs", "type: Container, max: {memory: 500Mi}"), []string{aboveDefault},
		},
		"our default above their maximum": {
			pod("web", running("")) + limitRange("theirs", "type: Container, max: {cpu: 200m}"), defaults("cpu: 500m"),
			[]string{"web: main may use cpu 500m, over the maximum of 200m"},
		},
		"no default": {pod("web", running("requests: {memory: 1Gi}")), quota("cpu: 4, limits.memory: 4Gi"), []string{
			"web: main has no requests.cpu -> containerDefaults:requests:cpu=100m " +
				"(web/main has no requests.cpu, which a quota counts)",
			"web: main has no limits.memory -> containerDefaults:limits:memory=1Gi " +
				"(web/main has no limits.memory, which a quota counts)",
		}},
	}.run(t)
}

func TestPodsAreCounted(t *testing.T) {
	over := func(subjects, detail, needed string) []string {
		amount, _, _ := strings.Cut(needed, " ")
		const format = "%s: pods is %s -> quota:pods=%s (the namespace needs %s)"
		return []string{fmt.Sprintf(format, subjects, detail, amount, needed)}
	}
	plain, four := running(""), quota("pods: 4")
	job := "{parallelism: 4, completions: 3, template: {spec: {" + plain + "}}}"
	db := workload("StatefulSet", "db", "replicas: 2", plain)
	scenarios{
		"at the quota": {db + workload("Deployment", "web", "replicas: 2, strategy: {type: Recreate}", plain), four, nil},
		"the default surge": {
			workload("Deployment", "web", "replicas: 5", plain), four,
			over("web", "5, over 4, and 7 in a rollout of web", "7 in a rollout of web"),
		},
		"one rollout at a time": {
			workload("Deployment", "api", "", plain) +
				workload("Deployment", "web", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 2}}", plain), four,
			over("web", "5 in a rollout of web, over 4", "5 in a rollout of web"),
		},
		"a rollout that is under way": {
			db + workload("Deployment", "web", "", plain) + pod("web-1"+ownedBy("Deployment", "web"), plain) +
				pod("web-2"+ownedBy("Deployment", "web"), plain), four, nil,
		},
		"an autoscaler's minimum": {
			workload("StatefulSet", "db", "", plain) + object("autoscaling/v1", "HorizontalPodAutoscaler", "db",
				"spec: {minReplicas: 5, maxReplicas: 9, scaleTargetRef: {kind: StatefulSet, name: db}}"), four,
			over("db", "5, over 4", "5"),
		},
		"a DaemonSet": {
			object("apps/v1", "DaemonSet", "agent", "status: {desiredNumberScheduled: 6}"), four,
			over("agent", "6, over 4", "6"),
		},
		"a CronJob beside what runs": {
			db + object("batch/v1", "CronJob", "nightly", "spec: {jobTemplate: {spec: "+job+"}}"), four,
			over("nightly", "5 while nightly runs, over 4", "5 while nightly runs"),
		},
		"a suspended CronJob": {
			db + object("batch/v1", "CronJob", "nightly", "spec: {suspend: true, jobTemplate: {spec: "+job+"}}"), four, nil,
		},
		"an operator's pods": {
			db + pod("k-0"+ownedBy("PodSet", "k"), plain) + pod("k-1"+ownedBy("PodSet", "k"), plain) + pod("bare", plain),
			four, over("bare, db, k", "5, over 4", "5"),
		},
		"over already": {db + quota("pods: 1"), defaults("cpu: 1"), nil},
	}.run(t)
}

func TestAmountsAreCounted(t *testing.T) {
	const volume = "spec: {storageClassName: fast, resources: {requests: {storage: 10Gi}}}"
	scenarios{
		"init containers and native sidecars": {
			workload("StatefulSet", "db", "replicas: 2", running("limits: {cpu: 500m}")+`, initContainers: [
  {name: side, restartPolicy: Always, resources: {requests: {cpu: 100m}}},
  {name: setup, resources: {requests: {cpu: 2}}}]`),
			quota("requests.cpu: 4"), []string{"db: requests.cpu is 4200m, over 4 -> quota:requests.cpu=5 (2 pods take 4200m)"},
		},
		"decimal bytes": {
			pod("web", running("limits: {memory: 500M}")), quota("memory: 1Mi"),
			[]string{"web: memory is 477Mi, over 1Mi -> quota:memory=477Mi (1 pod takes 477Mi)"},
		},
		"a running pod that has more than its successor": {
			workload("StatefulSet", "db", "", running("")) +
				pod("db-0"+ownedBy("StatefulSet", "db"), running("limits: {cpu: 3}")),
			defaults("cpu: 1") + quota("limits.cpu: 2"),
			[]string{"db: limits.cpu is 3, over 2 -> quota:limits.cpu=3 (1 pod takes 3)"},
		},
		"claims that exist, and those to come": {
			claim("data-db-0", "15Gi") +
				workload("StatefulSet", "db",
					"replicas: 3, volumeClaimTemplates: [{metadata: {name: data}, "+volume+"}]", running("")),
			quota("requests.storage: 20Gi, fast.storageclass.storage.k8s.io/persistentvolumeclaims: 2"),
			[]string{"claim data-db-0, db: requests.storage is 35Gi, over 20Gi" +
				" -> quota:requests.storage=35Gi (3 claims hold 35Gi)"},
		},
		"an ephemeral volume, once": {
			pod("web", running("")+", volumes: [{name: v, ephemeral: {volumeClaimTemplate: {"+volume+"}}}]") +
				claim("web-v"+ownedBy("Pod", "web"), "10Gi"), quota("requests.storage: 5Gi"),
			[]string{"web: requests.storage is 10Gi, over 5Gi -> quota:requests.storage=10Gi (1 claim holds 10Gi)"},
		},
		"Services, ConfigMaps, and Secrets that a quota reports": {
			object("v1", "Service", "web", "spec: {type: LoadBalancer, ports: [{port: 80}, {port: 443}]}") +
				object("v1", "ConfigMap", "web", "") + object("v1", "ResourceQuota", "theirs", "status: {used: {secrets: 3}}"),
			quota("services.loadbalancers: 1, services.nodeports: 1, configmaps: 1, secrets: 2"), []string{
				"new ConfigMaps: configmaps is 2, over 1 -> quota:configmaps=2 (the namespace needs 2)",
				"more secrets: secrets is 3, over 2 -> quota:secrets=3 (the namespace needs 3)",
				"new Services: services.nodeports is 2, over 1 -> quota:services.nodeports=2 (the namespace needs 2)",
			},
		},
		"our defaults bring pods into their scope": {
			pod("web", running("")) + pod("urgent", running("")+", priorityClassName: high") +
				object("v1", "ResourceQuota", "theirs", "spec: {hard: {pods: 0}, scopes: [NotBestEffort], "+
					"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [high]}]}}"),
			defaults("cpu: 1"), []string{"web: pods is 1, over 0"},
		},
	}.run(t)
}

func TestSidecars(t *testing.T) {
	limits, mesh := defaults("cpu: 500m")+quota("limits.cpu: 500m"), namespace("istio-injection: enabled")
	takes := func(cpu, tidied string) []string {
		const format = "web: limits.cpu is %s, over 500m -> quota:limits.cpu=%s (1 pod takes %[1]s)"
		return []string{fmt.Sprintf(format, cpu, tidied)}
	}
	web := func(metadata string) string {
		return object("apps/v1", "StatefulSet", "web",
			"spec: {template: {metadata: {"+metadata+"}, spec: {"+running("")+"}}}")
	}
	const injected = "initContainers: [{name: istio-validation}], " +
		"containers: [{name: main}, {name: istio-proxy, resources: {limits: {cpu: 300m}}}]"
	webPod := pod("web-0"+ownedBy("StatefulSet", "web"), injected)
	cni := object("apps/v1", "DaemonSet", "istio-cni-node, namespace: cni", "")
	baseline := namespace("istio.io/rev: canary, pod-security.kubernetes.io/enforce: baseline")
	scenarios{
		"the namespace joins":    {web(""), mesh + limits, takes("2500m", "3")},
		"the pod asks":           {web("labels: {sidecar.istio.io/inject: 'true'}"), limits, takes("2500m", "3")},
		"the pod declines":       {web("annotations: {sidecar.istio.io/inject: 'false'}"), mesh + limits, nil},
		"the namespace declines": {web("labels: {istio.io/rev: a}"), namespace("istio-injection: disabled") + limits, nil},
		"annotations leave the limit to the default": {
			web("annotations: {sidecar.istio.io/proxyCPU: 10m, sidecar.istio.io/proxyCPULimit: '1e999999999'}"), mesh + limits,
			takes("1", "1"),
		},
		"its running pod shows":      {mesh + web("") + webPod, limits, takes("800m", "800m")},
		"whatever the labels say":    {web("") + webPod, limits, takes("800m", "800m")},
		"another namespace's shows":  {mesh + web("") + pod("x, namespace: other", injected), limits, takes("800m", "800m")},
		"not twice":                  {mesh + pod("web", injected), limits, takes("800m", "800m")},
		"the namespace leaves":       {mesh + web("") + webPod, namespace("") + limits, nil},
		"istio-init is not baseline": {web(""), baseline, []string{"web: istio-init needs more privileges"}},
		"Istio's CNI needs none":     {web("") + cni, baseline, nil},
		"none on the host's network": {
			pod("web", running("")+", hostNetwork: true"), baseline, []string{"web: host namespaces"},
		},
	}.run(t)
}

func TestWarningsHaveOneLineForEachCause(t *testing.T) {
	big := running("requests: {cpu: 2}")
	theirs := object("v1", "ResourceQuota", "cap, labels: {app.kubernetes.io/managed-by: Helm}",
		"spec: {hard: {pods: 1, cpu: 3}}")
	var got []string
	s := scenario{today: pod("a", big) + pod("b", big), change: defaults("cpu: 1") + theirs}
	for _, w := range Warnings(s.refusals(t)) {
		got = append(got, string(w.Reason)+": "+w.Message)
	}
	want := []string{
		"PodRefused: pods would be refused for a request above the default limit of LimitRange hedgerow-tenant: a, b " +
			"(main requests cpu 2, over 1); give those containers limits of their own, or raise containerDefaults.limits",
		"QuotaExceeded: someone else's ResourceQuota cap (managed by Helm) would have no room for: a, b " +
			"(cpu is 4, over 3; pods is 2, over 1); have its owner raise it, or use less",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}
