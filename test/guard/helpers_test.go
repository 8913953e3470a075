package guard

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// user is someone to impersonate. Cluster-wide rights are in testdata/users.yaml.
type user string

const (
	root          user = "" // the harness's cluster admin
	platformAdmin user = "platform-admin"
	lead          user = "lead"            // may use tenant acme, and one or more of everything else
	tenant        user = "tenant"          // has only the wildcard Role that home gives
	plugin        user = "network-plugin"  // may patch and delete NetworkPolicies everywhere
	operator      user = "router-operator" // may create Namespaces and ClusterRoleBindings, as OpenShift's does
	reconciler    user = "reconciler"      // may patch EndpointSlices and ServiceAccounts everywhere
)

// manage and use are the words by which a refusal names the missing right.
const manage = `"manage" on namespaces`

func use(resource, name string) string { return fmt.Sprintf(`"use" on %s %q`, resource, name) }

// kind is a resource. One that is cluster-scoped is at the namespace "".
type kind struct{ apiVersion, name, resource string }

var (
	policies    = kind{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"}
	cilium      = kind{"cilium.io/v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies"}
	roles       = kind{"rbac.authorization.k8s.io/v1", "Role", "roles"}
	bindings    = kind{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"}
	quotas      = kind{"v1", "ResourceQuota", "resourcequotas"}
	limitRanges = kind{"v1", "LimitRange", "limitranges"}
	configMaps  = kind{"v1", "ConfigMap", "configmaps"}
	pods        = kind{"v1", "Pod", "pods"}
	notebooks   = kind{"kubeflow.org/v1", "Notebook", "notebooks"}
	podDefaults = kind{"kubeflow.org/v1alpha1", "PodDefault", "poddefaults"}
	attachments = kind{"k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions"}

	secrets         = kind{"v1", "Secret", "secrets"}
	serviceAccounts = kind{"v1", "ServiceAccount", "serviceaccounts"}
	services        = kind{"v1", "Service", "services"}
	endpoints       = kind{"v1", "Endpoints", "endpoints"}
	endpointSlices  = kind{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices"}
	stores          = kind{"example.com/v1", "Store", "stores"}
)

// Contents for kind.create.
const (
	openPolicy  = "spec: {podSelector: {}, ingress: [{}]}"
	openCilium  = "specs: [{endpointSelector: {}, ingress: [{fromEntities: [all]}]}]"
	viewBinding = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}"
	plainPod    = "spec: {containers: [{name: app, image: app}]}"
)

// at gives the path of the collection, or of what rest names in it.
func (k kind) at(namespace string, rest ...string) string {
	prefix := "/apis"
	if k.apiVersion == "v1" {
		prefix = "/api"
	}
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join(prefix, k.apiVersion, namespace, k.resource, path.Join(rest...))
}

func (k kind) create(namespace, metadata, content string) request {
	body := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", k.apiVersion, k.name, metadata, content)
	return request{method: http.MethodPost, path: k.at(namespace), body: body}
}

func namespaceAt(name string, subresource ...string) string {
	return path.Join("/api/v1/namespaces", name, path.Join(subresource...))
}

// request is one call of the API, with its body in YAML.
type request struct {
	method, path, body string
	dryRun             bool
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

func remove(path string) request { return request{method: http.MethodDelete, path: path} }

func patch(path, body string) request {
	return request{method: http.MethodPatch, path: path, body: body}
}

// dry goes through admission and stores nothing.
func (r request) dry() request {
	r.dryRun = true
	return r
}

func newNamespace(name string, labels ...string) request {
	body := fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: %s}}", name, mapping(labels))
	return request{method: http.MethodPost, path: "/api/v1/namespaces", body: body}
}

func label(path string, changes ...string) request {
	return patch(path, "metadata: {labels: "+mapping(changes)+"}")
}

func annotate(path string, changes ...string) request {
	return patch(path, "metadata: {annotations: "+mapping(changes)+"}")
}

// mapping turns kubectl's key=value and key- into YAML.
func mapping(changes []string) string {
	var entries []string
	for _, change := range changes {
		if key, value, sets := strings.Cut(change, "="); sets {
			entries = append(entries, fmt.Sprintf("%q: %q", key, value))
		} else {
			entries = append(entries, fmt.Sprintf("%q: null", strings.TrimSuffix(key, "-")))
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (u user) do(ctx context.Context, r request) error {
	call := cluster.Client.CoreV1().RESTClient().Verb(r.method).AbsPath(r.path)
	if u != root {
		call.SetHeader("Impersonate-User", string(u))
	}
	if r.dryRun {
		call.Param("dryRun", metav1.DryRunAll)
	}
	if r.body != "" {
		body, err := yaml.YAMLToJSON([]byte(r.body))
		if err != nil {
			return err
		}
		contentType := "application/json"
		if r.method == http.MethodPatch {
			contentType = string(types.MergePatchType)
		}
		call.SetHeader("Content-Type", contentType).Body(body)
	}
	if err := call.Do(ctx).Error(); err != nil {
		return fmt.Errorf("%s %s %s as %q: %w", r.method, r.path, r.body, u, err)
	}
	return nil
}

// refusal returns nil only if the guard, and not RBAC or a fault, refuses the request, in these words.
func (u user) refusal(ctx context.Context, r request, words string) error {
	err := u.do(ctx, r)
	if err == nil {
		return fmt.Errorf("%s %s %s as %q was allowed", r.method, r.path, r.body, u)
	}
	_, message, guarded := strings.Cut(err.Error(), "ValidatingAdmissionPolicy 'hedgerow-")
	if !guarded || !apierrors.IsForbidden(err) || !strings.Contains(message, words) {
		return fmt.Errorf("want the guard to say %s: %w", words, err)
	}
	return nil
}

// may makes each request in turn. It polls, because the API server learns of rights and namespaces through watches.
func (u user) may(t *testing.T, requests ...request) {
	t.Helper()
	for _, r := range requests {
		cluster.EventuallyContext(t, func(ctx context.Context) error { return u.do(ctx, r) })
	}
}

func (u user) mayNot(t *testing.T, words string, requests ...request) {
	t.Helper()
	for _, r := range requests {
		if err := u.refusal(t.Context(), r, words); err != nil {
			t.Error(err)
		}
	}
}

// home makes a namespace in which tenant and lead may do everything, and waits until hedgerow has done its part.
func home(t *testing.T, name string, set ...string) string {
	t.Helper()
	root.may(t, newNamespace(name, set...))
	grantAll(t, name)
	if len(set) > 0 {
		waitReady(t, name, "Reconciled")
	}
	return name
}

func grantAll(t *testing.T, name string) {
	t.Helper()
	root.may(t, roles.create(name, "name: all", `rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`),
		bindings.create(name, "name: all", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: all}\n"+
			"subjects: [{kind: User, name: tenant}, {kind: User, name: lead}]"))
	tenant.may(t, get(namespaceAt(name)))
}

func getNamespace(t *testing.T, name string) *corev1.Namespace {
	t.Helper()
	namespace, err := cluster.Client.CoreV1().Namespaces().Get(harness.Context(t), name, metav1.GetOptions{})
	harness.Must(t, err)
	return namespace
}

func waitReady(t *testing.T, name, reason string) {
	t.Helper()
	cluster.WaitCondition(t, name, labels.ConditionReady, reason)
}

func waitGone(t *testing.T, path string) {
	t.Helper()
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		if err := root.do(ctx, get(path)); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is not gone: %w", path, err)
		}
		return nil
	})
}

// finalize sends the Namespace, as edit leaves it, to the subresource that takes no patch.
func finalize(t *testing.T, name string, edit func(*corev1.Namespace)) request {
	t.Helper()
	namespace := getNamespace(t, name)
	namespace.ResourceVersion = ""
	edit(namespace)
	body, err := yaml.Marshal(namespace)
	harness.Must(t, err)
	return request{method: http.MethodPut, path: namespaceAt(name, "finalize"), body: string(body)}
}
