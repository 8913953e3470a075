package cli

import (
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"hedgerow.dev/hedgerow/controller"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon",
		Long: `Run the daemon until SIGTERM or SIGINT. It then finishes its writes and releases
its Lease; a second signal stops it immediately.`,
		Args: cobra.NoArgs,
	}
	cluster := addClusterFlags(cmd, os.Getenv("POD_NAMESPACE"))
	var options controller.Options
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", ":8080", "`address` that serves /metrics, /healthz and /readyz")
	flags.StringVar(&options.Pprof, "pprof", "", "`address` that serves Go's profiles, such as localhost:6060")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "use a Lease, so that only one replica writes")
	flags.IntVar(&options.Workers, "workers", controller.DefaultWorkers, "how many namespaces are synced at once")
	flags.Float32Var(&options.QPS, "qps", 0, "limit on API requests per second; 0 leaves throttling to the API server")
	flags.DurationVar(&options.Resync, "resync", controller.DefaultResync, "how often every namespace is synced again")
	flags.StringVar(&options.ResolvConf, "resolv-conf", "",
		"`file` whose nameservers all tenants may query (default /etc/resolv.conf in a pod, and otherwise none)")
	level := addChoice(cmd, "log-level", "", "info", "lowest severity to log", "debug", "info", "warn", "error")
	format := addChoice(cmd, "log-format", "", formatText, "format of the log", formatText, formatJSON)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := validateRunFlags(options); err != nil {
			return err
		}
		log := newLogger(cmd.ErrOrStderr(), level.value, format.value)
		klog.SetLoggerWithOptions(clientGoLogger(log), klog.ContextualLogger(true))
		config, err := cluster.restConfig()
		if err != nil {
			return err
		}
		if os.Getenv("KUBERNETES_SERVICE_HOST") != "" && !flags.Changed("resolv-conf") {
			options.ResolvConf = "/etc/resolv.conf"
		}
		options.Namespace, options.Version, options.Log = cluster.namespace, cmd.Root().Version, log
		ctx := untilSignal(cmd.Context(), log)
		if !collectorIsTuned() {
			paceCollector(ctx)
		}
		if err := controller.Run(ctx, config, options); err != nil {
			log.WithError(err).Error("stopped")
			return errLogged
		}
		return nil
	}
	return cmd
}

// paceCollector lets garbage grow to 40% of what is in use, plus 10 MiB, and decides that again after each collection
// until ctx ends. Go's default would double the caches of a large cluster, and collect all the time in a small one.
func paceCollector(ctx context.Context) {
	const percent, spare = 40, 10 << 20
	if ctx.Err() != nil {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percent + int(100*spare/max(float64(live[0].Value.Uint64()), spare)))
	runtime.AddCleanup(new(*int), paceCollector, ctx)
}

// collectorIsTuned reports whether the user has said how the garbage collector is to run.
func collectorIsTuned() bool { return os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" }

// untilSignal returns a context that the first SIGTERM or SIGINT cancels. A second one ends the process.
func untilSignal(parent context.Context, log logrus.FieldLogger) context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	ctx, cancel := context.WithCancel(parent)
	go func() {
		log.WithField("signal", (<-signals).String()).Info("stopping")
		cancel()
		log.WithField("signal", (<-signals).String()).Error("second signal; exiting without a clean stop")
		os.Exit(exitError)
	}()
	return ctx
}

func validateRunFlags(options controller.Options) error {
	if _, _, err := net.SplitHostPort(options.Listen); err != nil {
		return fmt.Errorf("--listen %q is not an address; use HOST:PORT, or :PORT for every interface", options.Listen)
	}
	if _, _, err := net.SplitHostPort(options.Pprof); err != nil && options.Pprof != "" {
		return fmt.Errorf("--pprof %q is not an address; use HOST:PORT, such as localhost:6060", options.Pprof)
	}
	switch qps := float64(options.QPS); {
	case options.Workers < 1:
		return fmt.Errorf("--workers %d would sync nothing; use 1 or more", options.Workers)
	case qps < 0 || math.IsNaN(qps) || math.IsInf(qps, 0):
		return fmt.Errorf("--qps %v is not a rate; use a positive number, or 0 for no limit", options.QPS)
	case options.Resync < time.Second:
		return fmt.Errorf("--resync %s is too short; use 1s or more", options.Resync)
	}
	return nil
}
