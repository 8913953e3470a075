package harness

import (
	"context"

	"hedgerow.dev/hedgerow/test/internal/tools"
)

// Program is a running test program. Its methods include Logs, Tail, Kill and Exited.
type Program struct{ *process }

// StartProgram starts a program that package tools knows, with the administrator's kubeconfig in KUBECONFIG, and does
// not wait for it. Stop ends it.
func (c *Cluster) StartProgram(ctx context.Context, name string, args ...string) (Program, error) {
	path, err := tools.Find(ctx, name, c.progress)
	if err != nil {
		return Program{}, err
	}
	p, err := c.spawn(name, path, args...)
	return Program{p}, err
}
