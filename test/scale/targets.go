package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// figure is one measurement, and the most that it may be.
type figure struct {
	work         string
	value, limit float64
	unit         string
	// basis gives the numbers that the value comes from.
	basis string
}

// noTarget is the limit of a figure that is only reported.
const noTarget = -1

// part is what a trial does.
type part func(*trial, context.Context) error

// benchmarkTargets runs a case that has targets of its own in place of a floor. It prints what it could measure, even
// if a part fails.
func benchmarkTargets(ctx context.Context, s settings, title string, parts ...part) error {
	figures, err := measureParts(ctx, s, parts...)
	fmt.Printf("\nCase %s\n", title)
	printFigures(os.Stdout, figures)
	return err
}

func measureParts(ctx context.Context, s settings, parts ...part) (figures []figure, err error) {
	for _, part := range parts {
		err = errors.Join(err, withCluster(ctx, s, func(r *rig) error {
			t := &trial{rig: r}
			err := t.run(ctx, part)
			figures = append(figures, t.figures...)
			return err
		}))
	}
	return figures, err
}

func printFigures(out io.Writer, figures []figure) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "WORK\tMEASURED\tTARGET\tRESULT\tFROM")
	for _, f := range figures {
		target, result := "", ""
		if f.limit != noTarget {
			target, result = fmt.Sprintf("%g %s", f.limit, f.unit), verdict(f.value, f.limit)
		}
		fmt.Fprintf(table, "%s\t%g %s\t%s\t%s\t%s\n", f.work, math.Round(10*f.value)/10, f.unit, target, result, f.basis)
	}
}

func verdict(value, limit float64) string {
	if value <= limit {
		return "met"
	}
	return "MISSED"
}

// percentile gives the least value that so many in a hundred do not exceed.
func percentile[T cmp.Ordered](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

// spread gives the median, the least and the greatest.
func spread[T time.Duration | float64 | int](values []T) string {
	return fmt.Sprintf("%s (%s to %s)", show(percentile(values, 50)), show(slices.Min(values)), show(slices.Max(values)))
}

func show(value any) string {
	switch value := value.(type) {
	case time.Duration:
		return round(value).String()
	case float64:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprint(value)
}

func round(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(10 * time.Microsecond)
	}
	return d.Round(10 * time.Millisecond)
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
