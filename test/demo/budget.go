package main

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

const globex = `  globex:
    budget: {pods: 12}
    copy: [{kind: ConfigMap, name: corp-ca, from: default}]
`

// budgetAndCopy fails unless a tenant's quotas come to its budget, and each of its namespaces gets the copy.
func (d *demo) budgetAndCopy(ctx context.Context) error {
	d.sayf("The daemon needs a right for each object that it copies.")
	for _, command := range []string{
		"-n default create configmap corp-ca --from-literal=ca.crt=example",
		"create clusterrole corp-ca --resource=configmaps --resource-name=corp-ca --verb=create,patch,update,delete",
		"create clusterrolebinding corp-ca --clusterrole=corp-ca --user=" + harness.DaemonUser,
	} {
		if _, err := d.kubectl(ctx, strings.Fields(command)...); err != nil {
			return err
		}
	}
	original := d.config
	d.sayf("\n")
	for line := range strings.Lines(globex) {
		d.sayf("+ %s", line)
	}
	if err := d.configure(ctx, strings.Replace(original, "tenants:\n", "tenants:\n"+globex, 1)); err != nil {
		return err
	}
	rows := table{{"NAMESPACE", "PODS BEFORE", "PODS AFTER", "COPY"}}
	for _, namespace := range []string{"billing", "blog"} {
		if err := d.awaitQuota(ctx, namespace, corev1.ResourcePods, "6"); err != nil {
			return err
		}
		var copied string
		if err := eventually(ctx, func() (err error) {
			copied, err = d.cluster.Kubectl(ctx, "-n", namespace, "get", "configmap/corp-ca", "-o=name")
			return err
		}); err != nil {
			return err
		}
		rows.add(namespace, "20", "6", strings.TrimSpace(copied))
	}
	d.sayf("\n")
	d.table(rows)
	d.sayf("\nA namespace that needs more gets the other's spare room. Taking the tenant's entry out again.")
	return d.configure(ctx, original)
}
