package election

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// Installed matches what the manifests and the chart install.
	Installed = "app.kubernetes.io/name=" + labels.Manager

	// goneAfter is how long an installation without a Deployment counts after it last renewed its Lease.
	goneAfter = time.Minute
)

// Observer reads the Lease and looks for other installations. It takes no part in the election.
type Observer struct {
	namespace string
	client    kubernetes.Interface
}

// NewObserver returns an observer of the Lease in a namespace.
func NewObserver(config *rest.Config, namespace string) (*Observer, error) {
	config = rest.CopyConfig(config)
	config.Burst = cmp.Or(config.Burst, rest.DefaultBurst) // A clientset rejects a QPS that has no burst.
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("set up the client of the Lease: %w", err)
	}
	return &Observer{namespace: namespace, client: client}, nil
}

// Leader gives the identity of the replica that holds the Lease, or "" if none does.
func (o *Observer) Leader(ctx context.Context) (string, error) {
	lease, err := o.lease(ctx, o.namespace)
	if lease == nil {
		return "", err
	}
	// A leader that was killed leaves its name behind.
	spec := lease.Spec
	if spec.HolderIdentity == nil || spec.RenewTime == nil || spec.LeaseDurationSeconds == nil ||
		time.Since(spec.RenewTime.Time) >= time.Duration(*spec.LeaseDurationSeconds)*time.Second {
		return "", nil
	}
	return *spec.HolderIdentity, nil
}

// lease returns the Lease in a namespace, or nil if there is none or it cannot be read.
func (o *Observer) lease(ctx context.Context, namespace string) (*coordinationv1.Lease, error) {
	lease, err := o.client.CoordinationV1().Leases(namespace).Get(ctx, LeaseName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("get Lease %s/%s: %w", namespace, LeaseName, err)
	}
	return lease, nil
}

// Others names the cluster's other installations, by their namespaces.
type Others struct {
	// Serving is the one that serves the cluster. It is empty if this one does.
	Serving string
	// Waiting are those that must write nothing while this one serves.
	Waiting []string
}

// Message says why this installation writes nothing, and what to do.
func (o Others) Message() string {
	return fmt.Sprintf("hedgerow is installed in namespace %s too, and that installation serves the cluster, so this "+
		"one writes nothing; delete the Deployment of the one that you do not want", quote.Name(o.Serving))
}

// Others finds the other installations. The one with the oldest Lease serves, which no restart changes.
//
// A namespace counts only if a ClusterRoleBinding names it, because a tenant can forge anything in its own. An
// installation that no binding names cannot be seen by the others, so it goes last.
func (o *Observer) Others(ctx context.Context) (Others, error) {
	namespaces, err := o.namespaces(ctx)
	if err != nil || namespaces.Equal(sets.New(o.namespace)) {
		return Others{}, err
	}
	since := map[string]time.Time{}
	for _, namespace := range sets.List(namespaces) {
		created, err := o.installedSince(ctx, namespace)
		if err != nil {
			return Others{}, err
		}
		if !created.IsZero() {
			since[namespace] = created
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

// namespaces gives those of the ServiceAccounts that the installed bindings give the daemon's rights to.
func (o *Observer) namespaces(ctx context.Context) (sets.Set[string], error) {
	bindings, err := o.client.RbacV1().ClusterRoleBindings().List(ctx, metav1.ListOptions{LabelSelector: Installed})
	if err != nil {
		return nil, fmt.Errorf("list clusterrolebindings: %w", err)
	}
	namespaces := sets.New[string]()
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			// A second installation may have renamed the role, or the account.
			if subject.Kind == rbacv1.ServiceAccountKind &&
				(binding.RoleRef.Name == labels.Manager || subject.Name == labels.Manager) {
				namespaces.Insert(subject.Namespace)
			}
		}
	}
	return namespaces, nil
}

// installedSince gives when a namespace's Lease was created, or zero if the installation there was removed. One that
// is only down still counts: if another took over, it would rewrite every namespace from a different config.
func (o *Observer) installedSince(ctx context.Context, namespace string) (time.Time, error) {
	lease, err := o.lease(ctx, namespace)
	if lease == nil {
		return time.Time{}, err
	}
	if renewed := lease.Spec.RenewTime; renewed == nil || time.Since(renewed.Time) > goneAfter {
		deployments, err := o.client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{LabelSelector: Installed})
		if err != nil {
			return time.Time{}, fmt.Errorf("list deployments in %s: %w", namespace, err)
		}
		if len(deployments.Items) == 0 {
			return time.Time{}, nil
		}
	}
	return lease.CreationTimestamp.Time, nil
}
