package cli

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestClientGoLog(t *testing.T) {
	timestamp := regexp.MustCompile(`time="[^"]*" |,"time":"[^"]*"`)
	for _, test := range []struct{ level, format, want string }{
		{"error", formatJSON,
			`{"error":"\u009b\u202e","level":"error","logger":"client-go.cache","msg":"Watch\u001b","pod":"a"}
`},
		{"info", formatText, `level=info msg=Synced count=3 logger=client-go.cache pod=a
level=error msg="Watch\x1b" error="\u009b\u202e" logger=client-go.cache pod=a
`},
		{"debug", formatText, `level=info msg=Synced count=3 logger=client-go.cache pod=a
level=debug msg=Listing logger=client-go.cache pod=a
level=error msg="Watch\x1b" error="\u009b\u202e" logger=client-go.cache pod=a
`},
	} {
		var out strings.Builder
		log := newLogger(&out, test.level, test.format)
		logger := clientGoLogger(log).WithName("cache").WithValues("pod", "a")
		logger.Info("Synced", "count", 3)
		logger.V(2).Info("Listing")
		logger.V(8).Info("Response body")
		logger.Error(errors.New("\u009b\u202e"), "Watch\x1b")
		if diff := cmp.Diff(test.want, timestamp.ReplaceAllString(out.String(), "")); diff != "" {
			t.Errorf("level %s: %s", test.level, diff)
		}
	}
}

func TestClientGoLogKeepsALineThatJSONCannotEncode(t *testing.T) {
	var out strings.Builder
	log := newLogger(&out, "info", formatJSON)
	clientGoLogger(log).Info("Synced", "stop", make(chan int))
	if !strings.Contains(out.String(), `"msg":"Synced"`) {
		t.Errorf("logged %q", &out)
	}
}
