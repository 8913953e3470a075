package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"hedgerow.dev/hedgerow/controller"
)

// clusterFlags say which cluster is meant, and where in it the daemon lives.
type clusterFlags struct {
	kubeconfig string
	context    string
	namespace  string
	// cmd is the command that has the flags.
	cmd *cobra.Command
}

func (f *clusterFlags) addTo(cmd *cobra.Command, defaultNamespace string) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config, then the pod's ServiceAccount)")
	flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig context")
	flags.StringVar(&f.namespace, "namespace", cmp.Or(defaultNamespace, controller.DefaultNamespace),
		"`name` of the daemon's own namespace")
}

// restConfig finds the cluster as kubectl does, except that it never falls back on localhost.
func (f *clusterFlags) restConfig() (*rest.Config, error) {
	if len(validation.IsDNS1123Label(f.namespace)) > 0 {
		return nil, fmt.Errorf("--namespace %q is not a namespace's name; use at most 63 lower-case letters, "+
			"digits and '-'", f.namespace)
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
