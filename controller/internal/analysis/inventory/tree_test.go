package inventory

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

type tree = map[string]string

const (
	kustomization = "kustomization.yaml"
	placedPod     = podA + "  namespace: shop\n"
	generated     = "configMapGenerator: [{name: hedgerow-config, files: [config.yaml]}]\nnamespace: home\n"
	someConfig    = "version: 1\ntenants: {acme: {}}\n"
)

func readTree(t *testing.T, texts tree, paths string) (*Files, error) {
	t.Chdir(harness.WriteTree(t, texts))
	return FromFiles(strings.Fields(paths), nil, "", "")
}

// wantRead compares the pods, and looks for one phrase in each note.
func wantRead(t *testing.T, files *Files, err error, pods string, notes ...string) {
	t.Helper()
	harness.Must(t, err)
	var got []string
	for _, pod := range files.Objects.All(resource.Pod) {
		got = append(got, pod.GetNamespace()+"/"+pod.GetName())
	}
	if diff := cmp.Diff(strings.Fields(pods), append([]string{}, got...)); diff != "" {
		t.Error(diff)
	}
	if !slices.EqualFunc(files.Omitted, notes, strings.Contains) {
		t.Errorf("the notes are %q, want %q", files.Omitted, notes)
	}
}

func TestATreeIsReadThroughItsOutermostKustomizations(t *testing.T) {
	repo := tree{
		"base/Kustomization": "resources: [a.yaml]", "base/a.yaml": podA,
		"dev/kustomization.yml": "namespace: dev\nresources: [../base]",
		"prod/" + kustomization: "namespace: prod\nresources: [../base]",
		"prod/forgotten.yaml":   podB, "prod/values.yaml": "replicas: 1",
		"prod/trial/" + kustomization: "namespace: trial\nresources: [b.yaml]", "prod/trial/b.yaml": podB,
		"extra/" + kustomization: "kind: Component\nnamespace: extra\nresources: [b.yaml]", "extra/b.yaml": podB,
		"remote/" + kustomization: "kind: Component\nresources: [../prod, 'http://127.0.0.1:1/a']",
		"loose.yaml":              placedPod,
	}
	const forgotten = "does not list: prod/forgotten.yaml"
	for paths, want := range map[string][]string{
		".":                                   {"dev/a prod/a shop/a trial/b", "nothing includes: extra, remote", forgotten},
		"prod":                                {"prod/a", "nothing includes: prod/trial", forgotten},
		"prod prod/trial":                     {"prod/a trial/b", forgotten},
		"dev/kustomization.yml":               {"dev/a"},
		"base dev base/a.yaml":                {"dev/a", "includes them: base, base/a.yaml"},
		"extra":                               {"extra/b"},
		"prod prod/trial prod/forgotten.yaml": {"default/b prod/a trial/b", "1 in all: Pod b"},
	} {
		t.Run(paths, func(t *testing.T) {
			files, err := readTree(t, repo, paths)
			wantRead(t, files, err, want[0], want[1:]...)
		})
	}
}

func TestOverlaysThatAgreeAreReadTogetherWithANote(t *testing.T) {
	files, err := readTree(t, tree{
		"base/" + kustomization: "namespace: shop\nresources: [a.yaml]", "base/a.yaml": podA,
		"dev/" + kustomization:  "resources: [../base]",
		"prod/" + kustomization: "namespace: shop\nresources: [../base, b.yaml]", "prod/b.yaml": podB,
	}, ".")
	wantRead(t, files, err, "shop/a shop/b", "one cluster: dev/kustomization.yaml, prod/kustomization.yaml")
}

func TestALinkIsReadByTheWayThatAsksTheMost(t *testing.T) {
	t.Chdir(harness.WriteTree(t, tree{
		"a/" + kustomization: "namespace: dev\nresources: [b.yaml]", "a/b.yaml": podB,
		"shared/a.yaml": placedPod, ".data/c.yaml": strings.Replace(placedPod, "name: a", "name: c", 1),
	}))
	for link, target := range map[string]string{"a/shared": "../shared", "b.yaml": "a/b.yaml", "c.yaml": ".data/c.yaml"} {
		harness.Must(t, os.Symlink(target, link))
	}
	files, err := FromFiles([]string{"."}, nil, "", "")
	wantRead(t, files, err, "dev/b shop/a shop/c", "includes them: b.yaml")
}

