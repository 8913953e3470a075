// Package rollout reads a cluster's rollout and history, and asks the leader for a promotion or an undo. It needs
// rights only in the daemon's namespace.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// View is what the ConfigMaps in the daemon's namespace say.
type View struct {
	inventory.ConfigMaps
	// Request is the last one, or nil.
	Request *state.Request
	// Lost, unless nil, says that a rollout is stored whose candidate cannot be read. Saved then has no rollout.
	Lost error
}

// Read reads the state first. With a config that is older than the state, Next would take an edit back.
func Read(ctx context.Context, c *inventory.Cluster) (View, error) {
	stored, err := readOnly(ctx, c, resource.State)
	if err != nil {
		return View{}, err
	}
	v := View{Request: state.RequestOn(stored)}
	if v.Given, err = readOnly(ctx, c, resource.Config); err != nil {
		return View{}, err
	}
	if stored == nil {
		return View{}, fmt.Errorf("namespace %s has no ConfigMap %s, which the daemon writes when it starts; %s",
			c.Home, resource.StateName, inventory.InstallAdvice)
	}
	if v.Archive, err = list(ctx, c, resource.Archive); err != nil {
		return View{}, err
	}
	if v.Saved, v.Lost = state.Decode(stored, v.Given, v.Archive); v.Lost != nil && !errors.Is(v.Lost, state.ErrLost) {
		return View{}, fmt.Errorf("%w\nuse the release of hedgerow that the daemon in %s runs", v.Lost, c.Home)
	}
	// The daemon has saved a state, so it has had its chance to choose the built-in config.
	v.Next = v.Saved.WithConfigMap(v.Given, func() bool { return false }, time.Now())
	return v, nil
}

// Text gives the revision that a name stands for, and its text as it was typed.
func (v View) Text(name string) (revision, text string, err error) {
	if revision, err = v.Saved.Find(name); err != nil {
		return "", "", err
	}
	if text, err = v.Saved.TextOf(revision, v.Archive); err != nil {
		return "", "", fmt.Errorf("revision %s cannot be read: %w; look for its text in your version control", revision, err)
	}
	return revision, text, nil
}

// readOnly gives the one ConfigMap of a kind, or nil.
func readOnly(ctx context.Context, c *inventory.Cluster, kind resource.Kind) (*corev1.ConfigMap, error) {
	objects, err := list(ctx, c, kind)
	found, _ := model.Answer{Objects: objects}.First().(*corev1.ConfigMap)
	return found, err
}

func list(ctx context.Context, c *inventory.Cluster, kind resource.Kind) ([]resource.Object, error) {
	objects, err := c.Client.List(ctx, model.Read{Kind: kind})
	return objects, explained(err, c.Home, "verbs: [list]")
}

// explained adds the next step to an error. For a missing right that is the rule, of which the end is given.
func explained(err error, home, rule string) error {
	if kube.LacksRight(err) {
		return kube.Advise(err, fmt.Sprintf("ask for the ClusterRole hedgerow-platform-admin, or for a Role in %s with "+
			"this rule:\n"+`{apiGroups: [""], resources: [configmaps], %s}`, home, rule))
	}
	return kube.Explained(err)
}
