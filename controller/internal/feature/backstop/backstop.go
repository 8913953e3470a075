// Package backstop plans the cluster-scoped denies of cluster.backstop: those of the never entries in the Admin tier,
// and one in the Baseline tier over the namespaces that ask for walls. They belong to no namespace, so Plan stands
// beside the planner, and the Feature only warns.
package backstop

import (
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Feature implements feature.Feature.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info { return feature.Info{Name: labels.FeatureBackstop} }

// Desired warns a namespace with walls that the cluster has no API for the deny behind them.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{}
	if getsWalls(in.Config, in.Intent) && in.Config.Backstop() && baseline.absent(in.Cluster) {
		d.Warn(model.APIMissing, "%s", baseline.advice())
	}
	return d
}
