package model

import (
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// SignRef names the object of a platform's sign.
func SignRef(sign platform.Sign) resource.Ref {
	kinds := map[platform.Kind]resource.Kind{
		platform.Definition: resource.Definition, platform.Namespace: resource.Namespace, platform.Network: resource.OpenShiftNetwork,
		platform.DaemonSet: resource.SystemDaemonSet, platform.Deployment: resource.SystemDeployment,
	}
	return resource.Ref{Kind: kinds[sign.Kind], Namespace: sign.Namespace, Name: sign.Name}
}

// Signs names every object that may show a platform.
func Signs() []resource.Ref {
	var refs []resource.Ref
	for _, sign := range platform.Signs() {
		refs = append(refs, SignRef(sign))
	}
	return slices.Compact(refs)
}
