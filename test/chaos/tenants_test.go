package chaos

import (
	"fmt"
	"reflect"
	"slices"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// copied names the ConfigMap that the profiles copy from the bystander, and ownerKey is their annotation.
	copied   = "corp-ca"
	ownerKey = "example.com/owner"

	workerFormat = `{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s},
  spec: {containers: [{name: main, image: none, resources: {limits: {cpu: %s}}}]}}`
)

func sourceKey() key { return key{configMaps, bystander, copied} }

func (s *storm) startControllers() {
	var err error
	s.controllers, err = s.StartControllers(s.t.Context(), []string{"resourcequota-controller"})
	harness.Must(s.t, err)
}

// suspendControllers keeps each quota's status as it is, until resumeControllers.
func (s *storm) suspendControllers() { harness.Must(s.t, s.controllers.Signal(syscall.SIGSTOP)) }

func (s *storm) resumeControllers() { harness.Must(s.t, s.controllers.Signal(syscall.SIGCONT)) }

// onlyCounts reports whether a write is of a quota's status alone: the quota controller's, or a charge by admission.
func onlyCounts(before *unstructured.Unstructured, w write) bool {
	return w.resource == quotas && before != nil && !reflect.DeepEqual(before.Object["status"], w.object.Object["status"])
}

// work starts a pod or ends it. A refusal gets the Event that a ReplicaSet would give it.
func (c *churn) work(ns string) {
	name, cpu := pick(c.random, "worker-0", "worker-1"), pick(c.random, "200m", "700m", "2")
	pod, err := c.resource(pods).Namespace(ns).Get(c.t.Context(), name, metav1.GetOptions{})
	if err == nil {
		harness.Must(c.t, c.remove(pods, pod))
		return
	}
	if err = c.tryCreate(pods, object(c.t, fmt.Sprintf(workerFormat, ns, name, cpu))); apierrors.IsForbidden(err) {
		_, err = c.Client.CoreV1().Events(ns).Create(c.t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{GenerateName: name + "-"},
			InvolvedObject: corev1.ObjectReference{Kind: "ReplicaSet", Namespace: ns, Name: name},
			Reason:         "FailedCreate", Message: "Error creating: " + err.Error(),
		}, metav1.CreateOptions{})
	}
	harness.Must(c.t, err)
}

func (c *churn) editSource() {
	_, err := c.patch(sourceKey(), fmt.Sprintf(`{data: {ca: "%d"}}`, c.random.Int()))
	harness.Must(c.t, err)
}

// makeRoom moves to acme the namespaces that bolt has too many, which rightly keep a cluster from converging. It does
// not look at which have a place, so one that waits may have to be given one.
func (c *churn) makeRoom() {
	c.check()
	members := slices.DeleteFunc(homes(), func(ns string) bool {
		return c.state[key{resource: namespaces, name: ns}].GetLabels()[labels.Tenant] != "bolt"
	})
	for _, ns := range members[min(len(members), maxNamespaces-1):] { // One place is its steady namespace's.
		c.label(ns, labels.Tenant, "acme")
	}
}

// provided says what a namespace at rest has of a profile's copy, annotation and access, if that is not what is due.
func (s state) provided(ns string) error {
	type provisions struct{ copy, owner, viewers string }
	var got, want provisions
	namespace := s[key{resource: namespaces, name: ns}]
	content := func(k key) string { return typed[corev1.ConfigMap](s[k]).Data["ca"] }
	if tenant := namespace.GetLabels()[labels.Tenant]; tenant != "" && namespace.GetLabels()[labels.Profile] != "adopt" {
		want = provisions{content(sourceKey()), tenant, tenant + "-viewers"}
	}
	got.owner = namespace.GetAnnotations()[ownerKey]
	for k, obj := range s {
		switch {
		case k == key{configMaps, ns, copied}:
			got.copy = content(k)
		case k.resource == bindings && k.namespace == ns && k.name != theirs:
			for _, subject := range typed[rbacv1.RoleBinding](obj).Subjects {
				if subject.Name != "acme-devs" {
					got.viewers += subject.Name
				}
			}
		}
	}
	return unless(got == want, fmt.Sprintf("at rest, %s has %+v, want %+v", ns, got, want))
}
