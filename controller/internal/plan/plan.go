// Package plan decides what one namespace should have, and in which order to get there. It touches no client: a view
// goes in, and ordered changes, problems and the reads that it still needs come out.
package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// View is all that a plan depends on.
type View struct {
	Features *feature.Set
	*model.Environment
	Cluster model.Cluster
	Now     time.Time
	// Grace is how long a new fence may exist before pods are read only to warn of it. The commands give none.
	Grace time.Duration
	// LastLook, unless zero, is the time of a plan that Looked. It settles the fences whose Grace had ended by then.
	LastLook time.Time
	// Memo, unless nil, saves parsing an object again for each namespace and plan.
	Memo *feature.Memo
	// Verdicts, unless nil, has others' policies judged only after the writes, and a little at a time.
	Verdicts *Verdicts
	// Postpone, unless nil, is asked once new policies exist, and all that was planned with them is done. If it agrees,
	// the next plan is left to a later sync, which it must bring about.
	Postpone func() bool
	// Answers holds the live reads that an earlier plan asked for. They are void once anything has been written.
	Answers map[model.Read]model.Answer
}

// Plan is what is to be done and said about one namespace.
type Plan struct {
	// Namespace is the one that was planned on. It is nil if that is absent or terminating.
	Namespace *corev1.Namespace
	Intent    labels.Intent
	// Config is the one that was planned with.
	Config *config.Reader
	// Involved means that the namespace asks something of hedgerow, or still has something of it.
	Involved bool
	// Halted means that nothing may be written here but the conditions and open-until's policies. Problems says why.
	Halted   bool
	Features []Summary
	// Fenced lists the features whose policies have been in place at least once, and have not gone since.
	Fenced []labels.Feature
	// OpenRefused, unless zero, is the time of an open-until annotation that was too far ahead when it was first seen.
	OpenRefused time.Time
	// Owned holds hedgerow's objects as they are.
	Owned []resource.Item

	Changes []model.Change
	// Unjudged means that others' policies have yet to be compared with hedgerow's, or connections.never to be judged.
	Unjudged bool
	// Reads must be answered, and the plan made again, before any of it counts.
	Reads []model.Read
	feature.Status

	// judgedBy is how connections.never was read, which decides no write. forbids means that an entry has an end here.
	judgedBy *config.Reader
	forbids  bool
}

// desired is one feature, and what it wants here.
type desired struct {
	feature.Info
	*feature.Desired
}

// planner holds one plan in the making.
type planner struct {
	Plan
	features *feature.Set
	in       *feature.Input
	verdicts *Verdicts
	desired  []*desired
	// stored is the record as the Namespace has it. The input's also has the fences that were recovered.
	stored model.Applied
	// unlisted are the kinds of copy that had yet to be listed when Owned was, and so may be missing from it.
	unlisted []resource.Kind
	// existing holds Owned by reference.
	existing map[resource.Ref]resource.Object

	// fences are those that should exist, and wanted all the objects that should.
	fences   []model.AppliedFence
	composed netpol.Composition
	wanted   []wanted
	steps    []*step
}

// Namespace plans the namespace of that name.
func Namespace(view View, name string) Plan {
	namespace := find(view, name)
	if namespace == nil {
		view.Environment = view.For(name, "")
		return absent(view, name)
	}
	view.Environment = view.For(name, namespace.Labels[labels.Tenant])
	if namespace.DeletionTimestamp != nil {
		return Plan{Config: view.Reader()}
	}
	p := newPlanner(view, namespace)
	unreadable := p.readRecord()
	p.reportMistakes()
	if p.halt(view, unreadable) {
		p.onlyBreakGlass(view, unreadable == nil)
		return p.Plan
	}
	for _, f := range p.features.List {
		d := &desired{f.Info(), f.Desired(p.in)}
		d.Frozen = d.Frozen || p.Intent.Holds(d.Name)
		p.desired = append(p.desired, d)
	}
	p.settleFences()
	p.wantPolicies()
	p.wantObjects()
	p.reportWideners()
	p.reportForbidden(view)
	p.reportUnenforced()
	p.breakGlass()
	p.sequence()
	return p.finish()
}

func newPlanner(view View, namespace *corev1.Namespace) *planner {
	in := &feature.Input{
		Namespace: namespace, Home: view.Home, Config: view.Reader(), Topology: &view.Topology, Cluster: view.Cluster,
		Now: view.Now, Grace: view.Grace, LastLook: view.LastLook, Memo: view.Memo, Answers: view.Answers,
	}
	in.Intent, in.Requested = intent(view, namespace)
	p := &planner{
		Plan:     Plan{Namespace: namespace, Intent: in.Intent, Config: in.Config},
		features: view.Features, in: in, verdicts: view.Verdicts,
	}
	p.findOwned(view.Features.OwnedKinds(view.Environment))
	return p
}

// find gives the Namespace, from a live read if there was one.
func find(view View, name string) *corev1.Namespace {
	found := view.Cluster.Get(resource.Ref{Kind: resource.Namespace, Name: name})
	if live, ok := view.Answers[model.Read{Kind: resource.Namespace, Name: name}]; ok && live.Err == nil {
		found = live.First()
	}
	namespace, _ := found.(*corev1.Namespace)
	return namespace
}

// absent plans a namespace that does not exist: it is created if the config lists it.
func absent(view View, name string) Plan {
	plan, primary := Plan{Config: view.Reader()}, view.Features.Primary()
	if owner := plan.Config.Lister(name); owner != "" {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{primary.Label: owner, corev1.LabelMetadataName: name},
		}}
		plan.Involved = true
		plan.Changes = []model.Change{{Verb: model.Create, Kind: resource.Namespace, After: namespace, Feature: primary.Name}}
	}
	return plan
}

func (p *planner) finish() Plan {
	told := map[model.Problem]bool{}
	for _, d := range p.desired {
		for _, problem := range d.Problems {
			if problem.Feature = d.Name; !told[problem] {
				told[problem] = true
				p.Problems = append(p.Problems, problem)
			}
		}
		p.Events = append(p.Events, d.Events...)
		p.Pending, p.Looked = p.Pending || d.Pending, p.Looked || d.Looked
		p.RequeueAfter(d.After)
		p.summarize(d)
	}
	p.Involved = p.Involved || len(p.Problems) > 0 || len(p.steps) > 0
	p.Changes, p.Reads = flatten(p.steps), p.in.Asked
	return p.Plan
}

// desiredBy finds what a feature wants. An object that only took hedgerow's prefix has a feature that wants nothing.
func (p *planner) desiredBy(name labels.Feature) *desired {
	for _, d := range p.desired {
		if d.Name == name {
			return d
		}
	}
	return &desired{feature.Info{Name: name}, &feature.Desired{Frozen: p.Intent.Holds(name)}}
}

func (p *planner) primary() *desired { return p.desiredBy(p.features.Primary().Name) }
