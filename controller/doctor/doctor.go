// Package doctor tells whether a cluster is fit for hedgerow, and whether hedgerow works there. Its Report is the
// command's JSON output: a field may be added, but none changes or goes. Text in it is not escaped for a terminal.
package doctor

import (
	"cmp"
	"context"
	"time"

	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/diagnose"
)

// Verdict says how a Finding is to be taken.
type Verdict string

// The verdicts. Unknown means that something could not be read or told, and is never a pass.
const (
	OK      Verdict = diagnose.OK
	Warning Verdict = diagnose.Warning
	Unknown Verdict = diagnose.Unknown
	Fault   Verdict = diagnose.Fault
)

// DefaultTimeout is that of a probe.
const DefaultTimeout = 3 * time.Minute

// Options says what to examine.
type Options struct {
	// Namespace is the daemon's own.
	Namespace string
	// Probe tries a tenant's walls with pods, in scratch namespaces. Without it nothing is written.
	Probe bool
	// Timeout bounds the probe. Zero means DefaultTimeout.
	Timeout time.Duration
	// Progress, unless nil, is told each step of the probe.
	Progress func(doing string)
}

// Report holds what the checks found.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Finding is one thing that a check found.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	// Next is the step to take. Only an OK finding can lack one.
	Next string `json:"next,omitempty"`
}

// Run makes every check. A probe deletes its namespaces before Run returns, also when ctx has ended.
func Run(ctx context.Context, config *rest.Config, options Options) (*Report, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	findings, err := diagnose.Run(ctx, config, diagnose.Options(options))
	if err != nil {
		return nil, err
	}
	report := &Report{}
	for _, f := range findings {
		report.Findings = append(report.Findings, Finding{f.Check, Verdict(f.Verdict), f.Message, f.Next})
	}
	return report, nil
}
