package state

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// maxError leaves room for the largest config within a ConfigMap's 1 MiB.
const maxError = 16 << 10

// Consider returns the state after looking at the config's ConfigMap, which is nil if it does not exist. Whatever is
// wrong with it, the last accepted config stays. pristine reports whether the cluster has no owned object: only there
// can the built-in config stand in for a missing one without undoing something.
func (s State) Consider(given *corev1.ConfigMap, pristine func() bool) State {
	s.Error = ""
	if given == nil {
		if s.Config == nil && pristine() {
			s.Text, s.Config = config.BuiltinText, config.Builtin()
		}
		if s.Text != config.BuiltinText {
			s.Error = fmt.Sprintf("ConfigMap %s does not exist; create it with the key %s",
				model.ConfigName, config.ConfigMapKey)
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
