package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/inspect"
)

// inspectFlags are the flags of every command that reads a cluster.
type inspectFlags struct {
	clusterFlags
	requestTimeout time.Duration
	output         *choice
}

// addInspectFlags adds them. The command may have formats beside text and JSON.
func addInspectFlags(cmd *cobra.Command, formats ...string) *inspectFlags {
	f := &inspectFlags{}
	f.addTo(cmd, "")
	cmd.Flags().DurationVar(&f.requestTimeout, "request-timeout", 15*time.Second,
		"how long the API server may take over one request, up to 30s")
	f.output = addChoice(cmd, "output", "o", formatText, "format of the answer",
		append([]string{formatText, formatJSON}, formats...)...)
	return f
}

// clientConfig is restConfig, set up for a command that someone waits for.
func (f *inspectFlags) clientConfig() (*rest.Config, error) {
	if f.requestTimeout <= 0 {
		return nil, fmt.Errorf("--request-timeout %s leaves no time; use a duration such as 10s", f.requestTimeout)
	}
	config, err := f.restConfig()
	if err != nil {
		return nil, err
	}
	// A command's requests are few at a time, so the client's throttle would only slow it.
	config.QPS, config.Timeout, config.WarningHandler = -1, f.requestTimeout, rest.NoWarnings{}
	return config, nil
}

func (f *inspectFlags) cluster() (*inspect.Cluster, error) {
	config, err := f.clientConfig()
	if err != nil {
		return nil, err
	}
	return inspect.NewCluster(config, f.namespace)
}
