// Package compat checks the checkout against what each release offered and stored. In testdata, interface/v* is
// what one release offered, and v* is a cluster as it left it. Neither is ever edited.
package compat

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"hedgerow.dev/hedgerow/test/harness"
)

// kind is one that a fixture may hold. A custom one gets a definition that accepts any content.
type kind struct {
	apiVersion, name      string
	custom, clusterScoped bool
}

// allKinds is in the order in which objects can be created.
func allKinds() []kind {
	return []kind{
		{apiVersion: "v1", name: "Namespace", clusterScoped: true},
		{apiVersion: "v1", name: "ConfigMap"},
		{apiVersion: "v1", name: "Secret"},
		{apiVersion: "v1", name: "Pod"},
		{apiVersion: "v1", name: "Service"},
		{apiVersion: "v1", name: "LimitRange"},
		{apiVersion: "v1", name: "ResourceQuota"},
		{apiVersion: "apps/v1", name: "DaemonSet"},
		{apiVersion: "apps/v1", name: "StatefulSet"},
		{apiVersion: "discovery.k8s.io/v1", name: "EndpointSlice"},
		{apiVersion: "networking.k8s.io/v1", name: "NetworkPolicy"},
		{apiVersion: "rbac.authorization.k8s.io/v1", name: "RoleBinding"},
		{apiVersion: "cilium.io/v2", name: "CiliumNetworkPolicy", custom: true},
		{apiVersion: "policy.networking.k8s.io/v1alpha2", name: "ClusterNetworkPolicy", custom: true, clusterScoped: true},
		{apiVersion: "k8s.cni.cncf.io/v1", name: "NetworkAttachmentDefinition", custom: true},
		{apiVersion: "kiali.io/v1alpha1", name: "Kiali", custom: true},
		{apiVersion: "kubeflow.org/v1", name: "Notebook", custom: true},
		{apiVersion: "kubeflow.org/v1alpha1", name: "PodDefault", custom: true},
		{apiVersion: "network.openshift.io/v1", name: "NetNamespace", custom: true, clusterScoped: true},
	}
}

func (k kind) resource() schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(k.apiVersion, k.name))
	if k.name == "NetworkAttachmentDefinition" {
		resource.Resource = "network-attachment-definitions"
	}
	return resource
}

func (k kind) definition() string {
	resource, scope := k.resource(), "Namespaced"
	if k.clusterScoped {
		scope = "Cluster"
	}
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %s
  scope: %s
  names: {plural: %s, kind: %s}
  versions:
    - name: %s
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, resource.GroupResource(), resource.Group, scope, resource.Resource, k.name, resource.Version)
}

// cluster has no controller manager, so a rollout that is under way stays so.
type cluster struct {
	*harness.Cluster
	t      *testing.T
	kinds  []kind
	daemon *harness.Daemon
}

// in gives the same cluster for a subtest.
func (c *cluster) in(t *testing.T) *cluster {
	return &cluster{Cluster: c.Cluster, t: t, kinds: c.kinds}
}

// kindsIn leaves out the custom kinds that a fixture lacks, since a definition alone can show a platform.
func kindsIn(fixture string) []kind {
	return slices.DeleteFunc(allKinds(), func(k kind) bool {
		return k.custom && !strings.Contains(fixture, "\nkind: "+k.name+"\n")
	})
}

func startCluster(t *testing.T, kinds []kind) *cluster {
	t.Helper()
	options := harness.Options{NoControllerManager: true, Patience: 2 * time.Minute}
	c := &cluster{Cluster: harness.StartFor(t, options), t: t, kinds: kinds}
	var definitions strings.Builder
	for _, k := range kinds {
		if k.custom {
			definitions.WriteString(k.definition())
		}
	}
	definitions.WriteString("---" + harness.CopyRights([]string{"secrets", "configmaps"}, "regcred", "corp-ca"))
	c.MustKubectlInput(t, definitions.String(), "create", "--validate=false", "-f", "-")
	for _, component := range []string{"workloads", "backstop"} {
		c.MustKubectl(t, "create", "--validate=false", "-k", filepath.Join(c.Root, "manifests", "components", component))
	}
	for _, k := range kinds {
		c.EventuallyContext(c.t, func(ctx context.Context) error {
			_, err := c.Dynamic.Resource(k.resource()).List(ctx, metav1.ListOptions{})
			return err
		})
	}
	return c
}

// startDaemon starts a daemon, and waits until it has taken up every namespace and Kiali. It is never idle for long,
// since it polls the rollouts.
func (c *cluster) startDaemon(flags ...string) {
	c.t.Helper()
	var err error
	c.daemon, err = c.StartDaemon(c.t.Context(), flags...)
	harness.Must(c.t, err)
	namespaces := float64(len(c.list("Namespace")))
	c.EventuallyContext(c.t, func(ctx context.Context) error {
		metrics, err := c.daemon.Metrics(ctx)
		if err == nil && (metrics.Sum("hedgerow_reconcile_duration_seconds_count") < namespaces ||
			metrics.Sum("workqueue_work_duration_seconds_count", "name=meshes") == 0 || metrics.Sum("workqueue_depth") > 0) {
			return errors.New("the daemon has not looked at every namespace, and at Kiali")
		}
		return err
	})
}

func (c *cluster) client(name string) dynamic.NamespaceableResourceInterface {
	c.t.Helper()
	i := slices.IndexFunc(c.kinds, func(k kind) bool { return k.name == name })
	if i < 0 {
		c.t.Fatalf("add the kind %s to allKinds", name)
	}
	return c.Dynamic.Resource(c.kinds[i].resource())
}

func (c *cluster) list(kind string) []unstructured.Unstructured {
	c.t.Helper()
	list, err := c.client(kind).List(c.t.Context(), metav1.ListOptions{})
	harness.Must(c.t, err)
	return list.Items
}

// put creates an object, or replaces the one that stands.
func (c *cluster) put(obj *unstructured.Unstructured) *unstructured.Unstructured {
	c.t.Helper()
	ctx, client := c.t.Context(), c.client(obj.GetKind()).Namespace(obj.GetNamespace())
	obj = obj.DeepCopy()
	obj.SetUID("")
	obj.SetResourceVersion("")
	stored, err := client.Get(ctx, obj.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		stored, err = client.Create(ctx, obj, metav1.CreateOptions{})
	} else if err == nil {
		obj.SetResourceVersion(stored.GetResourceVersion())
		stored, err = client.Update(ctx, obj, metav1.UpdateOptions{})
	}
	harness.Must(c.t, err)
	return stored
}

func (c *cluster) patch(kind, namespace, name, merge string) {
	c.t.Helper()
	_, err := c.client(kind).Namespace(namespace).
		Patch(c.t.Context(), name, types.MergePatchType, []byte(merge), metav1.PatchOptions{})
	harness.Must(c.t, err)
}

func (c *cluster) remove(kind, namespace, name string) {
	c.t.Helper()
	harness.Must(c.t, c.client(kind).Namespace(namespace).Delete(c.t.Context(), name, metav1.DeleteOptions{}))
}

// await waits until the field of an object at a path, printed, holds a text.
func (c *cluster) await(kind, namespace, name, want string, path ...string) {
	c.t.Helper()
	c.EventuallyContext(c.t, func(ctx context.Context) error {
		obj, err := c.client(kind).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if got, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...); !strings.Contains(fmt.Sprint(got), want) {
			return fmt.Errorf("%s %s/%s has %v at %s, want %q", kind, namespace, name, got, path, want)
		}
		return nil
	})
}
