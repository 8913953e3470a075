package kustomize

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// references are the entries, other than resources and plugins, from which the library reads. Any may be empty.
type references struct {
	// yamlFiles are parsed, and dataFiles only copied into a ConfigMap or a Secret.
	yamlFiles, dataFiles []string
	// patches are YAML, and mergePatches either that or the name of a file.
	patches      []string
	mergePatches []types.PatchStrategicMerge
}

//nolint:staticcheck // The library still reads its deprecated fields.
func referencesOf(spec *types.Kustomization) references {
	r := references{
		yamlFiles:    slices.Concat(spec.Crds, spec.Configurations, []string{spec.OpenAPI["path"]}),
		mergePatches: spec.PatchesStrategicMerge,
	}
	for _, patch := range slices.Concat(spec.Patches, spec.PatchesJson6902) {
		r.yamlFiles, r.patches = append(r.yamlFiles, patch.Path), append(r.patches, patch.Patch)
	}
	r.addReplacements(spec.Replacements)
	for _, generator := range spec.ConfigMapGenerator {
		r.addSources(generator.KvPairSources)
	}
	for _, generator := range spec.SecretGenerator {
		r.addSources(generator.KvPairSources)
	}
	return r
}

// referencesOfPlugin decodes the config of any built-in plugin in the way that the plugin will.
func referencesOfPlugin(config *resource.Resource) (references, error) {
	if config.GetApiVersion() != konfig.BuiltinPluginApiVersion || config.GetKind() == "HelmChartInflationGenerator" {
		return references{}, notRun(document.Printable(config.GetKind()+" "+config.GetName()) + " needs a plugin or Helm")
	}
	var fields struct {
		types.KvPairSources
		Path, TargetFilePath   string
		Patch, Patches, JSONOp string
		Paths                  []types.PatchStrategicMerge
		Replacements           []types.ReplacementField
	}
	text, err := config.AsYAML()
	if err == nil {
		err = yaml.Unmarshal(text, &fields)
	}
	if err != nil {
		return references{}, fmt.Errorf("%s; correct it", document.Printable(config.GetKind()+": "+err.Error()))
	}
	r := references{
		yamlFiles: []string{fields.Path, fields.TargetFilePath},
		patches:   []string{fields.Patch, fields.Patches, fields.JSONOp}, mergePatches: fields.Paths,
	}
	r.addReplacements(fields.Replacements)
	r.addSources(fields.KvPairSources)
	return r, nil
}

func (r *references) addReplacements(replacements []types.ReplacementField) {
	for _, replacement := range replacements {
		r.yamlFiles = append(r.yamlFiles, replacement.Path)
	}
}

func (r *references) addSources(sources types.KvPairSources) {
	r.dataFiles = append(r.dataFiles, sources.EnvSources...)
	for _, source := range sources.FileSources {
		r.dataFiles = append(r.dataFiles, source[strings.Index(source, "=")+1:]) // It is PATH or KEY=PATH.
	}
}

// follow reads and checks what is referred to.
func (l *Loader) follow(k *Kustomization, r references) error {
	for _, patch := range r.mergePatches {
		if inline, err := parseInline(string(patch)); err != nil {
			return err
		} else if inline != nil {
			r.patches = append(r.patches, string(patch))
		} else {
			r.yamlFiles = append(r.yamlFiles, string(patch))
		}
	}
	for _, entry := range filled(r.dataFiles) {
		if _, err := l.file(k, entry); err != nil {
			return err
		}
	}
	for _, entry := range filled(r.yamlFiles) {
		_, documents, err := l.yamlFile(k, entry)
		if err != nil {
			return err
		}
		k.cost.passes += documents
	}
	for _, patch := range filled(r.patches) {
		documents, err := k.cost.measure([]byte(patch))
		if err != nil {
			return fmt.Errorf("an inline patch: %w", err)
		}
		k.cost.passes += documents
	}
	return nil
}

func filled(entries []string) []string {
	return slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
}

func parse(text []byte) (resmap.ResMap, error) {
	return resmap.NewFactory(provider.NewDepProvider().GetResourceFactory()).NewResMapFromBytes(text)
}

// parseInline gives the objects of an entry that holds either objects or a path. For a path it gives nil.
func parseInline(entry string) (resmap.ResMap, error) {
	if err := checkLocal(entry); err != nil {
		return nil, err
	}
	if _, err := new(cost).measure([]byte(entry)); err != nil {
		return nil, fmt.Errorf("an inline entry: %w", err)
	}
	objects, _ := parse([]byte(entry)) // The library too takes whatever fails here for a path.
	return objects, nil
}

// inlinePlugins checks the entries of generators, transformers or validators, and gives each plugin's config as text.
// An entry may be a kustomization, whose patches could put a URL together, so only its output can be judged.
func (l *Loader) inlinePlugins(k *Kustomization, entries []string) (texts []string, err error) {
	var first, later []*resource.Resource // The library runs the inline ones first.
	for _, entry := range entries {
		configs, err := parseInline(entry)
		if configs != nil {
			first = append(first, configs.Resources()...)
			continue
		}
		if err == nil {
			configs, err = l.pluginsAt(k, entry)
		}
		if err != nil {
			return nil, err
		}
		later = append(later, configs.Resources()...)
	}
	for _, config := range append(first, later...) {
		r, err := referencesOfPlugin(config)
		if err == nil {
			err = l.follow(k, r)
		}
		if err != nil {
			return nil, err
		}
		text, _ := config.AsYAML() // It has just succeeded.
		texts = append(texts, string(text))
	}
	k.cost.passes += len(texts)
	return texts, nil
}

func (l *Loader) pluginsAt(k *Kustomization, entry string) (resmap.ResMap, error) {
	part, err := l.directory(k, entry)
	if err != nil {
		return nil, err
	}
	if part != nil {
		k.cost.include(part.cost)
		if err := k.cost.check(); err != nil {
			return nil, err
		}
		// The library would run a plugin that is marked as local, but leaves it out of a kustomization's output.
		own := part.spec
		defer func() { part.spec = own }()
		part.spec.CommonAnnotations = map[string]string{konfig.IgnoredByKustomizeAnnotation: "false"}
		return l.run(part)
	}
	text, _, err := l.yamlFile(k, entry)
	if err != nil {
		return nil, err
	}
	configs, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s; correct it", document.Printable(entry+": "+err.Error()))
	}
	return configs, nil
}
