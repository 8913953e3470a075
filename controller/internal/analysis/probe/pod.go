package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
)

// The pods of each namespace.
const (
	server = "server"
	client = "client"
)

// podLifetime, in seconds, ends the pods of a probe that was killed before it could clean up.
const podLifetime = 30 * 60

// newPod gives a pod that passes the restricted pod security level, and can run wherever the daemon can.
func (p *prober) newPod(namespace *corev1.Namespace, name string, args ...string) *corev1.Pod {
	daemon := p.Daemon.Containers[max(0, slices.IndexFunc(p.Daemon.Containers, func(c corev1.Container) bool {
		return c.Name == "hedgerow"
	}))]
	affinity := &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 100,
			PodAffinityTerm: corev1.PodAffinityTerm{
				TopologyKey:   corev1.LabelHostname,
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: appName}},
			},
		}},
	}}
	if p.Daemon.Affinity != nil {
		affinity.NodeAffinity = p.Daemon.Affinity.NodeAffinity
	}
	size := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			// A sidecar would accept every connection itself.
			Labels: map[string]string{nameLabel: appName, "sidecar.istio.io/inject": "false"},
			// AWS VPC CNI applies no policy to a pod that has no owner.
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID},
			},
		},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(podLifetime)),
			TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken:  new(false),
			ImagePullSecrets:              p.Daemon.ImagePullSecrets,
			NodeSelector:                  p.Daemon.NodeSelector,
			Tolerations:                   p.Daemon.Tolerations,
			Affinity:                      affinity,
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name: "probe", Image: daemon.Image, ImagePullPolicy: daemon.ImagePullPolicy,
				Args:      append([]string{Command}, args...),
				Resources: corev1.ResourceRequirements{Requests: size, Limits: size},
				// A server that does not listen yet would look like a wall.
				ReadinessProbe: &corev1.Probe{
					PeriodSeconds: 1,
					ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(port)}},
				},
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
}

// startPod retries a refusal, since admission waits for a new namespace's ServiceAccount, quota status and conditions.
func (p *prober) startPod(ctx context.Context, namespace *corev1.Namespace, name string, args ...string) error {
	pod := p.newPod(namespace, name, args...)
	return await(ctx, func() (string, error) {
		_, err := p.client.CoreV1().Pods(namespace.Name).Create(ctx, pod, metav1.CreateOptions{})
		if apierrors.IsForbidden(err) && !kube.LacksRight(err) {
			return "admission refuses the probe's pods: " + err.Error(), nil
		}
		return "", err
	})
}

// awaitPod returns a server once it is ready, and a client once it has ended well.
func (p *prober) awaitPod(ctx context.Context, namespace, name string) (pod *corev1.Pod, err error) {
	err = await(ctx, func() (string, error) {
		if pod, err = p.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return "", err
		}
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		switch phase := pod.Status.Phase; {
		case name == server && ready, name == client && phase == corev1.PodSucceeded:
			return "", nil
		case phase == corev1.PodFailed:
			return "", fmt.Errorf("%s (if it does not know %s, upgrade the daemon's image)", describe(pod), Command)
		}
		return describe(pod), nil
	})
	return pod, err
}

// describe gives a pod's phase, and whatever its status says of the cause.
func describe(pod *corev1.Pod) string {
	parts := []string{fmt.Sprintf("pod %s/%s is %s", pod.Namespace, pod.Name, pod.Status.Phase), pod.Status.Message}
	if len(pod.Status.Conditions) == 0 && pod.Spec.NodeName == "" {
		parts = append(parts, "no scheduler has given it a node")
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			parts = append(parts, condition.Message)
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case state.Waiting != nil:
			parts = append(parts, state.Waiting.Reason, state.Waiting.Message)
		case state.Terminated != nil:
			parts = append(parts, state.Terminated.Reason, strings.TrimSpace(state.Terminated.Message))
		case !container.Ready:
			parts = append(parts, "it fails the kubelet's readiness probe")
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func readReport(pod *corev1.Pod) (report Report, err error) {
	for _, container := range pod.Status.ContainerStatuses {
		ended := container.State.Terminated
		if ended != nil && json.Unmarshal([]byte(ended.Message), &report) == nil && report.Across.Target != "" {
			return report, nil
		}
	}
	return report, fmt.Errorf("%s, and left no report", describe(pod))
}
