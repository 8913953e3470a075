package election

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
)

// Observer reads the Lease and looks for other installations, and takes no part in the election.
type Observer struct {
	namespace   string
	leases      coordinationv1.LeasesGetter
	bindings    rbacv1.ClusterRoleBindingInterface
	deployments appsv1.DeploymentsGetter
}

// NewObserver returns an observer of the Lease in a namespace.
func NewObserver(config *rest.Config, namespace string) (*Observer, error) {
	leases, leasesErr := coordinationv1.NewForConfig(config)
	rbac, rbacErr := rbacv1.NewForConfig(config)
	apps, appsErr := appsv1.NewForConfig(config)
	if err := cmp.Or(leasesErr, rbacErr, appsErr); err != nil {
		return nil, fmt.Errorf("set up the client of the Lease: %w", err)
	}
	return &Observer{namespace: namespace, leases: leases, bindings: rbac.ClusterRoleBindings(), deployments: apps}, nil
}

// Leader gives the identity of the replica that holds the Lease, or "" if none does.
func (o *Observer) Leader(ctx context.Context) (string, error) {
	lease, err := o.leases.Leases(o.namespace).Get(ctx, LeaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("get Lease %s/%s: %w", o.namespace, LeaseName, err)
	}
	// A leader that was killed leaves its name behind.
	spec := lease.Spec
	if spec.HolderIdentity == nil || spec.RenewTime == nil || spec.LeaseDurationSeconds == nil ||
		time.Since(spec.RenewTime.Time) >= time.Duration(*spec.LeaseDurationSeconds)*time.Second {
		return "", nil
	}
	return *spec.HolderIdentity, nil
}
