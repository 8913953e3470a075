package team

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

const plain = `env:
  - name: EXPERIMENT
    value: ${team}/${namespace}
automountServiceAccountToken: true
sidecars:
  - name: proxy
    ports:
      - containerPort: 9000
    resources: {limits: {cpu: "0.5"}}
`

func edited(from, to string) string { return strings.Replace(plain, from, to, 1) }

func rendered(data map[string]string) (document.Fields, error) {
	return parse(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Data: data}).render("training", "vision")
}

func TestSpecMeansTheSameHoweverItIsSaved(t *testing.T) {
	want := document.Fields{
		"desc":     "gpu",
		"selector": document.Fields{"matchLabels": document.Fields{"setting.hedgerow.dev/gpu": "true"}},
		"env":      []any{document.Fields{"name": "EXPERIMENT", "value": "vision/training"}},
		"sidecars": []any{document.Fields{
			"name": "proxy", "ports": []any{document.Fields{"containerPort": int64(9000)}},
			"resources": document.Fields{"limits": document.Fields{"cpu": "0.5"}},
		}},
		"automountServiceAccountToken": true,
	}
	for name, text := range map[string]string{
		"plain":            plain,
		"Windows":          "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"lone CR":          strings.ReplaceAll("---\n"+plain+"---\n", "\n", "\r"),
		"mixed line ends":  edited("\n", "\r\n"),
		"no last newline":  strings.TrimSpace(plain),
		"blank lines":      edited("\n", "\n   \n") + "\n\n",
		"trailing spaces":  strings.ReplaceAll(plain, "\n", "  \n"),
		"comments":         "# ${team}\n" + edited("EXPERIMENT", "EXPERIMENT # why"),
		"document markers": "---\n" + plain + "...\n",
		"indented":         "  " + strings.ReplaceAll(plain, "\n", "\n  "),
		"capital boolean":  edited("true", "True"),
		"bare fraction":    edited(`"0.5"`, "0.5"),
		"anchor":           edited("name: proxy", "<<: &base {name: proxy}"),
		"empty selector":   plain + "selector:\n",
		"JSON": `{"env": [{"name": "EXPERIMENT", "value": "${team}/${namespace}"}], "automountServiceAccountToken": true,
	"sidecars": [{"name": "proxy", "ports": [{"containerPort": 9000}], "resources": {"limits": {"cpu": 0.5}}}]}`,
	} {
		got, err := rendered(map[string]string{specKey: text})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestDescStaysText(t *testing.T) {
	const desc = "坝傅 ✅ №66: {a: [b]} # $HOME ${other}"
	got, err := rendered(map[string]string{descKey: desc + "\n", specKey: "desc: overridden"})
	if err != nil || got[descKey] != desc {
		t.Errorf("got %q, %v; want %q", got[descKey], err, desc)
	}
}

func TestWrongSpecIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\n" + plain + "```\n":           "cannot start any token",
		edited("    value", "\tvalue"):          "tab",
		edited("name: proxy", "name:\u00a0web"): "line 7",
		edited("9000", `"9000"`):                "containerPort",
		edited("${team}/${namespace}", "1.10"):  "value",
		edited("value:", "Value:"):              `"env[0].Value"`,
		plain + "env: []":                       "already set",
		plain + "---\n" + plain:                 "2 YAML documents",
		`{"args": ["a"]} {"args": ["b"]}`:       "document start",
		"- name: A":                             "map of fields",
		"kind: PodDefault\nspec: {}":            `"spec"`,
		"selector: {app: web}":                  `"selector.app"`,
		"selector: {matchLabels: {a b: c}}":     "selector",
	} {
		got, err := rendered(map[string]string{specKey: text})
		if got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want an error with %q for:\n%s", got, err, want, text)
		}
	}
}

func TestWrongKeysAreRefusedWithTheirCause(t *testing.T) {
	for want, data := range map[string]map[string]string{"empty": nil, `"specs"`: {descKey: "d", "specs": plain}} {
		if got, err := rendered(data); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want an error with %q for %q", got, err, want, data)
		}
	}
}

func TestNotebookFormOffersOnlyOneLabelThatIsTrue(t *testing.T) {
	for selector, want := range map[string]bool{
		``:                                      true,
		`{matchLabels: {gpu: "true"}}`:          true,
		`{}`:                                    false,
		`{matchLabels: {gpu: a100}}`:            false,
		`{matchLabels: {a: "true", b: "true"}}`: false,
		`{matchExpressions: [{key: a, operator: Exists}]}`: false,
	} {
		spec, err := rendered(map[string]string{specKey: "selector: " + selector})
		if err != nil || fitsNotebookForm(spec) != want {
			t.Errorf("selector %s: got %t, %v; want %t", selector, !want, err, want)
		}
	}
}
