package diagnose

import (
	"cmp"
	"context"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
)

func checkPlatform(_ context.Context, f *facts) (findings []Finding, err error) {
	detected, inForce := f.Platform, f.Platforms()
	switch {
	case len(detected.Names) > 0:
		findings = append(findings, found(OK, "detected %s, from %s", join(detected.Names), join(detected.Found)))
	case len(detected.Unread) == 0:
		findings = append(findings, found(OK, "no cloud or network plugin that hedgerow knows was detected").
			next("if this is one of %s, set cluster.platform in the config", join(platform.Names())))
	}
	if len(detected.Unread) > 0 {
		findings = append(findings, found(Unknown, "you may not read these objects, which identify the platform: %s",
			inventory.Some(detected.Unread)).next(rightStep))
	}
	if unread := f.Saved.Platform.Unread; len(unread) > 0 {
		findings = append(findings, found(Warning, "the daemon may not read these objects, which identify the platform: %s",
			inventory.Some(unread)).next(applyStep))
	}
	if f.Config.Cluster.Platforms != nil {
		finding := found(OK, "cluster.platform in the config replaces that with %s", cmp.Or(join(inForce), "none"))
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
