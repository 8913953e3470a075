package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// bystander is a namespace that never opts in. It is also the mesh's control plane, with its templates.
	bystander = "istio-system"
	// theirs names an object of each kind, in each namespace, that is somebody else's; theirKey is their annotation.
	theirs   = "theirs"
	theirKey = "example.com/note"
	// broker names the pod that must stay covered.
	broker = "kafka-0"
	// typo is a label's value that no config knows.
	typo = "mistyped"
)

// homes lists the namespaces whose labels change.
func homes() []string {
	return []string{"home-0", "home-1", "home-2", "home-3", "home-4", "home-5", "home-6", "home-7"}
}

const configFormat = `version: 1
rollout: %s
profiles:
  default:
    quota: {secrets: %d}
    copy: [{kind: ConfigMap, name: ` + copied + `, from: ` + bystander + `}]
    namespaceAnnotations: {` + ownerKey + `: "${tenant}"}
    access: [{clusterRole: view, groups: ["${tenant}-viewers"]}]
  open: {network: {isolate: ingress, sameTenant: false}, namespaceLabels: {tier: open}}
tenants:
  "*": {budget: {requests.cpu: %dm}, maxNamespaces: %d}
  acme: {id: t-1, access: [{clusterRole: %s, groups: [acme-devs]}], budget: %s, maxNamespaces: none}
meshes:
  main: {namespace: istio-system, memberTraffic: %s}
  next: {namespace: istio-system, revision: next}
  alone: {namespace: istio-system, namespaceLabels: {` + serialKey + `: "%d"}}
messaging:
  events:
    brokers:
      - {name: %s, preset: kafka, podSelector: %s, remoteClients: app=orders, clients: [{podSelector: app=orders}]}
`

const (
	podFormat = `{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {name: %s}},
  spec: {containers: [{name: main, image: none}]}}`
	policyFormat = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy,
  metadata: {namespace: %s, name: %s, labels: %s},
  spec: {podSelector: %s, ingress: [{from: [{podSelector: {}}]}]}}`
)

// churn changes labels, the config and owned objects, as people and other controllers would.
type churn struct {
	*watcher
	random *rand.Rand
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// furnish makes a namespace, and an object of each kind that somebody else keeps in it.
func (w *watcher) furnish(ns string) {
	meta := fmt.Sprintf("metadata: {namespace: %s, name: %s}", ns, theirs)
	w.create(namespaces, object(w.t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+ns+`, labels: {cost: a}}}`))
	w.create(pods, object(w.t, fmt.Sprintf(podFormat, ns, theirs, theirs)))
	w.create(policies, object(w.t, fmt.Sprintf(policyFormat, ns, theirs, "{}", "{matchLabels: {name: theirs}}")))
	w.create(quotas, object(w.t, `{apiVersion: v1, kind: ResourceQuota, `+meta+`}`))
	w.create(configMaps, object(w.t, `{apiVersion: v1, kind: ConfigMap, `+meta+`}`))
	w.create(limits, object(w.t, `{apiVersion: v1, kind: LimitRange, `+meta+`}`))
	w.create(bindings, object(w.t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, `+meta+
		`, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}`))
}

// populate makes the cluster that the run starts from.
func (c *churn) populate() {
	for _, ns := range homes() {
		c.furnish(ns)
	}
	c.create(policies, object(c.t, fmt.Sprintf(policyFormat, bystander, "all", "{"+labels.MeshTemplate+": main}", "{}")))
	c.MustKubectlInput(c.t, harness.CopyRights([]string{"configmaps"}, copied), "create", "--validate=false", "-f", "-")
	c.create(configMaps, object(c.t,
		`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: `+bystander+`, name: `+copied+`}, data: {ca: first}}`))
	c.configure(layouts()[0], "name=kafka")
	for ns, tenant := range steady() {
		c.create(namespaces, object(c.t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+ns+`}}`))
		if c.label(ns, labels.Tenant, tenant); tenant == "" {
			c.label(ns, labels.Mesh, "alone")
		}
	}
	for _, ns := range homes() {
		c.label(ns, labels.Tenant, pick(c.random, "acme", "bolt"))
		c.label(ns, labels.Mesh, pick(c.random, "main", ""))
	}
	c.makeRoom()
	for _, ns := range homes()[:len(homes())/2] {
		c.startBroker(ns)
	}
}

// stir makes a few random changes.
func (c *churn) stir() {
	for range 4 {
		ns := pick(c.random, homes()...)
		c.work(pick(c.random, homes()...))
		switch draw := c.random.IntN(20); {
		case draw < 1:
			c.editSource()
		case draw < 4:
			c.label(ns, labels.Tenant, pick(c.random, "acme", "bolt"))
		case draw < 12:
			c.relabel(ns)
		case draw < 15:
			c.configure(pick(c.random, layouts()...),
				pick(c.random, "name=kafka", "name=kafka", "app=kafka", "[not, a, selector]"))
		default:
			c.tamper(ns)
		}
	}
}

