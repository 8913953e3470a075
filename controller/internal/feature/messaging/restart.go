package messaging

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// restartedAnnotation, on a pod template, names the survey that the workload was restarted for. It is what keeps a
// second leader from restarting it again.
const restartedAnnotation = labels.Prefix + "restarted-for"

// survey notes, once for each restart token, the pods that may hold connections which the fence would refuse, and
// reports whether that has been done. It goes by UID, since timestamps have only whole seconds.
func (b broker) survey() bool {
	progress := &b.fence.Progress
	if progress.Surveyed && progress.Token == b.stack.RestartToken {
		return true
	}
	pods, ok := b.pods()
	if !ok {
		return false
	}
	var earlier []model.Progress
	if !progress.Surveyed {
		earlier = b.predecessors(pods)
		pods = slices.DeleteFunc(pods, b.startedFenced)
	}
	progress.Surveyed, progress.Token, progress.Stale, progress.Earlier = true, b.stack.RestartToken, nil, nil
	for _, pod := range pods {
		progress.Stale = append(progress.Stale, mark(pod))
	}
	for _, other := range earlier {
		inherit(progress, other)
	}
	return true
}

func mark(pod *corev1.Pod) string { return resource.Hash(string(pod.UID)) }

// startedFenced reports whether a pod has been behind this fence, or an earlier one, all its life, and no restart token
// has changed since.
func (b broker) startedFenced(pod *corev1.Pod) bool {
	if policy := b.in.Named(resource.NetworkPolicy, b.fence.Name); policy != nil {
		// A policy that is only being rehearsed has no time yet.
		if created := policy.GetCreationTimestamp(); !created.IsZero() && created.Before(&pod.CreationTimestamp) {
			return true
		}
	}
	return slices.ContainsFunc(b.fence.Progress.Earlier, func(earlier model.EarlierFence) bool {
		return earlier.Progress.Token == b.stack.RestartToken && selects(earlier, pod) &&
			!slices.Contains(earlier.Progress.Stale, mark(pod))
	})
}

func selects(fence model.EarlierFence, pod *corev1.Pod) bool {
	return selector.Matches(model.Selecting(fence.Pods), pod.Labels)
}

// predecessors gives the progress of the fences that this broker had under another name or selector.
func (b broker) predecessors(pods []*corev1.Pod) []model.Progress {
	var all []model.Progress
	for _, earlier := range b.fence.Progress.Earlier {
		if selector.Covered(model.Selecting(earlier.Pods), model.Selecting(b.Pods)) ||
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return selects(earlier, pod) }) {
			all = append(all, earlier.Progress)
		}
	}
	return all
}

// inherit carries a roll over from an earlier fence. The same survey gives the same annotation, and so no new restart.
func inherit(progress *model.Progress, earlier model.Progress) {
	for _, rollout := range earlier.Rolling {
		await(progress, rollout)
	}
	unseen := func(pod string) bool { return !slices.Contains(earlier.Stale, pod) }
	if earlier.Token == progress.Token && len(progress.Stale) > 0 && !slices.ContainsFunc(progress.Stale, unseen) {
		progress.Stale = earlier.Stale
	}
}

// pods reads the broker's pods, less those that have ended.
func (b broker) pods() ([]*corev1.Pod, bool) {
	found, ok := b.read(model.Read{Kind: resource.Pod, Selector: selector.String(model.Selecting(b.Pods))})
	var pods []*corev1.Pod
	for _, obj := range found {
		if pod := obj.(*corev1.Pod); pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			pods = append(pods, pod)
		}
	}
	return pods, ok
}

// restart sees to the pods that the survey found, and reports whether the next broker may go ahead. If it is this
// broker's turn it restarts one workload; of those that it never will, it says what to run.
func (b broker) restart(turn bool) bool {
	progress := &b.fence.Progress
	if len(progress.Stale) == 0 {
		return true
	}
	pods, ok := b.pods()
	if !ok {
		return false
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !slices.Contains(progress.Stale, mark(pod)) })
	if len(pods) == 0 {
		progress.Stale = nil
		return true
	}
	b.RequeueAfter(restPoll)
	free := true
	for _, owner := range owners(pods) {
		free = b.restartOwner(owner, turn && free) && free
	}
	return free
}

