package config

import (
	"encoding/binary"
	"slices"

	"go.yaml.in/yaml/v3"
)

// allowAlike reports whether the allow entries near a namespace are written alike in two configs. That is asked of
// every namespace before a config is accepted, and comparing the parsed entries would take half as long as the parse.
func (c *Connections) allowAlike(other *Connections, namespace map[string]string) bool {
	return slices.EqualFunc(c.allowAt.near(namespace), other.allowAt.near(namespace), func(i, j int) bool {
		return c.allowSource[i] == other.allowSource[j]
	})
}

// appendSource appends bytes that are equal only for nodes that read alike.
func appendSource(source []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	for _, number := range [...]int{int(n.Kind), len(n.Tag), len(n.Value), len(n.Content)} {
		source = binary.AppendUvarint(source, uint64(number))
	}
	source = append(append(source, n.Tag...), n.Value...)
	for _, child := range n.Content {
		source = appendSource(source, child)
	}
	return source
}
