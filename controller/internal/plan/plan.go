// Package plan decides what one namespace should hold, and in which order to get there. It touches no client: a view
// goes in, and ordered changes, problems and the reads that it still needs come out.
package plan

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/feature/messaging"
	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// wishes asks every feature. Where two want the same label, the earlier has it.
func wishes(in *model.Input) []*model.Wish {
	return []*model.Wish{
		tenant.Wish(in),
		mesh.Wish(in),
		messaging.Wish(in),
		notebook.Wish(in),
		team.Wish(in),
	}
}

// Plan is what is to be done and said about one namespace.
type Plan struct {
	// Namespace is the one that was planned on. It is nil if that is absent or terminating.
	Namespace *corev1.Namespace
	Intent    labels.Intent
	// Involved means that the namespace asks something of hedgerow, or still holds something of it.
	Involved bool
	// Halted means that nothing may be written here but the conditions. Problems says why.
	Halted   bool
	Features []Standing
	// Ours holds the owned objects as they stand.
	Ours []model.Owned

	Changes  []model.Change
	Problems []model.Problem
	Notices  []model.Notice
	// Pending means that it is too early to report.
	Pending bool
	// Unjudged means that others' policies have yet to be compared with hedgerow's.
	Unjudged bool
	// Reads must be answered, and the plan made again, before any of it counts.
	Reads []model.Read
	// Revisit, unless zero, is how soon to plan again without an event.
	Revisit time.Duration
}

// planner holds one plan in the making.
type planner struct {
	Plan
	in     *model.Input
	wishes []*model.Wish
	// stored is the record as the Namespace has it. The input's also has the fences that were recovered.
	stored model.Applied
	// fences are those that will stand, and wanted all the objects that will.
	fences []model.AppliedFence
	wanted []wanted
	steps  []*step
	// ours holds Ours by reference.
	ours map[model.Ref]model.Object
	// resting names the wanted policies whose pods are all a wall's or a fence's too, and supplements those that must not
	// stand without a wall.
	resting, supplements map[string]bool
}

// Namespace plans the namespace of that name.
func Namespace(view model.View, name string) Plan {
	namespace := find(view, name)
	if namespace == nil {
		return absent(view, name)
	}
	if namespace.DeletionTimestamp != nil {
		return Plan{}
	}
	in := &model.Input{View: view, Namespace: namespace, Intent: intent(view, namespace)}
	var unreadable error
	in.Applied, unreadable = readRecord(namespace)
	in.Ours = ours(in)

	p := newPlanner(in)
	if unreadable == nil {
		p.recoverFences()
	}
	p.reportMistakes()
	if p.halt(unreadable) {
		p.onlyBreakGlass(unreadable == nil)
		return p.Plan
	}
	p.wishes = wishes(in)
	for _, wish := range p.wishes {
		wish.Hold = wish.Hold || in.Intent.Holds(wish.Feature)
	}
	p.settleFences()
	p.composePolicies()
	p.denyByDefault()
	p.wantEntities()
	p.wantObjects()
	p.reportWideners()
	p.reportUnenforced()
	p.breakGlass()
	p.sequence()
	return p.finish()
}

func newPlanner(in *model.Input) *planner {
	p := &planner{
		in: in, stored: in.Applied, Plan: Plan{Namespace: in.Namespace, Intent: in.Intent, Ours: in.Ours},
		ours: make(map[model.Ref]model.Object, len(in.Ours)), resting: map[string]bool{}, supplements: map[string]bool{},
	}
	for _, owned := range in.Ours {
		p.ours[owned.Ref()] = owned.Object
	}
	return p
}

// find gives the Namespace, from a live read if there was one.
func find(view model.View, name string) *corev1.Namespace {
	found := view.Cluster.Get(model.Ref{Kind: model.Namespace, Name: name})
	if live, ok := view.Answers[model.Read{Kind: model.Namespace, Name: name}]; ok && live.Err == nil {
		found = live.First()
	}
	namespace, _ := found.(*corev1.Namespace)
	return namespace
}

// absent plans a namespace that does not exist: it is created if a tenant lists it.
func absent(view model.View, name string) Plan {
	owner := view.Lister(name)
	if owner == "" {
		return Plan{}
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{labels.Tenant: owner, corev1.LabelMetadataName: name},
	}}
	return Plan{Involved: true, Changes: []model.Change{
		{Verb: model.Create, Kind: model.Namespace, After: namespace, Feature: labels.FeatureTenant},
	}}
}

func (p *planner) finish() Plan {
	told := map[model.Problem]bool{}
	for _, wish := range p.wishes {
		for _, problem := range wish.Problems {
			if !told[problem] {
				told[problem] = true
				p.Problems = append(p.Problems, problem)
			}
		}
		p.Notices = append(p.Notices, wish.Notices...)
		p.Pending = p.Pending || wish.Pending
		p.revisitIn(wish.Revisit)
		standing := p.standing(wish)
		p.Involved = p.Involved || standing.Summary != "" || standing.Present
		p.Features = append(p.Features, standing)
	}
	p.Involved = p.Involved || len(p.Problems) > 0 || len(p.steps) > 0
	p.Changes = flatten(p.steps)
	p.Reads = p.in.Asked
	return p.Plan
}

// wish finds a feature's wish. An object that only took hedgerow's prefix has a feature that wishes for nothing.
func (p *planner) wish(feature labels.Feature) *model.Wish {
	for _, wish := range p.wishes {
		if wish.Feature == feature {
			return wish
		}
	}
	return &model.Wish{Feature: feature, Hold: p.in.Intent.Holds(feature)}
}

func (p *planner) fail(reason model.Reason, format string, args ...any) {
	p.Problems = append(p.Problems, model.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (p *planner) revisitIn(delay time.Duration) {
	if delay > 0 && (p.Revisit == 0 || delay < p.Revisit) {
		p.Revisit = delay
	}
}
