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
		"read manifests from this `path` instead of a cluster: a file, a directory, or - (repeatable)")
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
		return nil, errors.New("--config needs -f; to try a config on a cluster, use hedgerow plan --config")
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
			return nil, fmt.Errorf("-f reads files instead of a cluster, so --%s cannot be used with it; remove one of them", name)
		}
	}
	return inspect.ReadFiles(inspect.Files{
		Paths: f.files, Stdin: cmd.InOrStdin(), Config: f.config, Namespace: f.namespace,
	})
}

// ask puts a question to the source, and says on standard error what is going on if that takes long.
func ask[T any](cmd *cobra.Command, flags *sourceFlags, question func(*inspect.Source) (T, error)) (T, error) {
	setActivity, stop := startProgress(newPrinter(cmd.ErrOrStderr()), "reading the files", progressDelay)
	defer stop()
	source, err := flags.open(cmd)
	if err != nil {
		var none T
		return none, err
	}
	source.Progress = setActivity
	return question(source)
}

// printRemarks prints why an answer may not hold on a real network, and what was assumed to reach it.
func printRemarks(out *printer, caveats []inspect.Caveat, notes []string) {
	for _, caveat := range caveats {
		out.line(span{"caveat", yellow}, plain(": "+caveat.Message))
	}
	for _, note := range notes {
		out.line(plain("note: " + note))
	}
}
