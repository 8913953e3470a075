package election

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// lock implements Lease. client-go counts its deadline from when it next tries to renew, so a process that was frozen
// would keep writing; this counts from the last renewal that succeeded.
type lock struct {
	*resourcelock.LeaseLock
	ctx    context.Context //nolint:containedctx // Its lifetime is what this type is for.
	cancel context.CancelFunc

	mu       sync.Mutex
	deadline time.Time
	expiry   *time.Timer // nil until the Lease is won
}

func newLock(ctx context.Context, leaseLock resourcelock.LeaseLock) *lock {
	l := &lock{LeaseLock: &leaseLock}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// Context implements Lease.
func (l *lock) Context() context.Context { return l.ctx }

// Check implements Lease.
func (l *lock) Check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil || !time.Now().Before(l.deadline) {
		return ErrLeaseLost
	}
	return nil
}

// Get stops the leader if the Lease turns out to be another's.
func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.LeaseLock.Get(ctx)
	if err == nil && record.HolderIdentity != l.Identity() && l.won() {
		l.cancel()
	}
	return record, raw, err
}

// Create takes a Lease that does not exist.
func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(func() error { return l.LeaseLock.Create(ctx, record) })
}

// Update takes or renews the Lease.
func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(func() error { return l.LeaseLock.Update(ctx, record) })
}

func (l *lock) extend(write func() error) error {
	deadline := time.Now().Add(renewDeadline) // A standby may see the write, and start counting, before it returns.
	if err := write(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.deadline, l.expiry = deadline, time.AfterFunc(time.Until(deadline), l.cancel)
	return nil
}

func (l *lock) won() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.expiry != nil
}

// release gives up the Lease, if it is this replica's. A renewal that was cut short may still land, hence the retry.
func (l *lock) release(ctx context.Context) error {
	if !l.won() {
		return nil
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := l.LeaseLock.Get(ctx)
		if apierrors.IsNotFound(err) || err == nil && record.HolderIdentity != l.Identity() {
			return nil
		}
		if err != nil {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		return l.LeaseLock.Update(ctx, *record)
	})
}
