// Package removal takes hedgerow out of a cluster: the guard, then the daemon, and then, for a purge, what it wrote.
package removal

import (
	"context"
	"fmt"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Options is uninstall.Options, which describes the fields.
type Options struct {
	Namespace     string
	Purge, DryRun bool
}

// Change is one write.
type Change struct{ Verb, Kind, Namespace, Name string }

// Leftover is something that should have gone and could not.
type Leftover struct{ Namespace, Reason, Message string }

// Remains is what stays.
type Remains struct {
	Left []Leftover
	// Notes are about what is meant to stay.
	Notes []string
}

type uninstaller struct {
	Options
	Remains
	*inventory.Cluster
	metadata metadata.Interface
	onChange func(Change)
	changed  bool
}

// Run removes what is still there, tells onChange of each write, and returns what has to stay.
func Run(ctx context.Context, config *rest.Config, options Options, onChange func(Change)) (_ *Remains, err error) {
	u := &uninstaller{Options: options, onChange: onChange}
	if u.Cluster, err = inventory.Connect(config, u.Namespace); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	if u.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("set up the metadata client: %w", err)
	}
	cleanUp := u.keep
	if u.Purge {
		cleanUp = u.purge
	}
	for _, step := range []func(context.Context) error{
		u.checkHome, u.removeGuard, u.stopDaemon, u.liftBackstop, cleanUp, u.removeRest,
	} {
		switch err := step(ctx); {
		case err != nil && u.changed:
			return nil, fmt.Errorf("%w; the uninstall is not finished: run it again", kube.Explained(err))
		case err != nil:
			return nil, fmt.Errorf("%w; nothing was changed", kube.Explained(err))
		}
	}
	return &u.Remains, nil
}

func (u *uninstaller) record(verb model.Verb, kind, namespace, name string) {
	u.changed = !u.DryRun
	u.onChange(Change{Verb: verb.API(), Kind: kind, Namespace: namespace, Name: name})
}

func (u *uninstaller) leave(namespace string, reason model.Reason, message string) {
	u.Left = append(u.Left, Leftover{Namespace: namespace, Reason: string(reason), Message: message})
}
