package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"hedgerow.dev/hedgerow/controller"
	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// clusterFlags select a cluster, and the namespace that hedgerow is installed in.
type clusterFlags struct {
	cmd                            *cobra.Command
	kubeconfig, context, namespace string
}

func addClusterFlags(cmd *cobra.Command, defaultNamespace string) *clusterFlags {
	f, flags := &clusterFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config, then the pod's ServiceAccount)")
	flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig context")
	flags.StringVar(&f.namespace, "namespace", cmp.Or(defaultNamespace, controller.DefaultNamespace),
		"`name` of the namespace that hedgerow is installed in")
	return f
}

// restConfig finds the cluster as kubectl does, except that it never falls back on localhost.
func (f *clusterFlags) restConfig() (*rest.Config, error) {
	if err := inventory.CheckNamespaceName(f.namespace); err != nil {
		return nil, fmt.Errorf("--namespace %w", err)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	rules.MigrationRules = nil // They would write to the user's home.
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if err != nil {
		where := strings.Join(rules.GetLoadingPrecedence(), string(os.PathListSeparator))
		if clientcmd.IsEmptyConfig(err) {
			return nil, fmt.Errorf("no cluster is configured: %s is missing or has no current context; "+
				"pass --kubeconfig or --context, or set KUBECONFIG", where)
		}
		return nil, fmt.Errorf("kubeconfig %s: %w; check --kubeconfig, --context and KUBECONFIG", where, err)
	}
	config.UserAgent = "hedgerow/" + f.cmd.Root().Version
	return config, nil
}

// inspectFlags are the flags of every command that reads a cluster.
type inspectFlags struct {
	*clusterFlags
	requestTimeout time.Duration
	output         *choice
}

// addInspectFlags adds them to a command, which may offer more formats than text and JSON.
func addInspectFlags(cmd *cobra.Command, formats ...string) *inspectFlags {
	f := &inspectFlags{clusterFlags: addClusterFlags(cmd, "")}
	cmd.Flags().DurationVar(&f.requestTimeout, "request-timeout", 15*time.Second,
		"how long to wait for each API request, up to 30s")
	f.output = addChoice(cmd, "output", "o", formatText, "output format",
		append([]string{formatText, formatJSON}, formats...)...)
	return f
}

// clientConfig is restConfig, set up for an interactive command.
func (f *inspectFlags) clientConfig() (*rest.Config, error) {
	if f.requestTimeout <= 0 {
		return nil, fmt.Errorf("--request-timeout %s is not above zero; use a duration such as 10s", f.requestTimeout)
	}
	config, err := f.restConfig()
	if err != nil {
		return nil, err
	}
	// A command makes few requests at a time, so client-side throttling would only slow it.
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

// answer is printer.answer, on standard output and in the format that --output chose.
func (f *inspectFlags) answer(result any, yes bool, printText func(out *printer)) error {
	return newPrinter(f.cmd.OutOrStdout()).answer(result, yes, f.output.value, printText)
}

// checkTimeout validates --timeout, which only has a meaning when another flag is on.
func checkTimeout(cmd *cobra.Command, timeout time.Duration, flag string, on bool) error {
	switch {
	case !on && cmd.Flags().Changed("timeout"):
		return fmt.Errorf("--timeout only applies to --%s; add --%[1]s, or remove --timeout", flag)
	case timeout <= 0:
		return fmt.Errorf("--timeout %s is not above zero; use a duration such as 2m", timeout)
	}
	return nil
}

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

// addChoice adds such a flag, with shell completion.
func addChoice(cmd *cobra.Command, name, shorthand, value, usage string, words ...string) *choice {
	c := &choice{value: value, words: words}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(words, ", "))
	// It fails only for a flag that does not exist or already completes.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "string" }

func (c *choice) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	c.value = word
	return nil
}
