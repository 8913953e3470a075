package kustomize

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	file = "kustomization.yaml"
	pod  = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"
)

func render(dir string) (string, error) {
	loader := NewLoader(os.ReadFile)
	k, err := loader.Load(dir)
	if err != nil {
		return "", err
	}
	text, err := loader.Render(k)
	return string(text), err
}

func plugin(kind, fields string) string {
	return fmt.Sprintf("{apiVersion: builtin, kind: %s, metadata: {name: p}, %s}", kind, fields)
}

// remoteTrees gives a kustomization for each place from which the library reads, with the URL in that place.
func remoteTrees(url string) (trees []map[string]string) {
	for _, field := range []string{
		"resources: [%q]", "bases: [%q]", "components: [%q]", "crds: [%q]", "configurations: [%q]", "openapi: {path: %q}",
		"patches: [{path: %q}]", "patchesStrategicMerge: [%q]", "patchesJson6902: [{target: {name: a}, path: %q}]",
		"replacements: [{path: %q}]", "generators: [%q]", "transformers: [%q]", "validators: [%q]", "RESOURCES: [%q]",
		"configMapGenerator: [{name: a, files: [%q]}]", `configMapGenerator: [{name: a, files: ["key=%s"]}]`,
		"configMapGenerator: [{name: a, env: %q}]", "secretGenerator: [{name: a, envs: [%q]}]",
	} {
		text := fmt.Sprintf(field, url)
		trees = append(trees, map[string]string{file: text}, map[string]string{file: "resources: [b]", "b/" + file: text})
	}
	for _, c := range [][3]string{
		{"transformers", "PatchTransformer", "path: %q"}, {"validators", "PatchTransformer", "PATH: %q"},
		{"transformers", "PatchStrategicMergeTransformer", "paths: [%q]"},
		{"transformers", "PatchJson6902Transformer", "target: {name: a}, path: %q"},
		{"transformers", "ReplacementTransformer", "replacements: [{path: %q}]"},
		{"transformers", "ValueAddTransformer", "targetFilePath: %q"},
		{"generators", "ConfigMapGenerator", "files: [%q]"}, {"generators", "SecretGenerator", "envs: [%q]"},
	} {
		config := plugin(c[1], fmt.Sprintf(c[2], url))
		trees = append(trees, map[string]string{file: fmt.Sprintf("%s: [%q]", c[0], config)},
			map[string]string{file: c[0] + ": [p.yaml]", "p.yaml": config})
	}
	return append(trees, map[string]string{
		file: "transformers: [p]", "p/p.yaml": plugin("PatchTransformer", "path: local.yaml"),
		"p/" + file: "resources: [p.yaml]\npatches:\n- target: {name: p}\n  patch: |\n" +
			fmt.Sprintf("    - {op: replace, path: /path, value: %q}", url),
	})
}

func TestNothingRemoteIsFetched(t *testing.T) {
	var contacts atomic.Int64
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.SetKeepAlivesEnabled(false)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			contacts.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	// This git only leaves a mark.
	bin := t.TempDir()
	mark := filepath.Join(bin, "ran")
	harness.Must(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\n: >'"+mark+"'\nexit 1\n"), 0o700))
	t.Setenv("PATH", bin)
	t.Setenv("TMPDIR", t.TempDir())
	wentOut := func() bool {
		ran := os.Remove(mark) == nil
		return contacts.Swap(0) > 0 || ran
	}

	host := server.Listener.Addr().String()
	trees := remoteTrees(server.URL + "/org/repo")
	for _, url := range []string{
		"HTTP://" + host + "/a.yaml", "git::http://" + host + "/org/repo", "ssh://" + host + "/org/repo",
		"git@127.0.0.1:org/repo", "file://" + bin,
	} {
		trees = append(trees, map[string]string{file: fmt.Sprintf("resources: [%q]", url)})
	}
	for _, tree := range trees {
		dir := harness.WriteTree(t, tree)
		if _, err := render(dir); wentOut() || err == nil || !strings.Contains(err.Error(), "needs the network") {
			t.Errorf("%v was fetched, or gives %v", tree, err)
		}
		if _, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir); !wentOut() {
			t.Errorf("%v proves nothing, since the library alone fetches nothing either: %v", tree, err)
		}
	}
}

func TestTheLibraryHasNoFieldThatWasNotLookedAt(t *testing.T) {
	if n := reflect.TypeFor[types.Kustomization]().NumField(); n != 33 {
		t.Errorf("a kustomization now has %d fields; if a new one names files, add it to referencesOf and remoteTrees", n)
	}
}

func TestWhatCannotBeRenderedNamesTheCause(t *testing.T) {
	for want, tree := range map[string]map[string]string{
		"a/kustomization.yaml includes itself": {
			file: "resources: [a]", "a/" + file: "resources: [../b]", "b/" + file: "resources: [../a]",
		},
		": kind should be":            {file: "kind: kustomization\nnamespace: a"},
		"has 2 kustomization files":   {file: "", "Kustomization": ""},
		"a has 0 kustomization files": {file: "resources: [a]", "a/pod.yaml": pod},
		`there is no file "pod.yaml"`: {file: "resources: [pod.yaml]"},
		`"../pod.yaml" is outside`:    {file: "resources: [a]", "a/" + file: "resources: [../pod.yaml]", "pod.yaml": pod},
		`unknown field "resource"`:    {file: "resource: [a]"},
		"pod.yaml: yaml: line 4":      {file: "resources: [pod.yaml]", "pod.yaml": pod + "\tx: 1"},
		"helmCharts needs Helm":       {file: "helmChartInflationGenerator: [{chartName: a}]"},
		"Generator p needs a plugin":  {file: fmt.Sprintf("generators: [%q]", plugin("HelmChartInflationGenerator", ""))},
		"ksops p needs a plugin":      {file: "generators: ['{apiVersion: a.io/v1, kind: ksops, metadata: {name: p}}']"},
		"ConfigMap tcp has a key that is not text": {
			file: "resources: [a.yaml]", "a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tcp}, data: {9000: a}}",
		},
		"failed to find unique target": {
			file: "patches: [{path: pod.yaml}]", "pod.yaml": pod,
		},
		// The library calls log.Fatal for this.
		"kustomization.yaml: wrong node kind": {
			file:     "resources: [a.yaml]\nconfigMapGenerator: [{name: a, behavior: merge}]",
			"a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"": a}}`,
		},
		"invalid schema file": {file: "openapi: {path: s.json}\nresources: [a.yaml]", "s.json": `{"swagger": []}`,
			"a.yaml": "{apiVersion: a.io/v1, kind: A, metadata: {name: a}}"},
	} {
		if _, err := render(harness.WriteTree(t, tree)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestURLsAndOddTextAsDataAreRendered(t *testing.T) {
	got, err := render(harness.WriteTree(t, map[string]string{
		file: "resources: [pods.yaml]\ncommonAnnotations: {docs: 'http://127.0.0.1/docs'}\n" +
			"configMapGenerator: [{name: a, files: [icon@2x.txt], literals: ['url=http://127.0.0.1/a']}]",
		"icon@2x.txt": "{{ not YAML\r\n",
		"pods.yaml":   strings.ReplaceAll(pod+"---\n"+strings.Replace(pod, "web", "db", 1), "\n", "\r"),
	}))
	harness.Must(t, err)
	for _, want := range []string{`"name":"web"`, `"name":"db"`, `{{ not YAML\r\n`, "127.0.0.1/docs", "127.0.0.1/a"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}
