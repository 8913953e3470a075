package state

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Shelf is a sort of text in the archive. Each text has an immutable ConfigMap, which is named after its hash.
type Shelf struct{ prefix, key string }

// Revisions holds the accepted configs, and HealthRecords what was healthy when a stage began.
var (
	Revisions     = Shelf{resource.NamePrefix + "revision-", config.ConfigMapKey + ".gz"}
	HealthRecords = Shelf{resource.NamePrefix + "health-", "health.gz"}
)

// maxArchived bounds what a ConfigMap may expand to. It has room for a health record that fills one.
const maxArchived = 4 << 20

// ErrLost means that an archived text cannot be had.
var ErrLost = errors.New("deleted or garbled")

// Name gives that of the ConfigMap for the text with this hash.
func (s Shelf) Name(hash string) string { return s.prefix + hash }

// Encode gives the ConfigMap that holds a text.
func (s Shelf) Encode(namespace, text string) *corev1.ConfigMap {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text) // A buffer takes everything.
	_ = writer.Close()
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: s.Name(Revision(text)),
			Labels: map[string]string{labels.ManagedBy: labels.Manager, labels.Archive: "true"},
		},
		Immutable: new(true), BinaryData: map[string][]byte{s.key: packed.Bytes()},
	}
}

// Archive is the objects of the kind resource.Archive.
type Archive []resource.Object

// Get gives the ConfigMap of that name, or nil.
func (a Archive) Get(name string) *corev1.ConfigMap {
	if i := slices.IndexFunc(a, func(obj resource.Object) bool { return obj.GetName() == name }); i >= 0 {
		return a[i].(*corev1.ConfigMap)
	}
	return nil
}

// Text gives the one with this hash. Its error is always ErrLost.
func (a Archive) Text(shelf Shelf, hash string) (string, error) {
	lost := fmt.Errorf("ConfigMap %s has been %w", shelf.Name(hash), ErrLost)
	stored := a.Get(shelf.Name(hash))
	if stored == nil {
		return "", lost
	}
	reader, err := gzip.NewReader(bytes.NewReader(stored.BinaryData[shelf.key]))
	if err != nil {
		return "", lost
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxArchived))
	if err != nil || Revision(string(text)) != hash {
		return "", lost
	}
	return string(text), nil
}

// entries gives the revisions, oldest first.
func (a Archive) entries() (entries []Entry) {
	for _, obj := range a {
		if revision, ok := strings.CutPrefix(obj.GetName(), Revisions.prefix); ok {
			entries = append(entries, Entry{Revision: revision, Accepted: obj.GetCreationTimestamp().UTC()})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Accepted.Compare(b.Accepted) })
	return entries
}

// TextOf gives a revision as it was typed. Its error is always ErrLost.
func (s State) TextOf(revision string, archived Archive) (string, error) {
	switch {
	case s.Config != nil && revision == s.Revision:
		return s.Text, nil
	case s.Rollout != nil && revision == s.Rollout.Revision:
		return s.Rollout.Text, nil
	}
	return archived.Text(Revisions, revision)
}

// withCandidate fills in the text of a stored rollout, from the config's ConfigMap or the archive. If neither has it,
// there is no rollout: everyone follows the config in force.
func (s State) withCandidate(given *corev1.ConfigMap, archived Archive) (State, error) {
	revision := s.Rollout.Revision
	text, err := archived.Text(Revisions, revision)
	if GivenRevision(given) == revision {
		text, err = given.Data[config.ConfigMapKey], nil
	}
	var cfg *config.Config
	if err == nil {
		cfg, err = config.Parse([]byte(text))
	}
	if err != nil {
		s.Rollout = nil
		return s, fmt.Errorf("the rollout of revision %s cannot go on: %w", revision, err)
	}
	return s.WithRollout(func(r *Rollout) { r.Text, r.Config = text, cfg }), nil
}

// GivenRevision identifies the text in the config's ConfigMap, which may be nil. It is empty if there is none.
func GivenRevision(given *corev1.ConfigMap) string {
	if given == nil || given.Data[config.ConfigMapKey] == "" {
		return ""
	}
	return Revision(given.Data[config.ConfigMapKey])
}
