// Package all lists the features. Nothing else outside a feature's own package has to know of it.
package all

import (
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/feature/messaging"
	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
)

// Features are in the order in which they are reported.
var Features = feature.NewSet(
	tenant.Feature{},
	mesh.Feature{},
	messaging.Feature{},
	notebook.Feature{},
	team.Feature{},
	backstop.Feature{},
	connection.Feature{},
)
