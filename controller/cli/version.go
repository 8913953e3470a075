package cli

import (
	"runtime"

	"github.com/spf13/cobra"
)

// versionInfo is the JSON output of the version command.
type versionInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	output := addChoice(cmd, "output", "o", formatText, "output format", formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		info := versionInfo{Version: cmd.Root().Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		return newPrinter(cmd.OutOrStdout()).answer(info, true, output.value, func(out *printer) {
			out.linef("hedgerow %s (%s, %s)", info.Version, info.Go, info.Platform)
		})
	}
	return cmd
}
