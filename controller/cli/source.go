package cli

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

// sourceFlags are the flags of every command that works on either a cluster or files.
type sourceFlags struct {
	*inspectFlags
	files            []string
	defaultNamespace string
	// proposal holds --config and --label.
	proposal inspect.Proposal
	// onlyFuture is set for a command that compares nothing with the present, so --config may stand in for a bad config.
	onlyFuture bool
}

func addSourceFlags(cmd *cobra.Command, formats ...string) *sourceFlags {
	f := &sourceFlags{inspectFlags: addInspectFlags(cmd, formats...)}
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"read manifests from this `path` instead of a cluster: a file, a directory, or - (repeatable)")
	completeManifests(cmd, "filename")
	cmd.Flags().StringVar(&f.defaultNamespace, "default-namespace", "",
		"`name` of the namespace for objects in the files that name none")
	cmd.Flags().StringVar(&f.proposal.Config, "config", "", "preview the config in this `file`, or - for standard input")
	cmd.Flags().StringArrayVar(&f.proposal.Labels, "label", nil,
		"preview the label `NAMESPACE:KEY=VALUE`, or NAMESPACE:KEY- to remove a label (repeatable)")
	completeManifests(cmd, "config")
	_ = cmd.RegisterFlagCompletionFunc("label", f.completeLabel) // It fails only for a flag that does not exist.
	return f
}

// proposed gives what --config and --label propose.
func (f *sourceFlags) proposed() inspect.Proposal {
	f.proposal.Stdin = f.cmd.InOrStdin()
	return f.proposal
}

// open reads the files, or prepares to read the cluster.
func (f *sourceFlags) open() (*inspect.Source, error) {
	switch {
	case f.proposal.Config == "-" && slices.Contains(f.files, "-"):
		return nil, errors.New("-f and --config cannot both read standard input; put one of the two in a file")
	case f.proposal.Config == "" && f.cmd.Flags().Changed("config"):
		return nil, errors.New("--config is empty; name a file, or leave the flag out")
	case len(f.files) == 0 && f.cmd.Flags().Changed("default-namespace"):
		return nil, errors.New("--default-namespace places the objects of files; give those with -f, or remove it")
	case len(f.files) == 0:
		cluster, err := f.cluster()
		if err != nil {
			return nil, err
		}
		return cluster.Source(), nil
	}
	for _, name := range []string{"kubeconfig", "context"} {
		if f.cmd.Flags().Changed(name) {
			return nil, fmt.Errorf("-f reads files instead of a cluster, so --%s has no effect; remove one of them", name)
		}
	}
	return f.readFiles(f.files)
}

// readFiles reads the paths of -f or --base.
func (f *sourceFlags) readFiles(paths []string) (*inspect.Source, error) {
	// Kustomize prints its advice to os.Stderr and to the standard logger. A write to a nil file is only an error.
	if f.cmd.ErrOrStderr() == os.Stderr {
		defer func(file *os.File) { os.Stderr = file }(os.Stderr)
		defer log.SetOutput(log.Writer())
		os.Stderr = nil
		log.SetOutput(io.Discard)
	}
	return inspect.ReadFiles(inspect.Files{
		Paths: paths, Stdin: f.cmd.InOrStdin(), Namespace: f.namespace, DefaultNamespace: f.defaultNamespace,
		IgnoreBadConfig: f.onlyFuture && f.proposal.Config != "",
	})
}

// ask opens the source and queries it. If that takes long, it reports progress on standard error.
func ask[T any](flags *sourceFlags, question func(*inspect.Source) (T, error)) (T, error) {
	setActivity, stop := startProgress(newPrinter(flags.cmd.ErrOrStderr()), "reading the files", progressDelay)
	defer stop()
	source, err := flags.open()
	if err != nil {
		var none T
		return none, err
	}
	source.Progress = setActivity
	return question(source)
}

// progressDelay is how long a command may work before it says what it is doing.
const progressDelay = 2 * time.Second

// startProgress prints the latest activity at each interval, so quick work prints nothing. stop returns once nothing
// more will be printed.
func startProgress(out *printer, activity string, interval time.Duration) (set func(activity string), stop func()) {
	var latest atomic.Value
	latest.Store(activity)
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				out.linef("%s...", latest.Load())
			}
		}
	}()
	return func(activity string) { latest.Store(activity) }, func() { done <- struct{}{} }
}
