package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// CheckOptions adjusts a check.
type CheckOptions struct {
	// Print asks for CheckResult.Printed.
	Print bool
}

// CheckResult is the verdict on a config.
type CheckResult struct {
	// Source names what the lines of Errors are counted in.
	Source string `json:"source"`
	Valid  bool   `json:"valid"`
	// Revision identifies a valid config's text, as ConfigStatus.Revision would once it is in force.
	Revision string    `json:"revision,omitempty"`
	Errors   []Mistake `json:"errors"`
	// Warnings are about a valid file's config, or a cluster's config in force and its candidate. They have no Line.
	Warnings []Mistake `json:"warnings,omitempty"`
	// Config is set when a cluster was checked.
	Config *ConfigStatus `json:"config,omitempty"`
	// Rollout is set while a cluster has a candidate or a standing undo.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Printed is YAML with the defaults filled in: a valid file's config, or a cluster's config in force.
	Printed string `json:"printed,omitempty"`
}

// Mistake is one thing that is wrong with a config.
type Mistake struct {
	// Line counts from 1. It is 0 when no line is to blame.
	Line int `json:"line,omitempty"`
	// Path is the key, such as tenants.acme.access[0].groups. It is empty for the config as a whole.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// ConfigState says how the ConfigMap hedgerow-config relates to the config in force.
type ConfigState string

// The states of the ConfigMap.
const (
	// ConfigAccepted means that the daemon has saved it, so that it is the config in force.
	ConfigAccepted ConfigState = "accepted"
	// ConfigPending means that it is valid, and the daemon has yet to accept it.
	ConfigPending ConfigState = "pending"
	// ConfigRejected means that it is invalid or missing. The last accepted config stays in force.
	ConfigRejected ConfigState = "rejected"
	// ConfigRollingOut means that it is accepted, and that the config in force is being replaced with it in stages.
	ConfigRollingOut ConfigState = "rollingOut"
	// ConfigHalted means that its rollout goes no further unless someone acts.
	ConfigHalted ConfigState = "halted"
	// ConfigUndone means that another revision is in force until the ConfigMap next changes.
	ConfigUndone ConfigState = "undone"
	// ConfigUnknown means that the caller may not read it.
	ConfigUnknown ConfigState = "unknown"
)

// ConfigStatus describes a cluster's config.
type ConfigStatus struct {
	State ConfigState `json:"state"`
	// Revision identifies the config in force. It is empty when there is none.
	Revision string `json:"revision,omitempty"`
	// Error says why the ConfigMap is rejected, a line for each cause. While it is pending, this is the daemon's last
	// complaint, if it had one.
	Error string `json:"error,omitempty"`
}

// Check validates a config.yaml, or manifests that hold its ConfigMap. An invalid config is a result; an error means
// that there is no verdict, because the input is unreadable or larger than 8 MiB.
func Check(name string, input io.Reader, options CheckOptions) (*CheckResult, error) {
	file, err := inventory.ReadConfigFile(name, input)
	if err != nil {
		return nil, err
	}
	given, err := inventory.ExtractConfig(name, file)
	if err != nil {
		return &CheckResult{Source: name, Errors: []Mistake{{Message: err.Error()}}}, nil
	}
	cfg, mistakes := given.Check()
	if mistakes != nil {
		return &CheckResult{Source: given.Source, Errors: each(mistakes, newMistake)}, nil
	}
	result := &CheckResult{Source: name, Valid: true, Revision: state.Revision(given.Text), Errors: []Mistake{}}
	result.Warnings = warningsOf(state.State{Config: cfg}, ownWarnings)
	return result, result.print(cfg, options)
}

// Check reports on the cluster's config. It is valid when one is in force and the ConfigMap is not rejected.
func (c *Cluster) Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	configMaps, err := c.cluster.ReadConfigMaps(ctx)
	if err != nil {
		return nil, kube.Explained(err)
	}
	if text, _ := configMaps.Next.Newest(); configMaps.Pending() && configMaps.Next.Error == "" {
		if mistakes := c.Source().from.ClusterScoped(ctx, text); mistakes != nil { // The daemon has yet to find these.
			configMaps.Next.Error, configMaps.Next.Veto = mistakes.Error(), &state.Veto{Errors: mistakes}
		}
	}
	status := newConfigStatus(configMaps)
	result := &CheckResult{
		Source: c.cluster.Home + "/" + resource.ConfigName, Errors: each(configMaps.Mistakes(), newMistake), Config: &status,
		Rollout: activeRollout(configMaps.Saved),
	}
	if status.Revision != "" && status.State != ConfigRejected {
		result.Valid, result.Revision = true, status.Revision
	}
	namespaces, err := c.cluster.Client.List(ctx, model.Read{Kind: resource.Namespace})
	switch {
	case apierrors.IsForbidden(err):
		result.Warnings = []Mistake{{Message: "you may not list namespaces, so the names in the rules were not checked"}}
	case err != nil:
		return nil, kube.Explained(err)
	default:
		result.Warnings = warningsOf(configMaps.Saved, danglingAmong(namespaces))
	}
	result.Warnings = append(result.Warnings, warningsOf(configMaps.Saved, ownWarnings)...)
	return result, result.print(configMaps.Saved.Config, options)
}

