// Package state decides which config is in force and which is being rolled out, and stores that decision, with the
// known addresses and platforms, in the ConfigMap hedgerow-state. Earlier configs are kept in an archive beside it.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// The versions of the stored form, which every later release must read. The second is for a state with stages or an
// undo. The first release leaves that alone, where it would otherwise drop the brake and apply the ConfigMap at once.
const (
	plainFormat  = "1"
	stagedFormat = "2"
)

const (
	formatKey    = "format"
	revisionKey  = "revision"
	errorKey     = "error"
	addressesKey = "addresses"
	platformKey  = "platform"
	vetoKey      = "veto"
	rolloutKey   = "rollout"
	undoKey      = "undo"
	historyKey   = "history"
	copiesKey    = "copies"
)

// ErrNewerFormat means that a later release wrote the state, so that this one must not replace it.
var ErrNewerFormat = errors.New("it was written by a later release")

// State is what the daemon keeps across restarts.
type State struct {
	// Text is the config in force, Config the same parsed, and Revision its hash. Config is nil when there is none.
	Text     string
	Config   *config.Config
	Revision string
	// At most one of Rollout and Undo is set, and only with a Config.
	Rollout *Rollout
	Undo    *Undo
	// History has the newest entry first.
	History []Entry
	// Error says why the ConfigMap is rejected. It is empty when it is not.
	Error string
	// Veto, unless nil, is that reason in full, for a valid config.
	Veto      *Veto
	Addresses []addresses.Known
	Platform  platform.Detection
	Copied    []Copied
}

// Veto says that a config would open what it forbids, or copies a cluster-scoped kind. That depends on the
// cluster, so the commands cannot tell it from the text, and take the daemon's word.
type Veto struct {
	Revision string        `json:"revision"`
	Errors   config.Errors `json:"errors"`
}

// Revision identifies a config's text.
func Revision(text string) string { return resource.Hash(text) }

// Decode reads a stored state. A candidate's text comes from given, the config's ConfigMap, or from the archive. Each
// of the three may be nil. Beside an error it returns the parts that could be read.
func Decode(stored, given *corev1.ConfigMap, archived Archive) (State, error) {
	if stored == nil {
		return State{}.withHistory(archived), nil
	}
	if got := stored.Data[formatKey]; !slices.Contains([]string{"", plainFormat, stagedFormat}, got) {
		return State{}, fmt.Errorf("ConfigMap %s has format %q: %w", resource.StateName, got, ErrNewerFormat)
	}
	state := State{Error: stored.Data[errorKey]}
	var errs []error
	if text, ok := stored.Data[config.ConfigMapKey]; ok {
		if cfg, err := config.Parse([]byte(text)); err != nil {
			errs = append(errs, fmt.Errorf("the config saved in ConfigMap %s: %w", resource.StateName, err))
		} else {
			state = state.withInForce(text, cfg)
		}
	}
	if text, ok := stored.Data[addressesKey]; ok {
		var err error
		if state.Addresses, err = addresses.Parse(text); err != nil {
			errs = append(errs, fmt.Errorf("the addresses saved in ConfigMap %s: %w", resource.StateName, err))
		}
	}
	errs = append(errs, decode(stored, platformKey, &state.Platform, nil), decode(stored, vetoKey, &state.Veto, nil),
		decode(stored, historyKey, &state.History, possibleHistory),
		decode(stored, copiesKey, &state.Copied, possibleCopies))
	if state.Config != nil {
		errs = append(errs, decode(stored, undoKey, &state.Undo, func(u *Undo) bool { return u != nil && len(u.Held) > 0 }),
			decode(stored, rolloutKey, &state.Rollout, func(r *Rollout) bool {
				return r != nil && r.Revision != "" && r.Stage >= 0 && r.Stage <= state.Config.Rollout.Last()
			}))
	}
	if state.Rollout != nil {
		var err error
		state, err = state.withCandidate(given, archived)
		errs = append(errs, err)
	}
	return state.withHistory(archived), errors.Join(errs...)
}

// part is what is stored as JSON.
type part interface {
	[]addresses.Known | platform.Detection | *Veto | *Rollout | *Undo | []Entry | *Request | []Copied
}

