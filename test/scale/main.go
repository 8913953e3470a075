// Scale is the benchmark: the real daemon, as its own process with its shipped settings, beside the floor, a bare
// client that writes the same objects itself. Each gets a fresh control plane. The cases base, every and full do that.
// The others have targets of their own: hostile measures what one tenant can cost the daemon and its neighbours,
// connections what a large config costs, rollout what stages, the history and an undo cost, copies how fast a Secret
// spreads, budgets what those cost, and churn whether memory stays flat.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"hedgerow.dev/hedgerow/test/internal/tools"
)

// usualCases leave out churn, which takes half an hour.
const usualCases = "base,every,full,hostile,connections,rollout,copies,budgets"

// settings says what to measure.
type settings struct {
	namespaces int
	// samples is how often each single event is timed.
	samples int
	// runs is how often the daemon and the floor each run, and earlierRuns the most that the earlier daemon does.
	runs, earlierRuns int
	// noise adds the unrelated pods and ConfigMaps. extras adds the newcomers in a rollout and the takeovers, and kill
	// the takeover that has to wait out a Lease.
	noise, extras, kill bool
	// duration is that of the churn.
	duration time.Duration
	// binary is the daemon, or "" to build one.
	binary string
	// earlier is a daemon to compare with, or "".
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
	flag.StringVar(&s.profiles, "profiles", "", "`folder` for the daemon's CPU and heap profiles in base, every and full")
	flag.StringVar(&s.binary, "hedgerow", "", "the `binary` to measure, in place of one built from the checkout")
	flag.StringVar(&s.earlier, "earlier", "", "an earlier `binary`, to compare with in the cases base, every and rollout")
	flag.IntVar(&s.size, "size", 100, "`percent` of the hostile case's objects and namespaces")
	flag.IntVar(&s.memoryCap, "memory-cap", 1536, "`MiB` at which to kill the daemon, but in base, every, full and churn")
	flag.IntVar(&s.runs, "runs", 5, "runs of base, every and full to take the median of; the other cases run once")
	flag.IntVar(&s.earlierRuns, "earlier-runs", 5, "the most runs in which the earlier binary takes a turn")
	flag.BoolVar(&s.extras, "extras", true, "end the first run with newcomers in a rollout, and takeovers")
	flag.DurationVar(&s.duration, "duration", 30*time.Minute, "how long the case churn lasts")
	cases := flag.String("cases", usualCases, "which cases to run; there is also churn")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, s, strings.Split(*cases, ","))
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, s settings, cases []string) (err error) {
	if s.namespaces < 2*tenantSize || s.samples < 1 || s.runs < 1 || s.size < 1 || s.size > 100 {
		return fmt.Errorf("-n must be at least %d, -samples and -runs at least 1, and -size from 1 to 100", 2*tenantSize)
	}
	if err := os.MkdirAll(cmp.Or(s.profiles, "."), 0o750); err != nil {
		return err
	}
	if s.binary == "" {
		if s.binary, err = tools.Hedgerow(ctx, false); err != nil {
			return err
		}
	}
	for _, name := range cases {
		switch name {
		case "base":
			err = benchmarkBesideFloor(ctx, baseCase(), s)
		case "every":
			err = benchmarkBesideFloor(ctx, everyCase(), s)
		case "full":
			err = benchmarkBesideFloor(ctx, fullCase(s), s)
		case "churn":
			err = benchmarkChurn(ctx, s)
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
			err = fmt.Errorf("there is no case %q; choose from %s,churn", name, usualCases)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
