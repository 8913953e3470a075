package budget

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	quotaName = "hedgerow-tenant"
	cpu       = corev1.ResourceRequestsCPU
	profiles  = `version: 1
profiles:
  default:
    quota: {pods: null, requests.cpu: null, limits.cpu: null, requests.memory: null, limits.memory: null,
      limits.ephemeral-storage: null}
    access: {clusterRole: edit, groups: "${tenant}-devs"}
  small: {quota: {requests.cpu: 2}}
tenants:
`
)

// entries holds each test's entry of tenants.
var entries = struct {
	sync.Mutex
	byTenant map[string]string
}{byTenant: map[string]string{}}

// tenant is one test's.
type tenant struct {
	*testing.T
	name string
}

func newTenant(t *testing.T, role, entry string) *tenant {
	t.Helper()
	entries.Lock()
	name := fmt.Sprint(role, len(entries.byTenant))
	entries.byTenant[name] = "{}"
	entries.Unlock()
	s := &tenant{t, name}
	s.configure(entry)
	return s
}

// configure sets the tenant's entry, and waits until it is in force.
func (s *tenant) configure(entry string) {
	s.Helper()
	entries.Lock()
	defer entries.Unlock()
	entries.byTenant[s.name] = entry
	var text strings.Builder
	text.WriteString(profiles)
	for _, name := range slices.Sorted(maps.Keys(entries.byTenant)) {
		fmt.Fprintf(&text, "  %s: %s\n", name, entries.byTenant[name])
	}
	cluster.SetConfig(s, text.String())
	cluster.Eventually(s, func() error { return cluster.InForce(s, daemon, text.String()) })
}

// namespace gives the name of the tenant's namespace of that number.
func (s *tenant) namespace(i int) string { return fmt.Sprintf("%s-%d", s.name, i) }

// each calls do for the numbers from first up to last, all at once.
func (s *tenant) each(first, last int, do func(i int) error) {
	s.Helper()
	errs := make([]error, last+1)
	var running sync.WaitGroup
	for i := first; i <= last; i++ {
		running.Go(func() { errs[i] = do(i) })
	}
	running.Wait()
	harness.Must(s, errors.Join(errs...))
}

// create makes the namespaces from first up to last at once.
func (s *tenant) create(first, last int) {
	s.Helper()
	s.each(first, last, func(i int) error {
		_, err := cluster.Client.CoreV1().Namespaces().Create(s.Context(), &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: s.namespace(i), Labels: map[string]string{labels.Tenant: s.name}},
		}, metav1.CreateOptions{})
		return err
	})
}

// serve is create, and waits until they are Ready.
func (s *tenant) serve(first, last int) {
	s.Helper()
	s.create(first, last)
	for i := first; i <= last; i++ {
		s.waitCondition(i, labels.ConditionReady, "Reconciled")
	}
}

// patch changes a namespace's metadata.
func (s *tenant) patch(i int, format string, args ...any) {
	s.Helper()
	_, err := cluster.Client.CoreV1().Namespaces().Patch(s.Context(), s.namespace(i), types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {`+format+`}}`, args...), metav1.PatchOptions{})
	harness.Must(s, err)
}

func (s *tenant) condition(i int, kind string) corev1.NamespaceCondition {
	s.Helper()
	return cluster.Condition(s, s.namespace(i), kind)
}

func (s *tenant) waitCondition(i int, kind, reason string) {
	s.Helper()
	cluster.WaitCondition(s, s.namespace(i), kind, reason)
}

func (s *tenant) hasAccess(i int) bool {
	s.Helper()
	bindings, err := cluster.Client.RbacV1().RoleBindings(s.namespace(i)).List(s.Context(), metav1.ListOptions{})
	harness.Must(s, err)
	for _, binding := range bindings.Items {
		if len(binding.Subjects) > 0 && binding.Subjects[0].Name == s.name+"-devs" {
			return true
		}
	}
	return false
}

// quota gives an empty one for a namespace that has none.
func (s *tenant) quota(i int) *corev1.ResourceQuota {
	s.Helper()
	quota, err := cluster.Client.CoreV1().ResourceQuotas(s.namespace(i)).Get(s.Context(), quotaName, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		harness.Must(s, err)
	}
	return quota
}

func milli(list corev1.ResourceList) int64 { return list.Name(cpu, resource.DecimalSI).MilliValue() }

// waitHard waits until a namespace's enforced quota, in thousandths of a CPU, is within bounds.
func (s *tenant) waitHard(i int, least, most int64) {
	s.Helper()
	cluster.Eventually(s, func() error {
		if got := milli(s.quota(i).Status.Hard); got < least || got > most {
			return fmt.Errorf("%s may use %dm, want %dm to %dm\n%s", s.namespace(i), got, least, most, s.ledger())
		}
		return nil
	})
}

func (s *tenant) ledger() string {
	stored, _ := cluster.Client.CoreV1().ConfigMaps(harness.Namespace).
		Get(s.Context(), "hedgerow-ledger-"+s.name, metav1.GetOptions{})
	return stored.Data["ledger"]
}

func podSpec(request string) corev1.PodSpec {
	amount := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(request)}
	return corev1.PodSpec{Containers: []corev1.Container{
		{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: amount, Limits: amount}},
	}}
}

// run creates a pod, as kubectl would: nothing tries again, and no Event tells of a refusal.
func (s *tenant) run(i int, request string) error {
	_, err := cluster.Client.CoreV1().Pods(s.namespace(i)).Create(s.Context(),
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-"}, Spec: podSpec(request)}, metav1.CreateOptions{})
	return err
}

// deploy creates the ReplicaSet app.
func (s *tenant) deploy(i int, replicas int32, request string) {
	s.Helper()
	set := map[string]string{"app": "app"}
	_, err := cluster.Client.AppsV1().ReplicaSets(s.namespace(i)).Create(s.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "app"},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: set},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: set}, Spec: podSpec(request)},
		},
	}, metav1.CreateOptions{})
	harness.Must(s, err)
}

func (s *tenant) scale(i, replicas int) {
	s.Helper()
	_, err := cluster.Client.AppsV1().ReplicaSets(s.namespace(i)).Patch(s.Context(), "app", types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas), metav1.PatchOptions{})
	harness.Must(s, err)
}

func (s *tenant) waitPods(i, want int) {
	s.Helper()
	cluster.Eventually(s, func() error {
		pods, err := cluster.Client.CoreV1().Pods(s.namespace(i)).List(s.Context(), metav1.ListOptions{})
		if err == nil && len(pods.Items) != want {
			return fmt.Errorf("%s has %d pods, want %d\n%s", s.namespace(i), len(pods.Items), want, s.ledger())
		}
		return err
	})
}

// restart kills the daemon, and starts another after meanwhile.
func (s *tenant) restart(meanwhile func()) {
	s.Helper()
	daemon.Kill()
	defer func() { harness.Must(s, startDaemon(harness.Context(s))) }()
	meanwhile()
}
