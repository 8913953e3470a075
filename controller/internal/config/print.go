package config

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Print returns the config as YAML, with defaults filled in, profiles resolved and presets expanded. Equal configs
// print the same, and the text parses back to an equal Config as long as it is within MaxSize.
func (c *Config) Print() ([]byte, error) {
	root := mapNode(
		field{"version", plainNode(1)},
		field{"cluster", mapNode(
			field{"exclude", listNode(c.Cluster.Exclude, textNode)},
			field{"dns", listNode(c.Cluster.DNS, printRule)},
			field{"apiServer", listNode(c.Cluster.APIServer, printRule)},
			field{"privateCIDRs", listNode(c.Cluster.PrivateCIDRs, func(p netip.Prefix) *yaml.Node {
				return textNode(p.String())
			})},
			field{"platform", printPlatforms(c.Cluster.Platforms)},
		)},
		field{"profiles", sortedNode(c.stated, printProfile)},
		field{"tenants", sortedNode(c.Tenants, printTenant)},
		field{"meshes", sortedNode(c.Meshes, printMesh)},
		field{"messaging", sortedNode(c.Stacks, printStack)},
		field{"notebooks", mapNode(
			field{"preset", textNode(c.Notebooks.Preset)},
			field{"podLabels", listNode(c.Notebooks.PodLabels, textNode)},
			field{"port", plainNode(c.Notebooks.Port)},
			field{"from", listNode(c.Notebooks.From, printRule)},
			field{"proxyPort", plainNode(c.Notebooks.ProxyPort)},
		)},
	)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("print the config: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("print the config: %w", err)
	}
	return out.Bytes(), nil
}

func printPlatforms(names []platform.Name) *yaml.Node {
	switch {
	case names == nil:
		return textNode("auto")
	case len(names) == 0:
		return textNode("none")
	}
	return listNode(names, textNode)
}

func printProfile(s *Settings) *yaml.Node {
	return mapNode(
		field{"extends", textNode(noParent)},
		field{"quota", sortedNode(s.Quota, printQuantity)},
		field{"containerDefaults", mapNode(
			field{"limits", oneLine(sortedNode(s.Limits, printQuantity))},
			field{"requests", oneLine(sortedNode(s.Requests, printQuantity))},
		)},
		field{"namespaceLabels", sortedNode(s.NamespaceLabels, textNode)},
		field{"network", mapNode(
			field{"isolate", textNode(s.Network.Isolate)},
			field{"sameTenant", plainNode(s.Network.SameTenant)},
			field{"internet", plainNode(s.Network.Internet)},
			field{"apiServer", plainNode(s.Network.APIServer)},
			field{"cloudIdentity", plainNode(s.Network.CloudIdentity)},
			field{"ingress", listNode(s.Network.Ingress, printRule)},
			field{"egress", listNode(s.Network.Egress, printRule)},
		)},
	)
}

// printTenant writes only what the entry says, since that goes over whichever profile a label picks.
func printTenant(t *Tenant) *yaml.Node {
	o := t.overrides
	return mapNode(
		field{"id", unlessEmpty(textNode(t.ID))},
		field{"profile", textNode(t.Profile)},
		field{"namespaces", unlessEmpty(listNode(t.Namespaces, textNode))},
		field{"access", unlessEmpty(listNode(t.Access, printAccess))},
		field{"quota", printPatch(o.quota, printQuantity)},
		field{"containerDefaults", unlessEmpty(mapNode(
			field{"limits", printPatch(o.limits, printQuantity)},
			field{"requests", printPatch(o.requests, printQuantity)},
		))},
		field{"namespaceLabels", printPatch(o.labels, textNode)},
		field{"network", unlessEmpty(mapNode(
			field{"isolate", unlessEmpty(textNode(o.isolate))},
			field{"sameTenant", printSwitch(o.sameTenant)},
			field{"internet", printSwitch(o.internet)},
			field{"apiServer", printSwitch(o.apiServer)},
			field{"cloudIdentity", printSwitch(o.cloudIdentity)},
			field{"ingress", unlessEmpty(listNode(t.Ingress, printRule))},
			field{"egress", unlessEmpty(listNode(t.Egress, printRule))},
		))},
	)
}

func printPatch[K ~string, V any](p patch[K, V], printValue func(V) *yaml.Node) *yaml.Node {
	if p.clear {
		return textNode("none")
	}
	return unlessEmpty(oneLine(sortedNode(p.set, func(v *V) *yaml.Node {
		if v == nil {
			return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
		}
		return printValue(*v)
	})))
}

func printSwitch(on *bool) *yaml.Node {
	if on == nil {
		return nil
	}
	return plainNode(*on)
}

func printQuantity(q resource.Quantity) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: q.String()}
}

func printAccess(a Access) *yaml.Node {
	return oneLine(mapNode(
		field{"clusterRole", textNode(a.ClusterRole)},
		field{"groups", unlessEmpty(listNode(a.Groups, textNode))},
		field{"users", unlessEmpty(listNode(a.Users, textNode))},
		field{"serviceAccounts", unlessEmpty(listNode(a.ServiceAccounts, func(s ServiceAccount) *yaml.Node {
			return textNode(path.Join(s.Namespace, s.Name))
		}))},
	))
}

