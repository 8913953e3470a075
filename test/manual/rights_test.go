package manual

import (
	"slices"
	"strings"
	"testing"
)

func TestEachRightOfTheDaemonHasItsReasonAndNoneIsTooWide(t *testing.T) {
	for _, name := range append(files(t, "rbac.yaml", "manifests/components"), "manifests/rbac.yaml") {
		lines := strings.Split(read(t, name), "\n")
		rules := 0
		for i, line := range lines {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "#") {
				continue
			}
			if slices.ContainsFunc([]string{"*", "secrets", "escalate", "impersonate"}, func(word string) bool {
				return strings.Contains(line, word)
			}) {
				t.Errorf("%s:%d: the daemon must not have %s", name, i+1, line)
			}
			if strings.HasPrefix(line, "- apiGroups:") {
				if rules++; !strings.HasPrefix(strings.TrimSpace(lines[i-1]), "#") {
					t.Errorf("%s:%d: this rule has no reason above it", name, i+1)
				}
			}
		}
		if rules == 0 {
			t.Errorf("%s has no rule", name)
		}
	}
}
