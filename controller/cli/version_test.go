package cli

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestVersionNamesTheBuild(t *testing.T) {
	output := func(args ...string) string {
		var stdout, stderr strings.Builder
		if code := execute(t.Context(), args, nil, &stdout, &stderr); code != exitYes {
			t.Fatalf("%q: exit code %d: %s", args, code, &stderr)
		}
		return stdout.String()
	}
	var got map[string]string
	if err := json.Unmarshal([]byte(output("version", "-o", "json")), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"version": strings.Fields(output("--version"))[2], "go": runtime.Version(),
		"platform": runtime.GOOS + "/" + runtime.GOARCH,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	text := output("version")
	for _, value := range want {
		if !strings.Contains(text, value) {
			t.Errorf("%q lacks %q", text, value)
		}
	}
}
