package team

import (
	"encoding/json"
	"runtime"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestASettingPastALimitIsRefusedInLittleMemory(t *testing.T) {
	aliased := func(length, times int) string {
		return "args: [&a " + strings.Repeat("x", length) + strings.Repeat(", *a", times) + "]"
	}
	for want, spec := range map[string]string{
		"larger than 32 KiB of data": aliased(50_000, 10_000),
		"anchors expand":             aliased(16_000, 4000),
		"with its aliases expanded":  aliased(4000, 1000),
		"filled in":                  "args: [" + strings.Repeat("x", 32_000) + ", '" + strings.Repeat("${team}", 20) + "']",
		"a quantity":                 "volumes: [{name: a, emptyDir: {sizeLimit: '1e-999999999'}}]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parse(configMap("gpu", spec)).render("ada", strings.Repeat("t", 63))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 4<<20 {
			t.Errorf("got %.200v after allocating %d KiB; want %q", err, used>>10, want)
		}
	}
}

func FuzzSetting(f *testing.F) {
	for _, seed := range []string{
		plain, "args: [&a '${namespace}', *a]", `selector: {matchLabels: {"\e": "\n"}}`, `"\e[2J": 1`,
		"selector: {matchExpressions: [{key: a, operator: \"\\e\"}]}", "sidecars: [{resources: {limits: {a: 1e-9999}}}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := rendered(map[string]string{specKey: text})
		if err != nil {
			if message := err.Error(); len(message) > 1<<10 ||
				strings.ContainsFunc(message, func(r rune) bool { return !strconv.IsGraphic(r) }) {
				t.Errorf("the error is long, or does not print: %q", message)
			}
			return
		}
		if encoded, err := json.Marshal(spec); err != nil || len(encoded) > 8*maxSetting || spec["selector"] == nil {
			t.Errorf("the spec is %.200s, of %d bytes (%v)", encoded, len(encoded), err)
		}
	})
}

func configMap(name, spec string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{specKey: spec}}
}
