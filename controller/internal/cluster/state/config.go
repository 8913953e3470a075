package state

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// maxError leaves room for the largest config within a ConfigMap's 1 MiB.
const maxError = 16 << 10

// WithConfigMap returns the state after reading the config's ConfigMap, which is nil if it does not exist. If that is
// invalid, the last accepted config stays in force. pristine reports whether the cluster has no owned object: only then
// can the built-in config replace a missing or unset one without undoing something.
func (s State) WithConfigMap(given *corev1.ConfigMap, pristine func() bool) State {
	s.Error = ""
	if s.Config == nil && (given == nil || config.Unset(given.Data)) && pristine() {
		s.Text, s.Config = config.BuiltinText, config.Builtin()
	}
	if given == nil {
		if s.Text != config.BuiltinText {
			s.Error = fmt.Sprintf("ConfigMap %s does not exist; create it with the key %s",
				model.ConfigName, config.ConfigMapKey)
		}
		return s
	}
	if config.Unset(given.Data) && s.Config != nil {
		// The texts may differ: the first release shipped a config that sets nothing.
		if !reflect.DeepEqual(s.Config, config.Builtin()) {
			s.Error = fmt.Sprintf("ConfigMap %s has no key %s, which applying the manifests may have removed; "+
				"copy that key back from ConfigMap %s, as docs/start/install.md shows",
				model.ConfigName, config.ConfigMapKey, model.StateName)
		}
		return s
	}
	text, ok := given.Data[config.ConfigMapKey]
	if !ok {
		s.Error = fmt.Sprintf("ConfigMap %s has no key %s; put the config there", model.ConfigName, config.ConfigMapKey)
		return s
	}
	if s.Config != nil && text == s.Text {
		return s
	}
	cfg, err := config.Parse([]byte(text))
	if err != nil {
		s.Error = model.Clip(err.Error(), maxError)
		return s
	}
	s.Text, s.Config = text, cfg
	return s
}
