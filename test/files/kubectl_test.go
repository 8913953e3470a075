package files

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

func TestAnswersEqualThoseForKubectlsOutput(t *testing.T) {
	t.Parallel()
	kubectl, err := tools.Find(t.Context(), "kubectl", io.Discard)
	harness.Must(t, err)
	for _, overlay := range []string{"testdata/repo/overlays/prod", "testdata/repo/overlays/dev"} {
		rendered := run(t, exec.Command(kubectl, "kustomize", overlay))
		if rendered.Code != 0 {
			t.Fatal(rendered.Stderr)
		}
		for _, question := range []string{"plan", "map shop", "reach shop/v2-web shop/v2-db --port 5432", "learn"} {
			args := append(strings.Fields(question), "-o", "json", "-f")
			want := hedgerow(t, "", rendered.Stdout, append(args, "-")...)
			if want.Code == 2 {
				t.Fatalf("%s of %s: %s", question, overlay, want.Stderr)
			}
			got := hedgerow(t, "", "", append(args, overlay)...)
			if diff := cmp.Diff(want.Stdout, got.Stdout); diff != "" || got.Code != want.Code {
				t.Errorf("%s of %s exits with %d: %s\n%s", question, overlay, got.Code, got.Stderr, diff)
			}
		}
	}
}

func TestKustomizesWarningsAreNotPassedOn(t *testing.T) {
	t.Parallel()
	dir := harness.WriteTree(t, map[string]string{
		"a.yaml":             pod,
		"kustomization.yaml": lists + "namespace: shop\nvars: [{name: A, objref: {apiVersion: v1, kind: Pod, name: web}}]",
	})
	if got := hedgerow(t, dir, "", "plan", "-f", "."); got.Code != 0 || strings.Contains(got.Stderr, "vars") {
		t.Errorf("got %+v", got)
	}
}

func TestOverlaysDecideTheVerdict(t *testing.T) {
	t.Parallel()
	for overlay, want := range map[string]int{"prod": 1, "dev": 0, "prod/kustomization.yaml": 1} {
		got := hedgerow(t, "testdata/repo/overlays", "", "reach", "shop/v2-web", "shop/v2-db", "--port=5432", "-f", overlay)
		if got.Code != want {
			t.Errorf("%s gives %+v, want exit code %d", overlay, got, want)
		}
	}
	wantRefusal(t, hedgerow(t, "testdata", "", "plan", "-f", "repo"), "name one of them, such as repo/overlays/prod")
}

func TestDefaultNamespacePlacesBothStates(t *testing.T) {
	t.Parallel()
	dir := harness.WriteTree(t, map[string]string{
		"old/web.yaml": pod, "new/web.yaml": pod,
		"new/deny.yaml": "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {}}",
	})
	got := hedgerow(t, dir, "", "plan", "--base", "old", "-f", "new", "--default-namespace", "shop")
	if !strings.Contains(got.Stdout, "shop") || strings.Contains(got.Stdout, "default") {
		t.Errorf("got %+v", got)
	}
	wantRefusal(t, hedgerow(t, dir, "", "map", "shop", "-f", "new"), "note: objects that name no namespace")
	wantRefusal(t, hedgerow(t, dir, "", "plan", "-f", "new", "--default-namespace", "Shop"), "not a valid namespace")
	wantRefusal(t, hedgerow(t, dir, "", "plan", "--default-namespace", "shop"), "give those with -f")
}
