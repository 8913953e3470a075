package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

// crd is an optional API. Its definition is the file <group>_<plural>.yaml: upstream's from $HEDGEROW_SHARED/crds if
// that is set, and otherwise a stand-in from test/testdata/crds.
type crd struct {
	group, version, kind, plural string
	// folder tells two definitions of one name apart.
	folder string
	// standInOnly is for an API whose upstream definition is not among the test data.
	standInOnly bool
}

func (c crd) name() string { return c.plural + "." + c.group }

// in gives the client for a namespace, which is "" for a cluster-scoped kind.
func (c crd) in(namespace string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: c.group, Version: c.version, Resource: c.plural}
	return cluster.Dynamic.Resource(resource).Namespace(namespace)
}

func definitions() dynamic.ResourceInterface {
	return crd{group: "apiextensions.k8s.io", version: "v1", plural: "customresourcedefinitions"}.in("")
}

// needCRD installs an API unless it is there, and leaves it for the other parallel tests. It is only for one that
// changes nothing for those who do not use it.
func needCRD(t *testing.T, c crd) {
	t.Helper()
	folder := filepath.Join(cluster.Root, "test", "testdata")
	if shared := os.Getenv("HEDGEROW_SHARED"); shared != "" && !c.standInOnly {
		folder = shared
	}
	definition := harness.Parse(t, harness.ReadFile(t, folder, "crds", c.folder, c.group+"_"+c.plural+".yaml"))[0]
	_, err := definitions().Create(harness.Context(t), definition, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		harness.Must(t, err)
	}
	cluster.Eventually(t, func() error {
		_, err := c.in("").List(harness.Context(t), metav1.ListOptions{Limit: 1})
		return err
	})
}

// installCRD installs an API anew, until the test ends. For five seconds, the API server delays each create by two.
func installCRD(t *testing.T, c crd) {
	t.Helper()
	removeCRD(t, c)
	t.Cleanup(func() { removeCRD(t, c) })
	needCRD(t, c)
}

// removeCRD removes an API and its objects, if it is there.
func removeCRD(t *testing.T, c crd) {
	t.Helper()
	serial(t)
	if err := definitions().Delete(harness.Context(t), c.name(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		harness.Must(t, err)
	}
	cluster.Eventually(t, func() error {
		return absent(definitions().Get(harness.Context(t), c.name(), metav1.GetOptions{}))
	})
}

// create makes an object from formatted YAML that has no apiVersion, kind or name.
func (c crd) create(t *testing.T, namespace, name, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{Object: *decode[map[string]any](t, format, args...)}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: c.group, Version: c.version, Kind: c.kind})
	object.SetName(name)
	created, err := c.in(namespace).Create(harness.Context(t), object, metav1.CreateOptions{})
	harness.Must(t, err)
	return created
}

func (c crd) get(t *testing.T, namespace, name string) (*unstructured.Unstructured, error) {
	return c.in(namespace).Get(harness.Context(t), name, metav1.GetOptions{})
}

// wait waits until the object exists and passes the check, and returns it.
func (c crd) wait(
	t *testing.T, namespace, name string, check func(*unstructured.Unstructured) error,
) (object *unstructured.Unstructured) {
	t.Helper()
	cluster.Eventually(t, func() (err error) {
		if object, err = c.get(t, namespace, name); err != nil {
			return err
		}
		if err := check(object); err != nil {
			return fmt.Errorf("%s %s: %w", c.kind, name, err)
		}
		return nil
	})
	return object
}

// patch merges YAML into an object, or into its subresource.
func (c crd) patch(t *testing.T, namespace, name, text string, subresource ...string) {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(text))
	harness.Must(t, err)
	_, err = c.in(namespace).Patch(harness.Context(t), name, types.MergePatchType, patch, metav1.PatchOptions{},
		subresource...)
	harness.Must(t, err)
}

func (c crd) delete(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Must(t, c.in(namespace).Delete(harness.Context(t), name, metav1.DeleteOptions{}))
}
