package plan

import (
	"reflect"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Basis is the part of its environment that a plan rests on.
type Basis struct {
	// reported are the lookups that only its report rests on.
	lookups, reported []config.Lookup
	involved          bool
}

// Basis gives what has been read for the plan, and through its Config since.
func (p Plan) Basis() Basis {
	basis := Basis{lookups: p.Config.Lookups(), involved: p.Involved || p.forbids}
	if p.judgedBy != nil {
		basis.reported = p.judgedBy.Lookups()
	}
	return basis
}

// Difference tells which plans a change of environment concerns, without making them again. It is for one goroutine.
type Difference struct {
	old, next *config.Config
	// everything and topology say what differs beside the entries of the config.
	everything, topology bool
	// answers remembers each lookup that has been compared, since many namespaces make the same ones.
	answers map[config.LookupKey]bool
}

// Compare returns the difference between two environments.
func Compare(features *feature.Set, old, next *model.Environment) *Difference {
	return &Difference{
		old: old.Config, next: next.Config, answers: map[config.LookupKey]bool{},
		topology: !reflect.DeepEqual(old.Topology, next.Topology),
		everything: (old.Config == nil) != (next.Config == nil) || !slices.Equal(old.Former, next.Former) ||
			!slices.Equal(features.Kinds(old.Config), features.Kinds(next.Config)),
	}
}

// Affects reports whether a plan may now come out otherwise. It errs towards yes.
func (d *Difference) Affects(basis Basis) bool {
	return d.Rewrites(basis) || d.old != d.next && slices.ContainsFunc(basis.reported, d.changed)
}

// Rewrites is Affects for a plan's writes alone.
func (d *Difference) Rewrites(basis Basis) bool {
	return d.everything || d.topology && basis.involved || d.old != d.next && slices.ContainsFunc(basis.lookups, d.changed)
}

func (d *Difference) changed(lookup config.Lookup) bool {
	changed, known := d.answers[lookup.Key]
	if !known {
		changed = lookup.Differs(d.old, d.next)
		d.answers[lookup.Key] = changed
	}
	return changed
}
