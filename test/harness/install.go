package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The addresses that the daemon discovers. They are only text in objects: nothing listens there or connects there.
const (
	APIServiceIP  = "10.96.0.1"  // port 443
	APIEndpointIP = "172.18.0.2" // port 6443
	DNSServiceIP  = "10.96.0.10" // port 53; its pods are k8s-app=kube-dns in kube-system
)

// seedObjects is what kubeadm and the endpoint reconciler would have written.
const seedObjects = `
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kubernetes, namespace: default, labels: {kubernetes.io/service-name: kubernetes}}
addressType: IPv4
endpoints: [{addresses: [` + APIEndpointIP + `], conditions: {ready: true}}]
ports: [{name: https, port: 6443, protocol: TCP}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns, kubernetes.io/name: CoreDNS}}
spec:
  clusterIP: ` + DNSServiceIP + `
  selector: {k8s-app: kube-dns}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
    - {name: metrics, port: 9153, protocol: TCP}
`

// CopyRights gives the manifests of components/copies, with the rule for some names of some core resources.
func CopyRights(resources []string, names ...string) string {
	return fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hedgerow-copies, labels: {app.kubernetes.io/name: hedgerow}}
rules: [{apiGroups: [""], resources: [%s], resourceNames: [%s], verbs: [list, watch, create, patch, update, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hedgerow-copies, labels: {app.kubernetes.io/name: hedgerow}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hedgerow-copies}
subjects: [{kind: ServiceAccount, name: %s, namespace: %s}]
---
`, strings.Join(resources, ", "), strings.Join(names, ", "), ServiceAccount, Namespace)
}

func (c *Cluster) seed(ctx context.Context) error {
	// The API server makes its own namespaces and Service in the background, after it is ready.
	if err := c.apiServer.await(ctx, "bootstrapped", func(ctx context.Context) error {
		_, serviceErr := c.Client.CoreV1().Services("default").Get(ctx, "kubernetes", metav1.GetOptions{})
		_, namespaceErr := c.Client.CoreV1().Namespaces().Get(ctx, "kube-system", metav1.GetOptions{})
		return errors.Join(serviceErr, namespaceErr)
	}); err != nil {
		return err
	}
	_, err := c.KubectlInput(ctx, seedObjects, "create", "--validate=false", "-f", "-")
	return err
}

func (c *Cluster) install(ctx context.Context) error {
	// Validation would have the API server build its OpenAPI schema. test/release installs with it.
	if _, err := c.Kubectl(ctx, "apply", "--validate=false", "-k", filepath.Join(c.Root, "manifests")); err != nil {
		return err
	}
	var err error
	if c.DaemonKubeconfig, err = c.KubeconfigFor(ctx, Namespace, ServiceAccount); err != nil {
		return err
	}
	// The authorizer learns of new bindings through a watch.
	return Poll(ctx, startTimeout,
		c.checkRight(authorizationv1.ResourceAttributes{Verb: "list", Resource: "namespaces"}, true))
}

func (c *Cluster) checkRight(right authorizationv1.ResourceAttributes, want bool) func(context.Context) error {
	return func(ctx context.Context) error {
		granted, err := c.DaemonMay(ctx, right)
		if err == nil && granted != want {
			return fmt.Errorf("%s may %s %s: %t, want %t", DaemonUser, right.Verb, right.Resource, granted, want)
		}
		return err
	}
}

// KubeconfigFor writes a kubeconfig with a token of an existing ServiceAccount, and returns its path.
func (c *Cluster) KubeconfigFor(ctx context.Context, namespace, account string) (string, error) {
	const month = int64(30 * 24 * 60 * 60) // A playground may be left running.
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(month)}}
	reply, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("request a token of %s/%s: %w", namespace, account, err)
	}
	path := c.path(namespace + "." + account + ".kubeconfig")
	return path, c.writeKubeconfig(path, reply.Status.Token)
}

// DaemonMay asks the API server whether the daemon's ServiceAccount has a right.
func (c *Cluster) DaemonMay(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: DaemonUser, ResourceAttributes: &right},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("review access: %w", err)
	}
	return review.Status.Allowed, nil
}
