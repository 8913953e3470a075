package config

import (
	"net/netip"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// maxNever bounds the entries that each allow, and each plan of a namespace, may have to be compared with.
const maxNever = 1000

// NeverLine gives the line of an entry of connections.never in a valid config.
func NeverLine(text []byte, index int) int {
	at := new(report).document(text)
	for _, key := range []string{"connections", "never"} {
		entries := at.entries()
		at = entries[slices.IndexFunc(entries, func(e entry) bool { return e.key == key })].value
	}
	return at.items()[index].line
}

func (c *Config) readConnections(v value) {
	o := v.object("allow", "never")
	allow, never := o.get("allow").items(), o.get("never").items()
	if len(never) > maxNever {
		o.get("never").fail("has more than %d entries; name several namespaces in one", maxNever)
		return
	}
	valid := v.succeeds(func() {
		for _, item := range allow {
			c.Connections.Allow = append(c.Connections.Allow, item.connection(true))
		}
		for _, item := range never {
			c.Connections.Never = append(c.Connections.Never, item.connection(false))
		}
	})
	if !valid {
		return
	}
	c.Connections.allowAt, c.Connections.neverAt = newIndex(c.Connections.Allow), newIndex(c.Connections.Never)
	var source []byte
	for _, item := range allow {
		source = appendSource(source[:0], item.node)
		c.Connections.allowSource = append(c.Connections.allowSource, string(source))
	}
	for a, n := range c.contradictions() {
		allow[a].fail("opens what connections.never[%d] forbids (line %d: %s); narrow one of them, or remove it",
			n, never[n].line, c.Connections.Never[n])
	}
}

func (v value) connection(allows bool) (c Connection) {
	o := v.object("from", "to", "ports")
	valid := v.succeeds(func() {
		c.From = o.require("from", "say who connects, such as {namespace: shop}").end(false)
		c.To = o.require("to", "say what is connected to, such as {namespace: payments}").end(allows)
		c.Ports = o.get("ports").portsOr(nil)
	})
	named := func(port networkingv1.NetworkPolicyPort) bool { return port.Port.Type == intstr.String }
	switch {
	case !valid || o.malformed:
	case c.From.Namespaces == nil && c.To.Namespaces == nil:
		v.fail("has no end in the cluster; give from or to a namespace, a namespaceSelector or a tenant")
	case c.To.Namespaces == nil && !c.To.Any && slices.ContainsFunc(c.Ports, named):
		o.get("ports").fail("has a port name, and only a pod names its ports; write the number")
	}
	return c
}

func (v value) end(takesDomains bool) (e End) {
	const advice = `namespace, namespaceSelector, tenant, cidrs, domains, "apiServer: true" or "any: true"`
	o := v.object("namespace", "namespaceSelector", "tenant", "podSelector", "cidrs", "domains", "apiServer", "any")
	if !v.present() || o.malformed || !v.succeeds(func() { e = readEnd(o) }) {
		return e
	}
	var kinds []string
	for _, field := range o.fields {
		if field.key != "podSelector" && (field.key != "any" || e.Any) && (field.key != "apiServer" || e.APIServer) {
			kinds = append(kinds, field.key)
		}
	}
	switch pods := o.get("podSelector"); {
	case len(kinds) > 1:
		v.fail("mixes %s; write an entry for each", strings.Join(kinds, " with "))
	case pods.present() && e.Namespaces == nil:
		pods.fail("does not say where those pods are; put it beside namespace, namespaceSelector or tenant")
	case len(kinds) == 0:
		v.fail("is empty; add %s", advice)
	case e.Domains != nil && !takesDomains:
		o.get("domains").fail("can only be the \"to\" of an entry under allow, since a packet carries no host name; " +
			"write cidrs")
	}
	return e
}

func readEnd(o object) End {
	const advice = "name at least one"
	e := End{
		Namespaces: o.get("namespaceSelector").selector(),
		APIServer:  o.get("apiServer").boolean(false), Any: o.get("any").boolean(false),
	}
	if listed := o.get("namespace").peerNamespaces(advice); len(listed) > 0 {
		e.Namespaces = namespacesNamed(listed...)
	}
	if tenant := o.get("tenant").name(labelName("tenant name")); tenant != "" {
		e.Namespaces = canonical(selector.In(labels.Tenant, tenant))
		o.report.references = append(o.report.references, reference{path: o.pathTo("tenant"), tenant: tenant})
	}
	if pods := o.get("podSelector").selector(); pods != nil {
		e.Pods = *pods
	}
	for _, item := range o.get("cidrs").nonEmptyItems(advice) {
		e.CIDRs = append(e.CIDRs, item.prefix())
	}
	for _, item := range o.get("domains").nonEmptyItems(advice) {
		e.Domains = append(e.Domains, item.domain())
	}
	e.Domains = sortedSet(e.Domains)
	return e
}

// domain reads a host name. Case and a final dot make no difference to DNS.
func (v value) domain() string {
	text, ok := v.text("a host name such as api.example.com")
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	_, notAddress := netip.ParseAddr(name)
	_, notRange := netip.ParsePrefix(name)
	switch {
	case !ok:
	case notAddress == nil || notRange == nil:
		v.fail("%s is an address; put it under cidrs", quoted(text))
	case strings.ContainsAny(name, ":/"):
		v.fail("%s is a URL or has a port; write the host name alone, such as api.example.com, and the port under ports",
			quoted(text))
	case len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) > 0:
		v.fail(`%s is not a host name; write one such as api.example.com, or "*.example.com" for any one label there`,
			quoted(text))
	}
	return name
}
