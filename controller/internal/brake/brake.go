// Package brake checks whether the namespaces that have a new config, and their workloads, are as well as they were
// before it.
package brake

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// fewNamespaces is up to how many are listed one by one. For more, one list of the whole cluster is cheaper.
	fewNamespaces = 10
	// maxMessage keeps the state small, whatever a tenant's objects say.
	maxMessage = 700
)

// Standing is how the daemon's last sync of a namespace went.
type Standing struct {
	// Planned means that there has been one, and Behind that the next may come out otherwise.
	Planned, Behind bool
	// Ready means that the namespace is hedgerow's, and has no Failure.
	Ready   bool
	Failure string
	// Unfinished means that work is left.
	Unfinished bool
}

// Namespace is one that is checked.
type Namespace struct {
	*corev1.Namespace
	Standing
}

// Awaited reports whether the namespace has yet to be planned with the config that it follows.
func (n Namespace) Awaited() bool { return !n.Planned || n.Behind }

// Lister streams objects from the API server.
type Lister interface {
	Each(ctx context.Context, read model.Read, visit kube.Visit) error
}

// Result is what one check found. Failure and Waiting each tell of the first such thing.
type Result struct {
	// Failure is about something that is worse than in the record.
	Failure string
	// Waiting is about something that has not failed, and is no pass either.
	Waiting string
	// Record is the one to compare with from now on.
	Record Record
}

// Check compares namespaces, and the workloads in them, with a record.
func Check(ctx context.Context, lister Lister, namespaces []Namespace, before Record) (Result, error) {
	c := check{before: before, Result: Result{Record: before.carried()}}
	checked := map[string]bool{}
	for _, namespace := range namespaces {
		checked[namespace.Name] = true
		c.namespace(namespace)
	}
	scopes := []string{corev1.NamespaceAll}
	if len(checked) <= fewNamespaces {
		scopes = slices.Sorted(maps.Keys(checked))
	}
	for _, scope := range scopes {
		for _, kind := range []resource.Kind{resource.Deployment, resource.StatefulSet} {
			if err := lister.Each(ctx, model.Read{Kind: kind, Namespace: scope}, func(obj resource.Object) error {
				if checked[obj.GetNamespace()] && obj.GetDeletionTimestamp() == nil {
					c.compare(obj, kind.String()+" "+resource.Key(obj), workloadHealth(obj))
				}
				return nil
			}); err != nil {
				return Result{}, fmt.Errorf("list %s: %w", kind.Resource(), err)
			}
		}
	}
	return c.Result, nil
}

type check struct {
	Result
	before Record
}

// health is how an object is now. It is well if there is no trouble.
type health struct {
	trouble string
	refused bool
}

func (c *check) namespace(n Namespace) {
	name := "namespace " + n.Name
	if n.Awaited() || n.Unfinished {
		c.Waiting = cmp.Or(c.Waiting, clip(strings.TrimSuffix(name+" has yet to converge: "+n.Failure, ": ")))
	}
	// A new leader has only the condition to go by.
	ready, _ := resource.Condition(n.Namespace, labels.ConditionReady)
	switch {
	case n.Ready, !n.Planned && ready.Status == corev1.ConditionTrue:
		c.compare(n.Namespace, name, health{})
	case n.Failure != "" && !n.Behind:
		c.compare(n.Namespace, name, health{trouble: "is not Ready: " + n.Failure})
	}
}

func (c *check) compare(obj resource.Object, name string, now health) {
	id := resource.Hash(string(obj.GetUID()))
	switch was := c.before[id]; {
	case now.trouble == "":
		c.Record[id] = well
	case was == broken:
		c.Waiting = cmp.Or(c.Waiting, clip(name+" has not recovered from an earlier candidate, and "+now.trouble))
	case was == well, now.refused && was != refused:
		c.Failure = cmp.Or(c.Failure, clip(name+" "+now.trouble))
	}
	if now.refused && c.Record[id] != broken {
		c.Record[id] = refused
	}
}

func clip(message string) string { return quote.Clip(quote.Text(message), maxMessage) }
