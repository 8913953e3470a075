package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	configName = "hedgerow-config"
	stateName  = "hedgerow-state"
	configKey  = "config.yaml"
)

func (d *demo) editConfig(ctx context.Context) error {
	quotas := []struct{ namespace, tenant, before, after string }{
		{brokerHome, "acme", "30", "50"}, {"shop", "acme", "30", "50"}, {"blog", "globex", "20", "20"},
	}
	for _, q := range quotas {
		if err := d.awaitQuota(ctx, q.namespace, corev1.ResourcePods, q.before); err != nil {
			return err
		}
	}
	if err := d.configure(ctx, d.edited("quota: {pods: 30}", "quota: {pods: 50}")); err != nil {
		return err
	}
	rows := table{{"NAMESPACE", "TENANT", "PODS BEFORE", "PODS AFTER"}}
	for _, q := range quotas {
		if err := d.awaitQuota(ctx, q.namespace, corev1.ResourcePods, q.after); err != nil {
			return err
		}
		rows.add(q.namespace, q.tenant, q.before, q.after)
	}
	d.table(rows)
	return nil
}

func (d *demo) breakConfig(ctx context.Context) error {
	if err := d.writeConfig(ctx, d.edited("quota: {pods: 50}", "quotas: {pods: 500}")); err != nil {
		return err
	}
	refusal, err := d.awaitEvent(ctx, harness.Namespace, "ConfigRejected")
	if err != nil {
		return err
	}
	d.sayf("%s: %s", refusal.Reason, refusal.Message)
	if err := d.awaitMetric(ctx, 0, "hedgerow_config_valid"); err != nil {
		return err
	}
	if err := d.optIn(ctx, member{"search", []string{labels.Tenant + "=acme"}}); err != nil {
		return err
	}
	const lastAccepted = "50"
	for _, namespace := range []string{"search", "shop"} {
		if err := d.awaitQuota(ctx, namespace, corev1.ResourcePods, lastAccepted); err != nil {
			return err
		}
	}
	d.sayf("The last accepted config stays in force: shop keeps its %s pods, and the new namespace gets the same.",
		lastAccepted)
	d.sayf("Taking the edit out again.")
	return d.configure(ctx, d.config)
}

// edited shows a change to the accepted config, and returns the changed text.
func (d *demo) edited(from, to string) string {
	d.sayf("- %s\n+ %s\n\n", from, to)
	return strings.Replace(d.config, from, to, 1)
}

func (d *demo) writeConfig(ctx context.Context, text string) error {
	configMaps := d.cluster.Client.CoreV1().ConfigMaps(harness.Namespace)
	config, err := configMaps.Get(ctx, configName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	config.Data[configKey] = text
	_, err = configMaps.Update(ctx, config, metav1.UpdateOptions{})
	return err
}

// configure writes a config and waits until the daemon has accepted it.
func (d *demo) configure(ctx context.Context, text string) error {
	if err := d.writeConfig(ctx, text); err != nil {
		return err
	}
	d.config = text
	return eventually(ctx, func() error {
		state, err := d.cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Get(ctx, stateName, metav1.GetOptions{})
		if err == nil && (state.Data[configKey] != text || state.Data["error"] != "") {
			return fmt.Errorf("the config was not accepted; the error in %s is %q", stateName, state.Data["error"])
		}
		return err
	})
}

// awaitQuota goes by the quota's status, from which it is enforced.
func (d *demo) awaitQuota(ctx context.Context, namespace string, name corev1.ResourceName, want string) error {
	return eventually(ctx, func() error {
		quota, err := d.cluster.Client.CoreV1().ResourceQuotas(namespace).Get(ctx, "hedgerow-tenant", metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("namespace %s: %w", namespace, err)
		}
		if got := quota.Status.Hard[name]; got.String() != want {
			return fmt.Errorf("the quota of namespace %s for %s is %s, not %s", namespace, name, &got, want)
		}
		return nil
	})
}
