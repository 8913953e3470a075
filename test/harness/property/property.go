// Package property sets the defaults of the property tests. It is apart from package harness so that a unit test need
// not link a Kubernetes client.
package property

import (
	"flag"
	"strconv"
	"testing"
)

// Main is the body of a TestMain in a package that uses rapid. It fixes the seed and the number of checks, so that
// every run tries the same cases. For a longer search, pass -rapid.seed=0 -rapid.checks=10000.
func Main(m *testing.M, checks int) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"}
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
