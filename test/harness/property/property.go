// Package property holds what the property tests share. It is apart from package harness so that a unit test need
// not link a Kubernetes client.
package property

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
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

// OneOf draws one of the choices.
func OneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// UpTo draws a list of at most n values.
func UpTo[T any](t *rapid.T, n int, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, n).Draw(t, "list")
}
