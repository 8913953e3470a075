package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/readiness"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// The pause between two looks at a cluster grows from the first to the second.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Status says who has what, and what is wrong.
type Status struct {
	// Converged means that the config is accepted, the daemon has no problem, and Backstop and all Namespaces are
	// converged. During a rollout it holds only of named namespaces that have the candidate, unless that has halted.
	Converged bool `json:"converged"`
	// Stalled means that the daemon has done what it can, and that a halt, a manual soak or an undo waits for a person.
	Stalled bool         `json:"stalled,omitempty"`
	Config  ConfigStatus `json:"config"`
	// Rollout is nil unless there is a candidate or a standing undo.
	Rollout    *Rollout          `json:"rollout,omitempty"`
	Daemon     DaemonStatus      `json:"daemon"`
	Platform   PlatformStatus    `json:"platform"`
	Namespaces []NamespaceStatus `json:"namespaces"`
	Meshes     []MeshStatus      `json:"meshes"`
	// Tenants are those with a budget or maxNamespaces.
	Tenants []TenantStatus `json:"tenants,omitempty"`
	// UnreadCopies names the copied objects that the caller may not list. The daemon's last report stands in for them.
	UnreadCopies []string `json:"unreadCopies,omitempty"`
	// Warnings name each namespace and tenant that the config in force, or its candidate, names in vain.
	Warnings []Mistake `json:"warnings,omitempty"`
	// Backstop is nil while cluster.backstop is off, and none of its objects is left.
	Backstop *BackstopStatus `json:"backstop,omitempty"`
	// FromConditions means that the caller may not read the whole cluster. Namespaces is then what the daemon last
	// reported, Converged is about those alone, and nothing else is known.
	FromConditions bool `json:"fromConditions,omitempty"`
}

// TenantStatus says how a tenant stands against its limits.
type TenantStatus struct {
	Name string `json:"name"`
	// Namespaces are all that it has, and Waiting those of them that are past MaxNamespaces.
	Namespaces    []string `json:"namespaces"`
	Waiting       []string `json:"waiting"`
	MaxNamespaces *int     `json:"maxNamespaces,omitempty"`
	// Budget has an item for each key, sorted.
	Budget []BudgetStatus `json:"budget"`
}

// BudgetStatus adds up a tenant's quotas under one key. The amounts are quantities.
type BudgetStatus struct {
	Resource string `json:"resource"`
	Budget   string `json:"budget"`
	Granted  string `json:"granted"`
	Used     string `json:"used"`
}

// BackstopStatus says whether the cluster-scoped denies are as the config asks.
type BackstopStatus struct {
	Converged bool      `json:"converged"`
	Problems  []Problem `json:"problems"`
	// Pending lists the writes that the daemon has yet to make, in their order.
	Pending []Change `json:"pending"`
}

// DaemonState says whether a daemon holds the Lease.
type DaemonState string

// The states of the daemon.
const (
	DaemonLeading DaemonState = "leading"
	// DaemonAbsent is also the state of a daemon that runs without an election.
	DaemonAbsent DaemonState = "absent"
	// DaemonUnknown means that the caller may not read the Lease.
	DaemonUnknown DaemonState = "unknown"
)

// DaemonStatus is what the Lease tells of the daemon.
type DaemonStatus struct {
	Namespace string      `json:"namespace"`
	State     DaemonState `json:"state"`
	Leader    string      `json:"leader,omitempty"`
	// Problem says why the holder of the Lease writes nothing.
	Problem *Problem `json:"problem,omitempty"`
}

// PlatformStatus says which clouds and network plugins the policies are made to fit. No list is nil.
type PlatformStatus struct {
	// Names are those that were detected or, if Configured, those under cluster.platform.
	Names      []string `json:"names"`
	Configured bool     `json:"configured"`
	// Signs are the objects by which platforms were detected.
	Signs []string `json:"signs"`
	// Unread lists the signs that the daemon may not read, and Unchecked those that the caller may not. For both, what
	// the daemon last saved stands in.
	Unread    []string `json:"unread"`
	Unchecked []string `json:"unchecked"`
}

// ReasonPending is a NamespaceStatus's reason when the daemon has yet to write an object, or the condition.
const ReasonPending = readiness.Pending

