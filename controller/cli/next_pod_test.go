package cli

import "testing"

func TestPlanTriesTheNextPod(t *testing.T) {
	const join = "--label lab:hedgerow.dev/tenant=research"
	meshed, plain := namespaceYAML("lab", "istio-injection: enabled"), namespaceYAML("lab", "")
	bare := func(replicas int) string { return workloadYAML("StatefulSet", "lab", "app", replicas, "") }
	notebook := workloadYAML("StatefulSet", "lab", "notebook", 1, "requests: {cpu: 500m, memory: 1Gi}")
	planCases{
		"no defaults under a quota": {
			documents: []string{plain, bare(1)}, config: "tenants: {research: {containerDefaults: none}}", args: join,
			code: exitNo, want: []string{"PodRefused in lab", "app (main has no limits.cpu; main has no limits.memory)"},
		},
		"sidecars and defaults add up": {
			documents: []string{meshed, bare(6)}, config: "tenants: {research: {quota: {limits.cpu: 12}}}", args: join,
			code: exitNo, want: []string{"QuotaExceeded in lab", "app (limits.cpu is 15, over 12)"},
		},
		"the mesh's label brings sidecars": {
			documents: []string{plain, bare(6), appYAML("istio-system", "istiod")},
			config:    "meshes: {main: {namespace: istio-system, controlPlane: istiod}}",
			args:      join + " --label lab:hedgerow.dev/mesh=main", code: exitNo, want: []string{"limits.cpu is 15, over 8"},
		},
		"18 pods with no limits": {
			documents: []string{plain, bare(18)}, args: join, code: exitNo, want: []string{"app (limits.cpu is 9, over 8)"},
		},
		"16 of them fit": {documents: []string{plain, bare(16)}, args: join, code: exitNo, unwant: []string{"QuotaExceeded"}},
		"istio-init under baseline": {
			documents: []string{meshed, bare(1)}, args: join, code: exitNo,
			config: "tenants: {research: {namespaceLabels: {pod-security.kubernetes.io/enforce: baseline}}}",
			want:   []string{"PodRefused in lab", "baseline:latest: app (istio-init", "install Istio's CNI plugin"},
		},
		"Secrets are not counted": {
			documents: []string{plain}, args: join, code: exitNo, want: []string{"get secrets that they fit the quota in lab"},
		},
		"large claims": {
			documents: []string{plain, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab},
  spec: {resources: {requests: {storage: 150Gi}}}}`}, args: join, code: exitNo,
			want: []string{"QuotaExceeded in lab", "claim data (requests.storage is 150Gi, over 20Gi)"},
		},
		"a claim that cannot be read": {
			documents: []string{plain, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab},
  spec: {resources: {requests: {storage: lots}}}}`}, args: join, code: exitNo,
			want: []string{"quotas were tried without them: PersistentVolumeClaim lab/data"},
		},
		"a CronJob larger than the quota": {
			documents: []string{plain, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: lab},
  spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: main, resources: {limits: {cpu: 6}}}]}}}}}}`},
			args: join, code: exitNo, want: []string{"QuotaExceeded in lab", "requests.cpu is 6 while nightly runs, over 4"},
		},
		"a notebook under the built-in profile": {
			documents: []string{plain, notebook}, args: join, code: exitNo,
			want: []string{"PodRefused in lab", "notebook (main requests memory 1Gi, over 500Mi)", "RequestAboveLimit in lab"},
		},
		"a notebook under the notebooks example": {
			documents: []string{plain, notebook}, args: join + " --config ../../manifests/examples/notebooks/config.yaml",
			code: exitNo, want: []string{"DefaultLimits in lab"}, unwant: []string{"PodRefused", "QuotaExceeded"},
		},
		"a notebook under the Kubeflow example": {
			documents: []string{meshed, notebook}, code: exitNo, unwant: []string{"PodRefused", "QuotaExceeded", "Unknown"},
			args: join + " --label lab:hedgerow.dev/profile=kubeflow --config ../../manifests/examples/kubeflow/config.yaml",
		},
	}.run(t)
}
