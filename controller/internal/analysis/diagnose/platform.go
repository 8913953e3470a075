package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// facts is the state that the daemon would come to now, or once installed. It always has a config.
type facts struct {
	state.State
	env     *model.Environment
	objects *snapshot.Snapshot
	// saved is what the daemon has stored.
	saved state.State
	// configured means that the config's ConfigMap, or the saved state, exists.
	configured bool
}

func (d *doctor) readFacts(ctx context.Context) (*facts, error) {
	objects, err := snapshot.Load(ctx, d.client)
	if err != nil {
		return nil, err
	}
	given, _ := model.Answer{Objects: objects.All(model.Config)}.First().(*corev1.ConfigMap)
	stored, _ := model.Answer{Objects: objects.All(model.State)}.First().(*corev1.ConfigMap)
	f := &facts{objects: objects, configured: given != nil || stored != nil}
	if f.saved, err = state.Decode(stored); err != nil {
		return nil, err
	}
	f.State, _ = f.saved.WithConfigMap(given, objects.Pristine).Observe(objects, nil, time.Now())
	f.Config = cmp.Or(f.Config, config.Builtin())
	f.env = f.Environment(d.Namespace)
	return f, nil
}

func (d *doctor) checkPlatform(context.Context) (findings []Finding, err error) {
	f, err := d.facts()
	if err != nil {
		return nil, err
	}
	detected, inForce := f.Platform, f.Platforms()
	switch {
	case len(detected.Names) > 0:
		findings = append(findings, found(OK, "detected %s, from %s", list(detected.Names), list(detected.Found)))
	case len(detected.Unread) == 0:
		findings = append(findings, found(OK, "no cloud or network plugin that hedgerow knows was detected").
			next("if this is one of %s, set cluster.platform in the config", list(platform.Names())))
	}
	if len(detected.Unread) > 0 {
		findings = append(findings, found(Unknown, "you may not read these signs: %s", some(detected.Unread)).next(rightStep))
	}
	if blind := f.saved.Platform.Unread; len(blind) > 0 {
		findings = append(findings, found(Warning, "the daemon may not read these signs: %s", some(blind)).next(applyStep))
	}
	if f.Config.Cluster.Platforms != nil {
		finding := found(OK, "cluster.platform in the config replaces that with %s", cmp.Or(list(inForce), "none"))
		if slices.ContainsFunc(detected.Names, func(name platform.Name) bool { return !slices.Contains(inForce, name) }) {
			finding.Verdict, finding.Next = Warning, "unless the detection is wrong, list what was detected, or write auto"
		}
		findings = append(findings, finding)
	}
	for _, effect := range detected.Effects(inForce) {
		findings = append(findings, found(OK, "on %s, %s", cmp.Or(effect.Platform, "every cluster"), effect.Says))
	}
	return findings, nil
}

func list[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, ", ")
}
