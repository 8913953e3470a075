package messaging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// hashAnnotation holds a digest of the manifest that was last applied.
	hashAnnotation = labels.Prefix + "manifest-hash"
	// orderAnnotation holds the broker's place in the start order, which must be known when the config no longer is.
	orderAnnotation = labels.Prefix + "start-order"

	managedSelector = labels.ManagedBy + "=" + labels.Manager + "," +
		labels.OwningFeature + "=" + string(labels.FeatureMessaging)
)

// WorkloadSource is a ConfigMap, beside the config, that holds a stack's manifests.
var WorkloadSource = resource.Typed[corev1.ConfigMap](corev1.SchemeGroupVersion, "configmaps",
	resource.Descriptor{AtHome: true, Selector: labels.Workloads + "=true"})

// source gives the ConfigMap with the stack's workloads, or nil, and reports whether nothing is amiss with that.
func (h home) source() (source *corev1.ConfigMap, ok bool) {
	if h.stack.Workloads == "" {
		return nil, true
	}
	ref := resource.Ref{Kind: WorkloadSource, Namespace: h.in.Home, Name: h.stack.Workloads}
	if source, ok = h.in.Cluster.Get(ref).(*corev1.ConfigMap); !ok {
		h.Fail(model.InvalidWorkloads, "there is no ConfigMap %s/%s with the label %s=true, so the brokers stay as they "+
			"are; create or label it", ref.Namespace, ref.Name, labels.Workloads)
	}
	return source, ok
}

// claims maps each object to the broker whose manifests hold it. Two that shared one would fight over it.
type claims map[resource.Ref]string

func (c claims) add(broker string, manifests []resource.Item) error {
	for _, manifest := range manifests {
		if other, taken := c[manifest.Ref()]; taken {
			return fmt.Errorf("%s is under the key %s too, and can be under only one", manifest.Ref(), other)
		}
		c[manifest.Ref()] = broker
	}
	return nil
}

// apply writes those of the broker's manifests that are missing or have changed, if it is the broker's turn, and
// reports whether there were none.
func (b broker) apply(source *corev1.ConfigMap, claimed claims, turn bool) bool {
	manifests, err := b.manifests(source)
	if err == nil {
		err = claimed.add(b.Name, manifests)
	}
	if err != nil {
		b.Fail(model.InvalidWorkloads, "ConfigMap %s, key %s: %v; the broker stays as it is until that is corrected",
			resource.Key(source), b.Name, err)
		b.WarnSource(WorkloadSource, source, model.InvalidWorkloads, "key %s: %v", b.Name, err)
		return false
	}
	b.RequeueAfter(restPoll)
	var due []model.Change
	for _, manifest := range manifests {
		live, ok := b.live(manifest)
		if !ok {
			return false
		}
		if live == nil || live.GetAnnotations()[hashAnnotation] != manifest.Object.GetAnnotations()[hashAnnotation] {
			due = append(due, model.Change{Verb: model.Apply, Kind: manifest.Kind, Before: live, After: manifest.Object})
		}
	}
	if turn {
		for _, change := range due {
			if b.Edits = append(b.Edits, change); change.Kind == resource.StatefulSet {
				b.expect(change.Ref())
			}
		}
	}
	return len(due) == 0
}

// manifests gives the broker's objects, ready to be applied here.
func (b broker) manifests(source *corev1.ConfigMap) ([]resource.Item, error) {
	text, err := manifestText(source, b.Name)
	if err != nil {
		return nil, err
	}
	manifests, err := parseManifests(text, b.Broker)
	order := slices.IndexFunc(b.stack.Brokers, func(other config.Broker) bool { return other.Name == b.Name })
	for _, manifest := range manifests {
		obj := manifest.Object
		obj.SetNamespace(b.in.Namespace.Name)
		obj.SetLabels(k8slabels.Merge(obj.GetLabels(), resource.OwnerLabels(labels.FeatureMessaging)))
		obj.SetAnnotations(k8slabels.Merge(obj.GetAnnotations(), map[string]string{
			orderAnnotation: strconv.Itoa(order), resource.SourceAnnotation: resource.Key(source),
		}))
		content, _ := json.Marshal(obj) // It came from JSON.
		hash := map[string]string{hashAnnotation: resource.Hash(string(content))}
		obj.SetAnnotations(k8slabels.Merge(obj.GetAnnotations(), hash))
	}
	return manifests, err
}

