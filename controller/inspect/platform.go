package inspect

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// PlatformStatus says which clouds and network plugins the policies are made to fit. No list is nil.
type PlatformStatus struct {
	// Names are those that were detected or, if Configured, those under cluster.platform.
	Names      []string `json:"names"`
	Configured bool     `json:"configured"`
	// Signs are the objects by which platforms were detected.
	Signs []string `json:"signs"`
	// Unread lists the signs that the daemon may not read, and Unchecked those that the caller may not. For both, what
	// the daemon last saved stands in.
	Unread    []string `json:"unread"`
	Unchecked []string `json:"unchecked"`
}

// observe gives the state as the daemon will have it once it has seen the objects.
func observe(inForce state.State, objects state.Cluster, now time.Time) (state.State, PlatformStatus) {
	next, _ := inForce.Observe(objects, nil, now)
	status := PlatformStatus{
		Names: []string{}, Configured: next.Config != nil && next.Config.Cluster.Platforms != nil,
		Signs:  append([]string{}, next.Platform.Found...),
		Unread: append([]string{}, inForce.Platform.Unread...), Unchecked: append([]string{}, next.Platform.Unread...),
	}
	for _, name := range next.Platforms() {
		status.Names = append(status.Names, string(name))
	}
	next.Platform.Unread = inForce.Platform.Unread
	return next, status
}

var errNotInFiles = errors.New("it is not in the files")

// excerpt is a cluster of which files show a part, so that a sign which they lack takes nothing from a saved state.
type excerpt struct{ *snapshot.Snapshot }

func (e excerpt) Lookup(ref model.Ref) (model.Object, error) {
	if obj := e.Get(ref); obj != nil {
		return obj, nil
	}
	return nil, errNotInFiles
}

// statusLister does without Cilium's policies where the caller may not list them. The Ready condition still tells if
// the daemon cannot write one.
type statusLister struct{ *kube.Client }

func (l statusLister) List(ctx context.Context, kind model.Kind) ([]model.Object, error) {
	objects, err := l.Client.List(ctx, kind)
	if kind == model.CiliumPolicy && apierrors.IsForbidden(err) {
		return nil, model.ErrNotServed
	}
	return objects, err
}
