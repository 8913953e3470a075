package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

var errStdinTwice = errors.New("-f and --config cannot both read standard input; put one of the two in a file")

// sourceFlags are the flags of every command that works on either a cluster or files.
type sourceFlags struct {
	*inspectFlags
	files []string
	// config replaces the config among the files. Only addConfigFlag sets it.
	config string
}

func addSourceFlags(cmd *cobra.Command, formats ...string) *sourceFlags {
	f := &sourceFlags{inspectFlags: addInspectFlags(cmd, formats...)}
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"work on the manifests at this `path`, with no cluster: a file, a directory, or - (repeatable)")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // It fails only for a flag that does not exist.
	return f
}

func (f *sourceFlags) addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "with -f, the `file` that holds the config")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml", "json")
}

// open reads the files, or prepares to read the cluster.
func (f *sourceFlags) open(cmd *cobra.Command) (*inspect.Source, error) {
	switch {
	case len(f.files) == 0 && f.config != "":
		return nil, errors.New("--config goes with -f; to try a config on a cluster, use hedgerow plan --config")
	case len(f.files) == 0:
		cluster, err := f.cluster()
		if err != nil {
			return nil, err
		}
		return cluster.Source(), nil
	case f.config == "-" && slices.Contains(f.files, "-"):
		return nil, errStdinTwice
	}
	for _, name := range []string{"kubeconfig", "context"} {
		if cmd.Flags().Changed(name) {
			return nil, fmt.Errorf("-f works with no cluster, and --%s names one; leave out one of the two", name)
		}
	}
	return inspect.ReadFiles(inspect.Files{
		Paths: f.files, Stdin: cmd.InOrStdin(), Config: f.config, Namespace: f.namespace,
	})
}

// ask puts a question to the source, and says on standard error what is going on if that takes long.
func ask[T any](cmd *cobra.Command, flags *sourceFlags, question func(*inspect.Source) (T, error)) (T, error) {
	progress := startProgress(newPrinter(cmd.ErrOrStderr()), "reading the files", slowAfter)
	defer progress.stop()
	source, err := flags.open(cmd)
	if err != nil {
		var none T
		return none, err
	}
	source.Progress = progress.set
	return question(source)
}

// printNotes prints what was assumed on the way to an answer.
func printNotes(out *printer, notes []string) {
	for _, note := range notes {
		out.line(plain("note: " + note))
	}
}
