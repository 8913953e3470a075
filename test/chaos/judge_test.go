package chaos

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// state is the cluster at one revision.
type state map[key]*unstructured.Unstructured

func (s state) apply(w write) {
	if s[w.key] = w.object; w.deleted {
		delete(s, w.key)
	}
}

// judge applies a daemon's write, and says what is wrong with it.
func (s state) judge(w write) error {
	home := w.namespace
	if w.resource == namespaces {
		home = w.name
	}
	before, covered := s[w.key], s[key{pods, home, broker}] != nil && s.exposure(home) == nil
	s.apply(w)
	if err := trespass(before, w); err != nil {
		return err
	}
	if err := s.exposure(home); covered && err != nil {
		return fmt.Errorf("it uncovers a running broker: %w\nThe record is %s\nThe spec is %v (deleted: %v)", err,
			s[key{resource: namespaces, name: home}].GetAnnotations()[labels.Applied], w.object.Object["spec"], w.deleted)
	}
	return nil
}

// exposure names a stranger who reaches the broker's pod in a namespace. No config of the test admits any of them.
func (s state) exposure(home string) error {
	var spaces []*corev1.Namespace
	var walls []*networkingv1.NetworkPolicy
	strangers := []reach.Endpoint{{IPs: []netip.Addr{netip.MustParseAddr("203.0.113.7")}}}
	for k, obj := range s {
		switch {
		case k.resource == namespaces:
			spaces = append(spaces, typed[corev1.Namespace](obj))
			strangers = append(strangers, reach.Endpoint{Namespace: k.name, Labels: map[string]string{"app": "web"}})
		case k.resource == policies && k.namespace == home:
			walls = append(walls, typed[networkingv1.NetworkPolicy](obj))
		}
	}
	network := reach.New(spaces, walls)
	pod := reach.Endpoint{Namespace: home, Labels: map[string]string{"name": "kafka"}}
	for _, stranger := range strangers {
		if open := network.IngressPorts(stranger, pod); !open.IsEmpty() {
			return fmt.Errorf("a stranger in %q reaches it on %s", stranger.Namespace, open)
		}
	}
	return nil
}

// trespass says what of somebody else's a write touches.
func trespass(before *unstructured.Unstructured, w write) error {
	switch {
	case w.resource == configMaps && !mayWrite(w.key),
		w.resource != namespaces && w.resource != configMaps && !strings.HasPrefix(w.name, "hedgerow-"),
		w.resource == namespaces && (before == nil || w.deleted || !strings.HasPrefix(w.name, "home-")):
		return errors.New("the object is somebody else's")
	case before == nil, w.name == copied: // A copy has the annotations of its source.
		return nil
	case before.GetAnnotations()[theirKey] != w.object.GetAnnotations()[theirKey],
		before.GetAnnotations()[ballastKey] != w.object.GetAnnotations()[ballastKey]:
		return errors.New("it changes an annotation that is somebody else's")
	case w.resource == namespaces && !maps.Equal(theirLabels(before), theirLabels(w.object)):
		return fmt.Errorf("it changes others' labels from %v to %v", theirLabels(before), theirLabels(w.object))
	}
	return nil
}

// mayWrite reports whether a ConfigMap is the daemon's.
func mayWrite(k key) bool {
	return k == stateKey() || k.isLedger() || k.namespace == harness.Namespace && isArchived(k.name) ||
		k.name == copied && k != sourceKey()
}

func theirLabels(namespace *unstructured.Unstructured) map[string]string {
	set := namespace.GetLabels()
	delete(set, stampKey) // The webhook sets it within the daemon's own writes.
	for _, owned := range []string{
		labels.MemberOf, labels.TenantID, "istio-injection", "istio.io/rev", "tier", serialKey,
	} {
		delete(set, owned)
	}
	return set
}

func typed[T any](obj *unstructured.Unstructured) *T {
	converted := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, converted); err != nil {
		panic(err) // It came from the API server.
	}
	return converted
}

func object(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	harness.Must(t, yaml.Unmarshal([]byte(manifest), &obj.Object))
	return obj
}

// A run with no finding means something only if the judge can find.
func TestJudge(t *testing.T) {
	const (
		fence = `{metadata: {namespace: home-0, name: hedgerow-fence}, spec: {podSelector: {matchLabels: {name: kafka}}}}`
		wall  = `{metadata: {namespace: home-0, name: hedgerow-wall},
			spec: {podSelector: %s, ingress: [{from: [{podSelector: {}}]}]}}`
		carved = `{matchExpressions: [{key: name, operator: NotIn, values: [kafka]}]}`
	)
	put := func(resource, manifest string) write {
		obj := object(t, strings.ReplaceAll(manifest, "\t", " "))
		return write{key: keyOf(resource, obj), object: obj}
	}
	unfence := put(policies, fence)
	unfence.deleted = true
	for name, tc := range map[string]struct {
		write write
		want  string
	}{
		"a policy with its carve-out": {put(policies, fmt.Sprintf(wall, carved)), ""},
		"a policy without":            {put(policies, fmt.Sprintf(wall, "{}")), "uncovers"},
		"the fence goes":              {unfence, "uncovers"},
		"another's object":            {put(quotas, `{metadata: {namespace: home-0, name: theirs}}`), "somebody else's"},
		"another's annotation": {put(policies, strings.Replace(fence, "}", ", annotations: {"+ballastKey+": x}}", 1)),
			"an annotation"},
		"another's label": {put(namespaces, `{metadata: {name: home-0}}`), "others' labels"},
	} {
		s := state{}
		s.apply(put(namespaces, `{metadata: {name: home-0, labels: {cost-centre: a}}}`))
		s.apply(put(pods, `{metadata: {namespace: home-0, name: `+broker+`}}`))
		s.apply(put(policies, fence))
		if err := s.judge(tc.write); (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}
