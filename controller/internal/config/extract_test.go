package config

import (
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func configMap(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  " + data + "\n"
}

func TestExtractKeepsTheFilesLines(t *testing.T) {
	const data = "config.yaml: |\n\n    version: 1\n    mistake: here"
	ours := configMap(resource.ConfigName, data)
	for name, file := range map[string]string{
		"plain":     "version: 1\nmistake: here\n",
		"broken":    "version: 1\n\tmistake: here\n",
		"ConfigMap": ours,
		"CRLF":      "\ufeff" + strings.ReplaceAll(ours, "\n", "\r\n"),
		"renamed":   configMap("prod-hedgerow-config", data),
		"documents": "kind: Namespace\n---\n" + configMap("other", "config.yaml: x") + "---\n" + ours + "---\n",
		"List":      "kind: List\nitems:\n- kind: Service\n- " + strings.ReplaceAll(ours, "\n", "\n  "),
	} {
		t.Run(name, func(t *testing.T) {
			text, offset, err := Extract([]byte(file))
			if err != nil {
				t.Fatal(err)
			}
			before, _, _ := strings.Cut(file, "mistake")
			errs := refusal(t, string(text))
			if want := 1 + strings.Count(before, "\n"); len(errs) != 1 || errs[0].Line+offset != want {
				t.Errorf("got %v with offset %d, want line %d", errs, offset, want)
			}
		})
	}
}

func TestExtractFromJSON(t *testing.T) {
	text, offset, err := Extract([]byte("{\"kind\": \"ConfigMap\",\n" + `"data": {"config.yaml": "version: 1\n"}}`))
	if string(text) != "version: 1\n" || offset != 0 || err != nil {
		t.Errorf("got %q, %d, %v", text, offset, err)
	}
}

func TestExtractRefusals(t *testing.T) {
	ours := configMap(resource.ConfigName, "config.yaml: x")
	for want, file := range map[string]string{
		"hold no ConfigMap":      "kind: Deployment\n",
		"has no key config.yaml": configMap(resource.ConfigName, "config.yml: x"),
		"put the config there":   configMap(resource.ConfigName, "README: x\n  config.yml: x"),
		"is not text":            configMap(resource.ConfigName, "config.yaml:\n    version: 1"),
		"lines 1 and 7":          ours + "---\n" + ours,
	} {
		if _, _, err := Extract([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
