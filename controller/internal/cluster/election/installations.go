package election

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// Installed matches what the manifests and the chart install.
	Installed = "app.kubernetes.io/name=" + labels.Manager

	// goneAfter is how long an installation without a Deployment counts after it last renewed its Lease.
	goneAfter = time.Minute
)

// Others names the cluster's other installations, by their namespaces.
type Others struct {
	// Serving is the one that this installation stands back for. It is empty if this one serves.
	Serving string
	// Waiting are those that stand back, or should, while this one serves.
	Waiting []string
}

// Message tells an installation that stands back the cause and the next step.
func (o Others) Message() string {
	return fmt.Sprintf("hedgerow is installed in namespace %s too, and that installation serves the cluster, so this "+
		"one writes nothing; delete the Deployment of the one that you do not want", quote.Name(o.Serving))
}

// Others finds the other installations. The one with the oldest Lease serves, which no restart changes.
//
// A namespace counts only if a ClusterRoleBinding names it, because a tenant can forge anything in its own. An
// installation that no binding names cannot be seen by the others, so it goes last.
func (o *Observer) Others(ctx context.Context) (Others, error) {
	homes, err := o.homes(ctx)
	if err != nil || homes.Equal(sets.New(o.namespace)) {
		return Others{}, err
	}
	since := map[string]time.Time{}
	for _, home := range sets.List(homes) {
		created, err := o.installedSince(ctx, home)
		if err != nil {
			return Others{}, err
		}
		if !created.IsZero() {
			since[home] = created
		}
	}
	order := slices.SortedFunc(maps.Keys(since), func(a, b string) int {
		return cmp.Or(since[a].Compare(since[b]), cmp.Compare(a, b))
	})
	switch {
	case len(order) == 0:
		return Others{}, nil
	case order[0] == o.namespace:
		return Others{Waiting: order[1:]}, nil
	default:
		return Others{Serving: order[0]}, nil
	}
}

// homes gives the namespaces of the accounts that the installed bindings give the daemon's rights to.
func (o *Observer) homes(ctx context.Context) (sets.Set[string], error) {
	bindings, err := o.bindings.List(ctx, metav1.ListOptions{LabelSelector: Installed})
	if err != nil {
		return nil, fmt.Errorf("list clusterrolebindings: %w", err)
	}
	homes := sets.New[string]()
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			// A second installation may have renamed the role, or the account.
			if subject.Kind == rbacv1.ServiceAccountKind &&
				(binding.RoleRef.Name == labels.Manager || subject.Name == labels.Manager) {
				homes.Insert(subject.Namespace)
			}
		}
	}
	return homes, nil
}

// installedSince gives when a namespace's Lease was made, or zero if the installation there has gone. One that is only
// down has not: its stand-in would rewrite every namespace from another config.
func (o *Observer) installedSince(ctx context.Context, home string) (time.Time, error) {
	lease, err := o.leases.Leases(home).Get(ctx, LeaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("get Lease %s/%s: %w", home, LeaseName, err)
	}
	if renewed := lease.Spec.RenewTime; renewed == nil || time.Since(renewed.Time) > goneAfter {
		deployments, err := o.deployments.Deployments(home).List(ctx, metav1.ListOptions{LabelSelector: Installed})
		if err != nil {
			return time.Time{}, fmt.Errorf("list deployments in %s: %w", home, err)
		}
		if len(deployments.Items) == 0 {
			return time.Time{}, nil
		}
	}
	return lease.CreationTimestamp.Time, nil
}
