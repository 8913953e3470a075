package diagnose

import (
	"context"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func (d *doctor) checkDaemon(ctx context.Context) ([]Finding, error) {
	leader, err := d.Lease.Leader(ctx)
	if err != nil {
		return nil, err
	}
	if leader != "" {
		return d.checkLeader(ctx, leader)
	}
	deployment, err := d.deployment()
	if err != nil {
		return nil, err
	}
	if deployment != nil {
		return []Finding{found(Fault, "no daemon holds the Lease %s/%s; Deployment %s has %d ready pods",
			d.Namespace, election.LeaseName, deployment.Name, deployment.Status.ReadyReplicas).
			next("unless it runs with --leader-elect=false, see kubectl -n %s describe pods", d.Namespace)}, nil
	}
	tenants, err := d.Client.List(ctx, model.Read{Kind: resource.Namespace, Selector: labels.Tenant})
	if err != nil {
		return nil, err
	}
	if len(tenants) > 0 {
		return []Finding{found(Fault, "namespace %s has no daemon, so nothing maintains the walls of %s",
			d.Namespace, inventory.Some(snapshot.Names(tenants))).next(inventory.InstallAdvice)}, nil
	}
	return []Finding{found(Warning, "hedgerow is not installed in namespace %s", d.Namespace).
		next(inventory.InstallAdvice)}, nil
}

func (d *doctor) checkLeader(ctx context.Context, leader string) ([]Finding, error) {
	const keepOne = "keep one installation: see docs/start/install.md#a-second-installation"
	others, err := d.Lease.Others(ctx)
	if others.Serving != "" {
		return []Finding{found(Fault, "%s: %s", model.OtherInstallation, others.Message()).next(keepOne)}, nil
	}
	findings := []Finding{found(OK, "%s leads", leader)}
	if len(others.Waiting) > 0 {
		findings = append(findings, found(Warning, "%s: hedgerow is installed in %s too, and takes over if this "+
			"installation goes", model.OtherInstallation, inventory.Some(others.Waiting)).next(keepOne))
	}
	return findings, err
}
