// Package election lets one replica at a time write, by a Lease, and says which of several installations serves.
package election

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"hedgerow.dev/hedgerow/labels"
)

// LeaseName is the name of the Lease, in the daemon's namespace.
const LeaseName = labels.Manager

const (
	// A standby waits leaseDuration after the last renewal that it saw. The leader stops writing renewDeadline after
	// its last, which leaves the difference for a write that is already on its way.
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	// retryPeriod is short so that a standby takes a released Lease within 3 s: client-go stretches it up to 2.2 times.
	retryPeriod = time.Second
	// callTimeout lets a renewal be tried several times before the deadline.
	callTimeout = 3 * time.Second
)

// ErrLeaseLost means that the Lease may be another replica's by now.
var ErrLeaseLost = errors.New("this replica no longer holds the Lease")

// Lease is the right to write, from winning an election until losing it.
type Lease interface {
	// Context returns the context for writes. It outlives a request to stop, and ends when the Lease is lost.
	Context() context.Context
	// Check returns ErrLeaseLost if the Lease has expired. A process that was frozen learns it here first.
	Check() error
}

// Lead works until ctx ends, and returns when its last write is done.
type Lead func(ctx context.Context, lease Lease)

// RunWithoutLease leads without a Lease.
func RunWithoutLease(ctx context.Context, lead Lead) error {
	lead(ctx, noLease{})
	return nil
}

type noLease struct{}

func (noLease) Context() context.Context { return context.Background() }
func (noLease) Check() error             { return nil }

// Elector competes for the Lease.
type Elector struct {
	lock resourcelock.LeaseLock
	log  logrus.FieldLogger
}

// New returns an elector for the Lease in a namespace.
func New(config *rest.Config, namespace string, log logrus.FieldLogger) (*Elector, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("read the host name, which identifies this replica: %w", err)
	}
	// With a dialer of its own the Lease gets its own connection, and never queues behind other writes.
	config = rest.CopyConfig(config)
	config.Dial = (&net.Dialer{Timeout: callTimeout}).DialContext
	config.Timeout, config.QPS = callTimeout, -1
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("set up the client of the Lease: %w", err)
	}
	identity := host + "_" + rand.String(8)
	return &Elector{log: log.WithField("identity", identity), lock: resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: LeaseName},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}, nil
}

// Run leads whenever it holds the Lease, until ctx ends. A replica that loses the Lease stands by again, with its
// caches still warm.
func (e *Elector) Run(ctx context.Context, lead Lead) error {
	for ctx.Err() == nil {
		e.log.Info("standing by for the Lease")
		if err := e.runOnce(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}

func (e *Elector) runOnce(ctx context.Context, lead Lead) error {
	// Renewals go on after ctx has ended, until the last write is done.
	lease := newLock(context.WithoutCancel(ctx), e.lock)
	defer lease.cancel()
	won := make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: LeaseName, Lock: lease,
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(won) },
			OnStoppedLeading: lease.cancel,
		},
	})
	if err != nil {
		return fmt.Errorf("set up the election: %w", err)
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		elector.Run(lease.Context())
	}()

	select {
	case <-ctx.Done():
	case <-lease.Context().Done():
	case <-won:
		e.log.Info("leading")
		work, stopWork := context.WithCancel(ctx)
		defer stopWork()
		defer context.AfterFunc(lease.Context(), stopWork)()
		lead(work, lease)
	}
	lease.cancel()
	<-stopped
	if ctx.Err() == nil {
		e.log.Warn("lost the Lease, and stopped writing")
	} else if err := lease.release(context.WithoutCancel(ctx)); err != nil {
		e.log.WithError(err).Warn("could not release the Lease; a standby takes it when it expires")
	}
	return nil
}
