// Package uninstall tests `hedgerow uninstall` from outside, on a control plane of its own. The tests run one at a
// time, and each installs hedgerow anew.
package uninstall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/test/harness"
)

var (
	cluster *harness.Cluster
	// shipped holds the manifests of an installation with every sort of part.
	shipped string
)

// With no controller manager nothing but hedgerow writes, so resource versions show each change.
func TestMain(m *testing.M) { harness.Main(m, harness.Options{NoControllerManager: true}, setUp) }

func setUp(ctx context.Context, c *harness.Cluster) error {
	const tiers = "../testdata/crds/policy.networking.k8s.io_"
	cluster = c
	for _, args := range [][]string{
		{"create", "-f", "testdata/crds.yaml", "-f", tiers + "adminnetworkpolicies.yaml"},
		{"create", "-f", tiers + "baselineadminnetworkpolicies.yaml"},
		{"wait", "--for=condition=Established", "-f", "testdata/crds.yaml"},
		{"apply", "--validate=false", "-f", "testdata/cluster.yaml"},
	} {
		if _, err := cluster.Kubectl(ctx, args...); err != nil {
			return err
		}
	}
	folders := []string{
		"", "components/workloads", "components/restart", "components/rancher", "components/backstop",
		"guard", "guard/components/wait-for-fences", "monitoring",
	}
	for _, folder := range folders {
		manifests, err := cluster.Kubectl(ctx, "kustomize", filepath.Join(cluster.Root, "manifests", folder))
		if err != nil {
			return err
		}
		shipped += manifests + "---\n"
	}
	shipped += harness.CopyRights([]string{"secrets", "configmaps"}, "regcred", "corp-ca") // See testdata/config.yaml.
	return nil
}

func wantSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func kubectl(t *testing.T, line string) string {
	t.Helper()
	return cluster.MustKubectl(t, strings.Fields(line)...)
}

// hedgerow runs a command, and wants this exit code and all the phrases in its output.
func hedgerow(t *testing.T, line string, code int, phrases ...string) harness.Result {
	t.Helper()
	result, err := cluster.Hedgerow(t.Context(), strings.Fields(line)...)
	harness.Must(t, err)
	output := result.Stdout + result.Stderr
	if result.Code != code || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(output, p) }) {
		t.Fatalf("hedgerow %s: want exit code %d and %q, got %d and:\n%s", line, code, phrases, result.Code, output)
	}
	return result
}

// report spells out the documented output, so that a change to it fails a test.
type report struct {
	DryRun  bool     `json:"dryRun"`
	Changes []change `json:"changes"`
	Left    []struct {
		Namespace string `json:"namespace"`
		Reason    string `json:"reason"`
		Message   string `json:"message"`
	} `json:"left"`
	Notes []string `json:"notes"`
}

type change struct {
	Verb      string `json:"verb"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func uninstall(t *testing.T, flags string, code int) (r report) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(hedgerow(t, "uninstall -o json "+flags, code).Stdout))
	decoder.DisallowUnknownFields()
	harness.Must(t, decoder.Decode(&r))
	return r
}

func apply(t *testing.T, manifests string) {
	t.Helper()
	cluster.MustKubectlInput(t, manifests, "apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-")
}

// install applies all that is shipped, starts a daemon, and waits until that has done its work.
func install(t *testing.T) *harness.Daemon {
	t.Helper()
	apply(t, shipped+harness.ReadFile(t, "testdata/config.yaml"))
	// A token dies with its ServiceAccount.
	_, err := cluster.KubeconfigFor(t.Context(), harness.Namespace, harness.ServiceAccount)
	harness.Must(t, err)
	cluster.WaitRight(t, authorizationv1.ResourceAttributes{Verb: "get", Group: "apps", Resource: "statefulsets"}, true)

	daemon, err := cluster.StartDaemon(t.Context())
	harness.Must(t, err)
	t.Cleanup(func() { _, _ = daemon.Stop(harness.Context(t)) })
	harness.Must(t, daemon.WaitLeader(t.Context()))
	cluster.Eventually(t, func() error {
		objects := inventory(t, "statefulsets", "poddefaults", "network-attachment-definitions", "kialis",
			"ciliumnetworkpolicies", "secrets", "configmaps")
		for _, key := range []string{"statefulsets/bus/kafka", "poddefaults/ada/gpu", "secrets/shop/regcred",
			"configmaps/shop/corp-ca", "configmaps/hedgerow-system/hedgerow-ledger-acme",
			"network-attachment-definitions/shop/istio-cni", "ciliumnetworkpolicies/shop/hedgerow-tenant"} {
			if objects[key] == nil {
				return fmt.Errorf("there is no %s", key)
			}
		}
		if spec := fmt.Sprint(objects["kialis/istio-system/kiali"].Object["spec"]); !strings.Contains(spec, "shop") {
			return fmt.Errorf("the spec of Kiali is %s", spec)
		}
		return nil
	})
	harness.Must(t, daemon.WaitIdle(t.Context()))
	return daemon
}

// stopWithDeployment does the kubelet's part: it stops the daemon when its Deployment has gone.
func stopWithDeployment(t *testing.T, daemon *harness.Daemon) {
	go func() {
		if harness.Poll(t.Context(), harness.Patience, deploymentGone) == nil {
			_, _ = daemon.Stop(t.Context()) // One that does not stop fails the uninstall.
		}
	}()
}

func deploymentGone(ctx context.Context) error {
	_, err := cluster.Client.AppsV1().Deployments(harness.Namespace).Get(ctx, "hedgerow", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Join(err, errors.New("the Deployment has not gone"))
}

// objects holds a cluster's objects by resource/namespace/name.
type objects map[string]*unstructured.Unstructured

// inventory lists the resources named. With none it lists all but those that change by themselves.
func inventory(t *testing.T, only ...string) objects {
	t.Helper()
	restless := []string{"events", "leases", "endpoints", "ipaddresses"}
	groups, err := cluster.Client.Discovery().ServerPreferredResources()
	harness.Must(t, err)
	all := objects{}
	for _, group := range groups {
		version, err := schema.ParseGroupVersion(group.GroupVersion)
		harness.Must(t, err)
		for _, resource := range group.APIResources {
			if !slices.Contains(resource.Verbs, "watch") || slices.Contains(restless, resource.Name) ||
				len(only) > 0 && !slices.Contains(only, resource.Name) {
				continue
			}
			list, err := cluster.Dynamic.Resource(version.WithResource(resource.Name)).List(t.Context(), metav1.ListOptions{})
			harness.Must(t, err)
			for _, item := range list.Items {
				all[path.Join(resource.Name, item.GetNamespace(), item.GetName())] = &item
			}
		}
	}
	return all
}

// versions gives the resource version of each object.
func (all objects) versions() map[string]string {
	versions := map[string]string{}
	for key, obj := range all {
		versions[key] = obj.GetResourceVersion()
	}
	return versions
}

// labelled gives the sorted keys of the objects whose label has the value hedgerow.
func (all objects) labelled(label string) []string {
	var keys []string
	for key, obj := range all {
		if obj.GetLabels()["app.kubernetes.io/"+label] == "hedgerow" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
