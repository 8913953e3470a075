package plan_test

import (
	"context"
	"errors"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const baseConfig = `
version: 1
profiles:
  strict: {namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}}
tenants:
  acme: {access: [{clusterRole: edit, groups: [acme-devs]}]}
  bolt: {access: [{clusterRole: edit, groups: [bolt-devs]}]}
meshes:
  main: {namespace: istio-system}
messaging:
  events:
    brokers: [{name: kafka, preset: kafka, podSelector: name=kafka, clients: [{podSelector: app=orders}]}]
  renamed:
    brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]
`

var errRefused = errors.New("refused")

// tester is what a world needs of a test, or of a property's run.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a cluster in memory, on which plans are carried out.
type world struct {
	*snapshot.Snapshot
	t      tester
	config string
	env    *model.Environment
	now    time.Time
	looked time.Time

	refuse   func(model.Change) bool
	blind    func(model.Read) bool
	afterOne func(model.Change)
	reads    []model.Read
}

func newWorld(t tester, text string) *world {
	t.Helper()
	w := &world{Snapshot: snapshot.New(), t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	w.configure(text)
	w.Withdraw(resource.OpenShiftNetwork)
	return w
}

func (w *world) configure(text string) {
	w.t.Helper()
	cfg, err := config.Parse([]byte(text))
	if err != nil {
		w.t.Fatalf("%v in:\n%s", err, text)
	}
	known := func(role addresses.Role, ip string, port int32, protocol corev1.Protocol) addresses.Known {
		return addresses.Known{Address: addresses.Address{
			Role: role, IP: netip.MustParseAddr(ip), Port: intstr.FromInt32(port), Protocol: protocol,
		}}
	}
	w.config = text
	w.env = state.State{Config: cfg, Addresses: []addresses.Known{
		known(addresses.APIServerEndpoint, "172.18.0.2", 6443, corev1.ProtocolTCP),
		known(addresses.DNSService, "10.96.0.10", 53, corev1.ProtocolUDP),
		known(addresses.APIServerService, "10.96.0.1", 443, corev1.ProtocolTCP),
	}}.Environment("hedgerow-system")
}

func (w *world) namespace(name string) *corev1.Namespace {
	if namespace, ok := w.Get(resource.Ref{Kind: resource.Namespace, Name: name}).(*corev1.Namespace); ok {
		return namespace.DeepCopy()
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{corev1.LabelMetadataName: name},
	}}
}

// label takes key=value and key-. A key with no dot or hyphen in it is hedgerow's.
func (w *world) label(name string, changes ...string) {
	namespace := w.namespace(name)
	for _, change := range changes {
		key, value, set := strings.Cut(change, "=")
		if key = strings.TrimSuffix(key, "-"); !strings.ContainsAny(key, ".-") {
			key = labels.Prefix + key
		}
		if delete(namespace.Labels, key); set {
			namespace.Labels[key] = value
		}
	}
	w.Put(resource.Namespace, namespace)
}

func (w *world) annotate(name, key, value string) {
	namespace := w.namespace(name)
	metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, key, value)
	w.Put(resource.Namespace, namespace)
}

func (w *world) add(kind resource.Kind, manifest string) resource.Ref {
	w.t.Helper()
	obj := kind.New()
	if err := yaml.UnmarshalStrict([]byte(manifest), obj); err != nil {
		w.t.Fatalf("%v in:\n%s", err, manifest)
	}
	w.Put(kind, obj)
	return resource.RefTo(kind, obj)
}

func (w *world) Read(ctx context.Context, read model.Read) model.Answer {
	w.reads = append(w.reads, read)
	if w.blind != nil && w.blind(read) {
		return model.Answer{Err: errRefused}
	}
	return w.Snapshot.Read(ctx, read)
}

func (w *world) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	if w.refuse != nil && w.refuse(change) {
		return nil, errRefused
	}
	stored, err := w.Snapshot.Write(ctx, change)
	if w.afterOne != nil {
		w.afterOne(change)
	}
	return stored, err
}

func (w *world) view() plan.View {
	return plan.View{
		Features: all.Features, Environment: w.env, Cluster: w.Snapshot, Now: w.now, Grace: time.Hour, LastLook: w.looked,
	}
}

func (w *world) converge(name string) plan.Outcome {
	w.reads = nil
	outcome := plan.Converge(context.Background(), w.view(), name, w)
	if len(outcome.Changes) == 0 && w.blind == nil {
		// The last plan is sometimes concluded from the one before.
		told := func(p plan.Plan) []any { return []any{p.Changes, p.Status, p.Fenced, p.Features, p.Owned} }
		if next := plan.Answered(context.Background(), w.view(), name, w.Snapshot); !reflect.DeepEqual(
			told(outcome.Plan), told(next)) {
			w.t.Fatalf("after %v the outcome is\n%v, and the next plan\n%v", outcome.Done, told(outcome.Plan), told(next))
		}
	}
	return outcome
}

// wantWrites converges a namespace and asserts the exact writes, in order. Hashes in names are written as *.
func (w *world) wantWrites(name string, want ...string) plan.Outcome {
	w.t.Helper()
	outcome := w.converge(name)
	hash := regexp.MustCompile(`\b[0-9a-f]{10}\b`)
	var got []string
	for _, change := range outcome.Done {
		got = append(got, hash.ReplaceAllString(strings.Replace(change.String(), resource.NamePrefix, "", 1), "*"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("writes (-want +got):\n%s\nproblems: %v", diff, outcome.Problems)
	}
	return outcome
}

func (w *world) wantReasons(outcome plan.Outcome, want ...model.Reason) {
	w.t.Helper()
	var got []model.Reason
	for _, problem := range outcome.Problems {
		got = append(got, problem.Reason)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("got the problems %v, want %v", outcome.Problems, want)
	}
}

func named(suffix string) func(model.Change) bool {
	return func(change model.Change) bool { return strings.Contains(change.String(), suffix) }
}