// decode reads a key, if it is there. possible, unless nil, is true of what the daemon may have saved. After an error
// the part is as it was.
func decode[T part](stored *corev1.ConfigMap, key string, into *T, possible func(T) bool) error {
	text, ok := stored.Data[key]
	if !ok {
		return nil
	}
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return fmt.Errorf("the %s saved in ConfigMap %s: %w", key, resource.StateName, err)
	}
	if possible != nil && !possible(value) {
		return fmt.Errorf("the %s saved in ConfigMap %s is garbled", key, resource.StateName)
	}
	*into = value
	return nil
}

// Encode gives the ConfigMap that stores the state.
func (s State) Encode(namespace string) *corev1.ConfigMap {
	data := map[string]string{formatKey: plainFormat}
	if s.Undo != nil || s.Config != nil && !s.Config.Rollout.IsZero() {
		data[formatKey] = stagedFormat
	}
	if s.Config != nil {
		data[config.ConfigMapKey], data[revisionKey] = s.Text, s.Revision
	}
	if s.Error != "" {
		data[errorKey] = s.Error
	}
	if s.Veto != nil {
		data[vetoKey] = encode(s.Veto)
	}
	if s.Rollout != nil {
		data[rolloutKey] = encode(s.Rollout)
	}
	if s.Undo != nil {
		data[undoKey] = encode(s.Undo)
	}
	if len(s.History) > 0 {
		data[historyKey] = encode(s.History)
	}
	if len(s.Copied) > 0 {
		data[copiesKey] = encode(s.Copied)
	}
	if len(s.Addresses) > 0 {
		data[addressesKey] = encode(s.Addresses)
	}
	if len(s.Platform.Found)+len(s.Platform.Unread) > 0 {
		data[platformKey] = encode(s.Platform)
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: resource.StateName, Labels: map[string]string{labels.ManagedBy: labels.Manager},
		},
		Data: data,
	}
}

func encode[T part](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // the types hold nothing that JSON cannot
	}
	return string(text)
}

// maxError leaves room for the largest config within a ConfigMap's 1 MiB.
const maxError = 16 << 10

// WithConfigMap returns the state after reading the config's ConfigMap, which is nil if it does not exist. If that is
// invalid or vetoed, the last accepted config stays in force. pristine reports whether the cluster has no owned object:
// only then can the built-in config replace a missing or unset one without undoing something.
func (s State) WithConfigMap(given *corev1.ConfigMap, pristine func() bool, now time.Time) State {
	veto := s.Veto
	s.Error, s.Veto = "", nil
	if s.Config == nil && (given == nil || config.Unset(given.Data)) && pristine() {
		s = s.accepted(config.BuiltinText, config.Builtin(), now)
	}
	if given == nil {
		if s.Text != config.BuiltinText {
			s.Error = fmt.Sprintf("ConfigMap %s does not exist; create it with the key %s",
				resource.ConfigName, config.ConfigMapKey)
		}
		return s
	}
	if config.Unset(given.Data) && s.Config != nil {
		// The texts may differ: the first release shipped a config that sets nothing.
		if !reflect.DeepEqual(s.Config, config.Builtin()) {
			s.Error = fmt.Sprintf("ConfigMap %s has no key %s, which applying the manifests may have removed; "+
				"copy that key back from ConfigMap %s, as docs/start/install.md shows",
				resource.ConfigName, config.ConfigMapKey, resource.StateName)
		}
		return s
	}
	text, ok := given.Data[config.ConfigMapKey]
	if !ok {
		s.Error = fmt.Sprintf("ConfigMap %s has no key %s; put the config there", resource.ConfigName, config.ConfigMapKey)
		return s
	}
	return s.withText(text, veto, now)
}

func (s State) withText(text string, veto *Veto, now time.Time) State {
	switch {
	case s.Config != nil && text == s.Text:
		s.Rollout, s.Undo = nil, nil
	case s.Rollout != nil && text == s.Rollout.Text, s.Undo.Holds(Revision(text)):
	case veto != nil && veto.Revision == Revision(text):
		s.Error, s.Veto = veto.Errors.Error(), veto
	default:
		cfg, err := config.Parse([]byte(text))
		if err == nil {
			return s.accepted(text, cfg, now)
		}
		s.Error = quote.Clip(strings.ToValidUTF8(err.Error(), ""), maxError)
	}
	return s
}
