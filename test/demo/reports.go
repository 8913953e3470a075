package main

import (
	"context"
	"fmt"
	"strings"

	"hedgerow.dev/hedgerow/test/harness"
)

func (d *demo) showEvents(ctx context.Context) error {
	rows := table{{"NAMESPACE", "REASON", "MESSAGE"}}
	for _, want := range []struct{ namespace, reason string }{
		{brokerHome, "Applied"}, {brokerHome, "DriftRepaired"},
		{harness.Namespace, "ConfigAccepted"}, {harness.Namespace, "ConfigRejected"},
		{harness.Namespace, "RolloutHalted"}, {harness.Namespace, "ConfigUndone"},
	} {
		event, err := d.awaitEvent(ctx, want.namespace, want.reason)
		if err != nil {
			return err
		}
		rows.add(event.Namespace, event.Reason, brief(event.Message))
	}
	d.sayf("Each is stored in the namespace concerned, so that its tenant sees it. The first of each kind:\n\n")
	d.table(rows)
	return nil
}

// brief fits a message in a table's cell.
func brief(message string) string {
	const width = 80
	text := []rune(strings.Join(strings.Fields(message), " "))
	if len(text) > width {
		return string(text[:width-3]) + "..."
	}
	return string(text)
}

func (d *demo) showMetrics(ctx context.Context) error {
	if err := d.awaitMetric(ctx, 1, "hedgerow_config_valid"); err != nil {
		return err
	}
	if err := d.awaitMetric(ctx, 1, "hedgerow_drift_repairs_total"); err != nil {
		return err
	}
	if err := d.daemon.WaitIdle(ctx); err != nil {
		return err
	}
	scrape, err := d.daemon.Metrics(ctx)
	if err != nil {
		return err
	}
	d.sayf("From %s/metrics:\n\n", d.daemon.URL)
	var rows table
	for _, name := range []string{
		"hedgerow_leader", "hedgerow_config_valid", "hedgerow_namespaces", "hedgerow_mesh_members",
		"hedgerow_drift_repairs_total",
	} {
		series := scrape.Select(name)
		if len(series) == 0 {
			return fmt.Errorf("/metrics has no %s", name)
		}
		for _, sample := range series {
			rows.add(sample.Metric.String(), sample.Value.String())
		}
	}
	rows.add("sum(hedgerow_writes_total)", fmt.Sprint(scrape.Sum("hedgerow_writes_total")))
	d.table(rows)
	if problems := scrape.Select("hedgerow_namespace_problem"); len(problems) > 0 {
		return fmt.Errorf("the daemon reports problems: %v", problems)
	}
	return nil
}

func (d *demo) askDoctor(ctx context.Context) error {
	d.sayf("This cluster has no network plugin and no guard, and the doctor says so.")
	return d.hedgerow(ctx, 0, "the guard is not installed", "doctor")
}
