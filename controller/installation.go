package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
)

// How often the holder of the Lease looks for other installations, and how long one look may take. A newcomer looks
// before it writes, so the one that serves is rarely the one to stand back.
const (
	waitingPoll = 2 * time.Second
	servingPoll = 5 * time.Second
	lookTimeout = 15 * time.Second
)

func (d *daemon) others(ctx context.Context) (election.Others, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	return d.observer.Others(ctx)
}

// awaitTurn stands back for as long as another installation serves, and reports whether that ended before ctx did.
func (d *daemon) awaitTurn(ctx context.Context, lease election.Lease) bool {
	var known election.Others
	err := wait.PollUntilContextCancel(ctx, waitingPoll, true, func(ctx context.Context) (bool, error) {
		others, err := d.others(ctx)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case err != nil && known.Serving != "":
			// Not to be able to look is no sign that the other has gone.
		case kube.LacksRight(err):
			// The ClusterRole of an earlier release lacks the right, and an upgrade must not stop the daemon.
			d.Log.Warn("a second installation would go unnoticed: " + kube.Explain(err))
			return true, nil
		case err != nil:
			d.setObstacle(fmt.Errorf("cannot tell whether another installation serves: %w", err))
			d.Log.Error("will look for other installations again: " + kube.Explain(err))
		case others.Serving == "":
			return true, nil
		case others.Serving != known.Serving:
			known = others
			d.standBack(ctx, lease, others.Message())
		}
		return false, nil
	})
	if err == nil && known.Serving != "" {
		d.Log.Info("the installation in namespace " + known.Serving + " has gone, so this one takes over")
	}
	d.setObstacle(nil)
	return err == nil
}

// standBack says why, in /readyz, the log and an Event on this installation's config.
func (d *daemon) standBack(ctx context.Context, lease election.Lease, why string) {
	d.setObstacle(fmt.Errorf("%s: %s", model.OtherInstallation, why))
	ref := resource.Ref{Kind: resource.Config, Namespace: d.Namespace, Name: resource.ConfigName}
	given, _ := d.store.Get(ref).(*corev1.ConfigMap)
	event := model.Warning(model.OtherInstallation, "%s", why)
	status.NewRecorder(d.newWriter(lease)).RecordOnConfig(ctx, d.Namespace, given, event)
}

// awaitOther returns when ctx ends, or when another installation is found to go first.
func (d *daemon) awaitOther(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, servingPoll, false, func(ctx context.Context) (bool, error) {
		others, err := d.others(ctx)
		if err != nil {
			d.Log.WithError(err).Debug("could not look for other installations")
		}
		return others.Serving != "", nil
	})
}
