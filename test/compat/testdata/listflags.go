// This file takes the place of cmd/hedgerow/main.go, and prints the commands and flags. The help would not do, since it
// hides most types.
package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hedgerow.dev/hedgerow/controller/cli"
)

func main() {
	root := cli.NewRoot("").Command
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	listFlags(root)
}

func listFlags(cmd *cobra.Command) {
	fmt.Println(cmd.CommandPath())
	cmd.InheritedFlags() // It merges them into Flags.
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		fmt.Printf("%s --%s %s, default %q\n", cmd.CommandPath(), flag.Name, flag.Value.Type(), flag.DefValue)
		if flag.Shorthand != "" {
			fmt.Printf("%s --%s is also -%s\n", cmd.CommandPath(), flag.Name, flag.Shorthand)
		}
	})
	for _, child := range cmd.Commands() {
		listFlags(child)
	}
}
