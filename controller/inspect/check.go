package inspect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// maxFileSize is well above config.MaxSize, because manifests indent the config and hold other objects beside it.
const maxFileSize = 8 << 20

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
	// Warnings are about a valid file's config, or a cluster's config in force. They have no Line.
	Warnings []Mistake `json:"warnings,omitempty"`
	// Config is set when a cluster was checked.
	Config *ConfigStatus `json:"config,omitempty"`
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

// Check validates a config.yaml, or manifests that hold its ConfigMap. An invalid config is a result; an error means
// that there is no verdict, because the input is unreadable or larger than 8 MiB.
func Check(name string, input io.Reader, options CheckOptions) (*CheckResult, error) {
	file, err := io.ReadAll(io.LimitReader(input, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%w; give a config.yaml, or a manifest of its ConfigMap", err)
	}
	if len(file) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, and a config has at most %d KiB; give the config alone",
			name, maxFileSize>>20, config.MaxSize>>10)
	}
	result := &CheckResult{Source: name, Errors: []Mistake{}}
	text, lineOffset, err := config.Extract(file)
	if err != nil {
		result.Errors = mistakes(err, 0)
		return result, nil
	}
	cfg, err := config.Parse(text)
	if err != nil {
		if lineOffset == 0 && !bytes.Equal(text, file) {
			// The config is a quoted string in a manifest, so its lines are not the file's.
			result.Source += "[" + config.ConfigMapKey + "]"
		}
		result.Errors = mistakes(err, lineOffset)
		return result, nil
	}
	result.Valid, result.Revision = true, state.Revision(string(text))
	return result, result.describe(cfg, options)
}

// Check reports on the cluster's config. It is valid when one is in force and the ConfigMap is not rejected.
func (c *Cluster) Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	objects, err := snapshot.LoadKinds(ctx, c.client, model.Config, model.State)
	if err != nil {
		return nil, explainedError{err}
	}
	if len(objects.All(model.Config))+len(objects.All(model.State)) == 0 {
		return nil, c.notInstalled("has neither ConfigMap " + model.ConfigName + " nor " + model.StateName)
	}
	configs, err := c.readConfigs(objects)
	if err != nil {
		return nil, err
	}
	status := configs.status()
	result := &CheckResult{
		Source: c.home + "/" + model.ConfigName,
		Valid:  status.Revision != "" && status.State != ConfigRejected,
		Errors: configs.mistakes(),
		Config: &status,
	}
	if result.Valid {
		result.Revision = status.Revision
	}
	return result, result.describe(configs.saved.Config, options)
}

// describe adds what there is to say of an accepted config, which may be nil.
func (r *CheckResult) describe(cfg *config.Config, options CheckOptions) error {
	if cfg == nil {
		return nil
	}
	for _, warning := range cfg.Warnings() {
		r.Warnings = append(r.Warnings, Mistake{Path: warning.Path, Message: warning.Message})
	}
	if !options.Print {
		return nil
	}
	text, err := cfg.Print()
	if err != nil {
		return fmt.Errorf("print %s: %w", r.Source, err)
	}
	r.Printed = string(text)
	return nil
}

// mistakes gives the reasons for a rejection one by one, where the state holds them as one text.
func (c configs) mistakes() []Mistake {
	if c.next.Error == "" {
		return []Mistake{}
	}
	if c.given != nil {
		if text, ok := c.given.Data[config.ConfigMapKey]; ok {
			if _, err := config.Parse([]byte(text)); err != nil {
				return mistakes(err, 0)
			}
		}
	}
	return []Mistake{{Message: c.next.Error}}
}

func mistakes(err error, lineOffset int) []Mistake {
	faults, ok := errors.AsType[config.Errors](err)
	if !ok {
		return []Mistake{{Message: err.Error()}}
	}
	all := make([]Mistake, len(faults))
	for i, fault := range faults {
		all[i] = Mistake{Line: fault.Line + lineOffset, Path: fault.Path, Message: fault.Message}
	}
	return all
}
