package cli

import (
	"io"
	"runtime/metrics"
	"strings"
	"testing"
)

// collector gives GOGC and GOMEMLIMIT as they are in force.
func collector() [2]uint64 {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return [2]uint64{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}

// watchedInput notes the collector's settings when a command reads it.
type watchedInput struct {
	io.Reader
	seen [2]uint64
}

func (w *watchedInput) Read(p []byte) (int, error) {
	w.seen = collector()
	return w.Reader.Read(p)
}

func TestPlanCollectsSoonerUnlessToldOtherwise(t *testing.T) {
	usual := collector()
	for _, c := range []struct {
		gogc, limit, flags string
		want               [2]uint64
	}{
		{want: [2]uint64{33, 940 << 20}},
		{gogc: "100", want: usual},
		{limit: "4GiB", want: usual},
		{flags: "--flows " + writeFile(t, "flows.json", ""), want: usual},
	} {
		t.Setenv("GOGC", c.gogc)
		t.Setenv("GOMEMLIMIT", c.limit)
		input := &watchedInput{Reader: strings.NewReader(namespaceYAML("shop", ""))}
		execute(t.Context(), strings.Fields("plan -f - "+c.flags), input, io.Discard, io.Discard)
		if after := collector(); input.seen != c.want || after != usual {
			t.Errorf("%+v: the collector had %v, and %v afterwards", c, input.seen, after)
		}
	}
}
