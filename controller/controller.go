// Package controller is the hedgerow daemon. Informers keep a view of the cluster on every replica; the one that holds
// the Lease turns their events into keys, and for each key plans, writes and reports.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
)

// What an Options field means when it is left out.
const (
	DefaultNamespace = "hedgerow-system"
	DefaultWorkers   = 16
	DefaultResync    = 10 * time.Minute
)

// Options configures the daemon.
type Options struct {
	// Namespace holds the config, the saved state and the Lease.
	Namespace string
	// Listen is the address of /metrics, /healthz and /readyz. Empty means none.
	Listen string
	// Pprof is the address of Go's profiles, under /debug/pprof/. Empty means none.
	Pprof string
	// LeaderElect may be off only where no second daemon can run.
	LeaderElect bool
	// Workers is how many namespaces are worked on at once.
	Workers int
	// QPS limits requests to the API server. Zero leaves that to the server's own flow control.
	QPS float32
	// Resync is how often every namespace is planned again from the caches.
	Resync time.Duration
	// ResolvConf is a file whose nameservers every tenant may ask, since pods get the same ones. Empty means none.
	ResolvConf string
	// Version is shown in the log, the metrics and the user agent.
	Version string
	Log     logrus.FieldLogger
}

// daemon is what every replica runs, leader or not.
type daemon struct {
	Options
	features *feature.Set
	store    *store.Store
	metrics  *metrics.Metrics
	leader   atomic.Pointer[leader] // nil on a standby
	// obstacle is what keeps the holder of the Lease from serving.
	obstacle atomic.Pointer[error]
	observer *election.Observer

	resolvers []addresses.Address
}

// Run runs the daemon until ctx ends. It then finishes the writes in hand, releases the Lease and returns nil. An API
// server that is away, or refuses, is no reason to return: the log and /readyz tell of it.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	return run(ctx, config, options, all.Features)
}

func run(ctx context.Context, config *rest.Config, options Options, features *feature.Set) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	d := &daemon{Options: options.withDefaults(), features: features, metrics: metrics.New(registry, options.Version)}
	d.resolvers = d.readResolvers()

	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = d.QPS, labels.Manager+"/"+d.Version
	config.Wrap(d.metrics.WrapTransport)
	client, err := kube.New(config, d.Namespace)
	if err != nil {
		return err
	}
	d.store = store.New(client, store.Options{
		Kinds: features.Kinds(nil), Labels: features.ReadsLabels, Handle: d.enqueue, Log: d.Log,
	})
	d.metrics.FollowReadiness(d.ready)
	if d.observer, err = election.NewObserver(config, d.Namespace); err != nil {
		return err
	}
	lead := election.RunWithoutLease
	if d.LeaderElect {
		elector, err := election.New(config, d.Namespace, d.Log)
		if err != nil {
			return err
		}
		lead = elector.Run
	}

	// The caches and the probes go on until the last write is done.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBackground()
	group, ctx := errgroup.WithContext(ctx)
	servers := []*http.Server{{Addr: d.Listen, Handler: d.routes(registry)}, {Addr: d.Pprof, Handler: profiles()}}
	for _, server := range servers {
		if server.Addr == "" {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", server.Addr)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen or --pprof", err)
		}
		group.Go(func() error { return serve(background, listener, server) })
	}
	d.Log.WithFields(logrus.Fields{"version": d.Version, "server": config.Host, "home": d.Namespace}).Info("starting")
	group.Go(func() error { return d.store.Run(background) })
	group.Go(func() error {
		defer stopBackground()
		if !d.awaitCaches(ctx) {
			return nil
		}
		return lead(ctx, d.lead)
	})
	return group.Wait()
}

func (o Options) withDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, DefaultNamespace)
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	o.Resync = cmp.Or(o.Resync, DefaultResync)
	if o.Log == nil {
		o.Log = logrus.New()
	}
	return o
}

// readResolvers finds none in a file that is missing.
func (o Options) readResolvers() []addresses.Address {
	text, err := os.ReadFile(o.ResolvConf)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		o.Log.WithError(err).Warn("the daemon's own nameservers are not opened; list them under cluster.dns")
	}
	return addresses.Resolvers(string(text))
}

// awaitCaches reports whether the caches filled before ctx ended. A replica with cold ones must not take the Lease.
func (d *daemon) awaitCaches(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		return d.store.Synced() == nil, nil
	}) == nil
}

// lead works while this replica holds the Lease, but for the times when another installation serves.
func (d *daemon) lead(ctx context.Context, lease election.Lease) {
	defer d.setObstacle(nil)
	for ctx.Err() == nil && d.awaitTurn(ctx, lease) {
		serving, stop := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { d.reconcile(serving, lease) })
		d.awaitOther(ctx)
		stop()
		working.Wait()
	}
}
