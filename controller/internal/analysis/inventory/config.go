package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// maxConfigFile is well above config.MaxSize, because manifests indent the config and hold other objects beside it.
const maxConfigFile = 8 << 20

// Config is a config's text, and where it was found.
type Config struct {
	Source string
	// LineOffset turns a line of Text into one of Source.
	LineOffset int
	Text       string
}

// ReadConfigFile reads a file that should hold a config, up to the size limit.
func ReadConfigFile(name string, input io.Reader) ([]byte, error) {
	file, err := io.ReadAll(io.LimitReader(input, maxConfigFile+1))
	if err != nil {
		return nil, fmt.Errorf("%w; give a config.yaml, or a manifest of its ConfigMap", err)
	}
	if len(file) > maxConfigFile {
		return nil, fmt.Errorf("%s is larger than %d MiB, and a config has at most %d KiB; give the config alone",
			name, maxConfigFile>>20, config.MaxSize>>10)
	}
	return file, nil
}

// ExtractConfig finds the config in a config.yaml, or in manifests that hold its ConfigMap.
func ExtractConfig(name string, file []byte) (Config, error) {
	text, offset, err := config.Extract(file)
	if err == nil && offset == 0 && !bytes.Equal(text, file) {
		// The config is a quoted string in a manifest, so its lines are not the file's.
		name += "[" + config.ConfigMapKey + "]"
	}
	return Config{Source: name, LineOffset: offset, Text: string(text)}, err
}

// OpenConfig reads the config that the flag --config names.
func OpenConfig(path string, stdin io.Reader) (Config, error) {
	name, input := stdinName, stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return Config{}, fmt.Errorf("%w; give --config a file that you can read", err)
		}
		defer file.Close()
		name, input = path, file
	}
	file, err := ReadConfigFile(name, input)
	if err != nil {
		return Config{}, err
	}
	found, err := ExtractConfig(name, file)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

// Check parses the config, or lists its mistakes by the lines of its source.
func (c Config) Check() (*config.Config, config.Errors) {
	cfg, err := config.Parse([]byte(c.Text))
	mistakes, listed := errors.AsType[config.Errors](err)
	if err != nil && !listed {
		return nil, config.Errors{{Message: err.Error()}}
	}
	for i := range mistakes {
		mistakes[i].Line += c.LineOffset
	}
	return cfg, mistakes
}

