// Package diagnose makes the checks of `hedgerow doctor`. A failed read costs only the findings that need it.
package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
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
	applyStep = "apply this release's manifests or chart again"
	rightStep = "ask for that right, or have a cluster admin run hedgerow doctor"
	probeStep = "hedgerow doctor --probe tries it with real pods"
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
	return f.next("fix that error, and run hedgerow doctor again")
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
	*inventory.Cluster
	api kubernetes.Interface
	// groups lists the API groups that are served.
	groups []string

	// Several checks need these, and each is read once. The Deployment is nil if there is none.
	deployment func() (*appsv1.Deployment, error)
	facts      func() (*facts, error)
}

type check func(context.Context) ([]Finding, error)

// Run makes every check. An error means that the cluster gave no answer, or that a probe was refused or interrupted.
func Run(ctx context.Context, restConfig *rest.Config, options Options) ([]Finding, error) {
	d, err := connect(ctx, restConfig, options)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, c := range []struct {
		name string
		run  check
	}{
		{"platform", d.withFacts(checkPlatform)}, {enforcement, d.withFacts(d.checkEnforcement)},
		{"addresses", d.withFacts(checkAddresses)}, {"pod-addresses", d.withFacts(d.checkPodAddresses)},
		{"daemon", d.checkDaemon}, {"config", d.checkConfig}, {"rights", d.checkRights}, {"copies", d.checkCopies},
		{"guard", d.checkGuard}, {"connections", d.checkConnections}, {"leftovers", d.checkLeftovers},
	} {
		results, err := c.run(ctx)
		if err != nil {
			results = append(results, unread(err))
		}
		for _, f := range results {
			findings = append(findings, f.of(c.name))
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

func connect(ctx context.Context, restConfig *rest.Config, options Options) (d *doctor, err error) {
	d = &doctor{Options: options}
	if d.api, err = kubernetes.NewForConfig(restConfig); err != nil {
		return nil, err
	}
	if d.Cluster, err = inventory.Connect(restConfig, d.Namespace); err != nil {
		return nil, err
	}
	// Everyone may read discovery, so a failure here is the connection's or the credentials'.
	var served metav1.APIGroupList
	if err := d.api.Discovery().RESTClient().Get().AbsPath("/apis").Do(ctx).Into(&served); err != nil {
		return nil, fmt.Errorf("list the cluster's APIs: %w", kube.Explained(err))
	}
	for _, group := range served.Groups {
		d.groups = append(d.groups, group.Name)
	}
	d.facts = sync.OnceValues(func() (*facts, error) { return d.readFacts(ctx) })
	d.deployment = sync.OnceValues(func() (*appsv1.Deployment, error) {
		all, err := d.Client.List(ctx,
			model.Read{Kind: resource.Deployment, Namespace: d.Namespace, Selector: election.Installed})
		if len(all) == 0 {
			return nil, err
		}
		return all[0].(*appsv1.Deployment), nil
	})
	return d, nil
}

// facts is the state that the daemon would come to now, or once installed. It always has a config.
type facts struct {
	state.State
	inventory.ConfigMaps
	env     *model.Environment
	objects *snapshot.Snapshot
}

func (d *doctor) readFacts(ctx context.Context) (f *facts, err error) {
	f = &facts{}
	if f.objects, err = snapshot.Load(ctx, d.Client.List); err != nil {
		return nil, err
	}
	if f.ConfigMaps, err = d.ConfigMaps(f.objects); err != nil {
		return nil, err
	}
	f.State, _ = f.Next.Observe(f.objects, nil, time.Now())
	f.Config = cmp.Or(f.Config, config.Builtin())
	f.env = f.Environment(d.Namespace)
	return f, nil
}

func (d *doctor) withFacts(run func(context.Context, *facts) ([]Finding, error)) check {
	return func(ctx context.Context) ([]Finding, error) {
		f, err := d.facts()
		if err != nil {
			return nil, err
		}
		return run(ctx, f)
	}
}

func join[T ~string](items []T) string { return quote.Join(items, ", ") }
