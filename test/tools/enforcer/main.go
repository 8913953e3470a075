// Enforcer judges the packets of netfilter queue 100 by the policies of the cluster in $KUBECONFIG. Every verdict is
// that of sigs.k8s.io/kube-network-policies. Its own command is not used, since that diverts packets with nftables'
// queue, which some kernels lack. The caller feeds the queue.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/florianl/go-nfqueue/v2"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kube-network-policies/pkg/api"
	"sigs.k8s.io/kube-network-policies/pkg/network"
	"sigs.k8s.io/kube-network-policies/pkg/networkpolicy"
	"sigs.k8s.io/kube-network-policies/pkg/podinfo"
	alpha1 "sigs.k8s.io/kube-network-policies/plugins/npa-v1alpha1"
	alpha2 "sigs.k8s.io/kube-network-policies/plugins/npa-v1alpha2"
	"sigs.k8s.io/network-policy-api/apis/v1alpha2"
	"sigs.k8s.io/network-policy-api/pkg/client/clientset/versioned"
	"sigs.k8s.io/network-policy-api/pkg/client/informers/externalversions"
)

func main() {
	ctx := context.Background()
	engine, err := newEngine(ctx)
	if err == nil {
		err = judge(ctx, engine)
	}
	fmt.Fprintln(os.Stderr, "enforcer:", err)
	os.Exit(1)
}

// newEngine follows NetworkPolicies, and the tiers of whichever API the cluster serves at the start.
func newEngine(ctx context.Context) (*networkpolicy.PolicyEngine, error) {
	kubeconfig := os.Getenv("KUBECONFIG")
	if kubeconfig == "" {
		return nil, errors.New("KUBECONFIG is not set: run this through `make test-packets`")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	served := func(version string) bool {
		_, err := client.Discovery().ServerResourcesForGroupVersion(v1alpha2.GroupName + "/" + version)
		return err == nil
	}
	builtIn := informers.NewSharedInformerFactory(client, 0)
	tiers := externalversions.NewSharedInformerFactory(versioned.NewForConfigOrDie(config), 0)
	namespaces, pods := builtIn.Core().V1().Namespaces(), builtIn.Core().V1().Pods()
	standard := networkpolicy.NewStandardNetworkPolicy("", namespaces, pods, builtIn.Networking().V1().NetworkPolicies())

	// The nil arguments serve peers that are domains or nodes.
	evaluators := []api.PolicyEvaluator{standard}
	if served("v1alpha2") {
		policies := tiers.Policy().V1alpha2().ClusterNetworkPolicies()
		evaluators = []api.PolicyEvaluator{
			alpha2.NewClusterNetworkPolicy(v1alpha2.AdminTier, policies, nil, nil),
			standard,
			alpha2.NewClusterNetworkPolicy(v1alpha2.BaselineTier, policies, nil, nil),
		}
	} else if served("v1alpha1") {
		evaluators = []api.PolicyEvaluator{
			alpha1.NewAdminNetworkPolicy(tiers.Policy().V1alpha1().AdminNetworkPolicies(), nil),
			standard,
			alpha1.NewBaselineAdminNetworkPolicy(tiers.Policy().V1alpha1().BaselineAdminNetworkPolicies()),
		}
	}
	builtIn.Start(ctx.Done())
	tiers.Start(ctx.Done())
	builtIn.WaitForCacheSync(ctx.Done())
	tiers.WaitForCacheSync(ctx.Done())
	return networkpolicy.NewPolicyEngine(podinfo.NewInformerProvider(pods, namespaces, nil, nil), evaluators), nil
}

// judge gives each packet its verdict, in order. It returns on the first failure, since a packet that was lost or
// dropped in error would look blocked by a policy.
func judge(ctx context.Context, engine *networkpolicy.PolicyEngine) error {
	queue, err := nfqueue.Open(&nfqueue.Config{
		NfQueue: 100, MaxQueueLen: 1024, MaxPacketLen: 128, Copymode: nfqueue.NfQnlCopyPacket,
	})
	if err != nil {
		return err
	}
	defer queue.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	check := func(err error) int {
		if err != nil {
			fail(err)
		}
		return 0
	}
	check(queue.RegisterWithErrorFunc(ctx, func(queued nfqueue.Attribute) int {
		packet, err := network.ParsePacket(*queued.Payload)
		if err != nil {
			return check(err)
		}
		allowed, err := engine.EvaluatePacket(ctx, &packet)
		verdict := nfqueue.NfDrop
		if allowed {
			verdict = nfqueue.NfAccept
		}
		return check(errors.Join(err, queue.SetVerdict(*queued.PacketID, verdict)))
	}, check))
	<-ctx.Done()
	return context.Cause(ctx)
}
