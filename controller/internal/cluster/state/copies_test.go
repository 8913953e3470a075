package state_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const copying = "version: 1\nprofiles: {default: {copy: {kind: Secret, name: regcred, from: platform}}}\n"

var regcred = resource.Copies{APIVersion: "v1", Kind: "Secret", Name: "regcred"}.Set()

// secrets is a cluster whose Secrets can be listed unless unread says otherwise.
type secrets struct {
	*snapshot.Snapshot
	unread error
}

func (s secrets) Served(resource.Kind) error { return s.unread }

func withSecret(set map[string]string) secrets {
	cluster := secrets{Snapshot: snapshot.New()}
	cluster.Put(regcred, regcred.NewCustom(metav1.ObjectMeta{Name: "regcred", Labels: set}))
	return cluster
}

func TestADroppedEntryIsRememberedWhileItsCopiesMayRemain(t *testing.T) {
	ours := resource.OwnerLabels(labels.FeatureTenant)
	ours[labels.Copy] = "true"
	copied, theirs, forbidden := withSecret(ours), withSecret(nil), secrets{unread: errors.New("forbidden")}
	for name, c := range map[string]struct {
		before, after secrets
		later         time.Duration
		remembered    bool
	}{
		"a copy is left":              {copied, copied, time.Hour, true},
		"one may be on its way":       {theirs, theirs, state.CopyLinger / 2, true},
		"only someone else's is left": {copied, theirs, time.Hour, false},
		"the right has gone":          {copied, forbidden, time.Hour, true},
		"there never was a right":     {forbidden, forbidden, time.Hour, false},
		"they have yet to be listed":  {copied, secrets{unread: model.ErrUnlisted}, time.Hour, true},
		"the API has gone":            {copied, secrets{unread: model.ErrNotServed}, time.Hour, false},
	} {
		s := state.State{}.WithConfigMap(holding(copying), inUse, now).WithCopies(c.before, now)
		if former := s.Environment("home").Former; former != nil {
			t.Errorf("%s: an entry in force is among the former kinds %v", name, former)
		}
		s = s.WithConfigMap(holding(first), inUse, now).WithCopies(c.after, now)
		s, err := state.Decode(s.Encode("home"), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		s = s.WithCopies(c.after, now.Add(c.later))
		if got := slices.Contains(s.Environment("home").Former, regcred); got != c.remembered {
			t.Errorf("%s: remembered is %t: %v", name, got, s.Copied)
		}
		s = s.WithConfigMap(holding(copying), inUse, now).WithCopies(c.after, now.Add(c.later))
		if len(s.Copied) != 1 || !s.Copied[0].Dropped.IsZero() {
			t.Errorf("%s: with the entry back, the record is %v", name, s.Copied)
		}
	}
}

func TestARecordOfCopiesWithNoNameIsNotFollowed(t *testing.T) {
	stored := holding(first)
	stored.Data["copies"] = `[{"apiVersion": "v1", "kind": "Secret"}]`
	if s, err := state.Decode(stored, nil, nil); err == nil || s.Copied != nil || s.Config == nil {
		t.Errorf("got the record %v and the error %v", s.Copied, err)
	}
}
