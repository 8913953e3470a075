package labels

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Intent is what a Namespace's labels and annotations ask for.
type Intent struct {
	Tenant       string
	Profile      string
	Mesh         string
	MeshRevision string
	Messaging    string
	Clients      []string // the namespaces whose brokers may be used, sorted
	Notebooks    bool
	Team         string
	Space        string // SpaceTeam, SpaceUser or ""

	Paused    bool
	OpenUntil time.Time // zero when absent or malformed
	Drop      []string

	// Mistakes lists what could not be understood, sorted by key.
	Mistakes []Mistake
}

// Mistake is a label or annotation of hedgerow's that has an unknown key or a wrong value.
type Mistake struct {
	Key, Value string
	Annotation bool
	UnknownKey bool

	// Valid lists the keys, or the values, that could have been meant.
	Valid []string

	// Feature is the feature that the label belongs to, where that is known.
	Feature Feature
}

// Parse reads a Namespace's labels and annotations. It never fails: what it cannot understand is in Mistakes.
func Parse(labels, annotations map[string]string) Intent {
	var in Intent
	for key, value := range labels {
		if IsOwn(key) {
			in.label(key, value)
		}
	}
	for key, value := range annotations {
		if IsOwn(key) {
			in.annotation(key, value)
		}
	}
	slices.Sort(in.Clients)
	slices.SortFunc(in.Mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
	return in
}

// IsOwn reports whether a key is in hedgerow's domain or in one of its subdomains.
func IsOwn(key string) bool {
	return strings.HasPrefix(key, Prefix) || strings.Contains(key, "."+Prefix)
}

// Features lists those that the labels ask for, even with an invalid value.
func (in Intent) Features() []Feature {
	var features []Feature
	add := func(feature Feature, asked bool) {
		if asked || in.Garbled(feature) {
			features = append(features, feature)
		}
	}
	add(FeatureTenant, in.Tenant != "" || in.Profile != "")
	add(FeatureMesh, in.Mesh != "" || in.MeshRevision != "")
	add(FeatureMessaging, in.Messaging != "" || len(in.Clients) > 0)
	add(FeatureNotebooks, in.Notebooks)
	add(FeatureTeam, in.Team != "" || in.Space != "")
	return features
}

// Holds reports whether the feature's objects must be retained because a label is invalid. An unknown key could have
// been meant for any feature, so it retains them all.
func (in Intent) Holds(feature Feature) bool {
	return slices.ContainsFunc(in.Mistakes, func(m Mistake) bool {
		return !m.Annotation && (m.UnknownKey || m.Feature == feature)
	})
}

// Garbled reports whether one of the feature's own labels has a wrong value.
func (in Intent) Garbled(feature Feature) bool {
	return slices.ContainsFunc(in.Mistakes, func(m Mistake) bool { return m.Feature == feature })
}

// Drops reports whether the Drop annotation has the word.
func (in Intent) Drops(word string) bool { return slices.Contains(in.Drop, word) }

func (in *Intent) label(key, value string) {
	given := Mistake{Key: key, Value: value}
	switch key {
	case Tenant:
		in.Tenant = in.name(given, FeatureTenant)
	case Profile:
		in.Profile = in.name(given, FeatureTenant)
	case Mesh:
		in.Mesh = in.name(given, FeatureMesh)
	case MeshRevision:
		in.MeshRevision = in.name(given, FeatureMesh)
	case Messaging:
		in.Messaging = in.name(given, FeatureMessaging)
	case Team:
		in.Team = in.name(given, FeatureTeam)
	case Space:
		in.Space = in.oneOf(given, FeatureTeam, SpaceTeam, SpaceUser)
	case Notebooks:
		in.Notebooks = in.oneOf(given, FeatureNotebooks, "true", "false") == "true"
	case MemberOf, TenantID:
	default:
		if namespace, ok := strings.CutPrefix(key, ClientPrefix); ok {
			if in.oneOf(given, FeatureMessaging, "true", "false") == "true" {
				in.Clients = append(in.Clients, namespace)
			}
			return
		}
		_, name, _ := strings.Cut(key, "/")
		in.unknown(given, Tenant, Profile, Mesh, MeshRevision, Messaging, Notebooks, Team, Space, ClientPrefix+name)
	}
}

func (in *Intent) annotation(key, value string) {
	given := Mistake{Key: key, Value: value, Annotation: true}
	switch key {
	case Paused:
		// Whoever misspells the value most likely wanted to pause.
		in.Paused = in.oneOf(given, "", "true", "false") != "false"
	case OpenUntil:
		until, err := time.Parse(time.RFC3339, strings.TrimSpace(value))
		if err != nil {
			in.Mistakes = append(in.Mistakes, given)
			return
		}
		in.OpenUntil = until
	case Drop:
		for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			given.Value = word
			if in.oneOf(given, "", string(FeatureMessaging), string(FeatureNotebooks), DropWorkloads) != "" {
				in.Drop = append(in.Drop, word)
			}
		}
	case Applied:
	default:
		in.unknown(given, Paused, OpenUntil, Drop)
	}
}

func (in *Intent) name(given Mistake, feature Feature) string {
	if given.Value == "" {
		given.Feature = feature
		in.Mistakes = append(in.Mistakes, given)
	}
	return given.Value
}

func (in *Intent) oneOf(given Mistake, feature Feature, valid ...string) string {
	if slices.Contains(valid, given.Value) {
		return given.Value
	}
	given.Feature, given.Valid = feature, valid
	in.Mistakes = append(in.Mistakes, given)
	return ""
}

func (in *Intent) unknown(given Mistake, valid ...string) {
	given.UnknownKey, given.Valid = true, valid
	in.Mistakes = append(in.Mistakes, given)
}
