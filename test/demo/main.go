// Demo shows the real daemon at work against a real API server on loopback, and fails if a step does not happen.
// With -playground it leaves both running afterwards.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"hedgerow.dev/hedgerow/test/harness"
)

// A step is one thing that the demo does and shows. It returns an error if the cluster does not bear it out.
type step struct {
	title string
	run   func(*demo, context.Context) error
}

// steps run in this order, each on what the ones before it left.
func steps() []step {
	return []step{
		{"Start a control plane and the daemon", (*demo).start},
		{"Label a few namespaces", (*demo).label},
		{"See what hedgerow wrote", (*demo).showObjects},
		{"Who may reach the broker?", (*demo).showReach},
		{"Tamper with the broker's fence", (*demo).tamper},
		{"Fence a notebook", (*demo).fenceNotebook},
		{"Share a pod setting with a team", (*demo).shareSetting},
		{"Edit the config", (*demo).editConfig},
		{"Open one connection", (*demo).followRemedy},
		{"Make a bad edit", (*demo).breakConfig},
		{"Make a valid edit that is wrong", (*demo).haltAndUndo},
		{"Give a tenant a budget and a copy", (*demo).budgetAndCopy},
		{"Read the Events", (*demo).showEvents},
		{"Read the metrics", (*demo).showMetrics},
		{"Ask the doctor", (*demo).askDoctor},
	}
}

// demo is what the steps share.
type demo struct {
	screen
	cluster *harness.Cluster
	daemon  *harness.Daemon
	config  string // the last text that was accepted
}

func main() {
	playground := flag.Bool("playground", false, "leave the cluster and the daemon running until Ctrl-C")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q; the only option is -playground\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(*playground); err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

func run(playground bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	d := &demo{screen: newScreen(os.Stdout)}
	defer func() {
		if d.cluster != nil {
			err = errors.Join(err, d.cluster.Stop())
		}
	}()
	for i, s := range steps() {
		d.heading(fmt.Sprintf("%d. %s", i+1, s.title))
		if err := s.run(d, ctx); err != nil {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			return fmt.Errorf("step %d failed: %w%s", i+1, err, d.logTail())
		}
	}
	if playground {
		return d.stay(ctx)
	}
	d.heading("Every step worked. To try things yourself: make playground")
	return nil
}

func (d *demo) logTail() string {
	if d.daemon == nil {
		return ""
	}
	return "\nThe daemon's log ends:\n" + d.daemon.Tail(10)
}
