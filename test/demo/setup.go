package main

import (
	"context"
	"fmt"
	"strings"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const firstConfig = `version: 1
tenants:
  acme:
    quota: {pods: 30}
    access: [{clusterRole: edit, groups: [acme-devs]}]
meshes:
  main: {namespace: istio-system}
messaging:
  events:
    brokers:
      - {name: kafka, preset: kafka, podSelector: app=kafka, clients: [{podSelector: app=orders}]}
notebooks: {preset: odh}
`

const (
	brokerHome   = "events"
	controlPlane = "istio-system"
)

// A member is a namespace and the labels that the demo gives it.
type member struct {
	name   string
	labels []string
}

func members() []member {
	return []member{
		{brokerHome, []string{labels.Tenant + "=acme", labels.Mesh + "=main", labels.Messaging + "=events"}},
		{"shop", []string{labels.Tenant + "=acme", labels.Mesh + "=main"}},
		{"billing", []string{labels.Tenant + "=globex", labels.ClientPrefix + brokerHome + "=true"}},
		{"blog", []string{labels.Tenant + "=globex"}},
	}
}

func (d *demo) start(ctx context.Context) (err error) {
	d.sayf("etcd, kube-apiserver and kube-controller-manager are real, on loopback. Your own kubeconfig is not used.")
	d.sayf("No pod runs here, so connections are worked out from the live policies.")
	if d.cluster, err = harness.Start(ctx, harness.Options{}); err != nil {
		return err
	}
	version, err := d.cluster.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	d.sayf("Kubernetes %s is up, with manifests/ applied. Building hedgerow...", version)
	daemon, err := d.cluster.StartDaemon(ctx)
	if err != nil {
		return err
	}
	if err := daemon.WaitLeader(ctx); err != nil {
		return err
	}
	d.daemon = daemon
	if err := d.createNamespace(ctx, controlPlane); err != nil {
		return err
	}
	d.sayf("The daemon is running, with the rights of its shipped ServiceAccount. Its config:\n\n")
	for line := range strings.Lines(firstConfig) {
		d.sayf("  %s", line)
	}
	return d.configure(ctx, firstConfig)
}

func (d *demo) label(ctx context.Context) error {
	for _, m := range members() {
		if err := d.optIn(ctx, m); err != nil {
			return err
		}
	}
	conditions := table{{"NAMESPACE", "READY", "REASON", "MESSAGE"}}
	for _, m := range members() {
		ready, err := d.awaitReady(ctx, m.name)
		if err != nil {
			return err
		}
		conditions.add(m.name, string(ready.Status), ready.Reason, ready.Message)
	}
	d.sayf("\n")
	d.table(conditions)
	return nil
}

func (d *demo) showObjects(ctx context.Context) error {
	d.sayf("Namespace %s belongs to a tenant, is a mesh member, and runs a broker.", brokerHome)
	out, err := d.kubectl(ctx, "-n", brokerHome, "get", "netpol,limits,quota,rolebindings",
		"-o", "custom-columns=KIND:.kind,NAME:.metadata.name")
	if err != nil {
		return err
	}
	d.sayf("%s", out)
	listed := strings.Join(strings.Fields(out), " ")
	for _, want := range []string{
		"NetworkPolicy hedgerow-tenant-ingress", "NetworkPolicy hedgerow-tenant-egress",
		"NetworkPolicy hedgerow-mesh-ingress", "NetworkPolicy hedgerow-mesh-egress", "NetworkPolicy " + fencePrefix,
		"LimitRange hedgerow-tenant", "ResourceQuota hedgerow-tenant", "RoleBinding hedgerow-tenant",
	} {
		if !strings.Contains(listed, want) {
			return fmt.Errorf("namespace %s has no %s", brokerHome, want)
		}
	}
	return nil
}
