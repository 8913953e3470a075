package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/reach"
)

const (
	fencePrefix = "hedgerow-messaging-kafka-"
	kafkaPort   = 9092
)

// pod is an imagined pod with one label.
func pod(namespace, app string) reach.Endpoint {
	return reach.Endpoint{Namespace: namespace, Labels: map[string]string{"app": app}}
}

func nameOf(end reach.Endpoint) string { return end.Namespace + "/app=" + end.Labels["app"] }

// A caller is a pod, and whether it should reach the broker and the pod beside it.
type caller struct {
	end           reach.Endpoint
	who           string
	broker, other bool
}

func callers() []caller {
	return []caller{
		{pod(brokerHome, "orders"), "a client in the config", true, true},
		{pod("billing", "invoices"), "a client by label", true, false},
		{pod(brokerHome, "cron"), "same namespace", false, true},
		{pod("shop", "web"), "same tenant and mesh", false, true},
		{pod(controlPlane, "istiod"), "mesh control plane", false, true},
		{pod("blog", "orders"), "another tenant", false, false},
	}
}

func (d *demo) showReach(ctx context.Context) error {
	namespaces, policies, err := d.readNetwork(ctx)
	if err != nil {
		return err
	}
	network, broker, other := reach.New(namespaces, policies), pod(brokerHome, "kafka"), pod(brokerHome, "web")
	rows := table{{"FROM", "", "TO THE BROKER", "TO ANOTHER POD THERE"}}
	var wrong []error
	for _, c := range callers() {
		toBroker, toOther := network.Ports(c.end, broker), network.Ports(c.end, other)
		rows.add(nameOf(c.end), c.who, toBroker.String(), toOther.String())
		if toBroker.Contains(reach.Port{Number: kafkaPort}) != c.broker || toBroker.IsEmpty() == c.broker ||
			toOther.IsEmpty() == c.other {
			wrong = append(wrong, fmt.Errorf("%s reaches the broker on %s and another pod on %s; expected %t and %t",
				nameOf(c.end), toBroker, toOther, c.broker, c.other))
		}
	}
	d.sayf("The tenant's and the mesh's policies exclude the broker, so only its clients can reach it.\n\n")
	d.table(rows)
	return errors.Join(wrong...)
}

func (d *demo) tamper(ctx context.Context) error {
	namespaces, policies, err := d.readNetwork(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(policies, func(np *networkingv1.NetworkPolicy) bool {
		return np.Namespace == brokerHome && strings.HasPrefix(np.Name, fencePrefix)
	})
	if i < 0 {
		return fmt.Errorf("namespace %s has no fence", brokerHome)
	}
	// The daemon may be faster than a second read, so the reply to the patch is what shows the damage.
	reply, err := d.kubectl(ctx, "-n", brokerHome, "patch", "netpol", policies[i].Name,
		"-p", `{"spec":{"ingress":[{}]}}`, "-o", "json")
	if err != nil {
		return err
	}
	policies[i] = &networkingv1.NetworkPolicy{}
	if err := json.Unmarshal([]byte(reply), policies[i]); err != nil {
		return fmt.Errorf("read the patched fence: %w", err)
	}
	from, broker := pod("shop", "web"), pod(brokerHome, "kafka")
	open := reach.New(namespaces, policies).Ports(from, broker)
	d.sayf("After the patch,  %s reaches the broker on %s.", nameOf(from), open)
	if open.IsEmpty() {
		return errors.New("the patch opened nothing")
	}
	err = eventually(ctx, func() error {
		if namespaces, policies, err = d.readNetwork(ctx); err != nil {
			return err
		}
		if open = reach.New(namespaces, policies).Ports(from, broker); !open.IsEmpty() {
			return fmt.Errorf("the fence was not repaired: %s is still open", open)
		}
		return nil
	})
	if err == nil {
		d.sayf("After the repair, %s reaches the broker on %s.", nameOf(from), open)
	}
	return err
}

func (d *demo) readNetwork(ctx context.Context) ([]*corev1.Namespace, []*networkingv1.NetworkPolicy, error) {
	namespaces, err := d.cluster.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	policies, err := d.cluster.Client.NetworkingV1().NetworkPolicies(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	return pointers(namespaces.Items), pointers(policies.Items), nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
