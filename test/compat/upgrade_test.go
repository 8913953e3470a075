package compat

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	everywhere = "Every cluster"
	detected   = "A detected platform"
	nameserver = "10.0.0.53"
)

// setting is a cluster in which a fixture is upgraded. What it adds meant nothing to the fixture's release, which would
// therefore have left the same objects there.
type setting struct {
	// where holds the first cells of the page's rows that apply here, beside everywhere.
	where      []string
	objects    string
	resolvConf string
	// label, as key=value, is put on the namespaces of a tenant's broker and of a notebook.
	label    string
	ipv4Only bool
}

func (s setting) has(where string) bool {
	return where == everywhere || slices.Contains(s.where, where)
}

func settings(release string) []setting {
	daemonSet := func(name string) string {
		return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: kube-system}, spec: {selector: {matchLabels:
  {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}
`, name)
	}
	cilium := kind{apiVersion: "cilium.io/v2", name: "CiliumNetworkPolicy"}
	return map[string][]setting{"v0.1.0": {
		{where: []string{"GKE's metadata server", detected}, objects: daemonSet("gke-metadata-server")},
		{
			where:   []string{"EKS Pod Identity", "AWS VPC CNI", detected},
			objects: daemonSet("eks-pod-identity-agent") + daemonSet("aws-node"),
		},
		{where: []string{"Azure NPM", detected}, objects: daemonSet("azure-npm"), ipv4Only: true},
		{where: []string{"Cilium", detected}, objects: cilium.definition()},
		{where: []string{"Your own ambient label"}, label: "istio.io/dataplane-mode=ambient"},
		{
			where:      []string{"Your own injection label", "A daemon in a pod"},
			label:      "istio-injection=enabled",
			resolvConf: "nameserver " + nameserver,
		},
	}}[release]
}

// upgradesAsListed upgrades the cluster in each setting and undoes that, and then upgrades it as it is.
func (c *cluster) upgradesAsListed(release string) {
	n, stored := readNotes(c.t, release), c.contents()
	for _, s := range settings(release) {
		c.t.Run(s.where[0], func(t *testing.T) {
			c := c.in(t)
			defer c.goBackTo(stored)
			if s.objects != "" {
				c.MustKubectlInput(c.t, s.objects, "create", "--validate=false", "-f", "-")
				defer c.MustKubectlInput(c.t, s.objects, "delete", "-f", "-")
			}
			if s.label != "" {
				c.MustKubectl(c.t, "label", "namespace", "bus", "ada", s.label)
			}
			c.upgrade(s, n.in(s))
		})
	}
	c.upgrade(setting{}, n.in(setting{}))
}

// contents gives every object, by its kind, namespace and name.
func (c *cluster) contents() map[string]unstructured.Unstructured {
	all := map[string]unstructured.Unstructured{}
	for _, k := range c.kinds {
		for _, obj := range c.list(k.name) {
			all[path.Join(k.name, obj.GetNamespace(), obj.GetName())] = obj
		}
	}
	return all
}

func (c *cluster) goBackTo(stored map[string]unstructured.Unstructured) {
	now := c.contents()
	for key, obj := range now {
		if _, existed := stored[key]; !existed {
			c.remove(obj.GetKind(), obj.GetNamespace(), obj.GetName())
		}
	}
	for key, was := range stored {
		if obj := now[key]; was.GetResourceVersion() != obj.GetResourceVersion() {
			stored[key] = *c.put(&was)
		}
	}
}

// upgrade runs today's daemon over the cluster once, and checks each write against the notes.
func (c *cluster) upgrade(s setting, n notes) {
	resolvConf := filepath.Join(c.t.TempDir(), "resolv.conf")
	writeFile(c.t, resolvConf, s.resolvConf)
	policies, err := c.Client.NetworkingV1().NetworkPolicies("").List(c.t.Context(), metav1.ListOptions{})
	harness.Must(c.t, err)
	h := history{before: policies.Items, namespaces: c.namespaces(), ipv4Only: s.ipv4Only}
	writes := c.writesOfOnePass("--resolv-conf", resolvConf)
	h.writes = c.policyWritesSince(policies.ResourceVersion)

	for _, r := range n.rewrites {
		if !slices.ContainsFunc(writes, r.covers) {
			c.t.Errorf("%s lists %s %s for %q, but it was not written", notesPage, r.kind, r.pattern, r.where)
		}
	}
	for _, write := range writes {
		if !slices.ContainsFunc(n.rewrites, func(r rewrite) bool { return r.covers(write) }) {
			c.t.Errorf("%s does not list this write: %s", notesPage, write)
		}
	}
	h.wantOnly(c.t, n.openings)
}

func (r rewrite) covers(write harness.Request) bool {
	matched, _ := path.Match(r.pattern, write.Name) // A bad pattern matches nothing, and so is reported.
	return matched && (kind{name: r.kind}).resource().Resource == write.Resource
}
