package team

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// The keys of a pod setting's ConfigMap.
const (
	descKey = "desc"
	specKey = "spec"
)

// maxSetting bounds a setting's data, and what that stands for with its aliases and ${…} filled in.
const maxSetting = 32 << 10

// setting is one version of a pod setting's ConfigMap, parsed. All the plans that read that version share it.
type setting struct {
	// spec has its defaults, and still its ${…}. It is JSON, which takes far less memory than maps do.
	spec []byte
	// size counts as document.Document's does.
	size     int
	err      error
	paused   bool
	rendered feature.Rendered
}

// podDefaultSpec is the shape of a PodDefault's spec. It only checks a setting, which is copied as it was written.
type podDefaultSpec struct {
	Selector                     *metav1.LabelSelector         `json:"selector"`
	Desc                         string                        `json:"desc"`
	Labels                       map[string]string             `json:"labels"`
	Annotations                  map[string]string             `json:"annotations"`
	Env                          []corev1.EnvVar               `json:"env"`
	EnvFrom                      []corev1.EnvFromSource        `json:"envFrom"`
	Volumes                      []corev1.Volume               `json:"volumes"`
	VolumeMounts                 []corev1.VolumeMount          `json:"volumeMounts"`
	Tolerations                  []corev1.Toleration           `json:"tolerations"`
	ServiceAccountName           string                        `json:"serviceAccountName"`
	AutomountServiceAccountToken *bool                         `json:"automountServiceAccountToken"`
	ImagePullSecrets             []corev1.LocalObjectReference `json:"imagePullSecrets"`
	InitContainers               []corev1.Container            `json:"initContainers"`
	Sidecars                     []corev1.Container            `json:"sidecars"`
	Command                      []string                      `json:"command"`
	Args                         []string                      `json:"args"`
}

func parse(source *corev1.ConfigMap) *setting {
	s := &setting{paused: labels.Parse(nil, source.Annotations).Paused, rendered: feature.NewRendered()}
	if s.err = checkData(source); s.err != nil {
		return s
	}
	desc, described := source.Data[descKey]
	spec, size, err := readSpec(source.Data[specKey], maxSetting-len(desc))
	if err != nil {
		s.err = fmt.Errorf("%s: %w", specKey, err)
		return s
	}
	if described {
		spec[descKey] = strings.TrimSpace(desc)
	} else if spec[descKey] == nil {
		spec[descKey] = source.Name
	}
	if spec["selector"] == nil {
		key := labels.SettingPrefix + source.Name
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			s.err = fmt.Errorf("its name cannot be the label key %q (%s); rename it, or give spec a selector", key, faults[0])
			return s
		}
		spec["selector"] = document.Fields{"matchLabels": document.Fields{key: "true"}}
	}
	s.size = size + len(desc)
	s.spec, s.err = json.Marshal(spec)
	return s
}

func checkData(source *corev1.ConfigMap) error {
	size, known := 0, []string{descKey, specKey}
	for _, key := range slices.Sorted(maps.Keys(source.Data)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("the key %q is neither %s nor %s%s", key, descKey, specKey, spell.Hint(key, known))
		}
		size += len(source.Data[key])
	}
	switch {
	case size > maxSetting || PodSetting.Oversized(source):
		return fmt.Errorf("it is larger than %d KiB of data, 64 KiB with its metadata, or %d MiB with the namespace's "+
			"other settings", maxSetting>>10, resource.MaxNamespace>>20)
	case len(source.BinaryData) > 0:
		return errors.New("it has binaryData, and its keys must be UTF-8 text under data")
	case len(source.Data) == 0:
		return fmt.Errorf("it is empty, and needs the key %s", descKey)
	}
	return nil
}

// readSpec measures the spec before it builds it.
func readSpec(text string, room int) (spec document.Fields, size int, err error) {
	switch documents, unreadable := document.All([]byte(text)); {
	case unreadable != nil:
		return nil, 0, unreadable
	case len(documents) == 0:
		return document.Fields{}, 0, nil
	case len(documents) > 1:
		return nil, 0, fmt.Errorf("it holds %d YAML documents, and must be one", len(documents))
	case documents[0].Size > room:
		return nil, 0, fmt.Errorf("with its aliases expanded, the setting is larger than %d KiB", maxSetting>>10)
	default:
		spec, err = documents[0].Fields()
		return spec, documents[0].Size, err
	}
}

// render gives the spec of the setting's PodDefault in one namespace.
func (s *setting) render(namespace, team string) (spec document.Fields, err error) {
	if s.err != nil {
		return nil, s.err
	}
	if err := json.Unmarshal(s.spec, &spec); err != nil {
		return nil, err
	}
	// Other ${…} are left for the pod's shell.
	size, names := s.size, strings.NewReplacer("${namespace}", namespace, "${team}", team)
	replaceAll(spec, func(text string) string {
		filled := names.Replace(text)
		size += len(filled) - len(text)
		return filled
	})
	if size > maxSetting {
		return nil, fmt.Errorf("with ${namespace} and ${team} filled in, it is larger than %d KiB", maxSetting>>10)
	}

	var checked podDefaultSpec
	if err := document.Decode(spec, &checked); err != nil {
		return nil, fmt.Errorf("%s: %w", specKey, err)
	}
	// The definition accepts any selector, and one that is malformed makes the webhook refuse every pod.
	if _, err := metav1.LabelSelectorAsSelector(checked.Selector); err != nil {
		return nil, fmt.Errorf("%s: selector: %s", specKey, document.Printable(err.Error()))
	}
	// Only a quantity can be a fraction here. A pod takes cpu: 0.5, but a definition wants it quoted.
	replaceAll(spec, func(fraction float64) string { return strconv.FormatFloat(fraction, 'f', -1, 64) })
	return spec, nil
}

// fitsNotebookForm reports whether Kubeflow's notebook form can offer a rendered setting. It reads the first key of
// matchLabels, and gives a notebook that label with the value "true".
func fitsNotebookForm(spec document.Fields) bool {
	set, _, _ := unstructured.NestedStringMap(spec, "selector", "matchLabels")
	return slices.Equal(slices.Collect(maps.Values(set)), []string{"true"})
}

// replaceAll replaces each T in a parsed value, in place. Keys stay.
func replaceAll[T string | float64](value any, replace func(T) string) any {
	switch value := value.(type) {
	case T:
		return replace(value)
	case []any:
		for i := range value {
			value[i] = replaceAll(value[i], replace)
		}
	case document.Fields:
		for key := range value {
			value[key] = replaceAll(value[key], replace)
		}
	}
	return value
}
