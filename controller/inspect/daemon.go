package inspect

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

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

func (c *Cluster) daemonStatus(ctx context.Context) (DaemonStatus, error) {
	status := DaemonStatus{Namespace: c.home, State: DaemonAbsent}
	leader, err := c.lease.Leader(ctx)
	switch {
	case apierrors.IsForbidden(err):
		status.State = DaemonUnknown
	case err != nil:
		return status, explainedError{err}
	case leader != "":
		status.State, status.Leader = DaemonLeading, leader
		others, err := c.lease.Others(ctx)
		if err != nil && !apierrors.IsForbidden(err) {
			return status, explainedError{err}
		}
		if others.Serving != "" {
			status.Problem = &Problem{Reason: string(model.OtherInstallation), Message: others.Message()}
		}
	}
	return status, nil
}
