package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := NewRoot("")
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root.Execute(ctx)
}

type outcome struct {
	code           int
	stdout, stderr string
}

// hedgerow runs a command line in this process, away from the user's kubeconfig and from any surrounding cluster.
func hedgerow(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("POD_NAMESPACE", "")
	var stdout, stderr strings.Builder
	code := execute(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) want(t *testing.T, code int, phrases ...string) {
	t.Helper()
	if o.code != code {
		t.Errorf("exit code %d, want %d: %+v", o.code, code, o)
	}
	text := o.stdout
	if code == exitError {
		if text = o.stderr; o.stdout != "" {
			t.Errorf("an error came with the answer %q", o.stdout)
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in %q", phrase, text)
		}
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func kubeconfigFor(t *testing.T, server string) string {
	t.Helper()
	return writeFile(t, "kubeconfig", fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test}}]
clusters: [{name: test, cluster: {server: %q}}]
`, server))
}

func TestHelpAndVersion(t *testing.T) {
	hedgerow(t, "", "--help").want(t, exitYes, "run", "check", "status")
	hedgerow(t, "", "run", "--help").want(t, exitYes, `(default "hedgerow-system")`, `(default ":8080")`)
	hedgerow(t, "", "--version").want(t, exitYes, "hedgerow version "+buildVersion())
}

func TestHelpNamesEveryFeature(t *testing.T) {
	hedgerow(t, "", "--help").want(t, exitYes, "tenant", "mesh", "messaging", "notebook", "team")
}

func TestMistakenCommandLines(t *testing.T) {
	for line, phrases := range map[string][]string{
		"stauts":                         {`unknown command "stauts"`, "status", "hedgerow --help"},
		"run extra":                      {`"extra"`, "hedgerow run --help"},
		"run --wrokers 2":                {"--wrokers", "hedgerow run --help"},
		"run --workers many":             {"--workers", `"many"`},
		"run --workers 0":                {"--workers 0", "1 or more"},
		"run --qps -1":                   {"--qps -1", "0 for no limit"},
		"run --qps NaN":                  {"--qps NaN"},
		"run --resync 0":                 {"--resync 0s", "1s or more"},
		"run --listen 8080":              {`--listen "8080"`, ":PORT"},
		"run --log-level loud":           {"--log-level", "debug, info, warn, error"},
		"run --log-format xml":           {"--log-format", "text, json"},
		"run --leader-elect false":       {`"false"`, "hedgerow run --help"},
		"run --namespace Hedgerow":       {`--namespace "Hedgerow"`, "lower-case"},
		"run":                            {"no cluster is configured", "absent", "--kubeconfig"},
		"check":                          {"no cluster is configured"},
		"check a b":                      {"at most 1", "hedgerow check --help"},
		"check -o yaml -":                {"--output", "text, json"},
		"status":                         {"no cluster is configured"},
		"status --timeout 1m":            {"add --wait"},
		"status --wait --timeout -1s":    {"--timeout -1s"},
		"status --request-timeout 0":     {"--request-timeout 0s"},
		"doctor":                         {"no cluster is configured"},
		"doctor --timeout 1m":            {"add --probe"},
		"doctor --probe --timeout 0":     {"--timeout 0s"},
		"probe-pod":                      {"hedgerow doctor --probe"},
		"status --kubeconfig no-such":    {"no-such", "--kubeconfig"},
		"status --context no-such-place": {"no-such-place", "--context"},
	} {
		t.Run(line, func(t *testing.T) { hedgerow(t, "", strings.Fields(line)...).want(t, exitError, phrases...) })
	}
}

func TestUnreachableAPIServer(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		closed  bool
	}{
		"refusing": {closed: true},
		"silent":   {handler: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		for _, line := range []string{"check", "status", "status --wait --timeout 1ms", "doctor", "doctor --probe"} {
			t.Run(name+"/"+line, func(t *testing.T) {
				server := httptest.NewServer(test.handler)
				defer server.Close()
				if test.closed {
					server.Close()
				}
				args := append(strings.Fields(line), "--request-timeout=100ms", "--kubeconfig", kubeconfigFor(t, server.URL))
				hedgerow(t, "", args...).want(t, exitError, server.Listener.Addr().String(), "API server")
			})
		}
	}
}