// restartOwner reports whether the owner needs nothing more of hedgerow.
func (b broker) restartOwner(o owner, turn bool) bool {
	if o.obstacle == "" && !b.stack.Restart {
		o.obstacle = "restart is off in the config"
	}
	if o.obstacle != "" {
		b.requireRestart(o)
		return true
	}
	found, ok := b.read(model.Read{Kind: o.workload.Kind, Name: o.workload.Name})
	if !ok || len(found) == 0 {
		return ok
	}
	after := found[0].DeepCopyObject().(resource.Object)
	template := o.examine(after)
	survey := resource.Hash(b.fence.Progress.Token + strings.Join(b.fence.Progress.Stale, ""))
	switch {
	case o.obstacle != "":
		b.requireRestart(o)
	case template.Annotations[restartedAnnotation] == survey:
		// A Deployment counts as rolled out while its old pods are still terminating.
		b.RequeueAfter(rolloutPoll)
	case turn:
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, restartedAnnotation, survey)
		b.expect(o.workload)
		b.Edits = append(b.Edits, model.Change{Verb: model.Patch, Kind: o.workload.Kind, Before: found[0], After: after})
		return false
	default:
		return false
	}
	return true
}

func (b broker) requireRestart(o owner) {
	b.Warn(model.RestartRequired, "broker %s has pods from before its fence or its restartToken, whose connections stay "+
		"open, and %s; run: %s %s", b.Name, o.obstacle, quote.Command("kubectl -n %s", b.in.Namespace.Name), o.command)
}

// owner is what runs some of a broker's pods.
type owner struct {
	workload resource.Ref
	pods     []string
	// command restarts them by hand. obstacle, unless empty, says why hedgerow does not.
	command  string
	obstacle string
}

// owners groups pods by what runs them.
func owners(pods []*corev1.Pod) []owner {
	var all []owner
	for _, pod := range pods {
		o := ownerOf(pod)
		i := slices.IndexFunc(all, func(other owner) bool {
			return other.workload == o.workload && other.command == o.command
		})
		if i < 0 {
			i, all = len(all), append(all, o)
		}
		all[i].pods = append(all[i].pods, pod.Name)
	}
	for i := range all {
		if all[i].command == "" {
			all[i].deleteByHand("no StatefulSet or Deployment runs them")
		}
	}
	return all
}

func ownerOf(pod *corev1.Pod) owner {
	controller := metav1.GetControllerOf(pod)
	// The pod's author may write anything there, and no workload has a name that is not plain.
	if controller == nil || !quote.Plain(controller.Name) {
		return owner{}
	}
	rollout := func(kind resource.Kind, name string) owner {
		return owner{
			workload: resource.Ref{Kind: kind, Name: name},
			command:  quote.Command("rollout restart %s/%s", strings.ToLower(kind.String()), name),
		}
	}
	// A Deployment names each ReplicaSet after itself and the hash that it labels the pods with.
	deployment, hashed := strings.CutSuffix(controller.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	switch builtIn := controller.APIVersion == appsv1.SchemeGroupVersion.String(); {
	case builtIn && controller.Kind == resource.StatefulSet.String():
		return rollout(resource.StatefulSet, controller.Name)
	case builtIn && controller.Kind == "ReplicaSet" && hashed:
		return rollout(resource.Deployment, deployment)
	case controller.Kind == "StrimziPodSet":
		return owner{
			obstacle: "only Strimzi may restart them",
			command:  quote.Command("annotate strimzipodset/%s strimzi.io/manual-rolling-update=true", controller.Name),
		}
	default:
		return owner{}
	}
}

func (o *owner) deleteByHand(obstacle string) {
	o.obstacle, o.command = obstacle, quote.Command("delete pod"+strings.Repeat(" %s", len(o.pods)), o.pods...)
}

// examine gives a workload's pod template, and notes what stands in the way of a restart through it.
func (o *owner) examine(workload resource.Object) *corev1.PodTemplateSpec {
	var template *corev1.PodTemplateSpec
	claims := false
	switch w := workload.(type) {
	case *appsv1.StatefulSet:
		template, claims = &w.Spec.Template, len(w.Spec.VolumeClaimTemplates) > 0
		if manual(w) {
			o.deleteByHand(fmt.Sprintf("%s has the update strategy OnDelete, or a partition", o.workload))
		}
	case *appsv1.Deployment:
		if template = &w.Spec.Template; w.Spec.Paused {
			o.deleteByHand(fmt.Sprintf("%s is paused", o.workload))
		}
	}
	volumes := template.Spec.Volumes
	claims = claims || slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	if !claims && slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
		o.obstacle = fmt.Sprintf("a restart would wipe the emptyDir of %s, which has no volume claim", o.workload)
	}
	return template
}
