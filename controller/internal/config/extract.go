package config

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// ConfigMapKey holds the config in its ConfigMap.
	ConfigMapKey = "config.yaml"
	// noteKey is the only key that the manifests put there, so that applying them again never replaces a config.
	noteKey = "README"
)

// Unset reports whether a ConfigMap's data is as the manifests ship it. Any other key may be a misspelt ConfigMapKey.
func Unset[V any](data map[string]V) bool {
	_, noted := data[noteKey]
	return noted && len(data) == 1
}

// Extract returns the config in file, which is either a config.yaml or manifests that hold its ConfigMap: the one
// named resource.ConfigName, or else the only one with ConfigMapKey. Adding lineOffset to a line of text gives the
// line of file. It is 0 when the config is not a "|" block, since its lines are then not lines of the file. A ConfigMap
// that is Unset gives BuiltinText.
func Extract(file []byte) (text []byte, lineOffset int, err error) {
	// What is not YAML has no documents, and goes to Parse, which says where it is broken.
	docs, _ := document.All(file)
	if !slices.ContainsFunc(docs, IsManifest) {
		return file, 0, nil
	}
	return ExtractFrom(docs...)
}

// ExtractFrom is Extract for manifests that are already parsed.
func ExtractFrom(docs ...document.Document) (text []byte, lineOffset int, err error) {
	configMap, err := FindConfigMap(docs)
	if err != nil {
		return nil, 0, err
	}
	var data map[string]yaml.Node
	if lookup(configMap, "data").Decode(&data) == nil && Unset(data) {
		return []byte(BuiltinText), 0, nil
	}
	config := lookup(configMap, "data", ConfigMapKey)
	switch {
	case config.Kind == 0:
		return nil, 0, fmt.Errorf("line %d: the ConfigMap has no key %s under data; put the config there",
			configMap.Line, ConfigMapKey)
	case config.Kind != yaml.ScalarNode:
		return nil, 0, fmt.Errorf(`line %d: %s is not text; write "%[2]s: |" above the config`,
			config.Line, ConfigMapKey)
	case config.Style&yaml.LiteralStyle != 0:
		lineOffset = config.Line
	}
	return []byte(config.Value), lineOffset, nil
}

// IsManifest reports whether a document is a Kubernetes object, which no config is.
func IsManifest(doc document.Document) bool { return lookup(doc.Root, "kind").Value != "" }

// FindConfigMap gives the ConfigMap that Extract reads.
func FindConfigMap(docs []document.Document) (*yaml.Node, error) {
	var named, others []*yaml.Node
	for _, doc := range docs {
		for _, object := range append([]*yaml.Node{doc.Root}, lookup(doc.Root, "items").Content...) {
			switch {
			case lookup(object, "kind").Value != "ConfigMap":
			case lookup(object, "metadata", "name").Value == resource.ConfigName:
				named = append(named, object)
			case lookup(object, "data", ConfigMapKey).Kind != 0:
				others = append(others, object)
			}
		}
	}
	if len(named) == 0 {
		named = others
	}
	switch len(named) {
	case 0:
		return nil, errors.New("these manifests hold no ConfigMap " + resource.ConfigName +
			"; give the file that has it, or the " + ConfigMapKey + " itself")
	case 1:
		return named[0], nil
	}
	return nil, fmt.Errorf("the ConfigMaps on lines %d and %d could both be the config; name exactly one %s",
		named[0].Line, named[1].Line, resource.ConfigName)
}

// lookup follows keys down from n. Where one is missing, it returns the zero node.
func lookup(n *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return n
	}
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[0].Value == keys[0] {
				return lookup(pair[1], keys[1:]...)
			}
		}
	}
	return &yaml.Node{}
}