// Parse is Check with all the mistakes in one error, a line for each.
func (c Config) Parse() (*config.Config, error) {
	cfg, mistakes := c.Check()
	if mistakes == nil {
		return cfg, nil
	}
	lines := []string{"the config is invalid:"}
	for _, mistake := range mistakes {
		where := fmt.Sprintf("%s:%d: %s", c.Source, mistake.Line, mistake.Path)
		lines = append(lines, strings.TrimSuffix(where, ": ")+": "+mistake.Message)
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

// State has the config among the files, else the one in a dump of hedgerow-state, else the built-in one. The dump's
// rollout or undo stands, unless the files have a config that ends it: that one applies everywhere.
func (f *Files) State() (state.State, error) {
	if len(f.Configs) == 0 {
		saved, err := f.saved(nil)
		if saved.Config == nil {
			saved.Text, saved.Config = config.BuiltinText, config.Builtin()
		}
		return saved, err
	}
	given := f.Configs[0]
	if i := slices.IndexFunc(f.Configs, func(c Config) bool { return c.Text != given.Text }); i >= 0 {
		return state.State{}, fmt.Errorf("%s and %s contain different configs; leave one out",
			given.Source, f.Configs[i].Source)
	}
	saved, err := f.saved(&corev1.ConfigMap{Data: map[string]string{config.ConfigMapKey: given.Text}})
	if err != nil || saved.Rollout != nil && saved.Rollout.Text == given.Text ||
		saved.Undo.Holds(state.Revision(given.Text)) {
		return saved, err
	}
	saved.Text, saved.Rollout, saved.Undo = given.Text, nil, nil
	saved.Config, err = given.Parse()
	return saved, err
}

// saved decodes a dump of hedgerow-state. It needs no candidate that the given config replaces.
func (f *Files) saved(given *corev1.ConfigMap) (state.State, error) {
	saved, err := state.Decode(onlyConfigMap(f.Objects, resource.State), given, f.Objects.All(resource.Archive))
	switch lost := errors.Is(err, state.ErrLost); {
	case lost && given == nil:
		return saved, fmt.Errorf("ConfigMap %s in the files is in the middle of a rollout, and they lack the new config; "+
			"add ConfigMap %s to them", resource.StateName, resource.ConfigName)
	case err != nil && !lost:
		return saved, fmt.Errorf("%w; leave that ConfigMap out of the files", err)
	}
	return saved, nil
}

// SavedState decodes the ConfigMap hedgerow-state. Beside an error it returns the parts that could be read.
func SavedState(objects *snapshot.Snapshot) (state.State, error) {
	return state.Decode(
		onlyConfigMap(objects, resource.State), onlyConfigMap(objects, resource.Config), objects.All(resource.Archive))
}

func onlyConfigMap(objects *snapshot.Snapshot, kind resource.Kind) *corev1.ConfigMap {
	configMap, _ := model.Answer{Objects: objects.All(kind)}.First().(*corev1.ConfigMap)
	return configMap
}

// ConfigMaps is what a cluster's hedgerow-config and hedgerow-state say.
type ConfigMaps struct {
	// Exist means that at least one of the two does.
	Exist bool
	// Given is hedgerow-config, or nil.
	Given   *corev1.ConfigMap
	Archive state.Archive
	// Saved is what the daemon has stored, and Next what it will store once it has seen Given. Go by Next for whether
	// Given is rejected, since the saved verdict may be of an earlier text.
	Saved, Next state.State
}

// ConfigMaps reads the two ConfigMaps among the cluster's objects. It needs no candidate that a valid config replaces.
func (c *Cluster) ConfigMaps(objects *snapshot.Snapshot) (ConfigMaps, error) {
	saved, err := SavedState(objects)
	given := onlyConfigMap(objects, resource.Config)
	next := saved.WithConfigMap(given, objects.Pristine, time.Now())
	switch lost := errors.Is(err, state.ErrLost); {
	case lost && next.Error != "":
		return ConfigMaps{}, fmt.Errorf("%w; put that revision's text, or another valid config, in ConfigMap %s/%s",
			err, c.Home, resource.ConfigName)
	case err != nil && !lost:
		return ConfigMaps{}, fmt.Errorf("%w\nuse the release of hedgerow that the daemon in %s runs", err, c.Home)
	}
	return ConfigMaps{
		Exist: cmp.Or(given, onlyConfigMap(objects, resource.State)) != nil,
		Given: given, Archive: objects.All(resource.Archive), Saved: saved, Next: next,
	}, nil
}

// Pending reports whether the daemon has yet to accept the config, if it is valid.
func (c ConfigMaps) Pending() bool {
	saved, _ := c.Saved.Newest()
	next, _ := c.Next.Newest()
	return next != saved || c.Next.Undo != c.Saved.Undo || c.Saved.Error != ""
}

// Mistakes lists why the config is rejected. The state has the same as one text.
func (c ConfigMaps) Mistakes() config.Errors {
	if c.Next.Error == "" {
		return nil
	}
	if c.Next.Veto != nil {
		return c.Next.Veto.Errors
	}
	if c.Given != nil {
		if text, ok := c.Given.Data[config.ConfigMapKey]; ok {
			if _, mistakes := (Config{Text: text}).Check(); mistakes != nil {
				return mistakes
			}
		}
	}
	return config.Errors{{Message: c.Next.Error}}
}

// Dangling lists what the text of a valid config, or of none, names and is not among the namespaces or their tenants.
func Dangling(text string, namespaces []resource.Object) []config.Error {
	if text == "" {
		return nil
	}
	tenants := sets.New[string]()
	for _, namespace := range namespaces {
		tenants.Insert(resource.Label(namespace, labels.Tenant))
	}
	return config.Dangling([]byte(text), sets.New(snapshot.Names(namespaces)...), tenants.Delete(""))
}
