// Scale is the benchmark: the real daemon, as its own process with its shipped settings, beside the floor, a bare
// client that writes the same objects itself. Each gets a fresh control plane. The other cases have targets of their
// own: hostile measures what one tenant can cost the daemon and its neighbours, connections what a large config costs,
// rollout what stages, the history and an undo cost, copies how fast a Secret spreads, and budgets what those cost.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

const allCases = "base,every,hostile,connections,rollout,copies,budgets"

// settings says what to measure.
type settings struct {
	namespaces int
	// samples is how often each single event is timed.
	samples int
	// noise adds the unrelated pods and ConfigMaps, and kill the takeover that has to wait out a Lease.
	noise, kill bool
	// binary is the daemon, or "" to build one.
	binary string
	// earlier is a daemon for the rollout case to compare with, or "".
	earlier string
	// profiles is a folder for the daemon's profiles, or "".
	profiles string
	// size is that of the hostile case, in percent, and memoryCap the MiB at which it kills the daemon.
	size, memoryCap int
}

func main() {
	s := settings{}
	flag.IntVar(&s.namespaces, "n", 1000, "namespaces labelled at once")
	flag.IntVar(&s.samples, "samples", 31, "times that each single event is timed; a third as many for a larger one")
	flag.BoolVar(&s.noise, "noise", false, "first create 20,000 unrelated pods and 1 GiB of unrelated ConfigMaps")
	flag.BoolVar(&s.kill, "kill", true, "time a takeover after a kill, in the base case")
	flag.StringVar(&s.profiles, "profiles", "", "`folder` for the daemon's CPU and heap profiles")
	flag.StringVar(&s.binary, "hedgerow", "", "the `binary` to measure, in place of one built from the checkout")
	flag.StringVar(&s.earlier, "earlier", "", "an earlier `binary`, with which the rollout case compares plain edits")
	flag.IntVar(&s.size, "size", 100, "`percent` of the hostile case's objects and namespaces")
	flag.IntVar(&s.memoryCap, "memory-cap", 1536, "`MiB` at which the cases but base and every kill the daemon")
	runs := flag.Int("runs", 3, "runs of base and every to take the median of; the other cases run once")
	cases := flag.String("cases", allCases, "which cases to run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, s, *runs, strings.Split(*cases, ","))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, s settings, runs int, cases []string) error {
	if s.namespaces < 2*tenantSize || s.samples < 1 || runs < 1 || s.size < 1 || s.size > 100 {
		return fmt.Errorf("-n must be at least %d, -samples and -runs at least 1, and -size from 1 to 100", 2*tenantSize)
	}
	for _, name := range cases {
		var err error
		switch name {
		case "hostile":
			err = benchmarkTargets(ctx, s, fmt.Sprintf("hostile, at %d%% of its size", s.size),
				(*trial).hostileTenant, (*trial).notebookCost, (*trial).podSettingCost)
		case "connections":
			err = benchmarkTargets(ctx, s, fmt.Sprintf("connections, %d namespaces", s.namespaces), (*trial).connections)
		case "rollout":
			parts := []part{(*trial).stagesAndUndo}
			if s.earlier != "" {
				parts = append(parts, (*trial).againstEarlier)
			}
			err = benchmarkTargets(ctx, s, fmt.Sprintf("rollout, %d namespaces", s.namespaces), parts...)
		case "copies":
			err = benchmarkTargets(ctx, s, fmt.Sprintf("copies, %d namespaces", s.namespaces), (*trial).copies)
		case "budgets":
			err = benchmarkTargets(ctx, s, fmt.Sprintf("budgets, %d namespaces", s.namespaces), budgetParts(s)...)
		default:
			err = benchmarkBesideFloor(ctx, s, runs, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func benchmarkBesideFloor(ctx context.Context, s settings, runs int, name string) error {
	i := slices.IndexFunc(scenarios(), func(c scenario) bool { return c.name == name })
	if i < 0 {
		return fmt.Errorf("there is no case %q; choose from %s", name, allCases)
	}
	var results []result
	for run := range runs {
		fmt.Fprintf(os.Stderr, "Case %s, run %d of %d.\n", name, run+1, runs)
		r, err := measure(ctx, scenarios()[i], s)
		if err != nil {
			return err
		}
		results = append(results, r)
	}
	printTable(os.Stdout, name, s, results)
	return nil
}

// measure runs the daemon, and then the floor with the objects that the daemon wrote.
func measure(ctx context.Context, c scenario, s settings) (result, error) {
	r, written, err := measureDaemon(ctx, c, s)
	if err != nil {
		return r, fmt.Errorf("the daemon: %w", err)
	}
	if err := withRig(ctx, c, s, func(rig *rig) error {
		r.floor, err = runFloor(ctx, rig, written)
		return err
	}); err != nil {
		return r, fmt.Errorf("the floor: %w", err)
	}
	return r, nil
}

func measureDaemon(ctx context.Context, c scenario, s settings) (r result, written replay, err error) {
	err = withRig(ctx, c, s, func(rig *rig) error {
		written, err = (&daemonRun{rig: rig, result: &r}).run(ctx)
		return err
	})
	return r, written, err
}
