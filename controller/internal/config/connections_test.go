package config

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestBadConnections(t *testing.T) {
	const shop = "{namespace: shop}"
	for entry, want := range map[string]Error{
		"allow: {from: {any: true}, to: {cidrs: 10.0.0.1}}":             {3, "connections.allow", "no end in the cluster"},
		"allow: {from: {}, to: " + shop + "}":                           {3, "connections.allow.from", "is empty"},
		"allow: {from: , to: " + shop + "}":                             {3, "connections.allow.from", "is empty"},
		"allow: {from: {any: false}, to: " + shop + "}":                 {3, "connections.allow.from", "is empty"},
		"allow: {from: {namespace: []}, to: " + shop + "}":              {3, "connections.allow.from.namespace", "is empty"},
		"allow: {from: shop, to: " + shop + "}":                         {3, "connections.allow.from", "write a map"},
		"allow: {to: " + shop + "}":                                     {3, "connections.allow", `is missing "from"`},
		"allow: {from: {podSelector: a=b}, to: " + shop + "}":           {3, "connections.allow.from.podSelector", "where"},
		"allow: {from: {tenant: a, namespace: b}, to: " + shop + "}":    {3, "connections.allow.from", "mixes tenant with"},
		"allow: {from: {domains: a.io}, to: " + shop + "}":              {3, "connections.allow.from.domains", "can only be"},
		"never: {from: " + shop + ", to: {domains: a.io}}":              {3, "connections.never.to.domains", "can only be"},
		"never: {from: " + shop + ", to: {apiServer: on}, ports: http}": {3, "connections.never.ports", "port name"},
	} {
		t.Run(entry, func(t *testing.T) { checkOnlyError(t, "version: 1\nconnections:\n  "+entry, want) })
	}
}

func TestBadDomains(t *testing.T) {
	for domain, want := range map[string]string{
		"https://api.example.com": "is a URL", "example.com/v1": "is a URL", "example.com:443": "has a port",
		"192.0.2.1": "under cidrs", "2001:db8::/32": "under cidrs",
		"*": "not a host name", "a.*.com": "not a host name", "**.example.com": "not a host name", "": "not a host name",
	} {
		t.Run(domain, func(t *testing.T) {
			checkOnlyError(t, "version: 1\nconnections:\n  allow:\n  - from: {tenant: a}\n    to: {domains: ['"+domain+"']}",
				Error{5, "connections.allow[0].to.domains[0]", want})
		})
	}
	checkOnlyError(t, "version: 1\nconnections:\n  allow:\n  - to: {domains: [*.example.com]}",
		Error{4, "", `starts with "*" or "&" in quotes`})
}

func TestAnAllowThatPlainlyContradictsANever(t *testing.T) {
	const start = `version: 1
tenants: {pay: {namespaces: ledger}}
connections:
  never:
  - {from: {namespace: staging}, to: {tenant: pay, podSelector: app=db}, ports: 5000-6000}
  - {from: {namespaceSelector: hedgerow.dev/tenant}, to: {cidrs: 10.9.0.0/16}}
  allow:
  - `
	for entry, never := range map[string]string{
		"{from: {namespace: [dev, staging]}, to: {tenant: pay}}":                 "never[0] forbids (line 5",
		"{from: {any: true}, to: {namespace: ledger}, ports: 6000}":              "never[0]",
		"{from: {namespaceSelector: {}}, to: {tenant: pay}, ports: sql}":         "never[0]",
		"{from: {namespace: staging}, to: {tenant: pay, podSelector: role=web}}": "never[0]",
		"{from: {tenant: shop}, to: {cidrs: 10.9.1.1}}":                          "never[1] forbids (line 6",
		"{from: {namespace: ledger}, to: {any: true}}":                           "never[1]",

		"{from: {namespace: dev}, to: {tenant: pay}}":                           "",
		"{from: {namespace: staging}, to: {tenant: pay, podSelector: app=web}}": "",
		"{from: {namespace: staging}, to: {tenant: pay}, ports: [5432/UDP, 1]}": "",
		"{from: {tenant: shop}, to: {cidrs: 10.8.0.0/16}}":                      "",
		// Only the cluster can tell whose these namespaces are.
		"{from: {tenant: shop}, to: {tenant: pay}}":         "",
		"{from: {namespace: staging}, to: {namespace: db}}": "",
	} {
		t.Run(entry, func(t *testing.T) {
			if never == "" {
				mustParse(t, start+entry)
				return
			}
			checkOnlyError(t, start+entry, Error{8, "connections.allow[0]", never})
		})
	}
}

func TestNeverLineFollowsAnchorsAndSingleValues(t *testing.T) {
	const entry = "{from: {tenant: a}, to: {tenant: b}}"
	for text, want := range map[string]int{
		"version: 1\nconnections:\n  never:\n  - " + entry + "\n\n  - " + entry: 6,
		"version: 1\nconnections:\n  <<:\n    never: " + entry:                  4,
	} {
		if got := NeverLine([]byte(text), len(mustParse(t, text).Connections.Never)-1); got != want {
			t.Errorf("got line %d, want %d, of\n%s", got, want, text)
		}
	}
}

func TestTooManyNevers(t *testing.T) {
	text := "version: 1\nconnections:\n  never:\n" +
		strings.Repeat("  - {from: {tenant: a}, to: {tenant: b}}\n", maxNever+1)
	checkOnlyError(t, text, Error{3, "connections.never", "more than 1000"})
}

func TestDanglingNamesEachRuleWhereItWasWritten(t *testing.T) {
	got := Dangling([]byte(`version: 1
profiles:
  default: {network: {ingress: {namespace: [ingres, shop]}}}
  child: {}
tenants: {new: {namespaces: coming}}
connections:
  allow: [{from: {tenant: new}, to: {namespace: coming}}, {from: {tenant: shop}, to: {tenant: paymnts}}]
  never: {from: {namespace: gone}, to: {cidrs: 10.0.0.1}}`), sets.New("ingress", "shop"), sets.New("shop", "payments"))
	const advice = "; it matches nothing until there is one"
	if d := diff([]Error{
		{0, "profiles.default.network.ingress.namespace",
			`there is no namespace "ingres" (did you mean "ingress"?)` + advice},
		{0, "connections.allow[1].to.tenant", `there is no tenant "paymnts" (did you mean "payments"?)` + advice},
		{0, "connections.never.from.namespace", `there is no namespace "gone"` + advice},
	}, got); d != "" {
		t.Error(d)
	}
}
