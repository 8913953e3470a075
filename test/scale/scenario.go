package main

import (
	"fmt"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const tenantSize = 10

// scenario is one case of the benchmark.
type scenario struct {
	name string
	// objects is how many the daemon writes in each namespace.
	objects int
	// profile holds keys of the default profile, tenants entries of that section, and rest further sections.
	profile, tenants, rest string
	// labels are those beside the tenant's.
	labels map[string]string
	// setup is applied in order before anything is measured.
	setup []string
	// full is set where there is a copy to watch, and a budget, which needs the quota controller and which no earlier
	// release has.
	full    bool
	targets targets
}

// targets are the most that the daemon may take, as multiples of the floor's times and of the earlier binary's CPU
// time. peakMiB holds at sizedFor namespaces. Zero is no target.
type targets struct{ burst, ready, quota, single, cpu, peakMiB float64 }

const sizedFor = 10_000

func baseCase() scenario {
	return scenario{
		name: "base", objects: 3, profile: "network: {isolate: ingress}",
		targets: targets{burst: 1.1, ready: 1.4, quota: 1.1, single: 1.1, cpu: 0.5, peakMiB: 160},
	}
}

func everyCase() scenario {
	return scenario{
		name: "every", objects: 9, profile: "network: {isolate: both}",
		rest: `
meshes: {main: {namespace: istio-system}}
messaging:
  events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka, clients: [{podSelector: app=a}]}]}`,
		labels: map[string]string{
			labels.Mesh: "main", labels.Messaging: "events", labels.Notebooks: "true",
			labels.Team: "all", labels.Space: labels.SpaceUser, "app.kubernetes.io/part-of": "kubeflow-profile",
		},
		setup:   []string{podDefaultDefinition, teamSpace},
		targets: targets{burst: 1.3, ready: 1.6, quota: 1.15, single: 1.25, cpu: 0.5, peakMiB: 450},
	}
}

// fullCase adds a copied Secret, a budget that binds, and a connection from each tenant to the next.
func fullCase(s settings) scenario {
	c := everyCase().copying()
	c.name, c.objects, c.full, c.targets = "full", c.objects+2, true, targets{}
	c.tenants = `"*": {budget: {requests.cpu: 32}}, `
	c.rest += "\nconnections:\n  allow:"
	// The ring takes in the tenants of all newcomers.
	tenants := (s.namespaces+s.samples)*(tenantSize+1)/tenantSize/tenantSize + 1
	for i := range tenants {
		c.rest += fmt.Sprintf("\n  - {from: {tenant: %s, podSelector: app=web}, to: {tenant: %s, podSelector: app=api}, "+
			"ports: [8080]}", tenantOf(i*tenantSize), tenantOf((i+1)%tenants*tenantSize))
	}
	return c
}

// copying adds a Secret that is copied into each namespace.
func (c scenario) copying() scenario {
	c.objects++
	c.profile += fmt.Sprintf(", copy: [{kind: Secret, name: %s, from: %s}]", daemonSecret, sourceNamespace)
	c.setup = append(c.setup, harness.CopyRights([]string{"secrets"}, daemonSecret, floorSecret),
		sourceManifest(daemonSecret))
	return c
}

// config gives the config with a pod quota for everyone, and another for the first tenant unless that is 0.
func (c scenario) config(pods, firstTenantsPods int) string {
	text := fmt.Sprintf("version: 1\nprofiles: {default: {quota: {pods: %d}, %s}}%s\n", pods, c.profile, c.rest)
	if firstTenantsPods > 0 {
		c.tenants += fmt.Sprintf("%s: {quota: {pods: %d}}", tenantOf(0), firstTenantsPods)
	}
	if c.tenants != "" {
		text += "tenants: {" + c.tenants + "}\n"
	}
	return text
}

func tenantOf(i int) string { return fmt.Sprintf("tenant-%d", i/tenantSize) }

func nameOf(i int) string { return fmt.Sprintf("ns-%05d", i) }

const podDefaultDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: poddefaults.kubeflow.org}
spec:
  group: kubeflow.org
  scope: Namespaced
  names: {kind: PodDefault, plural: poddefaults}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

const teamSpace = `
apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {hedgerow.dev/team: all, hedgerow.dev/space: team}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy, namespace: team, labels: {hedgerow.dev/pod-setting: "true"}}
data: {desc: Use the proxy, spec: "env: [{name: HTTP_PROXY, value: 'http://proxy.${team}'}]"}
`
