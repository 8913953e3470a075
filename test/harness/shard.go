package harness

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"hedgerow.dev/hedgerow/test/internal/child"
)

// Shard divides the package's tests among n copies of this process, which run side by side, and exits with their
// result. Each copy gets a cluster of its own from Main, so tests that need a whole cluster wait at the same time.
//
// Call it in TestMain, before Main. With -run or -list it only returns, which is also how the copies get past it.
func Shard(n int) {
	flag.Parse()
	if flagIsSet("test.run") || flagIsSet("test.list") {
		return
	}
	if err := runShards(context.Background(), n); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func flagIsSet(name string) bool { return flag.Lookup(name).Value.String() != "" }

func runShards(ctx context.Context, n int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	list, err := exec.CommandContext(ctx, self, "-test.list=^Test").Output()
	if err != nil {
		return fmt.Errorf("list the tests: %w", err)
	}
	names := strings.Fields(string(list))
	if len(names) == 0 {
		return errors.New("the package lists no tests")
	}
	// Neighbours tend to cost the same, so dealing them out in turn gives even shards.
	shards := make([][]string, min(n, len(names)))
	for i, name := range names {
		shards[i%n] = append(shards[i%n], name)
	}
	var copies sync.WaitGroup
	errs := make([]error, len(shards))
	for i, shard := range shards {
		copies.Go(func() { errs[i] = runShard(ctx, self, shard) })
	}
	copies.Wait()
	return errors.Join(errs...)
}

// runShard prints a copy's output in one piece, so that it does not mix with the others'.
func runShard(ctx context.Context, self string, names []string) error {
	// The copies would all write the one log from which `go test` caches a result. With none, it caches nothing.
	own := []string{"-test.testlogfile=", "-test.run=^(" + strings.Join(names, "|") + ")$"}
	var output bytes.Buffer
	cmd := exec.Command(self, slices.Concat(os.Args[1:], own)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	code, err := child.Run(ctx, cmd)
	fmt.Print(output.String())
	if err == nil && code != 0 {
		return fmt.Errorf("the shard that begins with %s exited with code %d", names[0], code)
	}
	return err
}
