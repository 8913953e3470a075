package chaos

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// stampKey is a label that the webhook sets.
const stampKey = "webhook.test/stamp"

const webhookFormat = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: chaos}
webhooks:
  - name: chaos.webhook.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    matchConditions: [{name: daemon, expression: 'request.userInfo.username == "%s"'}]
    rules:
      - apiGroups: ["*"]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources:
          [namespaces, namespaces/status, networkpolicies, rolebindings, resourcequotas, limitranges, configmaps]
`

// intrusion is one thing that admission does to some of the daemons' writes.
type intrusion struct {
	name    string
	applies func(*admissionv1.AdmissionRequest) bool
	// mutate changes the object. Without it the write is refused, with code.
	mutate func(*unstructured.Unstructured)
	code   int32
}

// of accepts the operations on a resource, or with none given all of them.
func of(resource string, operations ...admissionv1.Operation) func(*admissionv1.AdmissionRequest) bool {
	return func(r *admissionv1.AdmissionRequest) bool {
		return r.Resource.Resource == resource && r.SubResource == "" &&
			(len(operations) == 0 || slices.Contains(operations, r.Operation))
	}
}

func ofFence(r *admissionv1.AdmissionRequest) bool {
	return of(policies, admissionv1.Create, admissionv1.Update)(r) && isFence(&metav1.ObjectMeta{Name: r.Name})
}

func ofConditions(r *admissionv1.AdmissionRequest) bool { return r.SubResource == "status" }

func ofAnyObject(r *admissionv1.AdmissionRequest) bool { return r.Operation != admissionv1.Delete }

func refusals() []intrusion {
	return []intrusion{
		{name: "fence refused", applies: ofFence, code: http.StatusForbidden},
		{name: "new policy refused", applies: of(policies, admissionv1.Create), code: http.StatusUnprocessableEntity},
		{name: "policy's update refused", applies: of(policies, admissionv1.Update), code: http.StatusBadRequest},
		{name: "policy's delete refused", applies: of(policies, admissionv1.Delete), code: http.StatusBadRequest},
		{name: "binding refused", applies: of(bindings), code: http.StatusForbidden},
		{name: "record refused", applies: of(namespaces), code: http.StatusForbidden},
		{name: "conditions refused", applies: ofConditions, code: http.StatusForbidden},
	}
}

// mutations open nothing themselves, so that a broker which is uncovered is still the daemon's doing.
func mutations() []intrusion {
	set := func(obj *unstructured.Unstructured, value any, path ...string) {
		if err := unstructured.SetNestedField(obj.Object, value, path...); err != nil {
			panic(err) // The path is one of the object's schema.
		}
	}
	return []intrusion{
		{name: "label stamped", applies: ofAnyObject, mutate: func(obj *unstructured.Unstructured) {
			set(obj, fmt.Sprint(time.Now().UnixNano()), "metadata", "labels", stampKey)
		}},
		{name: "managed-by rewritten", applies: of(policies, admissionv1.Create, admissionv1.Update),
			mutate: func(obj *unstructured.Unstructured) { set(obj, "other", "metadata", "labels", labels.ManagedBy) }},
		{name: "quota lowered", applies: of(quotas, admissionv1.Create, admissionv1.Update),
			mutate: func(obj *unstructured.Unstructured) { set(obj, "1", "spec", "hard", "pods") }},
		{name: "fence's rules dropped", applies: ofFence,
			mutate: func(obj *unstructured.Unstructured) { set(obj, nil, "spec", "ingress") }},
		{name: "new policy selects no pod", applies: of(policies, admissionv1.Create),
			mutate: func(obj *unstructured.Unstructured) { set(obj, "x", "spec", "podSelector", "matchLabels", "none") }},
		{name: "conditions dropped", applies: ofConditions,
			mutate: func(obj *unstructured.Unstructured) { set(obj, nil, "status", "conditions") }},
	}
}

// admission is a webhook on loopback, which the API server asks about the daemons' writes and no others.
type admission struct {
	mu sync.Mutex
	// intrusions holds what is done in each namespace.
	intrusions map[string]intrusion
	counts     map[string]int
}

func startAdmission(r *rig) *admission {
	a := &admission{counts: map[string]int{}}
	server := httptest.NewUnstartedServer(a)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // The API server is killed in mid-call.
	server.StartTLS()
	r.t.Cleanup(server.Close)
	bundle, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	harness.Must(r.t, err)
	_, err = r.KubectlInput(r.t.Context(), fmt.Sprintf(webhookFormat, server.URL, bundle, harness.DaemonUser),
		"create", "--validate=false", "-f", "-")
	harness.Must(r.t, err)
	return a
}

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	err := json.NewDecoder(r.Body).Decode(&review)
	if err == nil {
		review.Response, err = a.answer(review.Request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Request = nil
	_ = json.NewEncoder(w).Encode(review) // The API server may have gone.
}

func (a *admission) answer(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	rule, ok := a.intrusions[cmp.Or(request.Namespace, request.Name)]
	if !ok || !rule.applies(request) {
		return response, nil
	}
	a.counts[rule.name]++
	if rule.mutate == nil {
		response.Allowed, response.Result = false, &metav1.Status{Code: rule.code, Message: rule.name}
		return response, nil
	}
	obj := &unstructured.Unstructured{}
	err := obj.UnmarshalJSON(request.Object.Raw)
	if err != nil {
		return nil, err
	}
	rule.mutate(obj)
	var patch []map[string]any
	for field, value := range obj.Object {
		patch = append(patch, map[string]any{"op": "add", "path": "/" + field, "value": value})
	}
	response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	response.Patch, err = json.Marshal(patch)
	return response, err
}

// deal gives each intrusion to a namespace of its own, and leaves the other namespaces alone.
func (a *admission) deal(random *rand.Rand, intrusions []intrusion) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intrusions = map[string]intrusion{}
	for i, home := range random.Perm(len(homes()))[:len(intrusions)] {
		a.intrusions[homes()[home]] = intrusions[i]
	}
}

func (a *admission) tally() (counts map[string]int, total int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, count := range a.counts {
		total += count
	}
	return maps.Clone(a.counts), total
}

// intrude has admission interfere, and changes the cluster until it has. It goes on through the faults that follow,
// until the next of its sort or the next rest.
func intrude(intrusions []intrusion) func(*storm, *replica, *replica) {
	return func(s *storm, _, _ *replica) {
		s.admission.deal(s.random, intrusions)
		_, before := s.admission.tally()
		// How many changes that takes depends on timing, so they are not drawn from the seed's own stream.
		extra := &churn{watcher: s.watcher, random: rand.New(rand.NewPCG(s.random.Uint64(), 0))}
		s.Eventually(s.t, func() error {
			extra.stir()
			_, total := s.admission.tally()
			return atLeast(len(intrusions), total-before, "writes were interfered with")
		})
	}
}
