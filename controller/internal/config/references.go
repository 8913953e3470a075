package config

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A reference is a namespace or a tenant that a rule, a connection or a stage names. One of the two is set.
type reference struct{ path, namespace, tenant string }

// peerNamespaces reads the names under the key namespace of a rule or of a connection's end.
func (v value) peerNamespaces(advice string) []string {
	listed := names(v.nonEmptyItems(advice), namespaceName())
	for _, name := range listed {
		v.report.references = append(v.report.references, reference{path: v.path, namespace: name})
	}
	return listed
}

// Dangling lists, with no Line, what the rules, connections and stages of a valid config name, and neither the cluster
// has nor the config brings. namespaces are those that exist, and tenants the values of their tenant labels. It goes by
// the text, so that a rule is named once, where it was written, and a preset's is not.
func Dangling(text []byte, namespaces, tenants sets.Set[string]) (missing []Error) {
	var r report
	c := readConfig(r.document(text))
	namespaceNames := sets.List(namespaces)
	tenantNames := slices.AppendSeq(sets.List(tenants), maps.Keys(c.Tenants))
	slices.Sort(tenantNames)
	for _, ref := range r.references {
		var message string
		switch at := (value{report: &r}); {
		case ref.namespace != "" && !namespaces.Has(ref.namespace) && c.Listed[ref.namespace] == "":
			message = fmt.Sprintf("there is no namespace %s%s", quoted(ref.namespace), at.hint(ref.namespace, namespaceNames))
		case ref.tenant != "" && !tenants.Has(ref.tenant) && c.Tenants[ref.tenant] == nil:
			message = fmt.Sprintf("there is no tenant %s%s", quoted(ref.tenant), at.hint(ref.tenant, tenantNames))
		default:
			continue
		}
		r.count++ // Past 100, no more time is spent on hints.
		missing = append(missing, Error{Path: ref.path, Message: message + "; it matches nothing until there is one"})
	}
	return missing
}
