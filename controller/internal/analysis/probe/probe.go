// Package probe tries a tenant's walls with real pods. It makes two scratch namespaces, one a tenant's and one with no
// walls as the control, and runs a server and a client in each. It says what happened, and judges nothing.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// appName starts the names of the scratch namespaces.
	appName = "hedgerow-probe"
	// Selector matches them.
	Selector = nameLabel + "=" + appName

	nameLabel = "app.kubernetes.io/name"
)

// Options describes a probe.
type Options struct {
	// Home is the daemon's namespace, and Daemon the spec of its pods.
	Home   string
	Daemon corev1.PodSpec
	// Timeout bounds all but the cleaning up.
	Timeout  time.Duration
	Progress func(doing string)
}

// Outcome holds what happened in each namespace.
type Outcome struct {
	// Name is that of the tenant, and of its namespace.
	Name            string
	Tenant, Control Side
}

// Side is one namespace's part.
type Side struct {
	Report
	// Policies is what the NetworkPolicies at the time say of the call Across.
	Policies reach.Verdict
	// SameNode means that the client and the server shared a node.
	SameNode bool
}

type prober struct {
	Options
	client kubernetes.Interface
	// created names the namespaces that may exist.
	created []string
}

// scratch is a scratch namespace with its pods.
type scratch struct {
	*corev1.Namespace
	server, client *corev1.Pod
}

// Run makes a probe, and deletes its namespaces however that ends. The outcome is nil if it did not finish. It can come
// with an error, if something is left.
func Run(ctx context.Context, client kubernetes.Interface, options Options) (*Outcome, error) {
	p := &prober{Options: options, client: client}
	limited, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("gave up after %s", p.Timeout))
	defer cancel()
	outcome, err := p.run(limited)
	return outcome, errors.Join(err, p.cleanUp(context.WithoutCancel(ctx)))
}

func (p *prober) run(ctx context.Context) (_ *Outcome, err error) {
	name := appName + "-" + rand.String(8)
	var tenant, control scratch
	p.Progress("waiting for the walls of namespace " + name)
	if tenant.Namespace, err = p.createNamespace(ctx, name, name); err != nil {
		return nil, err
	}
	if control.Namespace, err = p.createNamespace(ctx, name+"-control", ""); err != nil {
		return nil, err
	}
	if err := p.awaitWalls(ctx, name); err != nil {
		return nil, err
	}

	p.Progress("starting the probe's pods")
	both := []*scratch{&tenant, &control}
	for _, s := range both {
		if err := p.copyPullSecrets(ctx, s.Name); err != nil {
			return nil, err
		}
		if err := p.startPod(ctx, s.Namespace, server); err != nil {
			return nil, err
		}
	}
	for _, s := range both {
		if s.server, err = p.awaitPod(ctx, s.Name, server); err != nil {
			return nil, err
		}
	}
	p.Progress("trying connections")
	for i, s := range both {
		if err := p.startPod(ctx, s.Namespace, client, s.server.Status.PodIP, both[1-i].server.Status.PodIP); err != nil {
			return nil, err
		}
	}
	for _, s := range both {
		if s.client, err = p.awaitPod(ctx, s.Name, client); err != nil {
			return nil, err
		}
	}
	return p.outcome(ctx, tenant, control)
}

func (p *prober) createNamespace(ctx context.Context, name, tenant string) (*corev1.Namespace, error) {
	set := map[string]string{nameLabel: appName}
	if tenant != "" {
		set[labels.Tenant] = tenant
	}
	// A request that was cut short could take effect after the cleaning up.
	namespace, err := p.client.CoreV1().Namespaces().Create(context.WithoutCancel(ctx),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		p.created = append(p.created, name)
	}
	return namespace, err
}

func (p *prober) awaitWalls(ctx context.Context, name string) error {
	return await(ctx, func() (string, error) {
		namespace, err := p.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		switch ready, reported := resource.Condition(namespace, labels.ConditionReady); {
		case !reported:
			return "the daemon has not reported on namespace " + name, nil
		case ready.Reason == string(model.Excluded):
			return "", fmt.Errorf("cluster.exclude in the config matches namespace %s, so it gets no walls", name)
		case ready.Reason == string(model.OverNamespaceLimit):
			return "", errors.New(`tenants."*" in the config has maxNamespaces: 0, so the probe's tenant gets no pods; ` +
				"allow 1 while you probe")
		case ready.Status != corev1.ConditionTrue:
			return fmt.Sprintf("namespace %s is not Ready: %s: %s", name, ready.Reason, ready.Message), nil
		}
		return "", nil
	})
}

// copyPullSecrets is needed because a pod can use only the Secrets of its own namespace.
func (p *prober) copyPullSecrets(ctx context.Context, namespace string) error {
	for _, ref := range p.Daemon.ImagePullSecrets {
		secret, err := p.client.CoreV1().Secrets(p.Home).Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil {
			copied := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Type: secret.Type, Data: secret.Data}
			_, err = p.client.CoreV1().Secrets(namespace).Create(ctx, copied, metav1.CreateOptions{})
		}
		// The kubelet does without one that is missing, and some clusters copy theirs into every namespace.
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("copy the pull secret %s: %w", ref.Name, err)
		}
	}
	return nil
}

func (p *prober) outcome(ctx context.Context, tenant, control scratch) (*Outcome, error) {
	var policies []*networkingv1.NetworkPolicy
	for _, name := range p.created {
		list, err := p.client.NetworkingV1().NetworkPolicies(name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			policies = append(policies, &list.Items[i])
		}
	}
	network := reach.New([]*corev1.Namespace{tenant.Namespace, control.Namespace}, policies)
	side := func(own, other scratch) (Side, error) {
		report, err := readReport(own.client)
		return Side{
			Report: report, SameNode: own.client.Spec.NodeName == own.server.Spec.NodeName,
			Policies: network.Check(endpoint(own.client), endpoint(other.server),
				reach.Port{Number: port, Protocol: corev1.ProtocolTCP}),
		}, err
	}
	walled, walledErr := side(tenant, control)
	open, openErr := side(control, tenant)
	if err := errors.Join(walledErr, openErr); err != nil {
		return nil, err
	}
	return &Outcome{Name: tenant.Name, Tenant: walled, Control: open}, nil
}

func endpoint(pod *corev1.Pod) reach.Endpoint {
	end := reach.Endpoint{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels}
	// Some plugins take the address back when a pod ends.
	if ip, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		end.IPs = []netip.Addr{ip}
	}
	return end
}

func (p *prober) cleanUp(ctx context.Context) error {
	var errs []error
	for _, name := range p.created {
		if err := p.client.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("clean up: %w; run kubectl delete namespace %s", err, strings.Join(p.created, " "))
	}
	return nil
}

// await polls until check names no obstacle, or fails. If ctx ends first, the error holds the last obstacle.
func await(ctx context.Context, check func() (obstacle string, err error)) error {
	last := "the API server had not answered"
	err := wait.PollUntilContextCancel(ctx, retryPause, true, func(context.Context) (bool, error) {
		obstacle, err := check()
		last = cmp.Or(obstacle, last)
		return obstacle == "", err
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: %s", context.Cause(ctx), last)
	}
	return err
}
