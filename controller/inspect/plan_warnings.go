package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// The reasons of a Plan's warnings.
const (
	// reasonBackendCutOff means that the API server would no longer reach a webhook or an aggregated API.
	reasonBackendCutOff = "BackendCutOff"
	// reasonQuotaExceeded means that usage is already above a new limit.
	reasonQuotaExceeded = "QuotaExceeded"
	// reasonDefaultLimits means that containers would get default limits at their next start.
	reasonDefaultLimits = "DefaultLimits"
	// reasonRequestAboveLimit means that containers request more than the default limit that they would get.
	reasonRequestAboveLimit = "RequestAboveLimit"
	// reasonBrokerRestart means that the daemon would have a broker's pods replaced.
	reasonBrokerRestart = "BrokerRestart"
)

func (l *problemList) warn(namespace, reason, format string, args ...any) {
	l.add(namespace, Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (f *forecast) warnings(edits []edit) []PlanProblem {
	var list problemList
	for _, backend := range f.present.Backends {
		if f.shows(backend.Namespace) {
			f.warnOfBackend(&list, backend)
		}
	}
	for _, e := range edits {
		switch after := e.after.(type) {
		case *corev1.ResourceQuota:
			before, _ := e.before.(*corev1.ResourceQuota)
			f.warnOfQuota(&list, cmp.Or(before, &corev1.ResourceQuota{}), after)
		case *corev1.LimitRange:
			before, _ := e.before.(*corev1.LimitRange)
			f.warnOfLimits(&list, after.Namespace, impact.Fresh(defaultLimits(before), defaultLimits(after)))
		case *appsv1.StatefulSet, *appsv1.Deployment:
			if e.before != nil && !equality.Semantic.DeepEqual(podTemplate(e.before), podTemplate(after)) {
				list.warn(e.ref.Namespace, reasonBrokerRestart, "%s would be restarted, and its clients would have to "+
					"reconnect; choose a time for that", e.ref)
			}
		}
	}
	return list.all()
}

func podTemplate(workload model.Object) corev1.PodTemplateSpec {
	if set, ok := workload.(*appsv1.StatefulSet); ok {
		return set.Spec.Template
	}
	return workload.(*appsv1.Deployment).Spec.Template
}

func (f *forecast) warnOfQuota(list *problemList, before, after *corev1.ResourceQuota) {
	limits := impact.Fresh(before.Spec.Hard, after.Spec.Hard)
	usage := f.usage(after.Namespace)
	var excesses []string
	for _, key := range usage.Above(limits) {
		used, limit := usage[key], limits[key]
		excesses = append(excesses, fmt.Sprintf("%s is %s, over %s", key, &used, &limit))
	}
	if len(excesses) > 0 {
		list.warn(after.Namespace, reasonQuotaExceeded, "usage is already above the new quota (%s), so nothing that "+
			"adds to it could be created, not even a pod's replacement; raise the quota, or choose a larger profile",
			strings.Join(excesses, "; "))
	}
}

// usage counts pods and Services. Where a quota that stands has counted, its word holds, and covers other kinds too.
func (f *forecast) usage(namespace string) impact.Usage {
	usage, objects := impact.Usage{}, f.present.Objects
	for _, w := range f.workloads[namespace] {
		for _, pod := range w.Pods {
			usage.AddPods(pod.Spec, 1)
		}
		if len(w.Pods) == 0 && f.present.offline {
			usage.AddPods(w.Template.Spec, int64(replicasOf(objects, w)))
		}
	}
	for _, service := range objects.List(model.Query{Kind: model.Service, Scope: namespace}) {
		usage.AddService(service.(*corev1.Service))
	}
	for _, obj := range objects.List(model.Query{Kind: model.ResourceQuota, Scope: namespace}) {
		if quota := obj.(*corev1.ResourceQuota); len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
			maps.Copy(usage, quota.Status.Used)
		}
	}
	return usage
}

func defaultLimits(limitRange *corev1.LimitRange) corev1.ResourceList {
	if limitRange != nil {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				return item.Default
			}
		}
	}
	return nil
}

func (f *forecast) warnOfLimits(list *problemList, namespace string, limits corev1.ResourceList) {
	var defaulted, refused, amounts []string
	for _, w := range f.workloads[namespace] {
		lacking, exceeding := impact.Defaulted(w.Template.Spec, limits)
		for _, container := range lacking {
			defaulted = append(defaulted, w.Name+"/"+container)
		}
		for _, container := range exceeding {
			refused = append(refused, w.Name+"/"+container)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		amounts = append(amounts, fmt.Sprintf("%s %s", name, new(limits[name])))
	}
	if len(refused) > 0 {
		list.warn(namespace, reasonRequestAboveLimit, "containers request more than the default limits (%s), so their "+
			"next pods would be refused: %s; give them limits of their own", strings.Join(amounts, ", "), some(refused))
	}
	if len(defaulted) > 0 {
		list.warn(namespace, reasonDefaultLimits, "containers would get default limits (%s) at their next start: %s; "+
			"if that is too little, give them their own, or change containerDefaults",
			strings.Join(amounts, ", "), some(defaulted))
	}
}
