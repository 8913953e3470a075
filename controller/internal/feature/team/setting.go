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
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// The keys of a pod setting's ConfigMap.
const (
	descKey = "desc"
	specKey = "spec"
)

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

// render gives the spec of a setting's PodDefault in one namespace.
func render(setting *corev1.ConfigMap, namespace, team string) (document.Fields, error) {
	spec, err := parse(setting)
	if err != nil {
		return nil, err
	}
	if desc, ok := setting.Data[descKey]; ok {
		spec[descKey] = strings.TrimSpace(desc)
	} else if spec[descKey] == nil {
		spec[descKey] = setting.Name
	}
	if spec["selector"] == nil {
		key := labels.SettingPrefix + setting.Name
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			return nil, fmt.Errorf("its name cannot be the label key %s (%s); rename it, or give spec a selector",
				key, faults[0])
		}
		spec["selector"] = document.Fields{"matchLabels": document.Fields{key: "true"}}
	}
	// Other ${…} are left for the pod's shell.
	replaceAll(spec, strings.NewReplacer("${namespace}", namespace, "${team}", team).Replace)

	var checked podDefaultSpec
	if err := document.Decode(spec, &checked); err != nil {
		return nil, fmt.Errorf("%s: %w", specKey, err)
	}
	// The definition accepts any selector, and one that is malformed makes the webhook refuse every pod.
	if _, err := metav1.LabelSelectorAsSelector(checked.Selector); err != nil {
		return nil, fmt.Errorf("%s: selector: %w", specKey, err)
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

func parse(setting *corev1.ConfigMap) (document.Fields, error) {
	known := []string{descKey, specKey}
	for _, key := range slices.Sorted(maps.Keys(setting.Data)) {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("the key %q is neither %s nor %s%s", key, descKey, specKey, spell.Hint(key, known))
		}
	}
	if len(setting.BinaryData) > 0 {
		return nil, errors.New("it has binaryData, and its keys must be UTF-8 text under data")
	}
	if len(setting.Data) == 0 {
		return nil, fmt.Errorf("it is empty, and needs the key %s", descKey)
	}
	switch documents, err := document.All([]byte(setting.Data[specKey])); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", specKey, err)
	case len(documents) > 1:
		return nil, fmt.Errorf("%s holds %d YAML documents, and must be one", specKey, len(documents))
	case len(documents) == 1:
		return documents[0].Fields()
	default:
		return document.Fields{}, nil
	}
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
