package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Source is what plan, reach and map ask their questions of: a cluster, or manifests that stand for one.
type Source struct {
	// Progress, if set, is told what is being worked on. It is called often, from one goroutine at a time.
	Progress func(doing string)

	// One of the two is set.
	cluster *Cluster
	files   *manifests
}

// Files names the manifests of a Source.
type Files struct {
	// Paths are files, directories, or "-" for Stdin. Together they may hold 256 MiB.
	Paths []string
	Stdin io.Reader
	// Config, if set, names the file with the config, which replaces any among Paths.
	Config string
	// Namespace is the daemon's, unless the config's ConfigMap names another.
	Namespace string
}

// manifests are files that were read, with the config that they come to.
type manifests struct {
	*inventory.Files
	state state.State
	notes []string
}

// Source returns the cluster as a Source. Each question reads what it needs.
func (c *Cluster) Source() *Source { return &Source{cluster: c} }

// ReadFiles reads manifests, once for any number of questions.
func ReadFiles(files Files) (*Source, error) {
	found, err := inventory.FromFiles(files.Paths, files.Stdin, files.Namespace)
	if err != nil {
		return nil, err
	}
	if files.Config != "" {
		given, err := readConfigFile(files.Config, files.Stdin)
		if err != nil {
			return nil, err
		}
		found.Configs = []inventory.Config{given}
	}
	m := &manifests{Files: found}
	if err := m.chooseConfig(); err != nil {
		return nil, err
	}
	if len(found.Skipped) > 0 {
		m.notes = append(m.notes, "skipped what is not a Kubernetes object: "+some(found.Skipped))
	}
	return &Source{files: m}, nil
}

// readConfigFile reads a config.yaml, or manifests that hold its ConfigMap.
func readConfigFile(path string, stdin io.Reader) (inventory.Config, error) {
	name, input := "<stdin>", stdin
	if path != inventory.Stdin {
		file, err := os.Open(path)
		if err != nil {
			return inventory.Config{}, fmt.Errorf("%w; give --config a file that you can read", err)
		}
		defer file.Close()
		name, input = path, file
	}
	file, err := io.ReadAll(io.LimitReader(input, maxFileSize+1))
	if err != nil {
		return inventory.Config{}, fmt.Errorf("%w; give --config a config.yaml, or a manifest of its ConfigMap", err)
	}
	if len(file) > maxFileSize {
		return inventory.Config{}, fmt.Errorf("%s is larger than %d MiB; give the config alone", name, maxFileSize>>20)
	}
	text, offset, err := config.Extract(file)
	if err != nil {
		return inventory.Config{}, fmt.Errorf("%s: %w", name, err)
	}
	return inventory.Config{Source: name, LineOffset: offset, Text: string(text)}, nil
}

// parseConfig gives all of a config's mistakes as one error, a line for each.
func parseConfig(given inventory.Config) (*config.Config, error) {
	cfg, err := config.Parse([]byte(given.Text))
	if err == nil {
		return cfg, nil
	}
	lines := []string{"the config is invalid:"}
	for _, mistake := range mistakes(err, given.LineOffset) {
		where := fmt.Sprintf("%s:%d: %s", given.Source, mistake.Line, mistake.Path)
		lines = append(lines, strings.TrimSuffix(where, ": ")+": "+mistake.Message)
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

// chooseConfig takes the config among the files, else the one in a dump of hedgerow-state, else the built-in one.
func (m *manifests) chooseConfig() (err error) {
	if m.state, err = savedState(m.Objects, m.Home); err != nil {
		return fmt.Errorf("%w; leave that ConfigMap out of the files", err)
	}
	if len(m.Configs) == 0 {
		if m.state.Config == nil {
			m.state.Text, m.state.Config = config.BuiltinText, config.Builtin()
		}
		return nil
	}
	given := m.Configs[0]
	if i := slices.IndexFunc(m.Configs, func(c inventory.Config) bool { return c.Text != given.Text }); i >= 0 {
		return fmt.Errorf("%s and %s each hold a config, and they differ; leave one out", given.Source, m.Configs[i].Source)
	}
	m.state.Text = given.Text
	m.state.Config, err = parseConfig(given)
	return err
}

func (s *Source) report(format string, args ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, args...))
	}
}

// open gives a question a world of its own. Files meet every need; a cluster is read for just this one.
func (s *Source) open(ctx context.Context, need inventory.Need) (*world, error) {
	if s.files != nil {
		w := &world{Inventory: s.files.Inventory, offline: true, notes: slices.Clone(s.files.notes)}
		w.Objects = w.Objects.Fork()
		w.adopt(s.files.Home, s.files.state)
		return w, nil
	}
	s.report("reading the cluster")
	found, err := inventory.FromCluster(ctx, s.cluster.client, need)
	if err != nil {
		return nil, explainedError{err}
	}
	w := &world{Inventory: *found}
	if !need.Planner {
		return w, nil
	}
	configs, err := s.cluster.readConfigs(w.Objects)
	if err != nil {
		return nil, err
	}
	w.adopt(s.cluster.home, configs.next)
	return w, s.fetchNamed(ctx, w, w.view.Environment)
}

// fetchNamed adds to a world the objects that a config names. Files have them already.
func (s *Source) fetchNamed(ctx context.Context, w *world, env *model.Environment) error {
	if s.cluster == nil {
		return nil
	}
	if err := w.Objects.Fetch(ctx, s.cluster.client, env.Named()); err != nil {
		return explainedError{err}
	}
	return nil
}

// adopt puts a state in force, as the daemon would.
func (w *world) adopt(home string, inForce state.State) {
	now := time.Now()
	w.rejected = !w.offline && inForce.Error != ""
	if w.offline {
		w.state, _ = observe(inForce, excerpt{w.Objects}, now)
	} else {
		var platform PlatformStatus
		if w.state, platform = observe(inForce, w.Objects, now); len(platform.Unchecked) > 0 {
			w.notes = append(w.notes, "you may not read these signs of a platform, so they count as the daemon last "+
				"saved them, and the policies may differ if it has not: "+some(platform.Unchecked))
		}
	}
	w.view = model.View{Environment: w.state.Environment(home), Cluster: w.Objects, Now: now, Memo: &model.Memo{}}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// some lists the first few of many names.
func some(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
