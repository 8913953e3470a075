package main

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

// silence is how long the daemon must write nothing for a burst to be over. It is longer than a revoked grant counts.
const silence = 15 * time.Second

func (r *rig) writesSince(mark harness.Mark) (harness.Requests, error) {
	requests, err := r.Audit.Since(mark)
	return requests.Writes().Where(notLease), err
}

// writesOver gives the daemon's writes from a mark until a time from now.
func (r *rig) writesOver(ctx context.Context, mark harness.Mark, span time.Duration) (harness.Requests, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(span):
		return r.writesSince(mark)
	}
}

// awaitSilence is more patient than rest: a tenant that waits for a timer is in no queue.
func (r *rig) awaitSilence(ctx context.Context) error {
	return harness.Poll(ctx, patience, func(ctx context.Context) error {
		writes, err := r.writesOver(ctx, r.Audit.Mark(), silence)
		if len(writes) > 0 {
			return fmt.Errorf("the daemon still writes: %s", byKind(writes, 1))
		}
		return err
	})
}

func notLease(r harness.Request) bool { return r.Resource != "leases" }

func kindOf(r harness.Request) string { return path.Join(r.Resource, r.Subresource) }

func tally(requests harness.Requests, key func(harness.Request) string) map[string]int {
	counts := map[string]int{}
	for _, r := range requests {
		counts[key(r)]++
	}
	return counts
}

// byKind gives the mean number of requests on each resource for one of so many changes.
func byKind(requests harness.Requests, changes int) string {
	counts := tally(requests, kindOf)
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %.1f", kind, float64(counts[kind])/float64(changes)))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
