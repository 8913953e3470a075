// Package diagnose makes the checks of `hedgerow doctor`. A failed read costs only the findings that need it.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// The verdicts.
const (
	OK      = "ok"
	Warning = "warning"
	Unknown = "unknown"
	Fault   = "fault"
)

// Steps that several findings share.
const (
	installStep = "install hedgerow, or name the daemon's namespace with --namespace"
	applyStep   = "apply this release's manifests or chart again"
	rightStep   = "ask for that right, or have a cluster admin run hedgerow doctor"
	probeStep   = "hedgerow doctor --probe tries it with real pods"
)

// Finding is one thing that a check found.
type Finding struct{ Check, Verdict, Message, Next string }

func found(verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) next(format string, args ...any) Finding {
	f.Next = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) of(check string) Finding {
	f.Check = check
	return f
}

// unread is the finding of a check whose read failed.
func unread(err error) Finding {
	f := found(Unknown, "could not be read: %v", err)
	if kube.LacksRight(err) {
		return f.next(rightStep)
	}
	return f.next("see to that error, and run hedgerow doctor again")
}

// Options says what to examine.
type Options struct {
	// Namespace is the daemon's own.
	Namespace string
	Probe     bool
	Timeout   time.Duration
	Progress  func(doing string)
}

type doctor struct {
	Options
	api     kubernetes.Interface
	client  *kube.Client
	cluster *inspect.Cluster
	lease   *election.Observer
	// groups lists the API groups that are served.
	groups []string

	// Several checks need these, and each is read once. The Deployment is nil if there is none.
	deployment func() (*appsv1.Deployment, error)
	facts      func() (*facts, error)
}

// Run makes every check. An error means that the cluster gave no answer, or that a probe was refused or interrupted.
func Run(ctx context.Context, config *rest.Config, options Options) ([]Finding, error) {
	d, err := connect(ctx, config, options)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, check := range []struct {
		name string
		run  func(context.Context) ([]Finding, error)
	}{
		{"platform", d.checkPlatform}, {enforcement, d.checkEnforcement}, {"addresses", d.checkAddresses},
		{"pod-addresses", d.checkPodAddresses}, {"daemon", d.checkDaemon}, {"config", d.checkConfig},
		{"rights", d.checkRights}, {"guard", d.checkGuard}, {"leftovers", d.checkLeftovers},
	} {
		results, err := check.run(ctx)
		if err != nil {
			results = append(results, unread(err))
		}
		for _, f := range results {
			findings = append(findings, f.of(check.name))
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if d.Probe {
		return d.addProbe(ctx, findings)
	}
	return findings, nil
}

func connect(ctx context.Context, config *rest.Config, options Options) (d *doctor, err error) {
	d = &doctor{Options: options}
	if d.api, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if d.client, err = kube.New(config, d.Namespace); err != nil {
		return nil, err
	}
	if d.cluster, err = inspect.NewCluster(config, d.Namespace); err != nil {
		return nil, err
	}
	if d.lease, err = election.NewObserver(config, d.Namespace); err != nil {
		return nil, err
	}
	// Everyone may read discovery, so a failure here is the connection's or the credentials'.
	var served metav1.APIGroupList
	if err := d.api.Discovery().RESTClient().Get().AbsPath("/apis").Do(ctx).Into(&served); err != nil {
		return nil, fmt.Errorf("list the cluster's APIs: %s", kube.Explain(err))
	}
	for _, group := range served.Groups {
		d.groups = append(d.groups, group.Name)
	}
	d.facts = sync.OnceValues(func() (*facts, error) { return d.readFacts(ctx) })
	d.deployment = sync.OnceValues(func() (*appsv1.Deployment, error) {
		all, err := d.client.ListIn(ctx,
			model.Read{Kind: model.Deployment, Namespace: d.Namespace, Selector: election.Installed})
		if len(all) == 0 {
			return nil, err
		}
		return all[0].(*appsv1.Deployment), nil
	})
	return d, nil
}

// some lists the first few of many items.
func some(items []string) string {
	const few = 5
	if len(items) > few {
		items = append(slices.Clone(items[:few]), fmt.Sprintf("and %d more", len(items)-few))
	}
	return strings.Join(items, ", ")
}
