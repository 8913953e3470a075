package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

type right = authorizationv1.ResourceAttributes

// guardGroup is the API group of the rights that the guard asks for. No server serves it.
const guardGroup = "hedgerow.dev"

// rights gives each verb on a resource, written as plural.group/subresource, for each of the names or for all.
func rights(verbs, resource string, names ...string) (all []right) {
	resource, subresource, _ := strings.Cut(resource, "/")
	resource, group, _ := strings.Cut(resource, ".")
	if len(names) == 0 {
		names = []string{""}
	}
	for verb := range strings.FieldsSeq(verbs) {
		for _, name := range names {
			all = append(all, right{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: name})
		}
	}
	return all
}

// daemonRights lists what manifests/rbac.yaml grants, but for `bind`, which depends on the config. A test keeps the two
// equal.
func daemonRights(home string) []right {
	const watch, own = "list watch", "list watch create update delete"
	var daemonSets []string
	for _, sign := range platform.Signs() {
		if sign.Kind == resource.SystemDaemonSet && !slices.Contains(daemonSets, sign.Name) {
			daemonSets = append(daemonSets, sign.Name)
		}
	}
	atHome := slices.Concat(
		rights("create update delete", "configmaps"),
		rights("get", "configmaps", resource.ConfigName, resource.StateName),
		rights("create", "leases.coordination.k8s.io"),
		rights("get update", "leases.coordination.k8s.io", election.LeaseName),
	)
	for i := range atHome {
		atHome[i].Namespace = home
	}
	return slices.Concat(atHome,
		rights("get list watch create patch", "namespaces"),
		rights("patch", "namespaces/status"),
		rights("manage", "namespaces."+guardGroup),
		rights(own, "networkpolicies.networking.k8s.io"),
		rights(own, "resourcequotas"),
		rights(own, "limitranges"),
		rights(own, "rolebindings.rbac.authorization.k8s.io"),
		rights("create patch watch", "events"),
		rights("patch", "replicasets.apps/status"),
		rights("patch", "statefulsets.apps/status"),
		rights("list", "pods"),
		rights("list", "clusterrolebindings.rbac.authorization.k8s.io"),
		rights("get", "leases.coordination.k8s.io", election.LeaseName),
		rights(watch, "services"),
		rights(watch, "configmaps"),
		rights(watch, "endpointslices.discovery.k8s.io"),
		rights(watch, "deployments.apps"),
		rights("list", "statefulsets.apps"),
		rights(watch, "daemonsets.apps", daemonSets...),
		rights(watch, "customresourcedefinitions.apiextensions.k8s.io"),
		rights("create", "ciliumnetworkpolicies.cilium.io"),
		rights("list watch update delete", "ciliumnetworkpolicies.cilium.io", "hedgerow-tenant", "hedgerow-connections"),
		tierRights(watch),
		rights(own, "network-attachment-definitions.k8s.cni.cncf.io"),
		rights(watch, "notebooks.kubeflow.org"),
		rights(own, "poddefaults.kubeflow.org"),
		rights("list watch patch", "kialis.kiali.io"),
		rights(watch, "networks.config.openshift.io", "cluster"),
		rights(watch, "clusternetworks.network.openshift.io", "default"),
		rights("list watch patch", "netnamespaces.network.openshift.io"),
	)
}

func tierRights(verbs string) (all []right) {
	for _, kind := range tier.Kinds() {
		all = append(all, rights(verbs, kind.Resource())...)
	}
	return all
}

func (d *doctor) checkRights(ctx context.Context) ([]Finding, error) {
	deployment, err := d.deployment()
	if deployment == nil {
		return nil, err
	}
	needed, step := daemonRights(d.Namespace), applyStep
	if f, err := d.facts(); err == nil && slices.ContainsFunc(f.env.Revisions(), backstop.On) {
		needed = append(needed, tierRights("create update delete")...)
		step += "; for cluster.backstop, " + tier.ClusterPolicy.Info().Grant
	}
	// A right on an API that the cluster lacks is not needed.
	needed = slices.DeleteFunc(needed, func(r right) bool {
		return r.Group != "" && r.Group != guardGroup && !slices.Contains(d.groups, r.Group)
	})
	account, missing, err := d.daemonLacks(ctx, deployment, needed)
	switch {
	case err != nil:
		return nil, err
	case len(missing) > 0:
		return []Finding{found(Fault, "ServiceAccount %s may not %s", account, inventory.Some(missing)).next("%s", step)}, nil
	}
	return []Finding{found(OK, "ServiceAccount %s has the %d rights that it needs here", account, len(needed))}, nil
}

// daemonLacks names the daemon's ServiceAccount, and describes the rights that it does not have.
func (d *doctor) daemonLacks(
	ctx context.Context, deployment *appsv1.Deployment, needed []right,
) (string, []string, error) {
	account := cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default")
	missing, err := lacking(ctx, needed, func(ctx context.Context, r *right) (bool, error) {
		review, err := d.api.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				ResourceAttributes: r, User: fmt.Sprintf("system:serviceaccount:%s:%s", d.Namespace, account),
				Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + d.Namespace},
			},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	})
	return account, missing, err
}

// lacking describes the rights that a review refuses.
func lacking(
	ctx context.Context, needed []right, allows func(context.Context, *right) (bool, error),
) ([]string, error) {
	const inFlight = 8
	missing := make([]string, len(needed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i, r := range needed {
		group.Go(func() error {
			allowed, err := allows(ctx, &r)
			if !allowed {
				resource := schema.GroupResource{Group: r.Group, Resource: r.Resource}.String()
				missing[i] = strings.TrimSpace(r.Verb + " " + path.Join(resource, r.Subresource) + " " + r.Name)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(missing, func(text string) bool { return text == "" }), err
}
