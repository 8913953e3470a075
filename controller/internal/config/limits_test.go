package config

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// allocated counts every byte that f allocates, which bounds what it holds at any moment. No test may run beside it.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// raceFactor allows for the race detector, under which sync.Pool drops items on purpose, so that each regular
// expression allocates anew. CI runs this package without it as well.
func raceFactor() uint64 {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 5
	}
	return 1
}

// Each input is far past its limit, so that work in proportion to what it stands for would break the cap.
func TestRefusalFitsInLittleMemory(t *testing.T) {
	for name, tc := range map[string]struct {
		text, want string
		capMiB     uint64
	}{
		"size":         {strings.Repeat("- x\n", 4<<20), "larger than 900 KiB", 1},
		"alias values": {"a0: &a0 [x]\n" + repeat(60, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]"), "anchors expand", 4},
		"alias bytes": {
			"a: &a " + strings.Repeat("x", 400_000) + "\n" + repeat(10_000, "a%d-%d: *a"), "anchors expand", 16,
		},
		"an anchor in itself": {"a: &a [*a, *a]", "anchors expand", 32},
		"inherited rules": {
			"profiles:\n  p0:\n" + repeat(10_000, "  p%[2]d: {extends: p%[1]d, network: {egress: {any: true}}}"),
			"entries are inherited", 256,
		},
		"inherited quota keys": {
			"profiles:\n  default:\n    quota:\n" + repeat(10_000, "      count/a%d: %d") +
				"tenants:\n" + repeat(10_000, "  t%d: {quota: {pods: %d}}"),
			"entries are inherited", 256,
		},
		"patterns": {"cluster:\n  exclude:\n" + repeat(20_000, "  - a%d-%d*"), "at most 200", 32},
		"brokers": {
			"messaging:\n  events:\n    brokers:\n" + repeat(5000, "    - {name: b%d, preset: kafka, podSelector: a=b%d}"),
			"at most 32", 32,
		},
		"errors": {"tenants:\n" + repeat(20_000, "  t%d: {quoat: %d}"), "more errors", 80},
	} {
		t.Run(name, func(t *testing.T) {
			text := []byte("version: 1\n" + tc.text)
			var err error
			used := allocated(func() { _, err = Parse(text) })
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %.300v, want %q", err, tc.want)
			}
			if used > tc.capMiB<<20*raceFactor() {
				t.Errorf("allocated %d MiB, and the cap is %d", used>>20, tc.capMiB)
			}
		})
	}
}

func TestAllocationIsLinearInTenants(t *testing.T) {
	perTenant := func(count int) float64 {
		text := []byte("version: 1\ntenants:\n" + repeat(count, "  t%[1]d: {id: id-%[1]d, namespaces: [a-%[1]d, b-%[1]d], "+
			"quota: {pods: %[2]d}, access: [{clusterRole: edit, groups: [g%[1]d]}], network: {ingress: [{namespace: gw}]}}"))
		return float64(allocated(func() {
			if c, err := Parse(text); err != nil || len(c.Tenants) != count {
				t.Fatalf("%d tenants did not load: %v", count, err)
			}
		})) / float64(count)
	}
	few, many := perTenant(200), perTenant(2000)
	t.Logf("bytes a tenant: %.0f among 200, %.0f among 2,000", few, many)
	if many > 1.25*few {
		t.Error("a tenant costs more the more there are")
	}
}