// A warner finds what is doubtful in a valid config.
type warner func(text string, cfg *config.Config) []config.Error

func ownWarnings(_ string, cfg *config.Config) []config.Error { return cfg.Warnings() }

func danglingAmong(namespaces []resource.Object) warner {
	return func(text string, cfg *config.Config) []config.Error {
		missing, names := inventory.Dangling(text, namespaces), snapshot.Names(namespaces)
		for _, entry := range cfg.Copies {
			if !slices.Contains(names, entry.From) && cfg.Listed[entry.From] == "" {
				missing = append(missing, config.Error{Path: "copy", Message: fmt.Sprintf("there is no namespace %q%s; %s is "+
					"not copied until it is there", entry.From, spell.Hint(entry.From, names), entry)})
			}
		}
		return missing
	}
}

// warningsOf gives those of the config in force, and then those that only its candidate has.
func warningsOf(s state.State, find warner) (warnings []Mistake) {
	if s.Config == nil {
		return nil
	}
	inForce := find(s.Text, s.Config)
	warnings = append(warnings, each(inForce, newMistake)...)
	if r := s.Rollout; r != nil {
		for _, warning := range find(r.Text, r.Config) {
			if !slices.Contains(inForce, warning) {
				warning.Message = "in revision " + r.Revision + ", " + warning.Message
				warnings = append(warnings, newMistake(warning))
			}
		}
	}
	return warnings
}

// activeRollout gives nil unless there is a candidate or a standing undo.
func activeRollout(s state.State) *Rollout {
	if s.Rollout == nil && s.Undo == nil {
		return nil
	}
	return new(newRollout(s))
}

// print adds the text of an accepted config, which may be nil, if that was asked for.
func (r *CheckResult) print(cfg *config.Config, options CheckOptions) error {
	if cfg == nil || !options.Print {
		return nil
	}
	text, err := cfg.Print()
	if err != nil {
		return fmt.Errorf("print %s: %w", r.Source, err)
	}
	r.Printed = string(text)
	return nil
}

func newMistake(e config.Error) Mistake { return Mistake(e) }

func newConfigStatus(c inventory.ConfigMaps) ConfigStatus {
	status := ConfigStatus{State: ConfigAccepted, Revision: c.Saved.Revision, Error: cmp.Or(c.Next.Error, c.Saved.Error)}
	switch {
	case c.Next.Error != "":
		status.State = ConfigRejected
	case c.Pending():
		status.State = ConfigPending
	case c.Saved.Undo != nil:
		status.State = ConfigUndone
	case c.Saved.Rollout.Halted():
		status.State = ConfigHalted
	case c.Saved.Rollout != nil:
		status.State = ConfigRollingOut
	}
	return status
}
