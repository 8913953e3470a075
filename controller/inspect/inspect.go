// Package inspect answers what the commands ask of a config or a cluster, with the daemon's own parser and planner.
// Only Promote and Undo write. Its result types are the commands' JSON output: a field may be added, but none changes
// or goes. Text in a result may come from users, and is not escaped for a terminal.
package inspect

import (
	"context"
	"fmt"
	"io"

	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
)

// Cluster reads one cluster.
type Cluster struct{ cluster *inventory.Cluster }

// NewCluster prepares to read a cluster whose daemon lives in the namespace. It sends no request.
func NewCluster(config *rest.Config, namespace string) (*Cluster, error) {
	cluster, err := inventory.Connect(config, namespace)
	if err != nil {
		return nil, err
	}
	return &Cluster{cluster}, nil
}

// Source is what plan, reach and map ask their questions of: a cluster, or manifests that stand for one.
type Source struct {
	// Progress, if set, is told what is being worked on. It is called often, from one goroutine at a time.
	Progress func(doing string)

	from    rehearsal.Source
	omitted []string
}

// Files names the manifests of a Source.
type Files struct {
	// Paths are files, directories, or "-" for Stdin. Together they may hold 256 MiB. Kustomizations are
	// rendered, and kustomize prints its warnings to os.Stderr and to the standard logger.
	Paths []string
	Stdin io.Reader
	// Config, if set, names the file with the config, which replaces any among Paths.
	Config string
	// Namespace is the daemon's, unless the config's ConfigMap names another.
	Namespace string
	// DefaultNamespace is for the objects that name none. If it is empty they are in "default", and a note counts them.
	DefaultNamespace string
	// IgnoreBadConfig passes over the configs among Paths if they are invalid or differ, as when a Proposal replaces them.
	IgnoreBadConfig bool
}

// Source returns the cluster as a Source. Each question reads what it needs.
func (c *Cluster) Source() *Source { return &Source{from: rehearsal.Source{Cluster: c.cluster}} }

// ReadFiles reads manifests, once for any number of questions.
func ReadFiles(files Files) (*Source, error) {
	if err := inventory.CheckNamespaceName(files.DefaultNamespace); err != nil && files.DefaultNamespace != "" {
		return nil, fmt.Errorf("--default-namespace %w", err)
	}
	found, err := inventory.FromFiles(files.Paths, files.Stdin, files.Namespace, files.DefaultNamespace)
	if err != nil {
		return nil, err
	}
	if files.Config != "" {
		given, err := inventory.OpenConfig(files.Config, files.Stdin)
		if err != nil {
			return nil, err
		}
		found.Configs = []inventory.Config{given}
	}
	source, err := rehearsal.FromFiles(found)
	if err != nil && files.IgnoreBadConfig {
		found.Configs = nil
		source, err = rehearsal.FromFiles(found)
	}
	if err != nil {
		return nil, err
	}
	return &Source{from: source, omitted: found.Omitted}, nil
}

// explained adds to a question's error what was left out of the files, which is often why a name is not found.
func (s *Source) explained(err error) error {
	err = kube.Explained(err)
	for _, note := range s.omitted {
		err = fmt.Errorf("%w\nnote: %s", err, note)
	}
	return err
}

func (s *Source) source() rehearsal.Source {
	source := s.from
	source.Progress = s.Progress
	return source
}

// Namespaces lists the namespaces, sorted.
func (s *Source) Namespaces(ctx context.Context) ([]string, error) {
	names, err := s.source().Namespaces(ctx)
	return names, kube.Explained(err)
}

// Names lists what Reach can be asked about in a namespace: its workloads, pods and Services, sorted.
func (s *Source) Names(ctx context.Context, namespace string) ([]string, error) {
	w, err := s.source().OpenNamespaces(ctx, namespace)
	if err != nil {
		return nil, kube.Explained(err)
	}
	return explain.EndNames(w, namespace), nil
}

// each converts a list. Like nonNil it never gives nil, which JSON would print as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func nonNil(items []string) []string { return append([]string{}, items...) }
