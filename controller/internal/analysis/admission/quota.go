package admission

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A consumer is a workload, a claim or a kind of object, as one quota counts it.
type consumer struct {
	name string
	// It always takes steady, and on its occasion extra as well.
	steady, extra usage
	occasion      string
}

func (n *Namespace) consumers(quota *corev1.ResourceQuota, pods []podSet, claims []claimSet) []consumer {
	var all []consumer
	for _, set := range pods {
		all = append(all, set.consumer(quota))
	}
	if len(scopes(quota)) > 0 {
		return all
	}
	for _, set := range claims {
		all = append(all, consumer{name: set.name, steady: usage{}.add(claimUsage(set.spec), set.count)})
	}
	services := usage{}
	for _, service := range n.services {
		services.add(serviceUsage(&service.Spec), 1)
	}
	return append(all, consumer{name: "new Services", steady: services},
		consumer{name: "new ConfigMaps", steady: configMapUsage(n.configMaps)},
		consumer{name: "new copies", steady: n.newCopies})
}

// CountCopies adds so many copies of a kind, or takes them away. No quota has reported them yet.
func (n *Namespace) CountCopies(kind resource.Kind, count int64) {
	// A plural that is guessed wrong is in no quota.
	plural, _ := meta.UnsafeGuessKindToResource(kind.Info().GroupVersion.WithKind(kind.Info().Name))
	key := corev1.ResourceName(plural.GroupResource().String())
	n.newCopies = usage{}.add(n.newCopies, 1).add(usage{key: number(1), "count/" + key: number(1)}, count)
}

// Pods are replaced one by one, so there must be room both for those that run and for their successors.
func (s podSet) consumer(quota *corev1.ResourceQuota) consumer {
	running, each := usage{}, usage{}
	for _, pod := range s.running {
		if stored := asStored(pod); covers(quota, stored) {
			running.add(podUsage(stored), 1)
		}
	}
	for _, pod := range s.next {
		if covers(quota, &pod.Pod) {
			each.raise(podUsage(&pod.Pod))
		}
	}
	// Pods beyond the steady number are those of a rollout or a run that is under way.
	count := min(max(s.steady, int64(len(s.running))), s.steady+s.extra)
	return consumer{s.name, running.raise(usage{}.add(each, count)), usage{}.add(each, s.steady+s.extra-count), s.occasion}
}

// reported gives what the cluster's quotas have counted, and the new copies, by scopeKey. That covers Secrets and other
// kinds that are not read.
func (n *Namespace) reported() map[string]usage {
	used := map[string]usage{}
	for _, quota := range list[*corev1.ResourceQuota](n.cluster.found, resource.ResourceQuota, n.name) {
		used[scopeKey(quota)] = usage{}.raise(used[scopeKey(quota)]).raise(usage(quota.Status.Used))
	}
	whole := scopeKey(&corev1.ResourceQuota{})
	used[whole] = usage{}.add(used[whole], 1).add(n.newCopies, 1)
	return used
}

func scopeKey(quota *corev1.ResourceQuota) string { return fmt.Sprint(scopes(quota)) }

// steadyOf adds up what consumers always take, which is at least what a quota has reported.
func steadyOf(consumers []consumer, reported usage) usage {
	steady := usage{}
	for _, c := range consumers {
		steady.add(c.steady, 1)
	}
	return steady.raise(reported)
}

// checkRoom gives a refusal for each of a quota's shortages.
func checkRoom(quota *corev1.ResourceQuota, consumers []consumer, reported usage) (refusals []Refusal) {
	for _, s := range shortages(quota.Spec.Hard, consumers, steadyOf(consumers, reported)) {
		source, own := describe(resource.ResourceQuota, quota)
		r := s.refusal(source, "have its owner raise it, or use less")
		if own {
			r.remedy, r.Fix = "raise the quota, or choose a larger profile", s.fix("quota", "the namespace")
		}
		refusals = append(refusals, r)
	}
	return refusals
}

// shortages finds the keys under which hard cannot hold all that runs, and beside it any one rollout or Job.
func shortages(hard corev1.ResourceList, consumers []consumer, steady usage) (found []*shortage) {
	for _, key := range names(hard) {
		s := &shortage{key: key, hard: hard[key], steady: steady}
		for _, c := range consumers {
			s.consider(c)
		}
		if s.exceeds(s.largest.extra) {
			found = append(found, s)
		}
	}
	return found
}

