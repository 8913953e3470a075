// Command hedgerow runs the daemon, and asks questions about a config or a cluster.
package main

import (
	"context"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"hedgerow.dev/hedgerow/controller/cli"
)

// version is set with -ldflags "-X main.version=...".
var version string

func main() {
	// A command says what went wrong itself. The daemon routes client-go's log into its own.
	klog.SetLogger(logr.Discard())
	os.Exit(cli.Execute(context.Background(), cli.NewCommand(version)))
}
