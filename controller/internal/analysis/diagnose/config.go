package diagnose

import (
	"context"
	"errors"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

func (d *doctor) checkConfig(ctx context.Context) ([]Finding, error) {
	if facts, err := d.facts(); err == nil && !facts.Exist {
		return nil, nil // checkDaemon says that nothing is installed.
	}
	c, err := d.ReadConfigMaps(ctx)
	switch {
	case errors.Is(err, state.ErrLost):
		return []Finding{found(Fault, "%v", err).next("correct the config, and run hedgerow doctor again")}, nil
	case err != nil:
		return nil, kube.Explained(err)
	}
	findings := append([]Finding{acceptance(c)}, progress(c.Saved)...)
	var lost []string
	for _, entry := range c.Saved.History {
		if _, err := c.Saved.TextOf(entry.Revision, c.Archive); err != nil {
			lost = append(lost, entry.Revision)
		}
	}
	if lost != nil {
		findings = append(findings, found(Warning, "the ConfigMaps of these revisions have been %v, so no undo can go "+
			"back to them: %s", state.ErrLost, inventory.Some(lost)).
			next("to put one in force again, apply its text from your version control"))
	}
	return findings, nil
}

func acceptance(c inventory.ConfigMaps) Finding {
	switch {
	case c.Next.Error != "":
		first, _, _ := strings.Cut(c.Next.Error, "\n")
		return found(Fault, "the config is rejected: %s", first).next("hedgerow check lists every error")
	case c.Pending():
		return found(Warning, "the config is valid, but the daemon has yet to accept it").
			next("hedgerow status --wait waits for that")
	case c.Saved.Rollout != nil || c.Saved.Undo != nil:
		return found(OK, "revision %s is in force", c.Saved.Revision)
	}
	return found(OK, "revision %s is accepted", c.Saved.Revision)
}

// progress gives the finding for a rollout or a standing undo, if there is one.
func progress(s state.State) []Finding {
	switch {
	case s.Undo != nil:
		return []Finding{found(Warning, "%s", s.DescribeUndo()).
			next("correct config.yaml, or put back the text that hedgerow rollout history %s prints", s.Revision)}
	case s.Rollout == nil:
		return nil
	case s.Rollout.Halted():
		return []Finding{found(Fault, "%s", s.DescribeRollout()).next("hedgerow rollout status shows who has it")}
	case s.Rollout.Unchecked:
		return []Finding{found(Warning, "%s", s.DescribeRollout()).
			next("fix that error, or pass the stage unchecked with hedgerow rollout promote")}
	}
	return []Finding{found(OK, "%s", s.DescribeRollout())}
}
