package config

import (
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The rules in this file are the API server's. They live in k8s.io/kubernetes, which cannot be imported.

func countedResources() []string {
	return []string{
		"pods", "services", "services.loadbalancers", "services.nodeports", "configmaps", "secrets",
		"persistentvolumeclaims", "replicationcontrollers", "resourcequotas",
	}
}

func computeResources() []string { return []string{"cpu", "memory", "ephemeral-storage"} }

func (e entry) isQuotaKey() bool {
	known := slices.Concat(countedResources(), computeResources(), []string{
		"requests.cpu", "requests.memory", "requests.ephemeral-storage", "requests.storage",
		"limits.cpu", "limits.memory", "limits.ephemeral-storage",
	})
	open := strings.Contains(e.key, "/") || isHugePages(strings.TrimPrefix(e.key, "requests."))
	if slices.Contains(known, e.key) || open && labelKey().valid(e.key) {
		return true
	}
	e.fail("is not a ResourceQuota key%s; write one such as pods, requests.cpu or count/jobs.batch",
		e.hint(e.key, known))
	return false
}

func (e entry) isContainerResource() bool {
	open := isHugePages(e.key) || isExtended(e.key) || strings.Contains(e.key, corev1.ResourceDefaultNamespacePrefix)
	if slices.Contains(computeResources(), e.key) || open && labelKey().valid(e.key) {
		return true
	}
	e.fail("is not a container resource%s; write cpu, memory, ephemeral-storage, hugepages-SIZE or domain/name",
		e.hint(e.key, computeResources()))
	return false
}

func isHugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }

func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix) &&
		!strings.HasPrefix(name, corev1.DefaultResourceRequestsPrefix) &&
		labelKey().valid(corev1.DefaultResourceRequestsPrefix+name)
}

// fits reports whether a container may have this request with these limits.
func fits(name corev1.ResourceName, request resource.Quantity, limits corev1.ResourceList) bool {
	limit, limited := limits[name]
	if !canOvercommit(name) {
		return limited && request.Cmp(limit) == 0
	}
	return !limited || request.Cmp(limit) <= 0
}

func canOvercommit(name corev1.ResourceName) bool {
	return !isHugePages(string(name)) && !isExtended(string(name))
}

// quantity reads an amount of the resource e.key, as the API server would store it.
func (e entry) quantity() resource.Quantity {
	const want = "a quantity such as 20, 500m or 8Gi"
	text, ok := e.text(want)
	if !ok {
		return resource.Quantity{}
	}
	q, ok := ParseQuantity(text)
	switch whole := q.DeepCopy(); {
	case !ok:
		e.fail("%s is not a quantity; write %s, or null to drop the key", quoted(text), want)
	case q.Sign() < 0:
		e.fail("%s is negative; write 0 or more, or null to drop the key", quoted(text))
	case q.CmpInt64(math.MaxInt64) >= 0:
		e.fail("%s is too large; write less than 8Ei, or null to drop the key", quoted(text))
	case !whole.RoundUp(0) && (slices.Contains(countedResources(), e.key) || isExtended(e.key)):
		e.fail("%s is not a whole number; this resource is counted, so round it", quoted(text))
	default:
		q.RoundUp(resource.Milli)
		// Twice, because the notation can change on the way to the server and back: 0.5Ki is sent as 512.
		q = resource.MustParse(q.String())
		return resource.MustParse(q.String())
	}
	return resource.Quantity{}
}

// ParseQuantity rejects what resource.ParseQuantity reads as zero ("Gi"), and exponents that take it minutes.
func ParseQuantity(text string) (resource.Quantity, bool) {
	number := strings.TrimLeft(text, "+-.")
	if len(text) > 40 || number == "" || number[0] < '0' || number[0] > '9' {
		return resource.Quantity{}, false
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if exponent, _ := strconv.Atoi(text[i+1:]); exponent < -40 || exponent > 40 {
			return resource.Quantity{}, false
		}
	}
	q, err := resource.ParseQuantity(text)
	return q, err == nil
}
