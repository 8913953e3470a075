package config

import (
	"maps"
	"slices"
)

// NotebookLabel is what the controller of Notebook objects labels each pod with; the value is the Notebook's name.
const NotebookLabel = "notebook-name"

// maxPodLabels bounds a namespace's notebook fences. Each one adds a term to the selector of every other policy.
const maxPodLabels = 8

type notebookPreset struct {
	podLabels []string
	callers   []string // namespaces
	proxyPort int32
}

func notebookPresets() map[string]notebookPreset {
	classic := []string{NotebookLabel}
	return map[string]notebookPreset{
		"kubeflow": {podLabels: classic, callers: []string{"kubeflow", "istio-system"}},
		"odh":      {podLabels: classic, callers: []string{"opendatahub"}, proxyPort: 8443},
		"rhoai":    {podLabels: classic, callers: []string{"redhat-ods-applications"}, proxyPort: 8443},
		// Kubeflow Notebooks 2.0 is installed beside the first version.
		"workspaces": {
			podLabels: []string{NotebookLabel, "notebooks.kubeflow.org/workspace-name"},
			callers:   []string{"kubeflow", "kubeflow-workspaces", "istio-system"},
		},
	}
}

func readNotebooks(v value) Notebooks {
	o, presets := v.object("preset", "podLabels", "port", "from", "proxyPort"), notebookPresets()
	n := Notebooks{
		Preset: oneOf(o.get("preset"), "kubeflow", slices.Sorted(maps.Keys(presets))...),
		Port:   o.get("port").portNumber(8888),
	}
	preset := presets[n.Preset]
	n.PodLabels, n.ProxyPort = preset.podLabels, preset.proxyPort
	if keys := o.get("podLabels"); keys.present() {
		items := keys.nonEmptyItems("list a label key, or remove podLabels to use the preset's")
		n.PodLabels = sortedSet(names(items, labelKey()))
		if len(n.PodLabels) > maxPodLabels {
			keys.fail("has %d keys, and at most %d are allowed; give the pods a label in common", len(n.PodLabels), maxPodLabels)
		}
	}
	n.From = []Rule{podRule(namespacesNamed(preset.callers...), nil, n.Port)}
	if from := o.get("from"); from.present() {
		n.From = from.nonNullList().rules(ruleKind{ports: tcp(n.Port)})
	}
	if proxy := o.get("proxyPort"); proxy.isKeyword("0", "none") {
		n.ProxyPort = 0
	} else {
		n.ProxyPort = proxy.portNumber(n.ProxyPort)
	}
	if n.ProxyPort == n.Port {
		o.get("proxyPort").fail("equals port (%d), which would open the notebook to everyone; use another, or 0", n.Port)
	}
	return n
}
