package copies

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

// kind is one of the API's.
type kind struct{ apiVersion, name, plural string }

const admission = "admissionregistration.k8s.io/v1"

var (
	namespaces          = kind{"v1", "Namespace", "namespaces"}
	secrets             = kind{"v1", "Secret", "secrets"}
	configMaps          = kind{"v1", "ConfigMap", "configmaps"}
	serviceAccounts     = kind{"v1", "ServiceAccount", "serviceaccounts"}
	services            = kind{"v1", "Service", "services"}
	claims              = kind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	roles               = kind{"rbac.authorization.k8s.io/v1", "Role", "roles"}
	roleBindings        = kind{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"}
	clusterRoles        = kind{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles"}
	clusterRoleBindings = kind{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings"}
	definitions         = kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"}
	policies            = kind{admission, "ValidatingAdmissionPolicy", "validatingadmissionpolicies"}
	policyBindings      = kind{admission, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"}
)

func (k kind) resource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(k.apiVersion, k.name).GroupVersion().WithResource(k.plural)
}

// entry gives the entry of copy for the scene's object of this kind.
func (k kind) entry() string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: NAME, from: NAME-source}", k.apiVersion, k.name)
}

func (s *scene) client(k kind, namespace string) dynamic.ResourceInterface {
	return cluster.Dynamic.Resource(k.resource()).Namespace(s.fill(namespace))
}

// object makes one of YAML that has no apiVersion, kind or name.
func (s *scene) object(k kind, name, text string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	harness.Must(s, yaml.Unmarshal([]byte(s.fill(text)), &object.Object))
	object.SetAPIVersion(k.apiVersion)
	object.SetKind(k.name)
	object.SetName(s.fill(name))
	return object
}

func (s *scene) create(k kind, namespace, name, text string) {
	s.Helper()
	_, err := s.client(k, namespace).Create(s.Context(), s.object(k, name, text), metav1.CreateOptions{})
	harness.Must(s, err)
}

func (s *scene) apply(k kind, namespace, name, text string) {
	s.Helper()
	_, err := s.client(k, namespace).
		Apply(s.Context(), s.fill(name), s.object(k, name, text), metav1.ApplyOptions{FieldManager: "test", Force: true})
	harness.Must(s, err)
}

// patch merges YAML into an object, or into its subresource.
func (s *scene) patch(k kind, namespace, name, text string, subresource ...string) {
	s.Helper()
	patch, err := yaml.YAMLToJSON([]byte(s.fill(text)))
	harness.Must(s, err)
	_, err = s.client(k, namespace).
		Patch(s.Context(), s.fill(name), types.MergePatchType, patch, metav1.PatchOptions{}, subresource...)
	harness.Must(s, err)
}

func (s *scene) delete(k kind, namespace, name string) {
	s.Helper()
	harness.Must(s, s.client(k, namespace).Delete(s.Context(), s.fill(name), metav1.DeleteOptions{}))
}

// waitField waits until a field of an object is as the YAML says, which may be null. The path is split at spaces.
func (s *scene) waitField(k kind, namespace, name, path, want string) {
	s.Helper()
	wanted, err := yaml.YAMLToJSON([]byte(s.fill(want)))
	harness.Must(s, err)
	cluster.Eventually(s, func() error {
		object, err := s.client(k, namespace).Get(s.Context(), s.fill(name), metav1.GetOptions{})
		if err != nil {
			return err
		}
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Fields(path)...)
		got, err := json.Marshal(value)
		if err == nil && string(got) != string(wanted) {
			return fmt.Errorf("%s of %s %s/%s is %.300s, want %s", path, k.name, s.fill(namespace), s.fill(name), got, wanted)
		}
		return err
	})
}

// waitGone waits until a namespace has no object of that kind and of the scene's name.
func (s *scene) waitGone(k kind, namespace string) {
	s.Helper()
	cluster.Eventually(s, func() error {
		_, err := s.client(k, namespace).Get(s.Context(), s.name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return cmp.Or(err, fmt.Errorf("%s %s is still in %s", k.name, s.name, s.fill(namespace)))
	})
}

// secretData gives a Secret's data, which tells its versions apart by a word.
func secretData(word string) string {
	return "{key: " + base64.StdEncoding.EncodeToString([]byte(password+word)) + "}"
}

// putSecret sets the content of the scene's Secret in a namespace.
func (s *scene) putSecret(namespace, word string) {
	s.Helper()
	s.apply(secrets, namespace, "NAME", "{data: "+secretData(word)+"}")
}

func (s *scene) waitSecret(namespace, word string) {
	s.Helper()
	s.waitField(secrets, namespace, "NAME", "data", secretData(word))
}

// define installs a custom kind with a status, and with a default for spec.size.
func (s *scene) define(k kind, scope string) {
	s.Helper()
	s.create(definitions, "", k.plural+"."+k.resource().Group, fmt.Sprintf(`
spec:
  group: %s
  scope: %s
  names: {kind: %s, plural: %s}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {
        type: object, x-kubernetes-preserve-unknown-fields: true, properties: {spec: {
          type: object, x-kubernetes-preserve-unknown-fields: true,
          properties: {size: {type: integer, default: 3}}}}}}}`,
		k.resource().Group, scope, k.name, k.plural))
	s.waitServed(k)
}

func (s *scene) waitServed(k kind) {
	s.Helper()
	cluster.Eventually(s, func() error {
		_, err := cluster.Client.Discovery().ServerResourcesForGroupVersion(k.apiVersion)
		return err
	})
}
