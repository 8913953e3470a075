package controller

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/clientcmd"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// toy is a feature that nothing else knows of. It has a label, a policy and a built-in kind of its own, and a custom
// kind for as long as the config has a tenant "toys", whose id names that kind's API group.
type toy struct{}

const toyName labels.Feature = "toy"

var disruptionBudget = resource.Typed[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, "poddisruptionbudgets",
	resource.Descriptor{Ownership: resource.ByName, Phase: resource.PhaseSupport, Hooks: &resource.Hooks{
		Content: func(obj resource.Object) resource.Content { return &obj.(*policyv1.PodDisruptionBudget).Spec },
	}})

func kite(entry *config.Tenant) resource.Kind {
	return resource.Custom(entry.ID, "v1", "Kite", "kites",
		resource.Descriptor{Ownership: resource.ByLabel, Phase: resource.PhaseSupport})
}

func (toy) Info() feature.Info {
	return feature.Info{Name: toyName, Label: labels.Prefix + "toy", Kinds: []resource.Kind{disruptionBudget}}
}

func (toy) Watches(cfg *config.Config) []resource.Ref {
	if entry := cfg.Tenants["toys"]; entry != nil {
		return []resource.Ref{{Kind: kite(entry)}}
	}
	return nil
}

func (toy) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{}
	if !slices.Contains(in.Requested, toyName) {
		return d
	}
	d.Summary, d.Walled = "a toy", true
	d.Policies = []netpol.Policy{{Name: resource.Name(toyName), Direction: model.Ingress}}
	d.Own(disruptionBudget, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: resource.Name(toyName)},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1))},
	})
	if entry := in.Config.Tenant("toys"); entry != nil && d.Needs(in, kite(entry), "the toy") {
		object := kite(entry).New().(*unstructured.Unstructured)
		object.SetName("kite")
		object.Object["profile"] = entry.Profile
		d.Own(kite(entry), object)
	}
	return d
}

// toySetUp is what a cluster needs beside the shipped manifests: the custom kind, and the rights on both kinds.
const toySetUp = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.toys.example}
spec:
  group: toys.example
  scope: Namespaced
  names: {kind: Kite, plural: kites}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {profile: {type: string}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: toy}
rules:
- apiGroups: [policy, toys.example]
  resources: [poddisruptionbudgets, kites]
  verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: toy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: toy}
subjects: [{kind: ServiceAccount, namespace: hedgerow-system, name: hedgerow}]
`

func TestAFeatureIsOnePackageAndOneLine(t *testing.T) {
	c := harness.StartFor(t, harness.Options{NoControllerManager: true})
	c.MustKubectlInput(t, toySetUp, "apply", "-f", "-")
	c.WaitRight(t, authorizationv1.ResourceAttributes{Verb: "list", Group: "toys.example", Resource: "kites"}, true)
	runDaemon(t, c, feature.NewSet(append(slices.Clone(all.Features.List), toy{})...))
	shows := func(want, template string, what ...string) {
		t.Helper()
		c.EventuallyContext(t, func(ctx context.Context) error {
			got, err := c.Kubectl(ctx, append([]string{"get", "-n", "shop", "-o", "jsonpath=" + template}, what...)...)
			if got = strings.TrimSpace(got); err == nil && got != want {
				err = fmt.Errorf("%s has %q in %s, want %q", what, got, template, want)
			}
			return err
		})
	}
	const conditions = `{range .status.conditions[*]}{.reason}: {.message}. {end}`

	c.MustKubectl(t, "create", "namespace", "shop")
	c.MustKubectl(t, "label", "namespace", "shop", "hedgerow.dev/toy=true", "hedgerow.dev/notebooks=true")
	shows("Reconciled: notebooks; a toy. Reconciled: notebooks, toy.", conditions, "namespace/shop")
	// Its policy leaves the notebooks to their fence.
	shows("notebook-name DoesNotExist", "{.spec.podSelector.matchExpressions[0]['key','operator']}", "netpol/hedgerow-toy")

	c.MustKubectl(t, "patch", "-n", "shop", "pdb/hedgerow-toy", "--type=merge", "-p", `{"spec": {"maxUnavailable": 9}}`)
	shows("1", "{.spec.maxUnavailable}", "pdb/hedgerow-toy")
	shows("Warning", "{.items[*].type}", "events", "--field-selector=reason=DriftRepaired")

	// The config brings a kind, and an edit of what the toy read reaches its namespace.
	for _, profile := range []string{"default", "adopt"} {
		c.SetConfig(t, "{version: 1, tenants: {toys: {id: toys.example, profile: "+profile+"}}}")
		shows(profile, "{.items[*].profile}", "kites")
	}

	c.MustKubectl(t, "label", "namespace", harness.Namespace, "hedgerow.dev/toy=true")
	shows("Excluded", "{.status.conditions[*].reason}", "namespace/"+harness.Namespace)

	c.MustKubectl(t, "label", "namespace", "shop", "hedgerow.dev/toy-", "hedgerow.dev/notebooks-")
	shows("", "{.items[*].metadata.name}", "netpol,pdb,kites")
	shows("", conditions, "namespace/shop")
}

// runDaemon runs one in this process, with the shipped account, until the test ends.
func runDaemon(t *testing.T, c *harness.Cluster, features *feature.Set) {
	t.Helper()
	account, err := clientcmd.BuildConfigFromFlags("", c.DaemonKubeconfig)
	harness.Must(t, err)
	log := logrus.New()
	log.SetOutput(io.Discard)
	ended := make(chan error)
	go func() { ended <- run(t.Context(), account, Options{Log: log}, features) }()
	t.Cleanup(func() { harness.Must(t, <-ended) })
}
