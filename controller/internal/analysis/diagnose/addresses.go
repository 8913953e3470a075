package diagnose

import (
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func checkAddresses(_ context.Context, f *facts) ([]Finding, error) {
	// Link-local resolvers are open anyway, and a daemon in a pod adds its own, so a tenant may have DNS all the same.
	dns := found(Warning, "no DNS Service is known, so a tenant's pods may be unable to look up names").
		next("list the pods' nameserver under cluster.dns in the config")
	if !f.env.DNSUnknown {
		dns = found(OK, "DNS is at %s", destinations(f.env.DNS))
	}
	apiServer := found(Fault, "no address of the API server is known, so a tenant's pods cannot reach it").
		next("list its addresses under cluster.apiServer in the config")
	switch {
	case len(f.env.APIEndpoints) > 0:
		apiServer = found(OK, "the API server is at %s", destinations(f.env.APIServer))
	case len(f.env.APIServer) > 0:
		apiServer.Verdict = Warning
		apiServer.Message = "only the API server's Service is known, and most network plugins apply policies to " +
			"the addresses behind it"
	}
	return []Finding{dns, apiServer}, nil
}

func destinations(rules []model.EgressRule) string {
	places := sets.New[string]()
	for _, rule := range rules {
		if len(rule.To) == 0 {
			places.Insert("any address")
		}
		for _, peer := range rule.To {
			switch {
			case peer.IPBlock != nil:
				places.Insert(peer.IPBlock.CIDR)
			case peer.PodSelector != nil:
				places.Insert("the pods " + metav1.FormatLabelSelector(peer.PodSelector))
			default:
				places.Insert("the namespaces " + metav1.FormatLabelSelector(peer.NamespaceSelector))
			}
		}
	}
	return inventory.Some(sets.List(places))
}

// checkPodAddresses takes the daemon's pods, or before there are any the cluster's own, as a sample of all.
func (d *doctor) checkPodAddresses(ctx context.Context, f *facts) ([]Finding, error) {
	var ips []netip.Addr
	for _, read := range []model.Read{
		{Kind: resource.Pod, Namespace: d.Namespace, Selector: election.Installed},
		{Kind: resource.Pod, Namespace: metav1.NamespaceSystem, Selector: resource.DNSService.Info().Selector},
	} {
		pods, err := d.Client.List(ctx, read)
		if err != nil {
			return nil, err
		}
		for _, pod := range snapshot.As[*corev1.Pod](pods) {
			if !pod.Spec.HostNetwork {
				ips = append(ips, inventory.PodIPs(pod)...)
			}
		}
		if len(ips) > 0 {
			break
		}
	}
	if len(ips) == 0 {
		return []Finding{found(Unknown, "no pod of the daemon or of DNS has an address, so pods may have public ones").
			next("run hedgerow doctor again once the daemon's pods run")}, nil
	}
	for _, ip := range ips {
		holds := func(peer model.Peer) bool { return addresses.ParseBlock(peer.IPBlock).Contains(ip) }
		if slices.ContainsFunc(f.env.Internet, holds) {
			return []Finding{found(Fault, "a pod has the public address %s, so a tenant that may reach the internet may "+
				"reach every pod that has no ingress wall", ip).
				next("add the range of your pods and nodes to cluster.privateCIDRs in the config")}, nil
		}
	}
	return []Finding{found(OK, "pods have addresses such as %s, which do not count as the internet", ips[0])}, nil
}
