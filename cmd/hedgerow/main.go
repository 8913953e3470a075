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
	// Commands print their own errors, so client-go's log would only repeat them. The daemon turns it on again.
	klog.SetLogger(logr.Discard())
	os.Exit(cli.NewRoot(version).Execute(context.Background()))
}
