// Scale is the benchmark: the real daemon, as its own process with its shipped settings, beside the floor, a bare
// client that writes the same objects itself. Each gets a fresh control plane. Three cases have no floor: hostile
// measures what one tenant can cost the daemon and its neighbours, connections what a large config costs, and rollout
// what stages, the history and an undo cost.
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
	flag.IntVar(&s.samples, "samples", 31, "times that each single event is timed; rollout takes a third as many")
	flag.BoolVar(&s.noise, "noise", false, "first create 20,000 unrelated pods and 1 GiB of unrelated ConfigMaps")
	flag.BoolVar(&s.kill, "kill", true, "time a takeover after a kill, in the base case")
	flag.StringVar(&s.profiles, "profiles", "", "`folder` for the daemon's CPU and heap profiles")
	flag.StringVar(&s.binary, "hedgerow", "", "the `binary` to measure, in place of one built from the checkout")
	flag.StringVar(&s.earlier, "earlier", "", "an earlier `binary`, with which the rollout case compares plain edits")
	flag.IntVar(&s.size, "size", 100, "`percent` of the hostile case's objects and namespaces")
	flag.IntVar(&s.memoryCap, "memory-cap", 1536, "`MiB` at which hostile, connections and rollout kill the daemon")
	runs := flag.Int("runs", 3, "runs to take the median of; hostile, connections and rollout run once")
	cases := flag.String("cases", "base,every,hostile,connections,rollout", "which cases to run")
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
		return fmt.Errorf("there is no case %q; choose from base, every, hostile, connections and rollout", name)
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
