package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
)

const (
	stages    = "rollout: {stages: [{tenants: [globex], soak: 10m}]}\n"
	wrongEdit = "profiles: {default: {quota: {requests.memory: 8Mi}}}\n"
	// usualMemory is the default profile's.
	usualMemory = "8Gi"
)

// haltAndUndo fails unless a quota that refuses pods stops at the first tenant, and one command takes it back.
func (d *demo) haltAndUndo(ctx context.Context) error {
	original := d.config
	d.sayf("From now on, tenant globex gets each edit first:\n+ %s", stages)
	if err := d.configure(ctx, original+stages); err != nil {
		return err
	}
	if err := d.halt(ctx); err != nil {
		return err
	}
	if err := d.hedgerow(ctx, 0, "The undo stands", "rollout", "undo"); err != nil {
		return err
	}
	if err := d.awaitMemory(ctx, "blog", usualMemory); err != nil {
		return err
	}
	d.sayf("\nblog has its %s again. Taking both lines out of the config.", usualMemory)
	_, err := d.cluster.Kubectl(ctx, "-n", "blog", "delete", "deployment", "drafts")
	return errors.Join(err, d.configure(ctx, original))
}

func (d *demo) halt(ctx context.Context) error {
	d.sayf("The next edit says Mi where it means Gi:\n+ %s\n", wrongEdit)
	if err := d.writeConfig(ctx, d.config+wrongEdit); err != nil {
		return err
	}
	if err := d.awaitMemory(ctx, "blog", "8Mi"); err != nil {
		return err
	}
	if _, err := d.kubectl(ctx, "-n", "blog", "create", "deployment", "drafts", "--image=example.com/drafts"); err != nil {
		return err
	}
	if err := d.awaitMetric(ctx, 1, "hedgerow_rollout_halted"); err != nil {
		return err
	}
	if err := d.hedgerow(ctx, 1, "blog/drafts has its pods refused", "rollout", "status"); err != nil {
		return err
	}
	if err := d.awaitMemory(ctx, "shop", usualMemory); err != nil {
		return err
	}
	d.sayf("\nThe edit never reached tenant acme: shop still has %s.\n\n", usualMemory)
	return nil
}

func (d *demo) awaitMemory(ctx context.Context, namespace, want string) error {
	return d.awaitQuota(ctx, namespace, corev1.ResourceRequestsMemory, want)
}
