package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// routes serves the metrics and the probes.
func (d *daemon) routes(registry *prometheus.Registry) http.Handler {
	mux := http.NewServeMux()
	// The page is small, and a compressor takes a megabyte or two.
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(d.ready))
	return mux
}

// ready says why this replica cannot do its part, or is nil. A standby needs only warm caches, so that a rollout of the
// Deployment can finish.
func (d *daemon) ready() error {
	if obstacle := d.obstacle.Load(); obstacle != nil {
		return errors.Join(d.store.Synced(), *obstacle)
	}
	return d.store.Synced()
}

func (d *daemon) setObstacle(err error) { d.obstacle.Store(&err) }

// profiles has an address of its own, since whoever may scrape metrics should not be able to read the heap.
func profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, quote.Text(strings.ReplaceAll(err.Error(), "\n", "; ")), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// serve answers on the listener until ctx ends.
func serve(ctx context.Context, listener net.Listener, server *http.Server) error {
	server.ReadHeaderTimeout = 10 * time.Second
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve on %s: %w", listener.Addr(), err)
	}
	return nil
}
