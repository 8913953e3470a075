package chaos

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

// ballastKey is a tenant's large annotation.
const ballastKey = "example.com/ballast"

// writeLarge has a tenant blow up its own policy and binding, its Namespace, and one of hedgerow's policies. Nothing
// takes that back, so the daemons must converge beside the first three, and repair the last without losing its ballast.
func (s *storm) writeLarge(_, _ *replica) {
	const rules, subjects, annotationSize = 20_000, 2_000, 64 << 10
	ballast := fmt.Sprintf("metadata: {annotations: {%s: %s}}", ballastKey, strings.Repeat("x", annotationSize))
	policy := fmt.Sprintf("{%s, spec: {ingress: [%s]}}", ballast, strings.Repeat("{},", rules))
	users := "{kind: User, name: " + strings.Join(numbered("user", subjects), "}, {kind: User, name: ") + "}"
	ns := pick(s.random, homes()...)
	for k, patch := range map[key]string{
		{policies, ns, theirs}:                    policy,
		{bindings, ns, theirs}:                    "{subjects: [" + users + "]}",
		{resource: namespaces, name: ns}:          "{" + ballast + "}",
		{policies, ns, "hedgerow-tenant-ingress"}: policy,
	} {
		if _, err := s.patch(k, patch); !apierrors.IsNotFound(err) {
			harness.Must(s.t, err)
		}
	}
}

// shrink drops a policy's repeated rules. They admit nobody else, and would slow the judge at every later write.
func shrink(obj *unstructured.Unstructured) {
	spec, _ := obj.Object["spec"].(map[string]any)
	if rules, ok := spec["ingress"].([]any); ok {
		spec["ingress"] = slices.CompactFunc(rules, reflect.DeepEqual)
	}
}