func TestHiddenManifestsAndTemplatesAreNoted(t *testing.T) {
	texts := tree{
		"a.yaml": placedPod, ".deploy/b.yaml": podB, "c.yaml.j2": podB + "  labels: {{ labels }}",
		"d.jsonnet": "local a = 1;\n{apiVersion: 'v1', kind: 'Pod'}", ".git/b.yaml": podB,
		".github/workflows/ci.yml": "on: push", ".sops.yaml": "{{", "notes.md": podB,
	}
	files, err := readTree(t, texts, ".")
	wantRead(t, files, err, "shop/a", "*.json: .deploy/b.yaml, c.yaml.j2, d.jsonnet; give")
	files, err = FromFiles([]string{"a.yaml", ".deploy"}, nil, "", "shop")
	wantRead(t, files, err, "shop/a shop/b")
}

func TestASkippedFileDoesNotStopTheRunByItsSize(t *testing.T) {
	t.Chdir(harness.WriteTree(t, tree{"a.yaml": placedPod, ".cache/dump.json": "[" + strings.Repeat("0,", 500) + "0]"}))
	in := &input{seen: PathSet{}, walking: found, size: maxSize - 1000}
	harness.Must(t, in.readAll([]string{"."}))
	if len(in.files) != 2 || in.files[0].err != nil || in.files[1].err == nil {
		t.Errorf("got %+v", in.files)
	}
}

func TestAnUnlistedFileThatCannotBeOpenedIsOnlyNoted(t *testing.T) {
	t.Chdir(harness.WriteTree(t, tree{kustomization: "resources: [a.yaml]", "a.yaml": placedPod}))
	harness.Must(t, os.Symlink("nowhere", "b.yaml"))
	files, err := FromFiles([]string{"."}, nil, "", "")
	wantRead(t, files, err, "shop/a", "does not list: b.yaml")
}

func TestEmptyInputThatIsNamedIsNoted(t *testing.T) {
	t.Chdir(harness.WriteTree(t, tree{"a.yaml": placedPod, "found.yaml": "", "named.yaml": "---\n# nothing"}))
	files, err := FromFiles([]string{".", "named.yaml", Stdin}, strings.NewReader(""), "", "")
	wantRead(t, files, err, "shop/a", "nothing in <stdin>, named.yaml;")
}

func TestOnlyADuplicateThatMattersMustBeEqual(t *testing.T) {
	const policy = "--- {apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, metadata: {name: a}, spec: "
	files, err := read(policy + "{}}\n" + policy + "{description: other}}")
	if wantRead(t, files, err, ""); len(files.Foreign) != 1 {
		t.Errorf("got %v", files.Foreign)
	}
}

func TestOtherFilesBesideManifestsArePassedOver(t *testing.T) {
	const other, unparsed = "not a Kubernetes object: ", "cannot be parsed"
	for _, c := range []struct{ name, text, note string }{
		{"config.yaml", "port: 8080\ncluster: prod", other + "config.yaml:1"},
		{"config.yaml", "version: 1\nport: 8080", other + "config.yaml:1"},
		{"dashboard.json", `{"version": 1, "title": "web", "panels": []}`, other + "dashboard.json:1"},
		{"values.yaml", "kind: Deployment\nmetadata: {labels: {a: b}}", other + "values.yaml:1"},
		{"datasource.yaml", "apiVersion: 1\nmetadata: {name: a}", other + "datasource.yaml:1"},
		{"score.yaml", "apiVersion: score.dev/v1b1\nmetadata: {name: a}", other + "score.yaml:1"},
		{"answer.json", `{"apiVersion": "2.0", "items": [1]}`, other + "answer.json:1"},
		{"books.json", `{"kind": "BookList", "items": {"a": 1}}`, other + "books.json:1"},
		{"config.yaml", "cluster: {name: a}\nlogging: {level: info}", "partly like hedgerow's config: config.yaml:1"},
		{"app.yml", "version: 2.3\nprofiles: {dev: {debug: true}}", "partly like hedgerow's config: app.yml:1"},
		{"tsconfig.json", "// ours\n{\n\"a\": 1\n}", unparsed},
		{"playbook.yml", "- name: {{ name }}", unparsed},
		{"polygon.json", strings.Repeat("[", 20) + strings.Repeat("]", 20), "nested more than 10 deep"},
		{"chart/Chart.yaml", "name: {{", "Helm charts: chart"},
		{"walls.yaml", "tenants: {acme: {}}", "partly like hedgerow's config: walls.yaml:1"},
		{"walls.yaml", someConfig + "a: 1\nb: 1", "partly like hedgerow's config: walls.yaml:1"},
		{"map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-confg, namespace: a}}", "not the config"},
		{"app.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: x}}", "Application x; render"},
		{"flux.yaml", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: x}}", "HelmRelease x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files, err := readTree(t, tree{"a.yaml": placedPod, c.name: c.text}, ".")
			if wantRead(t, files, err, "shop/a", c.note); len(files.Configs) > 0 {
				t.Errorf("it is taken for the config: %v", files.Configs)
			}
		})
	}
}