// NamespaceStatus says what one namespace asks for, and whether it has it.
type NamespaceStatus struct {
	Name   string `json:"name"`
	Tenant string `json:"tenant,omitempty"`
	// Profile is the one that applies: the label's, else the tenant's, else the default.
	Profile   string `json:"profile,omitempty"`
	Mesh      string `json:"mesh,omitempty"`
	Messaging string `json:"messaging,omitempty"`
	// ClientOf lists the namespaces whose brokers this one may use.
	ClientOf  []string `json:"clientOf,omitempty"`
	Notebooks bool     `json:"notebooks,omitempty"`
	Team      string   `json:"team,omitempty"`
	Space     string   `json:"space,omitempty"`
	// Revision is that of the config which the namespace follows. Ready says whether it has all of it.
	Revision string `json:"revision,omitempty"`

	// Ready means that the Ready condition is True, and that a fresh plan finds no change and no failure.
	Ready bool `json:"ready"`
	// Converged means Ready, unmanaged or terminating.
	Converged bool      `json:"converged"`
	Reason    string    `json:"reason"`
	Problems  []Problem `json:"problems"`
	// Pending lists the writes that the daemon has yet to make, in their order.
	Pending []Change `json:"pending"`
	// Conditions are hedgerow's on the Namespace. They are given only with Status.FromConditions.
	Conditions []corev1.NamespaceCondition `json:"conditions,omitempty"`
}

// Problem is something that is wrong. Its message names the thing, the cause and the next step.
type Problem struct {
	// Feature is empty for a problem of the whole namespace.
	Feature labels.Feature `json:"feature,omitempty"`
	Reason  string         `json:"reason"`
	Message string         `json:"message"`
	// Warning means that it does not keep the namespace from being ready.
	Warning bool `json:"warning"`
}

// Change is one write: in a namespace, of the Namespace itself, or of the backstop.
type Change struct {
	// Verb is create, update, patch or delete.
	Verb string `json:"verb"`
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// MeshStatus lists who is in a mesh of the config.
type MeshStatus struct {
	Name string `json:"name"`
	// Namespace is the control plane's.
	Namespace string `json:"namespace"`
	// Members carry the label hedgerow.dev/member-of. Waiting have asked to join, and do not carry it.
	Members []string `json:"members"`
	Waiting []string `json:"waiting"`
}

// Status reports on the named namespaces or, if none is named, on all that hedgerow has to do with. Each is planned
// afresh, so a condition that the daemon has yet to update does not pass for the truth. A caller who may not read
// enough for that gets the conditions of the named namespaces, and FromConditions.
func (c *Cluster) Status(ctx context.Context, namespaces ...string) (*Status, error) {
	report, err := readiness.Read(ctx, c.cluster, namespaces)
	if apierrors.IsForbidden(err) {
		if len(namespaces) == 0 {
			return nil, kube.Advise(err, "without that right, name your namespace: hedgerow status NAMESPACE")
		}
		return c.reportedStatus(ctx, namespaces)
	}
	if err != nil {
		return nil, kube.Explained(err)
	}
	saved := report.ConfigMaps.Saved
	status := &Status{
		Config: newConfigStatus(report.ConfigMaps), Platform: newPlatformStatus(report.World),
		Namespaces: each(report.Namespaces, newNamespaceStatus),
		Meshes:     each(report.Meshes, func(m readiness.Mesh) MeshStatus { return MeshStatus(m) }),
		Warnings:   warningsOf(saved, danglingAmong(report.World.Objects.All(resource.Namespace))),
		Rollout:    activeRollout(saved),
		Tenants:    each(report.Tenants, newTenantStatus), UnreadCopies: report.World.UnreadCopies(),
	}
	if status.Daemon, err = c.daemonStatus(ctx); err != nil {
		return nil, kube.Explained(err)
	}
	arrived := status.Config.State == ConfigAccepted || status.Config.State == ConfigRollingOut && len(namespaces) > 0 &&
		!slices.ContainsFunc(status.Namespaces, func(n NamespaceStatus) bool { return n.Revision != saved.Rollout.Revision })
	status.Converged = arrived && status.Daemon.Problem == nil && allConverged(status.Namespaces)
	if b := report.Backstop; b != nil {
		status.Backstop = &BackstopStatus{b.Converged, each(b.Problems, newProblem), each(b.Changes, newChange)}
		status.Converged = status.Converged && b.Converged
	}
	status.Stalled = !arrived && status.awaitsPerson()
	return status, nil
}

// awaitsPerson reports whether the rollout or the undo does, and the daemon has no write left to make. One that has
// failed does not count after a halt, which it may have caused.
func (s *Status) awaitsPerson() bool {
	halted := s.Config.State == ConfigHalted
	manual := s.Config.State == ConfigRollingOut && s.Rollout.State == RolloutManual
	busy := func(n NamespaceStatus) bool {
		return n.Reason == ReasonPending || (len(n.Pending) > 0 || n.Reason == string(model.QuotaPending)) && !halted
	}
	return (halted || manual || s.Config.State == ConfigUndone) && !slices.ContainsFunc(s.Namespaces, busy) &&
		(s.Backstop == nil || len(s.Backstop.Pending) == 0 || halted)
}

func (c *Cluster) reportedStatus(ctx context.Context, names []string) (*Status, error) {
	found, err := readiness.ReadConditions(ctx, c.cluster, names)
	if err != nil {
		return nil, kube.Explained(err)
	}
	namespaces, none := each(found, newNamespaceStatus), []string{}
	return &Status{
		FromConditions: true, Converged: allConverged(namespaces), Namespaces: namespaces, Meshes: []MeshStatus{},
		Config:   ConfigStatus{State: ConfigUnknown},
		Daemon:   DaemonStatus{Namespace: c.cluster.Home, State: DaemonUnknown},
		Platform: PlatformStatus{Names: none, Signs: none, Unread: none, Unchecked: none},
	}, nil
}

func allConverged(namespaces []NamespaceStatus) bool {
	return !slices.ContainsFunc(namespaces, func(n NamespaceStatus) bool { return !n.Converged })
}

// Wait calls Status until it is converged or stalled, or the time is up, and returns the last one. progress is told of
// each before. It goes on after an error that may pass, and returns that only if the last look ends in it.
func (c *Cluster) Wait(
	ctx context.Context, timeout time.Duration, progress func(*Status), namespaces ...string,
) (*Status, error) {
	return c.WaitReporting(ctx, timeout, func(status *Status, err error) {
		if err == nil {
			progress(status)
		}
	}, namespaces...)
}

// WaitReporting is Wait, and also tells progress of each error after which it goes on.
func (c *Cluster) WaitReporting(
	ctx context.Context, timeout time.Duration, progress func(*Status, error), namespaces ...string,
) (*Status, error) {
	// The deadline ends a pause and never a look, so that there is always a whole answer.
	deadline := time.Now().Add(timeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		status, err := c.Status(ctx, namespaces...)
		switch late := time.Now().After(deadline); {
		case err == nil && (status.Converged || status.Stalled || late), err != nil && !kube.Transient(err):
			return status, err
		case late:
			return nil, fmt.Errorf("gave up after %s; the last error: %w", timeout, err)
		}
		progress(status, err)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		// A look lists the whole cluster. Resting at least as long leaves a busy API server to the daemon.
		case <-time.After(min(max(pause, time.Since(started)), time.Until(deadline))):
		}
	}
}

