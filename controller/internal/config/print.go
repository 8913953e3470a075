package config

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Print returns the config as YAML, with defaults filled in, profiles resolved and presets expanded. Equal configs
// print the same, and the text parses back to an equal Config as long as it is within MaxSize.
//
// Most types print by their tags. Those with a MarshalYAML method have another shape in YAML than in memory.
func (c *Config) Print() ([]byte, error) {
	tenants := map[string]printedTenant{}
	for name, t := range c.Tenants {
		tenants[name] = t.printed(c.anyTenant)
	}
	if !c.anyTenant.IsZero() {
		tenants[AnyTenant] = printedTenant{Limits: c.anyTenant.printed(Limits{})}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(struct {
		Version     int                      `yaml:"version"`
		Cluster     Cluster                  `yaml:"cluster"`
		Profiles    map[string]*Settings     `yaml:"profiles"`
		Tenants     map[string]printedTenant `yaml:"tenants"`
		Meshes      map[string]*Mesh         `yaml:"meshes"`
		Messaging   map[string]*Stack        `yaml:"messaging"`
		Notebooks   Notebooks                `yaml:"notebooks"`
		Connections Connections              `yaml:"connections"`
		Rollout     Rollout                  `yaml:"rollout,omitempty"`
	}{1, c.Cluster, c.declared, tenants, c.Meshes, c.Stacks, c.Notebooks, c.Connections, c.Rollout})
	if err := cmp.Or(err, encoder.Close()); err != nil {
		return nil, fmt.Errorf("print the config: %w", err)
	}
	return out.Bytes(), nil
}

// MarshalYAML implements yaml.Marshaler.
func (c Cluster) MarshalYAML() (any, error) {
	var platforms any = c.Platforms
	if c.Platforms == nil {
		platforms = "auto"
	} else if len(c.Platforms) == 0 {
		platforms = "none"
	}
	return struct {
		Cluster  Cluster `yaml:",inline"`
		Platform any     `yaml:"platform,flow"`
	}{c, platforms}, nil
}

// MarshalYAML writes a profile with all that it inherits.
func (s *Settings) MarshalYAML() (any, error) {
	type containerDefaults struct {
		Limits   quantities `yaml:"limits,flow"`
		Requests quantities `yaml:"requests,flow"`
	}
	defaults := containerDefaults{printQuantities(s.Limits), printQuantities(s.Requests)}
	return struct {
		Extends           string            `yaml:"extends"`
		Quota             quantities        `yaml:"quota"`
		ContainerDefaults containerDefaults `yaml:"containerDefaults"`
		NamespaceLabels   map[string]string `yaml:"namespaceLabels"`
		Annotations       map[string]string `yaml:"namespaceAnnotations,omitempty"`
		Access            []Access          `yaml:"access,omitempty"`
		Copies            []Copy            `yaml:"copy,omitempty"`
		Network           Network           `yaml:"network"`
	}{
		noParent, printQuantities(s.Quota), defaults, s.NamespaceLabels, s.NamespaceAnnotations, s.Access, s.Copies,
		s.Network,
	}, nil
}

// printedTenant has only the tenant's own overrides, since they apply to whichever profile a label picks.
type printedTenant struct {
	Tenant    Tenant        `yaml:",inline"`
	Limits    printedLimits `yaml:",inline"`
	Overrides overrides     `yaml:",inline"`
	Network   struct {
		Switches switches `yaml:",inline"`
		Ingress  []Rule   `yaml:"ingress,omitempty"`
		Egress   []Rule   `yaml:"egress,omitempty"`
	} `yaml:"network,omitempty"`
}

func (t *Tenant) printed(fallback Limits) printedTenant {
	p := printedTenant{Tenant: *t, Limits: t.Limits.printed(fallback), Overrides: t.overrides}
	p.Network.Switches, p.Network.Ingress, p.Network.Egress = t.overrides.Switches, t.Ingress, t.Egress
	return p
}

type printedLimits struct {
	MaxNamespaces any `yaml:"maxNamespaces,omitempty"`
	Budget        any `yaml:"budget,flow,omitempty"`
}

// printed says none for a limit that would otherwise come from the fallback.
func (l Limits) printed(fallback Limits) (p printedLimits) {
	if l.MaxNamespaces != nil {
		p.MaxNamespaces = l.MaxNamespaces
	} else if fallback.MaxNamespaces != nil {
		p.MaxNamespaces = "none"
	}
	if l.Budget != nil {
		p.Budget = printQuantities(l.Budget)
	} else if fallback.Budget != nil {
		p.Budget = "none"
	}
	return p
}

// MarshalYAML implements yaml.Marshaler.
func (c Copy) MarshalYAML() (any, error) {
	type fields Copy // without this method
	return oneLine(fields(c))
}

// MarshalYAML implements yaml.Marshaler.
func (p patch[K, V]) MarshalYAML() (any, error) {
	if p.clear {
		return "none", nil
	}
	printed := map[K]any{}
	for key, v := range p.set {
		printed[key] = v
		if q, ok := any(v).(*resource.Quantity); ok && q != nil {
			printed[key] = printQuantity(*q)
		}
	}
	return oneLine(printed)
}

// MarshalYAML implements yaml.Marshaler.
func (a Access) MarshalYAML() (any, error) {
	type fields Access // without this method
	return oneLine(fields(a))
}

// IsZero implements yaml.IsZeroer.
func (r Rollout) IsZero() bool { return len(r.Stages) == 0 }

// MarshalYAML implements yaml.Marshaler.
func (s Stage) MarshalYAML() (any, error) {
	type fields Stage // without this method
	return oneLine(fields(s))
}

// MarshalYAML implements yaml.Marshaler.
func (s Soak) MarshalYAML() (any, error) { return s.String(), nil }

// MarshalYAML implements yaml.Marshaler.
func (s ServiceAccount) MarshalYAML() (any, error) { return path.Join(s.Namespace, s.Name), nil }

// MarshalYAML leaves out a Kiali that the config does not name, because naming one changes how it is treated.
func (m *Mesh) MarshalYAML() (any, error) {
	var kiali string
	if !m.KialiByDefault {
		kiali = cmp.Or(path.Join(m.Kiali.Namespace, m.Kiali.Name), "none")
	}
	return struct {
		Namespace         string            `yaml:"namespace"`
		Enabled           bool              `yaml:"enabled"`
		ControlPlane      string            `yaml:"controlPlane,omitempty"`
		Mode              MeshMode          `yaml:"mode"`
		Revision          string            `yaml:"revision,omitempty"`
		NetworkMode       NetworkMode       `yaml:"networkMode"`
		MemberTraffic     MemberTraffic     `yaml:"memberTraffic"`
		Ingress           []Rule            `yaml:"ingress"`
		Egress            []Rule            `yaml:"egress"`
		Templates         any               `yaml:"templates"`
		OmitKeys          []string          `yaml:"omitKeys,flow"`
		NamespaceLabels   map[string]string `yaml:"namespaceLabels"`
		NetworkAttachment string            `yaml:"networkAttachment,omitempty"`
		Kiali             string            `yaml:"kiali,omitempty"`
	}{
		m.Namespace, m.Enabled, m.ControlPlane, m.Mode, m.Revision, m.NetworkMode, m.MemberTraffic, m.Ingress, m.Egress,
		printSelector(&m.Templates), m.OmitKeys, m.NamespaceLabels, m.NetworkAttachment, kiali,
	}, nil
}

// MarshalYAML implements yaml.Marshaler.
func (b Broker) MarshalYAML() (any, error) {
	remote := printSelector(b.RemoteClients)
	if b.RemoteClients == nil {
		remote = "none"
	} else if len(selector.Requirements(*b.RemoteClients)) == 0 {
		remote = "all"
	}
	pods := printSelector(canonical(b.Pods))
	return struct {
		Name          string `yaml:"name"`
		Preset        string `yaml:"preset,omitempty"`
		PodSelector   any    `yaml:"podSelector"`
		ClientPorts   []any  `yaml:"clientPorts,flow"`
		MemberPorts   []any  `yaml:"memberPorts,flow"`
		RemoteClients any    `yaml:"remoteClients"`
		Clients       []Rule `yaml:"clients"`
	}{b.Name, b.Preset, pods, printPorts(b.ClientPorts), printPorts(b.MemberPorts), remote, b.Clients}, nil
}

// MarshalYAML implements yaml.Marshaler.
func (r Rule) MarshalYAML() (any, error) {
	printed := struct {
		Any               bool     `yaml:"any,omitempty"`
		APIServer         bool     `yaml:"apiServer,omitempty"`
		CIDRs             []string `yaml:"cidrs,omitempty"`
		Namespace         []string `yaml:"namespace,omitempty"`
		NamespaceSelector any      `yaml:"namespaceSelector,omitempty"`
		PodSelector       any      `yaml:"podSelector,omitempty"`
		Ports             []any    `yaml:"ports,omitempty"`
		To                any      `yaml:"to,omitempty"`
	}{Any: r.Any, APIServer: r.APIServer, Ports: printPorts(r.Ports), To: printSelector(r.To)}
	for _, peer := range r.Peers {
		if peer.IPBlock != nil {
			printed.CIDRs = append(printed.CIDRs, peer.IPBlock.CIDR)
		} else if printed.Namespace = namespaceNames(peer.NamespaceSelector); printed.Namespace == nil {
			printed.NamespaceSelector = printSelector(peer.NamespaceSelector)
		}
		printed.PodSelector = printSelector(peer.PodSelector)
	}
	return oneLine(printed)
}

// MarshalYAML implements yaml.Marshaler.
func (c Connection) MarshalYAML() (any, error) {
	return oneLine(struct {
		From  End   `yaml:"from"`
		To    End   `yaml:"to"`
		Ports []any `yaml:"ports,omitempty"`
	}{c.From, c.To, printPorts(c.Ports)})
}

// MarshalYAML implements yaml.Marshaler.
func (e End) MarshalYAML() (any, error) {
	printed := struct {
		Any               bool     `yaml:"any,omitempty"`
		APIServer         bool     `yaml:"apiServer,omitempty"`
		CIDRs             []string `yaml:"cidrs,omitempty"`
		Domains           []string `yaml:"domains,omitempty"`
		Tenant            string   `yaml:"tenant,omitempty"`
		Namespace         []string `yaml:"namespace,omitempty"`
		NamespaceSelector any      `yaml:"namespaceSelector,omitempty"`
		PodSelector       any      `yaml:"podSelector,omitempty"`
	}{Any: e.Any, APIServer: e.APIServer, CIDRs: e.cidrs(), Domains: e.Domains, Tenant: e.Tenant()}
	printed.Namespace = namespaceNames(e.Namespaces)
	if printed.Tenant == "" && printed.Namespace == nil {
		printed.NamespaceSelector = printSelector(e.Namespaces)
	}
	if selector.String(e.Pods) != "" {
		printed.PodSelector = printSelector(&e.Pods)
	}
	return printed, nil
}

// namespaceNames is the inverse of namespacesNamed. It returns nil for any other selector.
func namespaceNames(sel *metav1.LabelSelector) []string {
	names := End{Namespaces: sel}.Names()
	if slices.ContainsFunc(names, func(name string) bool { return !namespaceName().valid(name) }) {
		return nil
	}
	return names
}

func printSelector(sel *metav1.LabelSelector) any {
	if sel == nil {
		return nil
	}
	switch text := selector.String(*sel); {
	case text == "":
		return struct{}{}
	case soundsLikeKeyword(text):
		return map[string]map[string]string{"matchExpressions": {"key": text, "operator": "Exists"}}
	default:
		return text
	}
}

// printPorts gives a single TCP port as a number, and any other as text.
func printPorts(all ports) []any {
	printed := make([]any, len(all))
	for i, p := range all {
		text := portText(p)
		printed[i] = text
		if number, ok := portNumber(text); ok {
			printed[i] = number
		}
	}
	return printed
}

type quantities = map[corev1.ResourceName]*yaml.Node

func printQuantities(list corev1.ResourceList) quantities {
	printed := quantities{}
	for name, q := range list {
		printed[name] = printQuantity(q)
	}
	return printed
}

// printQuantity returns a node, because the encoder would quote the string "60".
func printQuantity(q resource.Quantity) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: q.String()}
}

// oneLine gives the items of a list a line each. The "flow" tag would put the whole list on one.
func oneLine(v any) (any, error) {
	var node yaml.Node
	err := node.Encode(v)
	node.Style = yaml.FlowStyle
	return &node, err
}
