package inspect

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// ConfigState says how the ConfigMap hedgerow-config relates to the config in force.
type ConfigState string

// The states of the ConfigMap.
const (
	// ConfigAccepted means that the daemon has saved it, so that it is the config in force.
	ConfigAccepted ConfigState = "accepted"
	// ConfigPending means that it is valid, and the daemon has yet to accept it.
	ConfigPending ConfigState = "pending"
	// ConfigRejected means that it is invalid or missing. The last accepted config stays in force.
	ConfigRejected ConfigState = "rejected"
)

// ConfigStatus describes a cluster's config.
type ConfigStatus struct {
	State ConfigState `json:"state"`
	// Revision identifies the config in force. It is empty when there is none.
	Revision string `json:"revision,omitempty"`
	// Error says why the ConfigMap is rejected, a line for each cause. While it is pending, this is the daemon's last
	// complaint, if it had one.
	Error string `json:"error,omitempty"`
}

// configs holds the two ConfigMaps, as the daemon would see them.
type configs struct {
	// given is hedgerow-config, or nil.
	given *corev1.ConfigMap
	// saved is what the daemon has stored, and next what it will store once it has seen given.
	saved, next state.State
}

func (c *Cluster) readConfigs(objects *snapshot.Snapshot) (configs, error) {
	given, _ := objects.Get(model.Ref{Kind: model.Config, Namespace: c.home, Name: model.ConfigName}).(*corev1.ConfigMap)
	saved, err := savedState(objects, c.home)
	if err != nil {
		return configs{}, fmt.Errorf("%w\nuse the release of hedgerow that the daemon in %s runs", err, c.home)
	}
	return configs{given: given, saved: saved, next: saved.WithConfigMap(given, objects.Pristine)}, nil
}

func savedState(objects *snapshot.Snapshot, home string) (state.State, error) {
	stored, _ := objects.Get(model.Ref{Kind: model.State, Namespace: home, Name: model.StateName}).(*corev1.ConfigMap)
	return state.Decode(stored)
}

// status judges the ConfigMap afresh, since the saved verdict may be of an earlier text.
func (c configs) status() ConfigStatus {
	status := ConfigStatus{State: ConfigAccepted, Error: cmp.Or(c.next.Error, c.saved.Error)}
	if c.saved.Config != nil {
		status.Revision = state.Revision(c.saved.Text)
	}
	switch {
	case c.next.Error != "":
		status.State = ConfigRejected
	case c.next.Text != c.saved.Text, c.saved.Error != "":
		status.State = ConfigPending
	}
	return status
}
