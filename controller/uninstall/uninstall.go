// Package uninstall takes hedgerow out of a cluster. Each step finds what is left to do, so a run that was cut short
// can be made again. Its Result is the command's JSON output: a field may be added, but none changes or goes.
package uninstall

import (
	"context"
	"fmt"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Options says what to take out.
type Options struct {
	// Namespace is the daemon's own. It stays, with the config in it.
	Namespace string
	// Purge removes what the daemon wrote, but for workloads, and fences over running pods. Without it all that stays.
	Purge bool
	// DryRun writes nothing, and gives the result that a real run would.
	DryRun bool
	// Progress, unless nil, is told of each change as it is made.
	Progress func(Change)
}

// Result says what was done.
type Result struct {
	DryRun  bool     `json:"dryRun"`
	Changes []Change `json:"changes"`
	// Left holds what should have gone and could not.
	Left []Leftover `json:"left"`
}

// Change is one write.
type Change struct {
	Verb      string `json:"verb"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Leftover is something that stays in a namespace. The message names it, the cause and the next step.
type Leftover struct {
	Namespace string `json:"namespace"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
}

type uninstaller struct {
	Options
	result   Result
	client   *kube.Client
	metadata metadata.Interface
	lease    *election.Observer
}

// Run removes the guard, then the daemon, and then, for a purge, what the daemon wrote. A dry run goes first, so that
// a missing right does not stop it halfway.
func Run(ctx context.Context, config *rest.Config, options Options) (*Result, error) {
	if !options.DryRun {
		rehearsal := Options{Namespace: options.Namespace, Purge: options.Purge, DryRun: true}
		if _, err := run(ctx, config, rehearsal); err != nil {
			return nil, err
		}
	}
	return run(ctx, config, options)
}

func run(ctx context.Context, config *rest.Config, options Options) (*Result, error) {
	u, err := newUninstaller(config, options)
	if err != nil {
		return nil, err
	}
	cleanUp := u.closeOpenings
	if u.Purge {
		cleanUp = u.purge
	}
	for _, step := range []func(context.Context) error{u.checkHome, u.removeGuard, u.stopDaemon, cleanUp, u.removeRest} {
		if err := step(ctx); err != nil {
			return nil, stoppedError{cause: err, halfway: !u.DryRun && len(u.result.Changes) > 0}
		}
	}
	return &u.result, nil
}

// stoppedError is what ended a run, with the next step.
type stoppedError struct {
	cause   error
	halfway bool
}

func (e stoppedError) Error() string {
	if e.halfway {
		return kube.Explain(e.cause) + "; the uninstall is not finished: run it again"
	}
	return kube.Explain(e.cause) + "; nothing was changed"
}

func (e stoppedError) Unwrap() error { return e.cause }

func newUninstaller(config *rest.Config, options Options) (u *uninstaller, err error) {
	u = &uninstaller{Options: options, result: Result{DryRun: options.DryRun, Changes: []Change{}, Left: []Leftover{}}}
	if u.client, err = kube.New(config, u.Namespace); err != nil {
		return nil, err
	}
	if u.lease, err = election.NewObserver(config, u.Namespace); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	if u.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("set up the metadata client: %w", err)
	}
	return u, nil
}

func (u *uninstaller) did(verb model.Verb, kind, namespace, name string) {
	change := Change{Verb: verb.API(), Kind: kind, Namespace: namespace, Name: name}
	if u.result.Changes = append(u.result.Changes, change); u.Progress != nil {
		u.Progress(change)
	}
}
