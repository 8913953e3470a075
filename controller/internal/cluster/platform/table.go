package platform

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// row is one platform. Any one of its signs shows it. The daemon's role names each DaemonSet that is a sign.
type row struct {
	name    Name
	signs   []Sign
	effects []Effect
}

func table() []row {
	return []row{gke(), eks(), aks(), openShift(), cilium(), calico(), flannel(), awsVPCCNI(), azureNPM()}
}

func everywhere() Effect {
	ports := []networkingv1.NetworkPolicyPort{port(corev1.ProtocolTCP, 53), port(corev1.ProtocolUDP, 53)}
	caches := pods(metav1.NamespaceSystem, "k8s-app", "node-local-dns")
	rules := egress{{Ports: ports, To: peers{block("169.254.0.0/16"), caches}}}
	return Effect{
		Says:   "pods may reach link-local addresses, and node-local DNS caches, on port 53",
		Traits: Traits{DNS: rules, OnHost: rules},
	}
}

func gke() row {
	metadata, dataplane := daemonSet("gke-metadata-server"), daemonSet("anetd")
	redirected := tcp(peers{block("169.254.169.252/32")}, 987, 988)
	return row{
		name: "gke",
		signs: []Sign{
			metadata, dataplane,
			definition("updateinfos.nodemanagement.gke.io"), definition("allowlistedworkloads.auto.gke.io"),
		},
		effects: append(konnectivity("k8s-app"),
			Effect{with: []Sign{dataplane}, Says: "Dataplane V2 enforces policies", Traits: Traits{Enforces: true}},
			Effect{
				with: []Sign{metadata}, Says: "pods may reach the metadata server at 169.254.169.252, for Workload Identity",
				Traits: Traits{Identity: redirected, OnHost: redirected},
			},
			// Calico evaluates a connection after the node has redirected it.
			Effect{
				with: []Sign{metadata}, without: []Sign{daemonSet("calico-node")},
				Says: "pods may reach the metadata server at 169.254.169.254; in a node pool without Workload Identity, " +
					"that address gives out the node's credentials",
				Traits: Traits{Identity: tcp(peers{block("169.254.169.254/32")}, 80, 8080)},
			},
		),
	}
}

func eks() row {
	// Auto Mode has the agent built into its nodes.
	agent := []Sign{daemonSet("eks-pod-identity-agent"), autoMode()}
	identity := tcp(peers{block("169.254.170.23/32"), block("fd00:ec2::23/128")}, 80)
	return row{
		name:  "eks",
		signs: append([]Sign{definition("securitygrouppolicies.vpcresources.k8s.aws")}, agent...),
		effects: []Effect{
			{with: agent, Says: "pods may reach the Pod Identity agent", Traits: Traits{Identity: identity, OnHost: identity}},
			{
				with: []Sign{autoMode()}, Says: "Auto Mode has no DNS Service, so the daemon's own nameserver is used for DNS",
				Traits: Traits{NoDNSService: true},
			},
		},
	}
}

func aks() row {
	return row{
		name: "aks",
		signs: []Sign{
			{resource.Ref{Kind: resource.Namespace, Name: metav1.NamespaceSystem}, "kubernetes.azure.com/managedby=aks"},
			konnectivityAgent("app"), daemonSet("azure-npm"),
		},
		effects: konnectivity("app"),
	}
}

func openShift() row {
	// By name, since anyone who may label a namespace could give it the label that OpenShift's own recipe selects.
	hosts := networkingv1.NetworkPolicyPeer{NamespaceSelector: named("openshift-host-network")}
	checker := pods("openshift-kube-apiserver-operator", "app", "kube-apiserver-operator")
	network := resource.Ref{Kind: resource.OpenShiftNetwork, Name: "cluster"}
	return row{
		name:  "openshift",
		signs: []Sign{definition("networks.config.openshift.io"), {Ref: network}},
		effects: []Effect{{
			Says:   "`apiServer: true` also admits the host network, and the operator that checks webhooks",
			Traits: Traits{Callers: peers{hosts, checker}},
		}},
	}
}

