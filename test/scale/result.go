package main

import (
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"
)

// result is one run of a daemon.
type result struct {
	timings
	ready, readyCost time.Duration

	// The writes of the burst. namespaceWrites are those of labels and of the record.
	objectWrites, conditionWrites, namespaceWrites, eventWrites int
	// Of an edit to one tenant: the reconciles, and the writes in other tenants' namespaces.
	tenantReconciles, strayWrites int

	// These cover the whole run but for the extras.
	watches, writes     int
	peakMiB, cpuSeconds float64

	// The extras.
	rollout, newcomerP99 time.Duration
	afterStop, afterKill time.Duration
	failoverWrites       int
	laterPeakMiB         float64
}

func (t timings) String() string {
	return fmt.Sprintf("burst %s, quota %s, newcomer %s, repair %s",
		round(t.burst), round(t.quota), round(t.newcomer), round(t.repair))
}

func (r result) String() string {
	return fmt.Sprintf("%s, Ready %s, CPU %.2fs for %d writes, peak %.0f MiB",
		r.timings, round(r.ready), r.cpuSeconds, r.writes, r.peakMiB)
}

func column[R, T any](runs []R, of func(R) T) []T {
	values := make([]T, len(runs))
	for i, run := range runs {
		values[i] = of(run)
	}
	return values
}

// printRow compares the medians of two series, if there are two. The limit is for their ratio, and 0 is none.
func printRow[T time.Duration | float64 | int](table io.Writer, work string, daemon, beside []T, limit float64) {
	other, ratio, target := "", "", "\t"
	if len(beside) > 0 {
		other = spread(beside)
	}
	if len(beside) > 0 && percentile(beside, 50) > 0 {
		value := float64(percentile(daemon, 50)) / float64(percentile(beside, 50))
		if ratio = fmt.Sprintf("%.3f", value); limit > 0 {
			target = fmt.Sprintf("%g\t%s", limit, verdict(value, limit))
		}
	}
	fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", work, spread(daemon), other, ratio, target)
}

func (c *comparison) print(out io.Writer) {
	if len(c.floors) == 0 {
		return
	}
	fmt.Fprintf(out, "\nCase %s, %d namespaces: median (least to greatest) of %d runs, %d of the floor and %d earlier\n",
		c.scenario.name, c.namespaces, len(c.daemons), len(c.floors), len(c.earliers))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	c.printTimes(table)
	c.printCosts(table)
	if first := c.daemons[0]; c.extras {
		fmt.Fprintf(table, "\nFROM THE FIRST RUN\n")
		fmt.Fprintf(table, "a newcomer's p99\t%s, in a rollout of %s\n", round(first.newcomerP99), round(first.rollout))
		fmt.Fprintf(table, "takeover after a stop\t%s\n", round(first.afterStop))
		if first.afterKill > 0 {
			fmt.Fprintf(table, "takeover after a kill\t%s\n", round(first.afterKill))
		}
		fmt.Fprintf(table, "writes when idle and on failover\t%d\n", first.failoverWrites)
		fmt.Fprintf(table, "peak memory of any replica, after those\t%.0f MiB\n", first.laterPeakMiB)
	}
}

func (c *comparison) printTimes(table io.Writer) {
	type span = time.Duration
	targets, own := c.scenario.targets, column(c.daemons, func(r result) timings { return r.timings })
	row := func(work string, limit float64, of func(timings) span) {
		printRow(table, work, column(own, of), column(c.floors, of), limit)
	}
	burst := func(t timings) span { return t.burst }
	fmt.Fprintln(table, "WORK\tDAEMON\tFLOOR\tRATIO\tTARGET\tRESULT")
	row("labelled at once, until all exist", targets.burst, burst)
	printRow(table, "... until all are Ready",
		column(c.daemons, func(r result) span { return r.ready }), column(c.floors, burst), targets.ready)
	row("a quota change", targets.quota, func(t timings) span { return t.quota })
	row("one new namespace", targets.single, func(t timings) span { return t.newcomer })
	row("one deleted policy", targets.single, func(t timings) span { return t.repair })

	burstCost := func(t timings) span { return t.burstCost }
	row("the control plane's CPU, until all exist", 0, burstCost)
	printRow(table, "... until all are Ready",
		column(c.daemons, func(r result) span { return r.readyCost }), column(c.floors, burstCost), 0)
	row("... for the quota change", 0, func(t timings) span { return t.quotaCost })
}

func (c *comparison) printCosts(table io.Writer) {
	targets := c.scenario.targets
	fmt.Fprintln(table, "\t\t\t\t\t\nCOST\tDAEMON\tEARLIER\tRATIO\tTARGET\tRESULT")
	cpu, peak := func(r result) float64 { return r.cpuSeconds }, func(r result) float64 { return r.peakMiB }
	printRow(table, "CPU time, s", column(c.daemons, cpu), column(c.earliers, cpu), targets.cpu)
	printRow(table, "peak memory, MiB", column(c.daemons, peak), column(c.earliers, peak), 0)
	if c.namespaces == sizedFor && targets.peakMiB > 0 && runtime.GOOS == "linux" {
		worst := max(percentile(column(c.daemons, peak), 50), c.daemons[0].laterPeakMiB)
		fmt.Fprintf(table, "... or that of a takeover\t%.0f\t\t\t%g MiB\t%s\n",
			worst, targets.peakMiB, verdict(worst, targets.peakMiB))
	}
	for _, count := range []struct {
		what string
		of   func(result) int
	}{
		{"writes in that CPU time", func(r result) int { return r.writes }},
		{"the burst's writes of objects", func(r result) int { return r.objectWrites }},
		{"... of conditions", func(r result) int { return r.conditionWrites }},
		{"... of labels and records", func(r result) int { return r.namespaceWrites }},
		{"... of Events", func(r result) int { return r.eventWrites }},
		{"reconciles for an edit to one tenant", func(r result) int { return r.tenantReconciles }},
		{"... and writes outside it", func(r result) int { return r.strayWrites }},
		{"watches", func(r result) int { return r.watches }},
	} {
		printRow(table, count.what, column(c.daemons, count.of), column(c.earliers, count.of), 0)
	}
}
