package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// completeNamespaces offers the namespaces that are not on the command line yet.
func (f *sourceFlags) completeNamespaces(
	cmd *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := f.offer(cmd, "", typed, func(s *inspect.Source) ([]string, error) { return s.Namespaces(cmd.Context()) })
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }),
		cobra.ShellCompDirectiveNoFileComp
}

// completeEnds offers "namespace/", and then the names in it.
func (f *sourceFlags) completeEnds(
	cmd *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) >= 2 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if namespace, _, found := strings.Cut(typed, "/"); found {
		return f.offer(cmd, namespace+"/", typed, func(s *inspect.Source) ([]string, error) {
			return s.Names(cmd.Context(), namespace)
		}), cobra.ShellCompDirectiveNoFileComp
	}
	return f.completePrefix(cmd, typed, "/")
}

// completeLabel offers "namespace:".
func (f *sourceFlags) completeLabel(
	cmd *cobra.Command, _ []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	return f.completePrefix(cmd, typed, ":")
}

// completePrefix offers each namespace with a separator, and no space after it.
func (f *sourceFlags) completePrefix(
	cmd *cobra.Command, typed, separator string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	namespaces, directive := f.completeNamespaces(cmd, nil, typed)
	for i := range namespaces {
		namespaces[i] += separator
	}
	return namespaces, directive | cobra.ShellCompDirectiveNoSpace
}

// offer gives the names that start with what was typed. A completion cannot show an error, so it then offers nothing.
func (f *sourceFlags) offer(
	cmd *cobra.Command, prefix, typed string, list func(*inspect.Source) ([]string, error),
) []cobra.Completion {
	if slices.Contains(f.files, "-") || f.config == "-" { // Standard input is the user's terminal.
		return nil
	}
	source, err := f.open(cmd)
	if err != nil {
		return nil
	}
	names, err := list(source)
	if err != nil {
		return nil
	}
	var offers []cobra.Completion
	for _, name := range names {
		// A name from a file may be anything, and a shell expands what it is offered.
		if strings.HasPrefix(prefix+name, typed) && quote.Name(name) == name {
			offers = append(offers, prefix+name)
		}
	}
	return offers
}
