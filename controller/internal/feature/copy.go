package feature

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// maxRemembered is for how many namespaces a source remembers what its copy should hold.
const maxRemembered = 10_000

// ownerKeys say who owns an object, and have no domain of a tool's own.
var ownerKeys = []string{
	labels.ManagedBy, "app.kubernetes.io/instance", corev1.LastAppliedConfigAnnotation,
	"heritage", "release", "chart", "maistra.io/owner", "maistra.io/owner-name",
	"olm.managed", "olm.owner", "olm.owner.kind", "olm.owner.namespace",
	"openshift.io/internal-registry-pull-secret-ref",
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
	"capsule.clastix.io", "emberstack.com", "mittwald.de", "kubed.appscode.com",
	// Controllers that make Secrets and ConfigMaps.
	"reconcile.external-secrets.io", "cert-manager.io", "sealedsecrets.bitnami.com",
	// What Kubernetes's own controllers note on an object.
	"deployment.kubernetes.io", "pv.kubernetes.io", "volume.kubernetes.io", "volume.beta.kubernetes.io",
}

// Portable reports whether a label or an annotation may go on a copy. By any other, some tool would take the copy for
// its own, and change or prune it.
func Portable(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return !labels.IsOwn(key) && !slices.Contains(ownerKeys, key) &&
		!slices.ContainsFunc(ownerDomains, func(tool string) bool { return strings.HasSuffix("."+domain, "."+tool) })
}

// CopyMeta gives the metadata of a copy: its name, where it is from, and those of the source's labels and annotations
// that carry accepts. It has no owner reference and no finalizer.
func CopyMeta(source resource.Object, name string, carry func(key string) bool) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:   name,
		Labels: resource.Pick(source.GetLabels(), carry), Annotations: resource.Pick(source.GetAnnotations(), carry),
	}
	var keys []string
	for _, set := range []map[string]string{meta.Labels, meta.Annotations} {
		for key := range set {
			keys = append(keys, key)
		}
	}
	metav1.SetMetaDataAnnotation(&meta, resource.SourceAnnotation, resource.Key(source))
	if slices.Sort(keys); len(keys) > 0 {
		meta.Annotations[resource.CopiedKeysAnnotation] = strings.Join(slices.Compact(keys), " ")
	}
	return meta
}

// Rendered remembers, by namespace, the content that one version of a source comes to. It is for Recall.
type Rendered struct{ digests *lru.Cache }

// NewRendered returns one that remembers nothing.
func NewRendered() Rendered { return Rendered{lru.New(maxRemembered)} }

// Copy is a custom object that follows a source.
type Copy struct {
	Kind resource.Kind
	Meta metav1.ObjectMeta
	// Existing is the one that is here, or nil.
	Existing resource.Object
	// Render gives its fields, but for its type and metadata. They must not be changed afterwards.
	Render   func() (map[string]any, error)
	Rendered Rendered
}

// Follow asks for a copy on behalf of a feature. One that is current is not rendered again, since a source can be large
// and have thousands. If it cannot be rendered, the one that is here stays.
func (d *Desired) Follow(in *Input, owner labels.Feature, c Copy) error {
	if digest, known := c.Rendered.digests.Get(in.Namespace.Name); known && c.Existing != nil {
		settled := &metav1.PartialObjectMetadata{ObjectMeta: c.Meta}
		d.Mark(owner, settled)
		if resource.KeepOthersMetadata(settled, c.Existing); resource.SameMetadata(settled, c.Existing) &&
			digest == digestOf(in.Memo, c.Existing) {
			d.Keep(c.Kind, c.Existing)
			return nil
		}
	}
	fields, err := c.Render()
	if err != nil {
		d.Keep(c.Kind, c.Existing)
		return err
	}
	wanted := c.Kind.NewCustom(c.Meta)
	maps.Copy(wanted.Object, fields)
	c.Rendered.digests.Add(in.Namespace.Name, resource.DigestOf(wanted))
	d.Own(c.Kind, wanted)
	return nil
}

// digestOf works one out once for a whole object, as the commands have them.
func digestOf(memo *Memo, obj resource.Object) resource.Digest {
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		return Recall(memo, whole, func(whole *unstructured.Unstructured) resource.Digest { return resource.DigestOf(whole) })
	}
	return resource.DigestOf(obj)
}