// configure writes the next edition of the config.
func (c *churn) configure(rollout layout, selector string) (revision string) {
	serial := len(c.ledger.editions) + 1
	// Each budget binds, and the least is often below what is in use.
	amount, budget := pick[int64](c.random, 2000, 6000, 9000, noBudget), "none"
	if amount != noBudget {
		budget = fmt.Sprintf("{requests.cpu: %dm}", amount)
	}
	text := fmt.Sprintf(configFormat, rollout.section, serial, fixedBudget, maxNamespaces, pick(c.random, "edit", "view"),
		budget, pick(c.random, "all", "tenant"), serial, pick(c.random, "kafka", "renamed"), selector)
	c.ledger.editions[harness.Revision(text)] = edition{serial, rollout, amount}
	given := key{configMaps, harness.Namespace, "hedgerow-config"}
	_, err := c.patch(given, fmt.Sprintf("{data: {config.yaml: %q}}", text))
	harness.Must(c.t, err)
	return harness.Revision(text)
}

func (c *churn) relabel(ns string) {
	choice := pick(c.random,
		[]string{labels.Tenant, "acme", "bolt", ""},
		[]string{labels.Profile, "open", "adopt", typo, "", ""},
		[]string{labels.Mesh, "main", "next", typo, ""},
		[]string{labels.Messaging, "events", "events", typo, ""},
		[]string{labels.Notebooks, "true", typo, ""},
		[]string{labels.ClientPrefix + homes()[0], "true", ""})
	c.label(ns, choice[0], pick(c.random, choice[1:]...))
}

// label sets a label, or with no value removes it.
func (c *churn) label(ns, name, value string) {
	text := fmt.Sprintf("%q", value)
	if value == "" {
		text = "null"
	}
	_, err := c.patch(key{resource: namespaces, name: ns}, fmt.Sprintf(`{metadata: {labels: {%s: %s}}}`, name, text))
	harness.Must(c.t, err)
}

// tamper deletes or spoils an owned object. It makes its draws first, so that a seed does not depend on what stands.
func (c *churn) tamper(ns string) {
	resource := pick(c.random, policies, policies, policies, bindings, quotas, limits, configMaps)
	which, deletes := c.random.Int(), c.random.IntN(2) == 0
	patch := pick(c.random, `{metadata: {labels: null}}`, `{spec: {ingress: [{}]}}`, `{spec: {podSelector: null}}`)
	if resource == configMaps {
		patch = `{data: {ca: forged}}` // Without its labels, a copy is somebody else's.
	} else if resource != policies {
		patch = `{metadata: {labels: null}}`
	}
	list, err := c.resource(resource).Namespace(ns).List(c.t.Context(), metav1.ListOptions{})
	harness.Must(c.t, err)
	owned := slices.DeleteFunc(list.Items, func(obj unstructured.Unstructured) bool { return obj.GetName() == theirs })
	// While one fence takes over from another, no precondition could keep the daemon from deleting the old one just
	// after the test has deleted the new.
	fences := slices.DeleteFunc(slices.Clone(owned), func(obj unstructured.Unstructured) bool { return !isFence(&obj) })
	if len(fences) > 1 {
		owned = slices.DeleteFunc(owned, func(obj unstructured.Unstructured) bool { return isFence(&obj) })
	}
	if len(owned) == 0 {
		return
	}
	victim := &owned[which%len(owned)]
	if deletes {
		err = c.remove(resource, victim)
	} else {
		_, err = c.patch(keyOf(resource, victim), patch)
	}
	if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		harness.Must(c.t, err)
	}
}

func isFence(policy metav1.Object) bool {
	return strings.HasPrefix(policy.GetName(), "hedgerow-messaging-") && policy.GetName() != "hedgerow-messaging-clients"
}

// mend takes back the mistakes in labels that rightly keep a cluster from converging.
func (c *churn) mend() {
	c.makeRoom()
	for _, ns := range homes() {
		for name, value := range c.state[key{resource: namespaces, name: ns}].GetLabels() {
			if value == typo {
				c.label(ns, name, "")
			}
		}
		if c.state[key{pods, ns, broker}] != nil || ns == homes()[0] {
			c.label(ns, labels.Messaging, "events")
		}
	}
}

// moveBrokers stops some brokers and starts others. It is for a cluster at rest: a pod that starts while its fence is
// being deleted was not "already running". None starts where there is no fence, since what covered it there would do so
// by accident.
func (c *churn) moveBrokers() {
	c.check()
	for _, ns := range homes() {
		switch pod, moves := c.state[key{pods, ns, broker}], c.random.IntN(3) == 0; {
		case moves && pod != nil:
			harness.Must(c.t, c.remove(pods, pod))
		case moves && c.state[key{resource: namespaces, name: ns}].GetLabels()[labels.Messaging] != "":
			c.startBroker(ns)
		}
	}
}

// startBroker does nothing in a namespace whose quota has no room.
func (c *churn) startBroker(ns string) {
	if err := c.tryCreate(pods, object(c.t, fmt.Sprintf(podFormat, ns, broker, "kafka"))); !apierrors.IsForbidden(err) {
		harness.Must(c.t, err)
	}
}