func printMesh(m *Mesh) *yaml.Node {
	kiali := textNode(cmp.Or(path.Join(m.Kiali.Namespace, m.Kiali.Name), "none"))
	if m.KialiByDefault {
		kiali = nil // Written out, it would let that Kiali be narrowed sooner.
	}
	return mapNode(
		field{"namespace", textNode(m.Namespace)},
		field{"enabled", plainNode(m.Enabled)},
		field{"controlPlane", unlessEmpty(textNode(m.ControlPlane))},
		field{"mode", textNode(m.Mode)},
		field{"revision", unlessEmpty(textNode(m.Revision))},
		field{"networkMode", textNode(m.NetworkMode)},
		field{"memberTraffic", textNode(m.MemberTraffic)},
		field{"ingress", listNode(m.Ingress, printRule)},
		field{"egress", listNode(m.Egress, printRule)},
		field{"templates", printSelector(&m.Templates)},
		field{"omitKeys", listNode(m.OmitKeys, textNode)},
		field{"namespaceLabels", sortedNode(m.NamespaceLabels, textNode)},
		field{"networkAttachment", unlessEmpty(textNode(m.NetworkAttachment))},
		field{"kiali", kiali},
	)
}

func printStack(s *Stack) *yaml.Node {
	return mapNode(
		field{"untrusted", unlessEmpty(textNode(s.Untrusted))},
		field{"restart", plainNode(s.Restart)},
		field{"restartToken", unlessEmpty(textNode(s.RestartToken))},
		field{"workloads", unlessEmpty(textNode(s.Workloads))},
		field{"tolerate", listNode(s.Tolerate, textNode)},
		field{"brokers", listNode(s.Brokers, printBroker)},
	)
}

func printBroker(b Broker) *yaml.Node {
	remote := printSelector(b.RemoteClients)
	if b.RemoteClients == nil {
		remote = textNode("none")
	} else if len(requirements(b.RemoteClients)) == 0 {
		remote = textNode("all")
	}
	return mapNode(
		field{"name", textNode(b.Name)},
		field{"preset", unlessEmpty(textNode(b.Preset))},
		field{"podSelector", printSelector(canonical(b.Pods))},
		field{"clientPorts", listNode(b.ClientPorts, printPort)},
		field{"memberPorts", listNode(b.MemberPorts, printPort)},
		field{"remoteClients", remote},
		field{"clients", listNode(b.Clients, printRule)},
	)
}

func printRule(r Rule) *yaml.Node {
	var peers []field
	switch {
	case r.Any:
		peers = []field{{"any", plainNode(true)}}
	case r.APIServer:
		peers = []field{{"apiServer", plainNode(true)}}
	case r.Peers[0].IPBlock != nil:
		peers = []field{{"cidrs", listNode(r.Peers, func(p networkingv1.NetworkPolicyPeer) *yaml.Node {
			return textNode(p.IPBlock.CIDR)
		})}}
	default:
		pods := r.Peers[0]
		peers = []field{printNamespaces(pods.NamespaceSelector), {"podSelector", printSelector(pods.PodSelector)}}
	}
	return oneLine(mapNode(append(peers,
		field{"ports", unlessEmpty(listNode(r.Ports, printPort))},
		field{"to", printSelector(r.To)},
	)...))
}

func printNamespaces(sel *metav1.LabelSelector) field {
	if sel != nil {
		all := requirements(sel)
		notName := func(s string) bool { return !namespaceName().valid(s) }
		if len(all) == 1 && all[0].Key == corev1.LabelMetadataName && all[0].Operator == metav1.LabelSelectorOpIn &&
			!slices.ContainsFunc(all[0].Values, notName) {
			return field{"namespace", listNode(all[0].Values, textNode)}
		}
	}
	return field{"namespaceSelector", printSelector(sel)}
}

func printSelector(sel *metav1.LabelSelector) *yaml.Node {
	if sel == nil {
		return nil
	}
	switch text := selector.String(*sel); {
	case text == "":
		return mapNode()
	case soundsLikeKeyword(text):
		exists := mapNode(field{"key", textNode(text)}, field{"operator", textNode(metav1.LabelSelectorOpExists)})
		return oneLine(mapNode(field{"matchExpressions", exists}))
	default:
		return textNode(text)
	}
}

func printPort(p networkingv1.NetworkPolicyPort) *yaml.Node {
	text := p.Port.String()
	if p.EndPort != nil {
		text += fmt.Sprintf("-%d", *p.EndPort)
	}
	if *p.Protocol != corev1.ProtocolTCP {
		text += "/" + string(*p.Protocol)
	}
	if text == fmt.Sprint(p.Port.IntVal) {
		return plainNode(p.Port.IntVal)
	}
	return textNode(text)
}