// manifestText finds a broker's key, which `kubectl create configmap --from-file` names after the file.
func manifestText(source *corev1.ConfigMap, broker string) (string, error) {
	var keys []string
	for _, suffix := range []string{"", ".yaml", ".yml", ".json"} {
		if _, ok := source.Data[broker+suffix]; ok {
			keys = append(keys, broker+suffix)
		}
	}
	switch len(keys) {
	case 0:
		return "", fmt.Errorf("there is no such key among %q", slices.Sorted(maps.Keys(source.Data)))
	case 1:
		return source.Data[keys[0]], nil
	default:
		return "", fmt.Errorf("only one of the keys %q may be there", keys)
	}
}

// live gives the object under a manifest's name, or nil, and reports whether hedgerow may write it.
func (b broker) live(manifest resource.Item) (resource.Object, bool) {
	found, ok := b.read(model.Read{Kind: manifest.Kind, Name: manifest.Object.GetName()})
	switch {
	case !ok || len(found) == 0:
		return nil, ok
	case !resource.Labelled(found[0]):
		b.Fail(model.NameConflict, "%s is someone else's, and is left alone; delete it, or hand it over with the labels %s",
			manifest.Ref(), managedSelector)
		return nil, false
	case found[0].GetDeletionTimestamp() != nil:
		b.Fail(model.RollingOut, "%s is being deleted, and is applied again when it has gone", manifest.Ref())
		b.RequeueAfter(rolloutPoll)
		return nil, false
	default:
		return found[0], true
	}
}

// dropWorkloads deletes the managed brokers one after the other, the last to start first, and keeps the fences until
// all have gone.
func (h home) dropWorkloads() {
	var managed []resource.Item
	for _, kind := range managedKinds() {
		answer, answered := h.in.Read(model.Read{Kind: kind, Namespace: h.in.Namespace.Name, Selector: managedSelector})
		if apierrors.IsForbidden(answer.Err) {
			// Without that right none can have been applied, and the fences still wait for their pods.
			h.Warn(model.WriteFailed, "no workload is dropped, since the daemon may not read %s; %s",
				kind.Resource(), kind.Info().Grant)
			h.RequeueAfter(restPoll)
			return
		}
		if answer.Err != nil {
			h.unreadable(kind, answer.Err)
		}
		h.Frozen = h.Frozen || !answered || answer.Err != nil
		for _, obj := range answer.Objects {
			managed = append(managed, resource.Item{Kind: kind, Object: obj})
		}
	}
	if h.Frozen || len(managed) == 0 {
		return
	}
	h.Frozen = true
	slices.SortStableFunc(managed, func(a, b resource.Item) int { return cmp.Compare(startOrder(b), startOrder(a)) })
	latest := startOrder(managed[0])
	last := slices.DeleteFunc(managed, func(o resource.Item) bool { return startOrder(o) != latest })
	slices.Reverse(last)
	h.drop(last)
}

// drop deletes one broker's objects, in the order given. What comes after a StatefulSet waits until its pods have gone.
func (h home) drop(objects []resource.Item) {
	for _, owned := range objects {
		set, isSet := owned.Object.(*appsv1.StatefulSet)
		switch {
		case owned.Object.GetDeletionTimestamp() != nil:
			h.Fail(model.WaitingForPods, "%s is being deleted; the brokers before it, and the fences, are removed once it "+
				"has gone", owned.Ref())
			h.RequeueAfter(rolloutPoll)
			return
		case isSet && deletesClaims(set):
			h.Fail(model.InvalidWorkloads, "%s is not deleted, because its volume claims would go with it; set its "+
				"persistentVolumeClaimRetentionPolicy to Retain", owned.Ref())
			h.RequeueAfter(restPoll)
			return
		}
		if h.Edits = append(h.Edits, model.Change{Verb: model.Delete, Kind: owned.Kind, Before: owned.Object}); isSet {
			return
		}
	}
}

func startOrder(o resource.Item) int {
	order, _ := strconv.Atoi(o.Object.GetAnnotations()[orderAnnotation]) // One that was handed over has none yet.
	return order
}
