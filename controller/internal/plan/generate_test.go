package plan_test

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// The properties are about this namespace. Nothing that is drawn ever names the namespace stranger, or gives a broker
// a client without the label app=client.
const here = "here"

func pick(t *rapid.T, what string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, what)
}

func drawConfig(t *rapid.T) string {
	network := func() string {
		return fmt.Sprintf("{isolate: %s, sameTenant: %s, sameNamespace: %s, ingress: [%s], egress: [%s]}",
			pick(t, "isolate", "both", "both", "ingress", "none"), pick(t, "sameTenant", "true", "false"),
			pick(t, "sameNamespace", "true", "true", "false"),
			pick(t, "ingress", "{namespace: gateway}", "{namespace: gateway, to: app=web, ports: [80]}",
				"{namespace: gateway, to: name=kafka}", "{cidrs: [10.1.0.0/16], to: '!role'}",
				"{apiServer: true, ports: [9443]}", "{cidrs: ['fd00::/8']}"),
			pick(t, "egress", "{cidrs: [10.1.0.0/16]}", "{namespace: gateway, ports: [443]}"))
	}
	mesh := func(namespace string) string {
		return fmt.Sprintf("{namespace: %s, enabled: %s, mode: %s, networkMode: %s, memberTraffic: %s%s}", namespace,
			pick(t, "enabled", "true", "true", "false"), pick(t, "mode", "sidecar", "ambient", "none"),
			pick(t, "networkMode", "policy", "policy", "none"), pick(t, "memberTraffic", "all", "tenant"),
			pick(t, "more", "", ", revision: r2", ", ingress: [{namespace: gateway, to: role}]", ", controlPlane: absent",
				", networkAttachment: cni"))
	}
	stack := func() string {
		brokers := fmt.Sprintf("{name: %s, preset: kafka, podSelector: '%s', clients: [{podSelector: app=client}]}",
			pick(t, "broker", "one", "two"), pick(t, "selector", "name=kafka", "name in (kafka,zk)", "name=zk", "name"))
		return fmt.Sprintf("{brokers: [%s%s]%s}", brokers,
			pick(t, "second", "", ", {name: cache, preset: redis, podSelector: role}"),
			pick(t, "more", "", ", untrusted: guest"))
	}
	entry := func() string {
		pods := pick(t, "pods", "{}", "app=web", "name=kafka", "role")
		return pick(t, "entry",
			"{from: {namespace: here, podSelector: app=client}, to: {namespace: here, podSelector: "+pods+"}, ports: 80}",
			"{from: {namespace: gateway}, to: {tenant: a, podSelector: "+pick(t, "unprotected", "{}", "app=web")+"}}",
			"{from: {tenant: b, podSelector: "+pods+"}, to: {namespace: gateway}, ports: 8080}",
			"{from: {namespace: here, podSelector: "+pods+"}, to: {domains: example.com}}")
	}
	return strings.Join([]string{
		"version: 1",
		"cluster: {platform: " + pick(t, "platform", "auto", "cilium", "azure-npm", "aws-vpc-cni", "openshift") + "}",
		"profiles: {p: {network: " + network() + ", namespaceLabels: {example.com/colour: red}}}",
		"tenants: {a: {id: t-1, access: {clusterRole: edit, groups: a}, network: " + network() + "}, b: {profile: p}}",
		"meshes: {m1: " + mesh("plane1") + ", m2: " + mesh("plane2") + "}",
		"messaging: {s1: " + stack() + ", s2: " + stack() + "}",
		"notebooks: {preset: " + pick(t, "preset", "kubeflow", "odh") + "}",
		"connections: {allow: [" + pick(t, "entries", "", entry(), entry()+", "+entry()) + "]}",
	}, "\n")
}

// drawWorld gives the namespace here, with nothing asked of it, among peers of each sort.
func drawWorld(t *rapid.T) *world {
	w := newWorld(t, drawConfig(t))
	w.label(here, pick(t, "colour", "example.com/colour-", "example.com/colour=blue"))
	w.label("sibling", "tenant=a")
	w.label("member", labels.MemberOf+"=m1")
	w.label("remote", labels.ClientPrefix+here+"=true")
	w.label("stranger", "tenant=z")
	for _, name := range []string{"gateway", "plane1", "plane2", "kubeflow", "opendatahub"} {
		w.label(name)
	}
	w.label("squad", "team=t", "space=team")
	w.add(team.PodSetting, `{metadata: {namespace: squad, name: gpu}, data: {desc: GPU}}`)
	return w
}