// A shortage sets the demand under one key beside its quota.
type shortage struct {
	key    corev1.ResourceName
	hard   apiresource.Quantity
	steady usage
	// largest is the consumer with the most extra, and stopped names all that would be refused something.
	largest consumer
	stopped []string
}

func (s *shortage) exceeds(extra usage) bool {
	total := s.steady[s.key].DeepCopy()
	total.Add(extra[s.key])
	return total.Cmp(s.hard) > 0
}

func (s *shortage) consider(c consumer) {
	steady, extra := c.steady[s.key], c.extra[s.key]
	if extra.Cmp(s.largest.extra[s.key]) > 0 {
		s.largest = c
	}
	if (steady.Sign() > 0 || extra.Sign() > 0) && s.exceeds(c.extra) {
		s.stopped = append(s.stopped, c.name)
	}
}

// peak gives the most that is needed at once, and says how much of the key that is, and when.
func (s *shortage) peak() (peak usage, text string) {
	peak = usage{}.add(s.steady, 1).add(s.largest.extra, 1)
	return peak, strings.TrimSpace(s.show(peak) + " " + s.largest.occasion)
}

func (s *shortage) refusal(source, remedy string) Refusal {
	_, atPeak := s.peak()
	r := Refusal{
		rule:     rule{QuotaExceeded, source + " would have no room for", remedy},
		Subjects: sorted(s.stopped), detail: fmt.Sprintf("%s is %s, over %s", s.key, atPeak, &s.hard),
	}
	if s.exceeds(nil) && s.largest.occasion != "" {
		r.detail = fmt.Sprintf("%s is %s, over %s, and %s", s.key, s.show(s.steady), &s.hard, atPeak)
	}
	if len(r.Subjects) == 0 {
		r.Subjects = []string{"more " + string(s.key)}
	}
	return r
}

// fix raises the key in one list of a tenant's entry, which limits whom.
func (s *shortage) fix(list, whom string) *Fix {
	peak, atPeak := s.peak()
	return &Fix{[]string{list, string(s.key)}, tidy(s.key, peak[s.key]), s.evidence(peak, atPeak, whom)}
}

func (s *shortage) evidence(peak usage, amount, whom string) string {
	counted := func(key corev1.ResourceName, one, many string) string {
		if count := peak[key]; count.CmpInt64(1) != 0 {
			return fmt.Sprintf("%s %s %s", &count, many, amount)
		}
		return "1 " + one + " " + amount
	}
	if class, ok := strings.CutSuffix(string(s.key), string(corev1.ResourceRequestsStorage)); ok {
		return counted(corev1.ResourceName(class)+corev1.ResourcePersistentVolumeClaims, "claim holds", "claims hold")
	}
	if isBytes(s.key) || isCPU(s.key) {
		return counted(corev1.ResourcePods, "pod takes", "pods take")
	}
	return whom + " needs " + amount
}

// show gives bytes in whole Mi, since a sum of decimal and binary amounts has no short form.
func (s *shortage) show(u usage) string {
	if isBytes(s.key) {
		return new(roundUp(u[s.key], mebibyte)).String()
	}
	return new(u[s.key]).String()
}

const mebibyte, gibibyte = 1 << 20, 1 << 30

// tidy rounds an amount above one CPU or one Gi up to a whole number of those.
func tidy(key corev1.ResourceName, amount apiresource.Quantity) apiresource.Quantity {
	switch {
	case isBytes(key) && amount.CmpInt64(gibibyte) > 0:
		return roundUp(amount, gibibyte)
	case isBytes(key):
		return roundUp(amount, mebibyte)
	case amount.CmpInt64(1) > 0:
		amount.RoundUp(0)
	}
	return amount
}

func roundUp(bytes apiresource.Quantity, unit int64) apiresource.Quantity {
	rounded := apiresource.NewQuantity((bytes.Value()+unit-1)/unit*unit, apiresource.BinarySI)
	if rounded.Cmp(bytes) < 0 { // It has overflowed.
		return bytes
	}
	return *rounded
}

func isCPU(key corev1.ResourceName) bool { return strings.HasSuffix("."+string(key), ".cpu") }

func isBytes(key corev1.ResourceName) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(string(key), "requests."), "limits.")
	return name == "memory" || name == "storage" || name == "ephemeral-storage" ||
		strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) || strings.HasSuffix(name, "/requests.storage")
}
