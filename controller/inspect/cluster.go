// Package inspect answers what the commands ask of a config or a cluster, with the daemon's own parser and planner.
// It writes nothing. Its result types are the commands' JSON output: a field may be added, but none changes or goes.
// Text in a result may come from users, and is not escaped for a terminal.
package inspect

import (
	"fmt"

	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
)

// Cluster reads one cluster.
type Cluster struct {
	home   string
	client *kube.Client
	lease  *election.Observer
}

// NewCluster prepares to read a cluster whose daemon lives in the namespace. It sends no request.
func NewCluster(config *rest.Config, namespace string) (*Cluster, error) {
	client, err := kube.New(config, namespace)
	if err != nil {
		return nil, err
	}
	lease, err := election.NewObserver(config, namespace)
	if err != nil {
		return nil, err
	}
	return &Cluster{home: namespace, client: client, lease: lease}, nil
}

// explainedError is an API error whose text includes the next step.
type explainedError struct{ cause error }

func (e explainedError) Error() string { return kube.Explain(e.cause) }

func (e explainedError) Unwrap() error { return e.cause }

func (c *Cluster) notInstalled(lack string) error {
	return fmt.Errorf("namespace %s %s; install hedgerow, or name the daemon's namespace with --namespace", c.home, lack)
}
