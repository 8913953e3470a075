package main

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// comparison has the runs of one case, by the daemon, the floor and an earlier daemon.
type comparison struct {
	settings
	scenario scenario
	// written is what the daemon wrote in its first run.
	written           replay
	daemons, earliers []result
	floors            []timings
}

// benchmarkBesideFloor has them take turns, in the opposite order in every second run. It prints what it could measure,
// even if a run fails.
func benchmarkBesideFloor(ctx context.Context, scenario scenario, s settings) error {
	c := &comparison{settings: s, scenario: scenario}
	defer c.print(os.Stdout)
	for run := range s.runs {
		turns := []func(context.Context) error{c.runDaemon, c.runFloor}
		if s.earlier != "" && run < s.earlierRuns && !scenario.full {
			turns = append(turns, c.runEarlier)
		}
		if run%2 == 1 {
			slices.Reverse(turns)
		}
		fmt.Printf("Case %s, %d namespaces, run %d of %d\n", scenario.name, s.namespaces, run+1, s.runs)
		if err := inOrder(ctx, turns...); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) runDaemon(ctx context.Context) error {
	s, written := c.settings, &c.written
	if len(c.daemons) > 0 {
		s.extras, written = false, nil
	}
	r, err := measureDaemon(ctx, c.scenario, s, written)
	if err != nil {
		return fmt.Errorf("the daemon: %w", err)
	}
	fmt.Println("  daemon: ", r)
	c.daemons = append(c.daemons, r)
	return nil
}

func (c *comparison) runEarlier(ctx context.Context) error {
	s := c.settings
	s.binary, s.extras, s.profiles = s.earlier, false, ""
	r, err := measureDaemon(ctx, c.scenario, s, nil)
	if err != nil {
		return fmt.Errorf("the earlier daemon: %w", err)
	}
	fmt.Println("  earlier:", r)
	c.earliers = append(c.earliers, r)
	return nil
}

func (c *comparison) runFloor(ctx context.Context) error {
	return withRig(ctx, c.scenario, c.settings, func(rig *rig) error {
		t, err := runFloor(ctx, rig, c.written)
		if err != nil {
			return fmt.Errorf("the floor: %w", err)
		}
		fmt.Println("  floor:  ", t)
		c.floors = append(c.floors, t)
		return nil
	})
}

// measureDaemon makes one run, and keeps the objects that the daemon wrote in written, unless that is nil.
func measureDaemon(ctx context.Context, c scenario, s settings, written *replay) (r result, err error) {
	err = withRig(ctx, c, s, func(rig *rig) (err error) {
		d := &daemonRun{rig: rig, result: &r}
		if s.profiles != "" {
			if d.pprof, err = freeAddress(); err != nil {
				return err
			}
		}
		if err := d.run(ctx); err != nil {
			return err
		}
		if written != nil {
			if *written, err = rig.record(ctx); err != nil {
				return err
			}
		}
		if !s.extras {
			return nil
		}
		return d.steps(ctx, d.newcomersInRollout, d.failOver)
	})
	return r, err
}
