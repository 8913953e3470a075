package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

const (
	wholeWord = cobra.ShellCompDirectiveNoFileComp
	// partOfWord keeps the shell from adding a space.
	partOfWord = wholeWord | cobra.ShellCompDirectiveNoSpace
)

func completeManifests(cmd *cobra.Command, flag string) {
	_ = cmd.MarkFlagFilename(flag, "yaml", "yml", "json") // It fails only for a flag that does not exist.
}

// completeNamespaces offers the namespaces that are not on the command line yet.
func (f *sourceFlags) completeNamespaces(
	_ *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	given := func(name string) bool { return slices.Contains(args, name) }
	return slices.DeleteFunc(f.offer(typed, "", ""), given), wholeWord
}

// completeEnds offers "namespace/", and then the names in it.
func (f *sourceFlags) completeEnds(
	_ *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	switch namespace, _, found := strings.Cut(typed, "/"); {
	case len(args) >= 2:
		return nil, wholeWord
	case found:
		return f.offer(typed, namespace+"/", ""), wholeWord
	}
	return f.offer(typed, "", "/"), partOfWord
}

// completeLabel offers "namespace:".
func (f *sourceFlags) completeLabel(
	_ *cobra.Command, _ []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	return f.offer(typed, "", ":"), partOfWord
}

// offer gives the namespaces, or with the prefix "namespace/" the names in that one, that start with what was typed. A
// completion cannot show an error, so it then offers nothing.
func (f *sourceFlags) offer(typed, prefix, suffix string) []cobra.Completion {
	if slices.Contains(f.files, "-") { // Standard input is the user's terminal.
		return nil
	}
	source, err := f.open()
	if err != nil {
		return nil
	}
	var names []string
	if namespace, found := strings.CutSuffix(prefix, "/"); found {
		names, _ = source.Names(f.cmd.Context(), namespace)
	} else {
		names, _ = source.Namespaces(f.cmd.Context())
	}
	var offers []cobra.Completion
	for _, name := range names {
		// A name from a file may be anything, and a shell expands what it is offered.
		if strings.HasPrefix(prefix+name, typed) && quote.Plain(name) {
			offers = append(offers, prefix+name+suffix)
		}
	}
	return offers
}
