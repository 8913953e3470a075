package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// hostileCase is the case that has targets of its own in place of a floor.
const hostileCase = "hostile"

// figure is one measurement, and the most that it may be.
type figure struct {
	work         string
	value, limit float64
	unit         string
	// basis gives the numbers that the value comes from.
	basis string
}

// benchmarkHostile prints what it could measure, even if a part fails.
func benchmarkHostile(ctx context.Context, s settings) error {
	var figures []figure
	var failures []error
	for _, part := range []func(*trial, context.Context) error{
		(*trial).hostileTenant, (*trial).notebookCost, (*trial).podSettingCost,
	} {
		failures = append(failures, withCluster(ctx, s, func(r *rig) error {
			t := &trial{rig: r}
			err := t.run(ctx, part)
			figures = append(figures, t.figures...)
			return err
		}))
	}
	fmt.Printf("\nCase %s, at %d%% of its size\n", hostileCase, s.size)
	printFigures(os.Stdout, figures)
	return errors.Join(failures...)
}

func printFigures(out io.Writer, figures []figure) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "WORK\tMEASURED\tTARGET\tRESULT\tFROM")
	for _, f := range figures {
		result := "MISSED"
		if f.value <= f.limit {
			result = "met"
		}
		fmt.Fprintf(table, "%s\t%.1f %s\t%g %[3]s\t%[5]s\t%[6]s\n", f.work, f.value, f.unit, f.limit, result, f.basis)
	}
}

// percentile gives the least wait that so many in a hundred do not exceed.
func percentile(waits []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(waits))[(len(waits)*percent+99)/100-1]
}

// slowdown compares the 99th percentiles of waits beside the hostile tenant's objects and without them.
func slowdown(work string, with, without []time.Duration) figure {
	describe := func(waits []time.Duration) string {
		return fmt.Sprintf("%s (median %s, of %d)", round(percentile(waits, 99)), round(percentile(waits, 50)), len(waits))
	}
	return figure{
		work: work, value: float64(percentile(with, 99)) / float64(percentile(without, 99)), limit: 5, unit: "times",
		basis: describe(with) + " against " + describe(without),
	}
}
