// Package harness runs hedgerow, installed from the shipped manifests, against a real control plane on loopback.
// Tests and the demo share it. There is no kubelet, so no pod ever runs.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

// What the manifests install.
const (
	Namespace      = "hedgerow-system"
	ServiceAccount = "hedgerow"
	DaemonUser     = "system:serviceaccount:" + Namespace + ":" + ServiceAccount
)

// Options adjusts a Cluster. The zero value is the usual one.
type Options struct {
	// NoControllerManager saves its load. Namespaces then never finish deleting, quotas get no status, and the roles
	// admin, edit and view stay empty.
	NoControllerManager bool
	// Binary is the hedgerow to run, in place of one built from the checkout.
	Binary string
	// Race builds hedgerow with the race detector if HEDGEROW_TEST_RACE is set, although the test itself has none.
	// Under `go test -race`, hedgerow always has it.
	Race bool
	// Progress is told of installs and builds. The default is standard error.
	Progress io.Writer
	// Patience is how long Eventually waits. The default is the constant of that name.
	Patience time.Duration

	// serverEnv is added to the environment of the control plane.
	serverEnv []string
}

// Cluster is a running control plane with hedgerow's manifests applied.
type Cluster struct {
	// Client, Dynamic and Config act as the administrator, with no client-side throttle.
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	Config  *rest.Config
	// Kubeconfig is the administrator's file; DaemonKubeconfig holds a token of the shipped ServiceAccount.
	Kubeconfig       string
	DaemonKubeconfig string
	// Audit holds every request of that ServiceAccount.
	Audit *Audit
	// Root is the checkout. Dir is a scratch folder with the logs, which Stop removes.
	Root string
	Dir  string

	progress      io.Writer
	patience      time.Duration
	programs      map[string]string
	cancelCleanup func()
	serverEnv     []string
	apiServerArgs []string
	apiServer     *process

	binary    string
	race      bool
	buildOnce sync.Once
	buildErr  error

	mu        sync.Mutex
	processes []*process
}

// Start starts a cluster. ctx bounds only the start; the cluster runs until Stop, or until this process ends.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{
		progress: cmp.Or[io.Writer](options.Progress, os.Stderr), patience: cmp.Or(options.Patience, Patience),
		binary: options.Binary, race: options.wantsRace(), serverEnv: options.serverEnv,
		programs: map[string]string{},
	}
	var err error
	if c.Root, err = tools.Root(); err != nil {
		return nil, err
	}
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
		if c.programs[name], err = tools.Find(ctx, name, c.progress); err != nil {
			return nil, err
		}
	}
	if c.Dir, err = os.MkdirTemp("", "hedgerow-"); err != nil {
		return nil, err
	}
	// The pause lets the servers die first, so that they write nothing into the folder afterwards.
	if c.cancelCleanup, err = child.AtExit(`sleep 1; rm -rf -- "$1"`, c.Dir); err != nil {
		return nil, errors.Join(err, os.Remove(c.Dir))
	}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	if err := c.startServers(ctx); err != nil {
		return err
	}
	if !options.NoControllerManager {
		if err := c.startControllerManager(ctx); err != nil {
			return err
		}
	}
	if err := c.seed(ctx); err != nil {
		return err
	}
	return c.install(ctx)
}

// Stop ends every process and removes Dir. It fails if any daemon met a data race.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, p := range slices.Backward(c.processes) {
		p.Kill()
		errs = append(errs, raceIn(p.name, p.Logs()))
	}
	c.processes = nil
	errs = append(errs, os.RemoveAll(c.Dir))
	c.cancelCleanup()
	return errors.Join(errs...)
}

// KubectlPath returns the kubectl that matches this cluster.
func (c *Cluster) KubectlPath() string { return c.programs["kubectl"] }

// Kubectl runs kubectl as the administrator and returns its standard output. A non-zero exit is an error.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.KubectlInput(ctx, "", args...)
}

// KubectlInput is Kubectl with standard input.
func (c *Cluster) KubectlInput(ctx context.Context, stdin string, args ...string) (string, error) {
	result, err := c.run(ctx, c.KubectlPath(), stdin, args)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("kubectl %q exited with code %d: %s", args, result.Code, result.Stderr)
	}
	return result.Stdout, err
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }
