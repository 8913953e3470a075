package inventory

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// likeness is how much a document that is no Kubernetes object is like hedgerow's config.
type likeness int

const (
	notConfig likeness = iota
	// maybeConfig is passed over, with a note of its own.
	maybeConfig
	// isConfig is read as the config, and so is an error if it has a mistake.
	isConfig
)

// configLikeness tells a config, even a mistyped one, from another program's file by the keys at its top.
func configLikeness(from source, text []byte) likeness {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // What is no map has no keys.
	isOne := func(value json.RawMessage) bool { return strings.Trim(string(value), `"`) == "1" }
	claims := filepath.Base(from.name) == config.ConfigMapKey || fields["apiVersion"] == nil && isOne(fields["version"])
	if claims && from.origin == named {
		return isConfig
	}
	var version json.RawMessage
	sections, others := 0, 0
	for key, value := range fields {
		switch nearest, near := spell.Nearest(key, config.Keys()); {
		case near && nearest == "version":
			if !isOne(version) {
				version = value
			}
		case near && (value[0] == '{' || value[0] == 'n' || key == nearest && value[0] == '['):
			sections++
		default:
			others++
		}
	}
	switch {
	case isOne(version) && others <= sections && (claims || sections > 0),
		sections > 0 && (claims || version != nil) && validButForVersion(fields):
		return isConfig
	case sections > 0 && (claims || others == 0):
		return maybeConfig
	}
	return notConfig
}

// validButForVersion decides where the keys cannot, since many a program has "cluster" or "profiles" in its config.
func validButForVersion(fields map[string]json.RawMessage) bool {
	fields["version"] = json.RawMessage("1")
	text, _ := json.Marshal(fields) // It was JSON a moment ago.
	_, err := config.Parse(text)
	return err == nil
}

// seemsOurs reports whether a file that cannot be parsed has the words of a config, or of a kind that answers rest on.
func (d *decoder) seemsOurs(f file) bool {
	text := document.Normalize(f.text)
	has := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	if has(`(?m)^(`+strings.Join(config.Keys()[1:], "|")+`):`) &&
		(filepath.Base(f.name) == config.ConfigMapKey || has(`(?m)^version:\W*1\W*$`)) {
		return true
	}
	var kinds []string
	for _, kind := range slices.AppendSeq(slices.Collect(maps.Keys(d.sets)), maps.Keys(d.foreign)) {
		kinds = append(kinds, kind.Kind)
	}
	return has(`\bapiVersion\b`) && has(`\bkind["']?\s*:\W*(`+strings.Join(kinds, "|")+`)(List)?\b`)
}
