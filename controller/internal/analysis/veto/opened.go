package veto

import (
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/never"
)

// Opened gives the index of each entry of connections.never that forbids something which one world refuses and a later
// one allows. Only connections with an end in a changed namespace count.
func Opened(before, after *rehearsal.World, changed func(namespace string) bool) (indices []int) {
	now, earlier := network(after), []*never.Network{network(before)}
	for i, entry := range after.State.Config.Connections.Never {
		if now.Opened(entry, changed, func() []*never.Network { return earlier }) != "" {
			indices = append(indices, i)
		}
	}
	return indices
}
