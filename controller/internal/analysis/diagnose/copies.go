package diagnose

import (
	"context"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

// checkCopies asks for the daemon's rights on each name that it copies, or may still have copies of.
func (d *doctor) checkCopies(ctx context.Context) (findings []Finding, _ error) {
	f, unread := d.facts()
	if unread != nil || len(copied(f)) == 0 {
		return nil, nil // Other checks say what could not be read.
	}
	deployment, err := d.deployment()
	if deployment == nil {
		return nil, err
	}
	var allowed []string
	for _, c := range copied(f) {
		plural, err := d.Client.PluralOf(ctx, c.Copies)
		group := c.GroupKind().Group
		verbs, verdict, effect := kube.CopyVerbs(group), Fault, ""
		switch dropped := !c.Dropped.IsZero(); {
		case err != nil:
			return findings, err
		case dropped && (plural == "" || !c.Listed):
			continue // No copy can be left.
		case dropped:
			verbs, verdict, effect = "list, watch, delete", Warning, ", so copies that the config has dropped may remain"
		case plural == "":
			findings = append(findings, found(Fault, "%s cannot be copied, because the cluster has no namespaced kind %s "+
				"in %s", c.Copies, c.Kind, c.APIVersion).next("install its API, or correct the entry of copy"))
			continue
		}
		account, missing, err := d.daemonLacks(ctx, deployment,
			rights(strings.ReplaceAll(verbs, ",", ""), plural+"."+group, c.Name))
		switch {
		case err != nil:
			return findings, err
		case len(missing) == 0:
			allowed = append(allowed, c.String())
		default:
			for i := range missing {
				missing[i], _, _ = strings.Cut(missing[i], " ") // The verb.
			}
			findings = append(findings, found(verdict, "ServiceAccount %s may not %s %s%s", account, join(missing), c, effect).
				next("%s", kube.GrantCopy(group, plural, c.Name, verbs)))
		}
	}
	if allowed != nil {
		findings = append(findings, found(OK, "the daemon has its rights on %s", join(allowed)))
	}
	return findings, nil
}

// copied gives what the configs copy, and then the entries that are on record as dropped.
func copied(f *facts) (all []state.Copied) {
	add := func(c state.Copied) {
		if !slices.ContainsFunc(all, func(other state.Copied) bool { return other.Same(c.Copies) }) {
			all = append(all, c)
		}
	}
	for _, revision := range f.env.Revisions() {
		for _, entry := range revision.Config.Copies {
			add(state.Copied{Copies: entry.Copies})
		}
	}
	for _, c := range f.Copied {
		if !c.Dropped.IsZero() {
			add(c)
		}
	}
	return all
}
