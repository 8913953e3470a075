package guard

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/labels"
)

func TestTenantCannotRelabel(t *testing.T) {
	ns := home(t, "relabel", "hedgerow.dev/tenant=acme", "hedgerow.dev/profile=large", "hedgerow.dev/mesh=main",
		"hedgerow.dev/messaging=events", "hedgerow.dev/notebooks=true", "client.hedgerow.dev/old=false")
	for change, words := range map[string]string{
		"hedgerow.dev/tenant-":                            manage,
		"hedgerow.dev/tenant=":                            manage,
		"hedgerow.dev/tenant=other":                       manage,
		"hedgerow.dev/messaging-":                         manage,
		"hedgerow.dev/messaging=other":                    manage,
		"hedgerow.dev/notebooks=false":                    manage,
		"hedgerow.dev/notebooks-":                         manage,
		"hedgerow.dev/space=team":                         manage,
		"hedgerow.dev/mesh-revision=canary":               manage,
		"hedgerow.dev/member-of=other":                    manage,
		"hedgerow.dev/member-of-":                         manage,
		"hedgerow.dev/tenant-id=t-2":                      manage,
		"hedgerow.dev/unknown=holds-removals":             manage,
		"sub.hedgerow.dev/unknown=holds-removals":         manage,
		"istio-injection-":                                manage,
		"cost-centre=other":                               manage,
		"pod-security.kubernetes.io/enforce=privileged":   manage,
		"pod-security.kubernetes.io/enforce-version=v1.0": manage,
		"hedgerow.dev/profile=adopt":                      use("profiles", "adopt"),
		"hedgerow.dev/profile-":                           use("profiles", "large"),
		"hedgerow.dev/mesh=another":                       use("meshes", "another"),
		"hedgerow.dev/mesh-":                              use("meshes", "main"),
		"hedgerow.dev/team=vision":                        use("teams", "vision"),
		"client.hedgerow.dev/bank=true":                   use("brokers", "bank"),
		"client.hedgerow.dev/old=true":                    use("brokers", "old"),
	} {
		tenant.mayNot(t, words, label(namespaceAt(ns), change), label(namespaceAt(ns, "status"), change),
			finalize(t, ns, func(namespace *corev1.Namespace) {
				if key, value, sets := strings.Cut(change, "="); sets {
					namespace.Labels[key] = value
				} else {
					delete(namespace.Labels, strings.TrimSuffix(key, "-"))
				}
			}))
	}
	tenant.mayNot(t, manage, patch(namespaceAt(ns), "metadata: {labels: null}"))
	tenant.may(t, label(namespaceAt(ns), "colour=green", "nothedgerow.dev/tenant=x"), label(namespaceAt(ns), "colour-"))
	platformAdmin.may(t, label(namespaceAt(ns), "hedgerow.dev/tenant=other", "hedgerow.dev/messaging-"))
}

func TestTenantCannotJoin(t *testing.T) {
	ns := namespaceAt(home(t, "join"))
	tenant.mayNot(t, use("tenants", "acme"), label(ns, "hedgerow.dev/tenant=acme"))
	tenant.mayNot(t, use("messagingstacks", "events"), label(ns, "hedgerow.dev/messaging=events"))
	tenant.mayNot(t, manage, label(ns, "hedgerow.dev/member-of=main"), label(ns, "hedgerow.dev/tenant-id=t-1"))
	tenant.may(t, label(ns, "pod-security.kubernetes.io/enforce=restricted", "istio-injection=enabled"))
}

func TestAmbientModeBesideAFenceNeedsManage(t *testing.T) {
	const mode, events = "istio.io/dataplane-mode", "hedgerow.dev/messaging=events"
	const ambient = mode + "=ambient"
	brokers := home(t, "brokers", events)
	for _, ns := range []string{brokers, home(t, "workbench", "hedgerow.dev/notebooks=true")} {
		tenant.mayNot(t, mode, label(namespaceAt(ns), ambient), label(namespaceAt(ns, "status"), ambient))
	}
	// The fence outlasts its label, since its pod runs.
	root.may(t, pods.create(brokers, "name: kafka, labels: {app: kafka}", plainPod))
	platformAdmin.may(t, label(namespaceAt(brokers), ambient, "hedgerow.dev/messaging-"))
	tenant.mayNot(t, mode, label(namespaceAt(brokers), mode+"-"))

	unfenced := namespaceAt(home(t, "unfenced", "hedgerow.dev/tenant=acme", "hedgerow.dev/notebooks=false"))
	tenant.may(t, label(unfenced, ambient))
	lead.mayNot(t, mode, newNamespace("both", events, ambient), label(unfenced, events))
	tenant.may(t, label(unfenced, mode+"-"))
	lead.may(t, label(unfenced, events))

	// A mesh that the lead may use is the config's choice of mode.
	lead.may(t, label(namespaceAt(home(t, "meshed", "hedgerow.dev/mesh=tunnelled")), events))
}

