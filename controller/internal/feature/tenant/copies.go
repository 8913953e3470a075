package tenant

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// pullSecretsAnnotation lists the imagePullSecrets that a ServiceAccount's copy has from its source. It tells them from
// those that a controller has added.
const pullSecretsAnnotation = labels.Prefix + "copied-pull-secrets"

// maxMetadata bounds the labels and annotations that are copied, by weight. The caches keep no more of a copy's.
const maxMetadata = resource.LightObject - 2<<10

// Watches implements feature.Watcher.
func (Feature) Watches(cfg *config.Config) (refs []resource.Ref) {
	for _, c := range cfg.Copies {
		refs = append(refs, resource.Ref{Kind: c.Set(), Namespace: c.From})
	}
	return refs
}

// copy asks for a profile's copies. Nobody new gets in while one is missing.
func (t tenancy) copy(entries []config.Copy) {
	for _, entry := range entries {
		if entry.From == t.in.Namespace.Name {
			continue
		}
		kind := entry.Set()
		here := t.in.Named(kind, entry.Name)
		var existing resource.Object
		if here != nil {
			if owner, owned := kind.Owner(here); owned && owner == labels.FeatureTenant {
				existing = here
			}
		}
		if t.follow(entry, kind, existing) {
			continue
		}
		elsewhere := existing != nil && existing.GetAnnotations()[resource.SourceAnnotation] != entry.From+"/"+entry.Name
		t.WithholdAccess = t.WithholdAccess || here == nil || elsewhere
		// What was copied for another tenant, from elsewhere, is not this one's to read.
		if !elsewhere || resource.Label(existing, labels.Tenant) == t.name {
			t.Keep(kind, existing)
		}
	}
}

// follow asks for one copy, or says why it cannot.
func (t tenancy) follow(entry config.Copy, kind resource.Kind, existing resource.Object) bool {
	const held = "a copy that is here stays as it is, and without one nobody new gets access"
	switch err := t.in.Cluster.Served(kind); {
	case errors.Is(err, model.ErrUnlisted):
		t.Await(model.SourceMissing, "%s is not copied, because the API server has yet to list its source", entry)
		return false
	case errors.Is(err, model.ErrNotServed):
		t.Fail(model.APIMissing, "%s cannot be copied, because the cluster has no namespaced kind %s in %s; install its "+
			"API, or correct the entry of copy; %s", entry, entry.Kind, entry.APIVersion, held)
		return false
	case err != nil:
		t.Fail(model.WriteFailed, "%s cannot be copied, because %v", entry, err)
		return false
	}
	found := t.in.Cluster.Get(resource.Ref{Kind: kind, Namespace: entry.From, Name: entry.Name})
	if found == nil {
		t.Fail(model.SourceMissing, "%s does not exist in namespace %s; create it, or remove the entry of copy; %s",
			entry, entry.From, held)
		return false
	}
	s := source{refusal: errors.New("it is itself one of hedgerow's copies; copy from where that one comes")}
	if _, copied := kind.Owner(found); !copied {
		s = feature.Recall(t.in.Memo, found.(*unstructured.Unstructured), func(obj *unstructured.Unstructured) source {
			return readSource(kind, obj)
		})
	}
	if s.refusal != nil {
		t.Fail(model.CopyRefused, "%s in namespace %s is not copied, because %v; %s", entry, entry.From, s.refusal, held)
		return false
	}
	return t.Follow(t.in, labels.FeatureTenant, feature.Copy{
		Kind: kind, Meta: s.meta, Existing: existing, Rendered: s.rendered,
		Render: func() (map[string]any, error) { return s.render(kind, existing), nil },
	}) == nil
}

// source is what one version of an object gives its copies. All the plans that read that version share it.
type source struct {
	refusal  error
	meta     metav1.ObjectMeta
	fields   map[string]any
	rendered feature.Rendered
}

func readSource(kind resource.Kind, obj *unstructured.Unstructured) source {
	s := source{
		meta: feature.CopyMeta(obj, obj.GetName(), feature.Portable), fields: resource.Fields(obj),
		rendered: feature.NewRendered(),
	}
	metav1.SetMetaDataLabel(&s.meta, labels.Copy, "true")
	if kind.Holds("ServiceAccount") {
		// OpenShift gives each account a pull secret of its own.
		own := slices.DeleteFunc(pullSecrets(obj), func(name string) bool {
			return strings.HasPrefix(name, obj.GetName()+"-dockercfg-")
		})
		metav1.SetMetaDataAnnotation(&s.meta, pullSecretsAnnotation, strings.Join(own, " "))
	}
	switch {
	case kind.Holds("Secret") && s.fields["type"] == string(corev1.SecretTypeServiceAccountToken):
		s.refusal = errors.New("it is a service account's token, which would let every tenant act as that account")
	case resource.WeightOf(s.fields) > resource.MaxObject:
		s.refusal = fmt.Errorf("it is larger than %d MiB; make it smaller", resource.MaxObject>>20)
	case resource.WeightOf(s.meta.Labels)+resource.WeightOf(s.meta.Annotations) > maxMetadata:
		s.refusal = fmt.Errorf("its labels and annotations take more than %d KiB; remove some", maxMetadata>>10)
	}
	return s
}

// render gives a copy's fields: the source's, but for those that the cluster fills in for each object. Those stay as
// the existing copy, which may be nil, has them.
func (s source) render(kind resource.Kind, existing resource.Object) map[string]any {
	fields := maps.Clone(s.fields)
	if kind.Holds("Service") && resource.Headless(&unstructured.Unstructured{Object: fields}) {
		return fields
	}
	for _, path := range kind.Filled() {
		value := resource.Field(existing, path)
		if path == resource.PullSecrets {
			value = s.withPullSecrets(existing)
		}
		in := fields
		if key, nested := strings.CutPrefix(path, "spec."); nested {
			spec, _ := fields["spec"].(map[string]any)
			in, path = map[string]any{}, key
			maps.Copy(in, spec)
			fields["spec"] = in
		}
		if in[path] = value; value == nil || resource.Headless(existing) {
			delete(in, path)
		}
	}
	return fields
}

// withPullSecrets gives the source's, and those that others have added to the existing copy, in the order that it has.
func (s source) withPullSecrets(existing resource.Object) any {
	wanted, names := strings.Fields(s.meta.Annotations[pullSecretsAnnotation]), pullSecrets(existing)
	if existing != nil {
		copied := strings.Fields(existing.GetAnnotations()[pullSecretsAnnotation])
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.Contains(copied, name) && !slices.Contains(wanted, name)
		})
	}
	missing := slices.DeleteFunc(wanted, func(name string) bool { return slices.Contains(names, name) })
	var list []any
	for _, name := range append(names, missing...) {
		list = append(list, map[string]any{"name": name})
	}
	if list == nil {
		return nil
	}
	return list
}

func pullSecrets(account resource.Object) (names []string) {
	list, _ := resource.Field(account, resource.PullSecrets).([]any)
	for _, item := range list {
		reference, _ := item.(map[string]any)
		if name, _ := reference["name"].(string); name != "" {
			names = append(names, name)
		}
	}
	return names
}
