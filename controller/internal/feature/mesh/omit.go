package mesh

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/labels"
)

// ownerKeys say who owns an object, and have no domain of a tool's own.
var ownerKeys = []string{
	labels.ManagedBy, "app.kubernetes.io/instance", corev1.LastAppliedConfigAnnotation,
	"heritage", "release", "chart", "maistra.io/owner", "maistra.io/owner-name",
	"olm.managed", "olm.owner", "olm.owner.kind", "olm.owner.namespace",
}

// ownerDomains are those under which, subdomains included, a tool labels what it has made.
var ownerDomains = []string{
	// Tools that deploy from files or from Git.
	"argoproj.io", "helm.sh", "fluxcd.io", "k14s.io", "carvel.dev", "rio.cattle.io", "fleet.cattle.io",
	"configmanagement.gke.io", "configsync.gke.io", "kpt.dev", "config.k8s.io", "config.kubernetes.io",
	"cli-utils.sigs.k8s.io", "applyset.kubernetes.io", "addonmanager.kubernetes.io", "kluctl.io", "tanka.dev", "qbec.io",
	"kubecfg.ksonnet.io", "werf.io", "skaffold.dev", "pipecd.dev", "spinnaker.io", "pulumi.com", "oam.dev",
	// Operators, and controllers that spread objects over namespaces or clusters.
	"operator.istio.io", "sailoperator.io", "operators.coreos.com", "operator-sdk", "resources.gardener.cloud",
	"apps.open-cluster-management.io", "karmada.io", "projectsveltos.io", "generate.kyverno.io", "hnc.x-k8s.io",
	"capsule.clastix.io",
}

// omits reports whether a template's label or annotation stays off its copies: by it some tool would
// take a copy for its own, and prune it, or the config says so.
func (m membership) omits(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return labels.IsOwn(key) || slices.Contains(ownerKeys, key) || config.Matches(m.mesh.OmitKeys, key) ||
		slices.ContainsFunc(ownerDomains, func(tool string) bool { return strings.HasSuffix("."+domain, "."+tool) })
}