func TestTenantCannotPoseAsOpenShiftsRouter(t *testing.T) {
	ns := namespaceAt(home(t, "router"))
	for _, group := range []string{
		"policy-group.network.openshift.io/ingress=", "policy-group.network.openshift.io/host-network=",
		"network.openshift.io/policy-group=monitoring",
	} {
		tenant.mayNot(t, manage, label(ns, group))
		lead.mayNot(t, manage, newNamespace("openshift-mine", group))
		operator.mayNot(t, manage, newNamespace("ingress", group))
		operator.may(t, newNamespace("openshift-ingress", group).dry())
		platformAdmin.may(t, label(ns, group))
	}
}

func TestTenantCannotForge(t *testing.T) {
	ns := home(t, "forge", "hedgerow.dev/tenant=acme")
	for _, change := range []string{
		"hedgerow.dev/paused=true", "hedgerow.dev/open-until=2030-01-01T00:00:00Z", "hedgerow.dev/drop=messaging",
		"hedgerow.dev/applied={}", "hedgerow.dev/applied-",
	} {
		tenant.mayNot(t, manage, annotate(namespaceAt(ns), change), annotate(namespaceAt(ns, "status"), change))
	}
	conditions := func(edit func([]corev1.NamespaceCondition) []corev1.NamespaceCondition) request {
		r := finalize(t, ns, func(n *corev1.Namespace) { n.Status.Conditions = edit(n.Status.Conditions) })
		r.path = namespaceAt(ns, "status")
		return r
	}
	add := func(name corev1.NamespaceConditionType) request {
		return conditions(func(all []corev1.NamespaceCondition) []corev1.NamespaceCondition {
			return append(all, corev1.NamespaceCondition{Type: name, Status: corev1.ConditionFalse, Reason: "Excluded"})
		})
	}
	tenant.mayNot(t, "the condition hedgerow.dev/", add(labels.ConditionReady), add(labels.ConditionWarning),
		patch(namespaceAt(ns, "status"), "status: {conditions: null}"),
		conditions(func(all []corev1.NamespaceCondition) []corev1.NamespaceCondition {
			all[0].Message = "tenant, messaging"
			return all
		}))
	tenant.mayNot(t, manage,
		finalize(t, ns, func(n *corev1.Namespace) { n.Annotations[labels.Paused] = "true" }),
		finalize(t, ns, func(n *corev1.Namespace) { n.Spec.Finalizers = nil }))
	tenant.may(t, annotate(namespaceAt(ns), "contact=shop"), add("example.com/Audited"))
}

func TestTeamLead(t *testing.T) {
	const acme = "hedgerow.dev/tenant=acme"
	lead.may(t, newNamespace("led", acme, "hedgerow.dev/profile=large", "hedgerow.dev/mesh=main"))
	waitReady(t, "led", "Reconciled")
	lead.mayNot(t, use("tenants", "other"), newNamespace("refused", "hedgerow.dev/tenant=other"))
	lead.mayNot(t, use("profiles", "adopt"), newNamespace("refused", acme, "hedgerow.dev/profile=adopt"))
	lead.mayNot(t, manage, newNamespace("refused", acme, "hedgerow.dev/member-of=main"))
	if err := lead.do(t.Context(), label(namespaceAt("default"), acme)); !apierrors.IsForbidden(err) {
		t.Errorf("a lead's claim on someone else's namespace gave %v", err)
	}

	// The level was there before hedgerow wanted it, and so is not on record.
	ns := namespaceAt(home(t, "own", acme, "pod-security.kubernetes.io/enforce=baseline"))
	lead.may(t, label(ns, "hedgerow.dev/mesh=main", "hedgerow.dev/messaging=events", "hedgerow.dev/team=vision"),
		label(ns, "hedgerow.dev/mesh-", "hedgerow.dev/team-"))
	lead.mayNot(t, manage, label(ns, "hedgerow.dev/tenant-"), label(ns, "hedgerow.dev/messaging-"),
		label(ns, "pod-security.kubernetes.io/enforce-"))
}

func TestEachRightIsCheckedUpToTheCap(t *testing.T) {
	var clients []string
	for i := range 11 {
		clients = append(clients, fmt.Sprintf("%sb%d=true", labels.ClientPrefix, i))
	}
	lead.may(t, newNamespace("many", clients[:10]...).dry())
	lead.mayNot(t, "at most 10", newNamespace("many", clients...))
	platformAdmin.may(t, newNamespace("many", clients...).dry())
	for i := range 10 {
		// The name sorts into the place of the one that it replaces.
		forbidden := fmt.Sprintf("b%d-x", i)
		set := append([]string{labels.ClientPrefix + forbidden + "=true"}, clients[:i]...)
		lead.mayNot(t, use("brokers", forbidden), newNamespace("many", append(set, clients[i+1:10]...)...))
	}
}