func (c *Cluster) daemonStatus(ctx context.Context) (DaemonStatus, error) {
	status := DaemonStatus{Namespace: c.cluster.Home, State: DaemonAbsent}
	leader, err := c.cluster.Lease.Leader(ctx)
	switch {
	case apierrors.IsForbidden(err):
		status.State = DaemonUnknown
	case err != nil:
		return status, err
	case leader != "":
		status.State, status.Leader = DaemonLeading, leader
		others, err := c.cluster.Lease.Others(ctx)
		if err != nil && !apierrors.IsForbidden(err) {
			return status, err
		}
		if others.Serving != "" {
			status.Problem = &Problem{Reason: string(model.OtherInstallation), Message: others.Message()}
		}
	}
	return status, nil
}

func newPlatformStatus(w *rehearsal.World) PlatformStatus {
	return PlatformStatus{
		Names:      each(w.State.Platforms(), func(name platform.Name) string { return string(name) }),
		Configured: w.State.Config != nil && w.State.Config.Cluster.Platforms != nil,
		Signs:      nonNil(w.State.Platform.Found), Unread: nonNil(w.State.Platform.Unread), Unchecked: nonNil(w.Unchecked),
	}
}

func newNamespaceStatus(n readiness.Namespace) NamespaceStatus {
	return NamespaceStatus{
		Name: n.Name, Tenant: n.Intent.Tenant, Profile: n.Profile, Mesh: n.Intent.Mesh, Messaging: n.Intent.Messaging,
		ClientOf: n.Intent.Clients, Notebooks: n.Intent.Notebooks, Team: n.Intent.Team, Space: n.Intent.Space,
		Ready: n.Ready, Converged: n.Ready || n.LeftAlone(), Reason: n.Reason, Problems: each(n.Problems, newProblem),
		Pending: each(n.Changes, newChange), Conditions: n.Conditions, Revision: n.Revision,
	}
}

func newTenantStatus(t readiness.Tenant) TenantStatus {
	return TenantStatus{
		Name: t.Name, Namespaces: nonNil(t.Namespaces), Waiting: nonNil(t.Waiting), MaxNamespaces: t.MaxNamespaces,
		Budget: each(t.Totals, func(total budget.Total) BudgetStatus {
			return BudgetStatus{string(total.Key), total.Budget.String(), total.Granted.String(), total.Used.String()}
		}),
	}
}

func newChange(c model.Change) Change {
	return Change{Verb: string(c.Verb), Kind: c.Kind.String(), Name: c.Ref().Name}
}

func newProblem(p model.Problem) Problem {
	return Problem{Feature: p.Feature, Reason: string(p.Reason), Message: p.Message, Warning: p.Warning}
}