func cilium() row {
	policies := definition("ciliumnetworkpolicies.cilium.io")
	return row{
		name:  "cilium",
		signs: []Sign{policies, definition("ciliumendpoints.cilium.io"), daemonSet("cilium")},
		effects: []Effect{
			{
				Says: "no ipBlock matches a node or a pod; where its CRD is served, a CiliumNetworkPolicy opens the API " +
					"server, and DNS and cloud identity on the pod's node",
				Traits: Traits{Entities: true, Enforces: true},
			},
			{with: []Sign{policies}, Says: "`apiServer: true` also admits the nodes", Traits: Traits{callersNamed: true}},
		},
	}
}

func calico() row {
	return row{
		name: "calico",
		signs: append(canal(), daemonSet("calico-node"),
			definition("ippools.crd.projectcalico.org"), definition("ippools.projectcalico.org")),
		effects: []Effect{{Says: overlay, Traits: Traits{callersHidden: true, Enforces: true}}},
	}
}

func flannel() row {
	return row{
		name: "flannel",
		signs: append(canal(), daemonSet("kube-flannel-ds"), daemonSet("kube-flannel"),
			Sign{Ref: resource.Ref{Kind: resource.SystemDaemonSet, Namespace: "kube-flannel", Name: "kube-flannel-ds"}},
			definition("addons.k3s.cattle.io")), // k3s has Flannel built in.
		effects: []Effect{{Says: overlay, Traits: Traits{callersHidden: true}}},
	}
}

func awsVPCCNI() row {
	return row{
		name:  "aws-vpc-cni",
		signs: []Sign{daemonSet("aws-node"), definition("policyendpoints.networking.k8s.aws"), autoMode()},
		effects: []Effect{{
			Says:   "the internet is written as plain ranges, since an `except` would override break-glass and `any` rules",
			Traits: Traits{ExceptDenies: true},
		}},
	}
}

func azureNPM() row {
	return row{
		name:  "azure-npm",
		signs: []Sign{daemonSet("azure-npm")},
		effects: []Effect{{
			Says:   "no IPv6 block is written, since the plugin would drop the whole policy",
			Traits: Traits{IPv4Only: true, Enforces: true},
		}},
	}
}

const overlay = "over an overlay, the API server calls pods from a node's tunnel address, which no rule can match"

func autoMode() Sign { return definition("nodeclasses.eks.amazonaws.com") }

func canal() []Sign { return []Sign{daemonSet("canal"), daemonSet("rke2-canal")} }

// konnectivity is for a managed control plane, which calls pods through agents that carry a label, if it has them.
func konnectivity(key string) []Effect {
	agent, callers := []Sign{konnectivityAgent(key)}, peers{pods(metav1.NamespaceSystem, key, "konnectivity-agent")}
	return []Effect{
		{
			with: agent, Says: "`apiServer: true` also admits the konnectivity agents",
			Traits: Traits{Callers: callers, callersNamed: true},
		},
		{
			without: agent, Says: "no konnectivity agent was found, so it is not known where the API server calls pods from",
			Traits: Traits{Callers: callers, callersHidden: true},
		},
	}
}

func konnectivityAgent(key string) Sign {
	const name = "konnectivity-agent"
	agent := resource.Ref{Kind: resource.SystemDeployment, Namespace: metav1.NamespaceSystem, Name: name}
	return Sign{agent, key + "=" + name}
}

func definition(name string) Sign {
	return Sign{Ref: resource.Ref{Kind: resource.Definition, Name: name}}
}

func daemonSet(name string) Sign {
	return Sign{Ref: resource.Ref{Kind: resource.SystemDaemonSet, Namespace: metav1.NamespaceSystem, Name: name}}
}

type (
	peers  = []networkingv1.NetworkPolicyPeer
	egress = []networkingv1.NetworkPolicyEgressRule
)

func tcp(to peers, numbers ...int32) egress {
	rule := networkingv1.NetworkPolicyEgressRule{To: to}
	for _, number := range numbers {
		rule.Ports = append(rule.Ports, port(corev1.ProtocolTCP, number))
	}
	return egress{rule}
}

func port(protocol corev1.Protocol, number int32) networkingv1.NetworkPolicyPort {
	return networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
}

func block(cidr string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: cidr}}
}

func pods(namespace, key, value string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{
		NamespaceSelector: named(namespace), PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}},
	}
}

func named(namespace string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
}
