package inventory

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// leftOut names, by cause, what the files hold that could change an answer and does not enter it as it is written.
type leftOut struct {
	others, unreadable, unlisted, aside, maybeConfigs, misnamed []string
	deployers, unplaced                                         sets.Set[string]
}

// omissions gives a note for each cause. placed means that a default namespace was chosen.
func omissions(in *input, docs []*contents, placed bool) (notes []string) {
	out := leftOut{deployers: sets.New[string](), unplaced: sets.New[string]()}
	empty := sets.New[string]()
	for _, f := range in.files {
		if f.origin == named {
			empty.Insert(f.name)
		}
	}
	for _, c := range docs {
		out.addDocument(c)
		empty.Delete(c.name)
	}
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, Some(slices.Compact(names))))
		}
	}
	note("there is nothing in %s; if a command was to write it, check that it succeeded", sets.List(empty))
	note("skipped what is not a Kubernetes object: %s", out.others)
	note("skipped what cannot be parsed, and seems to hold no workload, policy or config: %s", out.unreadable)
	note("skipped what is only partly like hedgerow's config: %s; if it is the config, give it with --config",
		out.maybeConfigs)
	note("the daemon reads no ConfigMap but "+resource.ConfigName+", so these are not the config: %s; a "+
		"configMapGenerator needs disableNameSuffixHash, and no namePrefix or nameSuffix", out.misnamed)
	note("skipped Helm charts: %s; render them with helm template, and add the output", in.charts)
	note("skipped kustomizations and components that nothing includes: %s", in.unused)
	note("skipped files that the kustomization beside or above them does not list: %s", out.unlisted)
	note("skipped files that may hold manifests, but are hidden or not named *.yaml, *.yml or *.json: %s; give them "+
		"with -f, once rendered if they are templates", out.aside)
	note("these are read only as parts of the kustomization that includes them: %s", in.absorbed)
	note("these deploy other objects, which are missing here or lack the namespace and patches that they would get: "+
		"%s; render those, and give the output instead", sets.List(out.deployers))
	if !placed {
		note(fmt.Sprintf(`objects that name no namespace are taken to be in "default", %d in all: %%s; `+
			"--default-namespace places them", out.unplaced.Len()), sets.List(out.unplaced))
	}
	return notes
}

func (out *leftOut) addDocument(c *contents) {
	switch {
	case c.origin == unlisted:
		if c.manifests > 0 || c.likeness != notConfig || c.err != nil || c.unreadable != nil {
			out.unlisted = append(out.unlisted, c.name)
		}
		return
	case c.origin == aside:
		if len(c.objects) > 0 || c.likeness == isConfig || c.err != nil {
			out.aside = append(out.aside, c.name)
		}
		return
	case c.unreadable != nil:
		out.unreadable = append(out.unreadable, fmt.Sprintf("%s (%v)", c.name, c.unreadable))
	case c.likeness == maybeConfig:
		out.maybeConfigs = append(out.maybeConfigs, c.String())
	case c.isOther && c.likeness == notConfig:
		out.others = append(out.others, c.String())
	}
	for _, m := range c.objects {
		_, isConfigMap := m.Object.(*corev1.ConfigMap)
		switch name := m.GetName(); {
		case isConfigMap && name == resource.ConfigName: // It is the config wherever it is.
			continue
		case isConfigMap && likeConfigName(name):
			out.misnamed = append(out.misnamed, fmt.Sprintf("%s (%s)", name, c))
		}
		if m.unplaced {
			out.unplaced.Insert(m.kind.Kind + " " + m.GetName())
		}
	}
	for _, e := range c.extras {
		if deploysOthers(e.kind) {
			out.deployers.Insert(strings.TrimSpace(e.kind.Kind + " " + e.Name))
		} else if e.Namespace == "" && isNamespacedExtra(e.kind) {
			out.unplaced.Insert(e.kind.Kind + " " + e.Name)
		}
	}
}

func likeConfigName(name string) bool {
	if !strings.Contains(name, "hedge") && !strings.HasSuffix(name, "row-config") {
		return false
	}
	nearest, near := spell.Nearest(name, []string{resource.ConfigName, resource.StateName})
	return strings.Contains(name, resource.ConfigName) || near && nearest == resource.ConfigName
}

func deploysOthers(kind schema.GroupKind) bool {
	switch kind.String() {
	case "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
		"Application.argoproj.io", "ApplicationSet.argoproj.io", "HelmChart.helm.cattle.io",
		"Template.template.openshift.io", "Kustomization.kustomize.config.k8s.io", "Component.kustomize.config.k8s.io":
		return true
	}
	return false
}

// isNamespacedExtra is for the kinds that questions decode from Extras. A manifest does not say whether a kind has a
// namespace.
func isNamespacedExtra(kind schema.GroupKind) bool {
	switch kind.Group {
	case "gateway.networking.k8s.io":
		return kind.Kind != "GatewayClass"
	case "autoscaling", MonitoringGroup, "networking.istio.io", "route.openshift.io":
		return true
	}
	return kind.Kind == "Ingress" || kind.Kind == "PersistentVolumeClaim"
}
