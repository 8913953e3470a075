package main

import (
	"context"
	"fmt"
	"path/filepath"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// stay says what to try, and keeps the cluster until ctx ends.
func (d *demo) stay(ctx context.Context) error {
	binary, err := d.cluster.Binary(ctx)
	if err != nil {
		return err
	}
	d.heading("The playground is running. In another terminal:")
	d.sayf("export KUBECONFIG=%s", shellQuote(d.cluster.Kubeconfig))
	d.sayf(`export PATH=%s:%s:"$PATH"`,
		shellQuote(filepath.Dir(binary)), shellQuote(filepath.Dir(d.cluster.KubectlPath())))
	d.heading("Follow docs/start/tutorial.md, or try these")
	d.table(table{
		{"kubectl create ns mine", ""},
		{"kubectl label ns mine " + labels.Tenant + "=acme", "# opt in"},
		{"kubectl describe ns mine", "# conditions, quota and limits"},
		{"kubectl -n mine delete netpol --all", "# they come back"},
		{"kubectl -n mine get netpol,events", ""},
		{"kubectl label ns mine " + labels.Mesh + "=mian", "# a typo"},
		{"hedgerow status", "# each namespace's features and problems"},
		{"hedgerow doctor", "# the cluster and the installation; --probe needs real nodes"},
		{"kubectl -n " + harness.Namespace + " edit configmap " + configName, "# takes effect at once"},
	})
	d.sayf("\nMetrics: %s/metrics\nLog:     %s", d.daemon.URL, d.daemon.LogPath())
	d.heading("Ctrl-C stops everything and deletes the cluster.")
	if code, _ := d.daemon.Wait(ctx); ctx.Err() == nil { // Wait fails only when ctx ends.
		return fmt.Errorf("the daemon exited with code %d%s", code, d.logTail())
	}
	return nil
}