func TestWhatMayChangeTheAnswerAndIsBrokenStopsTheRun(t *testing.T) {
	for _, c := range []struct{ name, text, paths, want string }{
		{"b.yaml", podB + "  labels: {{ .Values.labels }}", ".", "b.yaml: yaml: line 5"},
		{"b.yaml", "apiVersion: cilium.io/v2\nkind: CiliumNetworkPolicy\nspec: {{ a }}", ".", "b.yaml: yaml: line 3"},
		{"b.yaml", "kind: Job\nmetadata: {name: b}", ".", "write batch/v1"},
		{"b.yaml", "apiVersion: v1\nKind: Pod\nmetadata: {name: b}", ".", "has no kind"},
		{"values.yaml", "kind: Deployment", ". values.yaml", "write apps/v1"},
		{"playbook.yml", "- name: {{ name }}", ". playbook.yml", "render it first"},
		{"chart/Chart.yaml", "name: a", "chart", "chart is a Helm chart"},
		{"config.yaml", "port: 8080", "a.yaml config.yaml", "config.yaml:1: port"},
		{"config.yaml", "tenants: {acme: {}}", ".", `missing "version"`},
		{"walls.yaml", "version: 1\ntenats: {acme: {}}", ".", `did you mean "tenants"`},
		{"walls.yaml", "versio: 1\ntenants: {acme: {}}", ".", `did you mean "version"`},
		{"walls.yaml", "version: 2\ntenants: {acme: {}}", ".", "write 1"},
		{"walls.yaml", "version: 1\ntenants:\n\tacme: {}", ".", "walls.yaml: yaml: line 3"},
	} {
		t.Run(c.want, func(t *testing.T) {
			files, err := readTree(t, tree{"a.yaml": placedPod, c.name: c.text}, c.paths)
			if err == nil {
				_, err = files.State()
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestTheConfigIsWhatTheDaemonWouldGet(t *testing.T) {
	const fixedName = generated + "generatorOptions: {disableNameSuffixHash: true}\n"
	for name, c := range map[string]struct{ kustomization, config string }{
		"generated": {fixedName, someConfig},
		"patched": {fixedName + "patches: [{target: {kind: ConfigMap}, " +
			`patch: '[{"op": "replace", "path": "/data/config.yaml", "value": "version: 1"}]'}]`, "version: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			files, err := readTree(t, tree{kustomization: c.kustomization, "config.yaml": someConfig}, ".")
			wantRead(t, files, err, "")
			want := []Config{{Source: kustomization + "[config.yaml]", Text: c.config}}
			if diff := cmp.Diff(want, files.Configs); diff != "" || files.Home != "home" {
				t.Error(files.Home, diff)
			}
		})
	}
	files, err := readTree(t, tree{kustomization: generated, "config.yaml": someConfig}, ".")
	if wantRead(t, files, err, "", "disableNameSuffixHash"); files.Configs != nil {
		t.Errorf("a ConfigMap with a hash in its name is taken for the config: %v", files.Configs)
	}
	files, err = read(strings.ReplaceAll(podA+"---\n"+someConfig+"---\n"+podB, "\n", "\r"))
	if harness.Must(t, err); files.Configs[0].Text != someConfig {
		t.Errorf("with CR line ends, the config is %q", files.Configs[0].Text)
	}
}

func TestObjectsThatNameNoNamespaceArePlacedOrCounted(t *testing.T) {
	const ingress = "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}"
	texts := tree{"a.yaml": namespaceA + "---\n" + podA + "---\n" + podB + "  namespace: blog\n" +
		ingress + "}\n" + ingress + "}\n" + ingress + ", spec: {ingressClassName: other}}\n" +
		"---\n{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: other}}\n" +
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-config}, data: {README: x}}"}
	files, err := readTree(t, texts, ".")
	wantRead(t, files, err, "blog/b default/a", `"default", 2 in all: Ingress web, Pod a; --default-namespace`)

	files, err = FromFiles([]string{"."}, nil, "", "shop")
	wantRead(t, files, err, "blog/b shop/a")
	ingresses, unreadable := Decode[networkingv1.Ingress](files.Extras,
		schema.GroupKind{Group: networkingv1.GroupName, Kind: "Ingress"})
	if len(ingresses) != 1 || ingresses[0].Namespace != "shop" || files.Home != "" {
		t.Errorf("the Ingresses are %v, and the daemon is in %q", ingresses, files.Home)
	}
	if len(unreadable) != 1 || !strings.Contains(unreadable[0], "shop/web (a second definition") {
		t.Errorf("the Ingress that differs gives %q", unreadable)
	}
}
