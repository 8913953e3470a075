package removal

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// releaseTimeout is how long a daemon gets to stop by itself. After that its rights go, and so in time its Lease.
	releaseTimeout = 5 * time.Second
	expiryTimeout  = 30 * time.Second
)

// part is a kind of object that an installation has.
type part struct {
	group, resource, kind string
	atHome                bool
}

const (
	admission  = "admissionregistration.k8s.io"
	rbac       = "rbac.authorization.k8s.io"
	monitoring = "monitoring.coreos.com"
)

func (p part) version() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: p.group, Version: "v1", Resource: p.resource}
}

func deployments() part { return part{"apps", "deployments", "Deployment", true} }

func serviceAccounts() part { return part{"", "serviceaccounts", "ServiceAccount", true} }

// checkHome refuses to take the rights from a daemon that lives somewhere else than was said. The ServiceAccount tells
// where, because it outlasts the Deployment and the rights in a run that is cut short.
func (u *uninstaller) checkHome(ctx context.Context) error {
	found, err := u.list(ctx, serviceAccounts(), metav1.NamespaceAll)
	if err == nil && len(found) == 0 {
		found, err = u.list(ctx, deployments(), metav1.NamespaceAll) // It may run under an account of someone else's.
	}
	atHome := func(obj metav1.PartialObjectMetadata) bool { return obj.Namespace == u.Namespace }
	if len(found) > 0 && !slices.ContainsFunc(found, atHome) {
		return fmt.Errorf("the daemon is in namespace %s, not %s; name it with --namespace", found[0].Namespace, u.Namespace)
	}
	return err
}

// removeGuard goes first: without the daemon, it would keep pods from starting in new namespaces.
func (u *uninstaller) removeGuard(ctx context.Context) error {
	return u.remove(ctx,
		part{admission, "validatingadmissionpolicybindings", "ValidatingAdmissionPolicyBinding", false},
		part{admission, "validatingadmissionpolicies", "ValidatingAdmissionPolicy", false})
}

// stopDaemon returns when no daemon can undo what comes next.
func (u *uninstaller) stopDaemon(ctx context.Context) error {
	if err := u.remove(ctx, deployments()); err != nil {
		return err
	}
	if _, err := u.awaitLease(ctx, releaseTimeout); err != nil {
		return err
	}
	if err := u.remove(ctx,
		part{rbac, "clusterrolebindings", "ClusterRoleBinding", false}, part{rbac, "rolebindings", "RoleBinding", true},
	); err != nil {
		return err
	}
	holder, err := u.awaitLease(ctx, expiryTimeout)
	if err == nil && holder != "" {
		return fmt.Errorf("%s still renews the Lease %s/%s, with rights that the uninstall did not remove; stop it",
			holder, u.Namespace, election.LeaseName)
	}
	return err
}

// awaitLease waits for the Lease to be free, and returns its holder if it is not.
func (u *uninstaller) awaitLease(ctx context.Context, timeout time.Duration) (holder string, err error) {
	if u.DryRun {
		return "", nil
	}
	deadline := time.Now().Add(timeout)
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		holder, err = u.Lease.Leader(ctx)
		return holder == "" || time.Now().After(deadline), err
	})
	return holder, err
}

func (u *uninstaller) removeRest(ctx context.Context) error {
	configMaps := part{"", "configmaps", "ConfigMap", true}
	if err := u.remove(ctx,
		part{monitoring, "prometheusrules", "PrometheusRule", true},
		part{monitoring, "servicemonitors", "ServiceMonitor", true},
		part{"policy", "poddisruptionbudgets", "PodDisruptionBudget", true},
		part{"", "services", "Service", true}, configMaps,
		part{rbac, "roles", "Role", true}, part{rbac, "clusterroles", "ClusterRole", false},
	); err != nil {
		return err
	}
	leases := part{"coordination.k8s.io", "leases", "Lease", true}
	if err := u.removeNamed(ctx, leases, election.LeaseName); err != nil {
		return err
	}
	// A daemon that is installed again needs the last accepted config and the ledgers while any of its objects remain.
	if u.Purge && len(u.Left) == 0 {
		kept, err := snapshot.LoadOnly(ctx, u.Client.List,
			resource.Ref{Kind: resource.Archive}, resource.Ref{Kind: resource.Ledger})
		if err != nil {
			return err
		}
		names := snapshot.Names(slices.Concat(kept.All(resource.Ledger), kept.All(resource.Archive)))
		for _, name := range append(names, resource.StateName) {
			if err := u.removeNamed(ctx, configMaps, name); err != nil {
				return err
			}
		}
	}
	return u.remove(ctx, serviceAccounts())
}

func (u *uninstaller) namespaceOf(p part) string {
	if p.atHome {
		return u.Namespace
	}
	return ""
}

func (u *uninstaller) list(ctx context.Context, p part, namespace string) ([]metav1.PartialObjectMetadata, error) {
	options := metav1.ListOptions{LabelSelector: election.Installed}
	list, err := u.metadata.Resource(p.version()).Namespace(namespace).List(ctx, options)
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil // The cluster has no such API.
	case err != nil:
		return nil, fmt.Errorf("list %s: %w", p.resource, err)
	default:
		return list.Items, nil
	}
}

// remove deletes what is installed of each part, but for what people wrote: the config and the workloads' manifests.
func (u *uninstaller) remove(ctx context.Context, parts ...part) error {
	for _, p := range parts {
		found, err := u.list(ctx, p, u.namespaceOf(p))
		if err != nil {
			return err
		}
		for _, obj := range found {
			if p.kind == resource.Config.String() && (obj.Name == resource.ConfigName || obj.Labels[labels.Workloads] != "") {
				continue
			}
			if err := u.removeNamed(ctx, p, obj.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *uninstaller) removeNamed(ctx context.Context, p part, name string) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if u.DryRun {
		options.DryRun = []string{metav1.DryRunAll} // The API server still checks the right.
	}
	switch err := u.metadata.Resource(p.version()).Namespace(u.namespaceOf(p)).Delete(ctx, name, options); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("delete %s %s: %w", p.kind, name, err)
	default:
		u.record(model.Delete, p.kind, u.namespaceOf(p), name)
	}
	return nil
}
