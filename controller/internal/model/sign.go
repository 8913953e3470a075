package model

import (
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
)

// SignRef names the object of a platform's sign.
func SignRef(sign platform.Sign) Ref {
	kinds := map[platform.Kind]Kind{
		platform.Definition: Definition, platform.Namespace: Namespace, platform.Network: OpenShiftNetwork,
		platform.DaemonSet: SystemDaemonSet, platform.Deployment: SystemDeployment,
	}
	return Ref{Kind: kinds[sign.Kind], Namespace: sign.Namespace, Name: sign.Name}
}

// Signs names every object that may show a platform.
func Signs() []Ref {
	var refs []Ref
	for _, sign := range platform.Signs() {
		refs = append(refs, SignRef(sign))
	}
	return slices.Compact(refs)
}
