package config_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
)

func TestEveryEditOfAnAllowConcernsItsEnd(t *testing.T) {
	var configs []*config.Config
	edits := []string{
		"to: {any: true}", "to: {apiServer: true}", "to: {cidrs: [10.0.0.1]}", "to: {cidrs: [10.0.0.2]}",
		"to: {domains: [a.example.com]}", "to: {domains: [b.example.com]}", "to: {namespace: b}", "to: {namespace: c}",
		"to: {namespace: b, podSelector: app=x}", "to: {namespace: b, podSelector: app!=x}",
		"to: {namespace: b, podSelector: app!=y}", "to: {namespace: b, podSelector: role!=y}",
		"to: {namespace: b, podSelector: role}", "to: {namespace: b, podSelector: '!role'}",
		"to: {any: true}, ports: [53]", "to: {any: true}, ports: [54]", "to: {any: true}, ports: [53/UDP]",
		"to: {any: true}, ports: [53-54]",
		"ports: [&p http], to: {namespace: *p}", "ports: [&p https], to: {namespace: *p}",
	}
	for _, edit := range edits {
		c, err := config.Parse([]byte("version: 1\nconnections: {allow: [{from: {namespace: a}, " + edit + "}]}"))
		if err != nil {
			t.Fatal(err)
		}
		configs = append(configs, c)
	}
	reader := config.NewReader(configs[0], "home")
	reader.Allowed("a", map[string]string{corev1.LabelMetadataName: "a"})
	for i, old := range configs {
		for j, next := range configs {
			if differs := reader.Lookups()[0].Differs(old, next); differs != (i != j) {
				t.Errorf("%q and %q differ: %t", edits[i], edits[j], differs)
			}
		}
	}
}
