package report

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/labels"
)

// Note is an Event in the making.
type Note struct {
	Reason  model.Reason
	Message string
	Warning bool
}

// Journal follows one namespace from sync to sync. It tells a repair from a change of mind, and keeps what was done
// until that is reported. It is a nicety: after a restart, a repair counts as a change like any other.
type Journal struct {
	seed maphash.Seed
	// known holds what each owned object looked like when it was last as wanted. It is nil until then.
	known []fingerprint

	// labelled is the same for the Namespace's labels.
	labelled uint64
	contests []contest

	// Due is since when there has been something to report, or zero. It is the caller's to keep.
	Due     time.Time
	changed []labels.Feature
	notes   []Note
}

type fingerprint struct {
	ref, content uint64
}

// NewJournal returns an empty journal.
func NewJournal() *Journal { return &Journal{seed: maphash.MakeSeed()} }

// Record takes in an outcome, and returns those of its changes that repaired drift.
func (j *Journal) Record(outcome plan.Outcome, now time.Time) (repairs []model.Change) {
	for _, change := range outcome.Done {
		if !outcome.Halted && j.undoes(change) {
			j.contested(change.Ref(), now)
		}
		switch name := change.Ref().Name; {
		case !outcome.Halted && j.repairs(change):
			repairs = append(repairs, change)
			j.notes = appendNew(j.notes, Note{Reason: model.DriftRepaired, Message: describeRepair(change), Warning: true})
		case name == model.OpenIngress && change.Verb == model.Delete:
			j.notes = appendNew(j.notes, Note{Reason: model.Closed, Message: "what " + labels.OpenUntil + " opened is closed"})
		case !model.BreaksGlass(name):
			j.changed = appendNew(j.changed, change.Feature)
		}
		switch {
		case change.Kind.Info().Ownership == model.NotOwned || j.known == nil:
		case change.Verb != model.Delete:
			j.learn(model.Owned{Kind: change.Kind, Object: change.After})
		case model.BreaksGlass(change.Ref().Name):
			// It can go while the namespace is halted, and the next opening is then no repair.
			j.forget(change.Ref())
		}
	}
	settled := len(outcome.Changes) == 0 && !outcome.Halted
	if settled {
		j.labelled = j.digestLabels(outcome.Namespace)
	}
	if settled && (j.known == nil || len(outcome.Done) > 0 || len(j.known) != len(outcome.Ours)) {
		j.known = make([]fingerprint, 0, len(outcome.Ours))
		for _, owned := range outcome.Ours {
			j.learn(owned)
		}
	}
	return repairs
}

// repairs reports whether a change puts an object back as it was, or removes one that hedgerow never wrote.
func (j *Journal) repairs(change model.Change) bool {
	if j.known == nil || change.Kind.Info().Ownership == model.NotOwned {
		return false
	}
	i := j.find(change.Ref())
	if change.Verb == model.Delete {
		return i < 0
	}
	return i >= 0 && j.known[i].content == j.digest(change.After)
}

func (j *Journal) find(ref model.Ref) int {
	hash := maphash.Comparable(j.seed, ref)
	return slices.IndexFunc(j.known, func(f fingerprint) bool { return f.ref == hash })
}

func (j *Journal) forget(ref model.Ref) {
	if i := j.find(ref); i >= 0 {
		j.known = slices.Delete(j.known, i, i+1)
	}
}

func (j *Journal) learn(owned model.Owned) {
	if i := j.find(owned.Ref()); i >= 0 {
		j.known[i].content = j.digest(owned.Object)
	} else {
		j.known = append(j.known, fingerprint{maphash.Comparable(j.seed, owned.Ref()), j.digest(owned.Object)})
	}
}

// digest sums up what hedgerow decides of an object: its content, and its own labels.
func (j *Journal) digest(obj model.Object) uint64 {
	var hash maphash.Hash
	hash.SetSeed(j.seed)
	for _, key := range slices.Sorted(maps.Keys(obj.GetLabels())) {
		if labels.IsOwn(key) {
			hash.WriteString(key + "=" + obj.GetLabels()[key] + ",")
		}
	}
	var content []byte
	switch obj := obj.(type) { // None of these can fail, and a wrong digest would only misname an Event.
	case *networkingv1.NetworkPolicy:
		content, _ = obj.Spec.Marshal()
	case *corev1.LimitRange:
		content, _ = obj.Spec.Marshal()
	case *corev1.ResourceQuota:
		content, _ = obj.Spec.Marshal()
	case *rbacv1.RoleBinding:
		content, _ = (&rbacv1.RoleBinding{RoleRef: obj.RoleRef, Subjects: obj.Subjects}).Marshal()
	case *unstructured.Unstructured:
		content, _ = json.Marshal(model.Content(obj))
	}
	hash.Write(content)
	return hash.Sum64()
}

func (j *Journal) digestLabels(obj model.Object) (sum uint64) {
	for key, value := range obj.GetLabels() {
		sum += maphash.Comparable(j.seed, [2]string{key, value})
	}
	return sum
}

func describeRepair(change model.Change) string {
	switch change.Verb {
	case model.Create:
		return fmt.Sprintf("%s had been deleted, and is back", change.Ref())
	case model.Delete:
		return fmt.Sprintf("%s was not hedgerow's work, and is removed; names that start with %s are reserved",
			change.Ref(), model.NamePrefix)
	default:
		return fmt.Sprintf("%s had been changed, and is as it was; change the config instead", change.Ref())
	}
}

// Pending reports whether anything was done that has not been told.
func (j *Journal) Pending() bool { return len(j.changed)+len(j.notes) > 0 }

// Drain gives the Events that are due, and forgets them. p holds the Namespace with the conditions that it had before
// this report: a problem that those already tell of is no news.
func (j *Journal) Drain(p plan.Plan, problems []model.Problem) []Note {
	notes := j.notes
	var applied, removed []string
	for _, feature := range p.Features {
		switch {
		case !slices.Contains(j.changed, feature.Feature):
		case feature.Summary != "":
			applied = append(applied, feature.Summary)
		case !feature.Present:
			removed = append(removed, string(feature.Feature))
		}
	}
	if len(applied) > 0 {
		notes = append(notes, Note{Reason: model.AppliedEvent, Message: "applied " + strings.Join(applied, "; ")})
	}
	if len(removed) > 0 {
		notes = append(notes, Note{Reason: model.RemovedEvent, Message: "removed " + strings.Join(removed, ", ")})
	}
	j.changed, j.notes = nil, nil
	return append(notes, news(p, problems)...)
}

func news(p plan.Plan, problems []model.Problem) []Note {
	if !p.Involved {
		return nil
	}
	ready, _ := model.Condition(p.Namespace, labels.ConditionReady)
	warning, _ := model.Condition(p.Namespace, labels.ConditionWarning)
	var notes []Note
	for _, problem := range problems {
		told := ready.Message
		if problem.Warning {
			told = warning.Message
		}
		// A message that was cut short cannot say what it left out.
		if !strings.Contains(told, problem.String()) && len(told) < maxMessage-maxProblem {
			notes = append(notes, Note{Reason: problem.Reason, Message: problem.String(),
				Warning: problem.Reason != model.RollingOut})
		}
	}
	return notes
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
