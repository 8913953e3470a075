package edit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	newConfig = "version: 1 \n\n# new\n"
	configMap = "\n kind: ConfigMap\n metadata: {name: hedgerow-config}\n"
)

func fileWith(t *testing.T, text string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), "config.yaml")
	harness.Must(t, os.WriteFile(path, []byte(text), mode))
	harness.Must(t, os.Chmod(path, mode))
	return path
}

// wantOnly expects a text in a file, and no other file beside it.
func wantOnly(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	harness.Must(t, err)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the directory holds %v", files)
	}
}

func TestOnlyTheConfigInAFileIsReplaced(t *testing.T) {
	for name, diff := range map[string]string{
		"a config": "\n<version: 1 # old\n>version: 1 \n>\n># new\n",
		"a block": "\n kind: Namespace\n ---" + configMap + ` data:
   config.yaml: |   # ours
<      version: 1
<
<      # old
>      version: 1 ` + `
>
>      # new

    # Below.
   other:   x
 ---
 kind:   Secret
`,
		"an empty block": configMap + " data:\n   config.yaml: |\n>    version: 1 \n>\n>    # new\n   other: x\n",
		"a folded block": configMap + " data:\n<  config.yaml: >\n<   a\n>  config.yaml: |\n>   version: 1 \n>\n>   # new\n",
		"as shipped":     configMap + " data:\n>  config.yaml: |\n>    version: 1 \n>\n>    # new\n   README: x\n",
		"as shipped, in braces": configMap + `<data: {README: x}
>data: {"config.yaml": "version: 1 \n\n# new\n", README: x}
`,
		"quotes over two lines": configMap + ` data:
<  config.yaml: "version: \"1\"\
<    \n" # ours
>  config.yaml: "version: 1 \n\n# new\n" # ours
   other: 'x'
`,
		"a list in JSON": `
 {"kind": "List", "items": [{"kind": "ConfigMap",
<  "data": {"é": "", "config.yaml": "version: 1"}}]}
>  "data": {"é": "", "config.yaml": "version: 1 \n\n# new\n"}}]}
`,
	} {
		t.Run(name, func(t *testing.T) {
			before, want := sides(diff)
			path := fileWith(t, before, 0o644)
			harness.Must(t, edit.WriteFile(path, newConfig))
			wantOnly(t, path, want)
		})
	}
}

func TestManifestsKeepTheirEncoding(t *testing.T) {
	const head = "\ufeffkind: ConfigMap\r\ndata:\r\n  config.yaml: |-\r\n"
	path := fileWith(t, head+"    version: 2", 0o644)
	harness.Must(t, edit.WriteFile(path, "\ufeffversion: 1\r\n# new\n"))
	wantOnly(t, path, head+"    version: 1\r\n    # new\r\n")
}

func TestWriteFileCreatesFollowsLinksAndKeepsTheMode(t *testing.T) {
	created := filepath.Join(t.TempDir(), "new.yaml")
	harness.Must(t, edit.WriteFile(created, newConfig))
	wantOnly(t, created, newConfig)

	path, link := fileWith(t, "", 0o660), filepath.Join(t.TempDir(), "link")
	harness.Must(t, os.Symlink(path, link))
	harness.Must(t, edit.WriteFile(link, newConfig))
	wantOnly(t, path, newConfig)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o660 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAnUnchangedConfigIsNotWritten(t *testing.T) {
	for _, text := range []string{"version: 1", "kind: ConfigMap\ndata: {config.yaml: 'version: 1'}"} {
		path := fileWith(t, text, 0o644)
		before, _ := os.Stat(path)
		harness.Must(t, edit.WriteFile(path, "version: 1"))
		if after, _ := os.Stat(path); !os.SameFile(before, after) {
			t.Errorf("%q was replaced", text)
		}
	}
}

func TestWriteFileRefuses(t *testing.T) {
	refuses := func(path, want string) {
		t.Helper()
		if err := edit.WriteFile(path, newConfig); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for want, c := range map[string]struct {
		text string
		mode os.FileMode
	}{
		"it is read-only":               {"version: 1", 0o444},
		"hold no ConfigMap":             {"kind: Secret", 0o644},
		"neither a config":              {"kind: ConfigMap\ndata: {{ .Values", 0o644},
		"its text would be lost":        {"replicas: 2", 0o644},
		`put it under "config.yaml: |"`: {"kind: ConfigMap\ndata:\n  config.yaml: plain", 0o644},
	} {
		path := fileWith(t, c.text, c.mode)
		refuses(path, want)
		wantOnly(t, path, c.text)
	}
	dir := t.TempDir()
	refuses(dir, "it is a directory")
	refuses(filepath.Join(dir, "missing", "config.yaml"), "no file can be created beside it")
	harness.Must(t, os.Symlink("nowhere", filepath.Join(dir, "link")))
	refuses(filepath.Join(dir, "link"), "a link to one that exists")
}