// disturb makes one change of those that people make.
func disturb(t *rapid.T, w *world) {
	switch pick(t, "change", "label", "label", "label", "config", "pod", "template", "notebook", "drop") {
	case "label":
		for range rapid.IntRange(1, 4).Draw(t, "labels") {
			w.label(here, strings.Fields(pick(t, "label",
				"tenant=a", "tenant=b", "tenant=c", "tenant-", "profile=p", "profile=adopt", "profile=typo", "profile-",
				"mesh=m1", "mesh=m2", "mesh=typo", "mesh-", "messaging=s1", "messaging=s2", "messaging=typo", "messaging-",
				"notebooks=true", "notebooks=maybe", "notebooks-", "team=t space=user", "team- space-", "unknown=x", "unknown-",
				labels.ClientPrefix+here+"=true", labels.ClientPrefix+here+"-"))...)
		}
	case "config":
		w.configure(drawConfig(t))
	case "pod":
		set := rapid.SampledFrom(podLabels()).Draw(t, "pod")
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: here, Name: pick(t, "name", "p1", "p2"), Labels: set}}
		w.putOrRemove(t, resource.RefTo(resource.Pod, pod), func() { w.Put(resource.Pod, pod) })
	case "template":
		mesh := pick(t, "mesh", "1", "2")
		ref := resource.Ref{Kind: resource.NetworkPolicy, Namespace: "plane" + mesh, Name: pick(t, "name", "x", "y")}
		w.putOrRemove(t, ref, func() {
			w.add(ref.Kind, fmt.Sprintf(`{metadata: {namespace: %s, name: %s, labels: {%s: m%s}},
				spec: {podSelector: {matchLabels: {%s}}, ingress: [{from: [{namespaceSelector: {matchLabels: {%s: gateway}}}]}]}}`,
				ref.Namespace, ref.Name, labels.MeshTemplate, mesh, pick(t, "pods", "", "app: web", "name: kafka"),
				corev1.LabelMetadataName))
		})
	case "notebook":
		w.putOrRemove(t, resource.Ref{Kind: notebook.Kind, Namespace: here, Name: "n1"}, func() {
			w.add(notebook.Kind, fmt.Sprintf(`{kind: Notebook, metadata: {namespace: here, name: n1, annotations: {%s: "%s"}}}`,
				"opendatahub.io/service-mesh", pick(t, "meshed", "true", "false")))
		})
	case "drop":
		w.annotate(here, labels.Drop, pick(t, "drop", "", "", "messaging", "notebooks"))
	}
}

func (w *world) putOrRemove(t *rapid.T, ref resource.Ref, put func()) {
	if rapid.IntRange(0, 3).Draw(t, "remove") == 0 {
		w.Remove(ref)
	} else {
		put()
	}
}

// tamper edits, deletes or forges one of hedgerow's policies, as a tenant might.
func tamper(t *rapid.T, w *world) {
	policies := w.List(model.Query{Kind: resource.NetworkPolicy, Scope: here})
	if len(policies) == 0 {
		return
	}
	policy := rapid.SampledFrom(policies).Draw(t, "policy").(*networkingv1.NetworkPolicy).DeepCopy()
	switch pick(t, "tampering", "delete", "reselect", "open", "forge") {
	case "delete":
		w.Remove(resource.RefTo(resource.NetworkPolicy, policy))
		return
	case "reselect":
		policy.Spec.PodSelector = metav1.LabelSelector{MatchLabels: rapid.SampledFrom(podLabels()).Draw(t, "pods")}
	case "open":
		policy.Spec.Ingress = []model.IngressRule{{}}
	case "forge":
		policy.Name, policy.Spec.Ingress = "hedgerow-messaging-forged", []model.IngressRule{{}}
	}
	w.Put(resource.NetworkPolicy, policy)
}

// stumble converges the namespace with one sort of write refused, and then without.
func stumble(t *rapid.T, w *world) {
	if refused := pick(t, "refused", "", "", "tenant-ingress", "tenant-egress", "mesh-", "messaging-", "notebooks",
		"Namespace", "delete", "create", "update"); refused != "" {
		w.refuse = named(refused)
		w.converge(here)
		w.refuse = nil
	}
	if outcome := w.converge(here); len(outcome.Failed) > 0 {
		t.Fatalf("did not converge: %v", outcome.Failed)
	}
}

// podLabels gives every combination of the labels that anything drawn selects by.
func podLabels() []map[string]string {
	sets := []map[string]string{{}}
	for _, choices := range [][]k8slabels.Set{
		{{"name": "kafka"}, {"name": "zk"}}, {{"app": "web"}}, {{"role": "x"}}, {{"notebook-name": "n1"}},
	} {
		for _, set := range sets {
			for _, choice := range choices {
				sets = append(sets, k8slabels.Merge(set, choice))
			}
		}
	}
	return sets
}

func podIn(namespace string, set map[string]string) reach.Endpoint {
	return reach.Endpoint{Namespace: namespace, Labels: set}
}

func farEnds() []reach.Endpoint {
	ends := []reach.Endpoint{
		podIn(here, map[string]string{"app": "client"}), podIn(here, map[string]string{"name": "kafka"}),
		podIn("plane1", map[string]string{"app": "istiod"}),
	}
	for _, namespace := range []string{here, "sibling", "member", "remote", "stranger", "gateway", "plane2", "kubeflow"} {
		ends = append(ends, podIn(namespace, nil))
	}
	for _, ip := range []string{"10.1.2.3", "9.9.9.9", "169.254.7.127"} {
		ends = append(ends, reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(ip)}})
	}
	return ends
}

// network gives the policies here, as they stand.
func (w *world) network() *reach.Network {
	var namespaces []*corev1.Namespace
	for _, obj := range w.All(resource.Namespace) {
		namespaces = append(namespaces, obj.(*corev1.Namespace))
	}
	var policies []*networkingv1.NetworkPolicy
	for _, obj := range w.List(model.Query{Kind: resource.NetworkPolicy, Scope: here}) {
		policies = append(policies, obj.(*networkingv1.NetworkPolicy))
	}
	return reach.New(namespaces, policies)
}
