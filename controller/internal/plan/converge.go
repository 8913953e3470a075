package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// maxRounds is far more than the longest way to any state takes.
const maxRounds = 24

var (
	errAltered   = errors.New("the API server stored something else than was sent; look for a mutating admission webhook")
	errUnsettled = errors.New("it does not stay as written; look for an admission webhook or a controller that changes it")
)

// ErrDeferred is what a Server answers to put a change off to a later sync.
var ErrDeferred = errors.New("more pressing work goes first")

// Reader answers live reads.
type Reader interface {
	Read(ctx context.Context, read model.Read) model.Answer
}

// Server is what plans are carried out on: the API server, or a copy of a cluster in memory.
type Server interface {
	Reader
	Writer
}

// Writer makes changes.
type Writer interface {
	// Write makes a change and returns the object as stored. The view's Cluster must show it from then on. A delete
	// that returns an object has not yet removed it.
	Write(ctx context.Context, change model.Change) (resource.Object, error)
}

// Outcome is what came of converging a namespace.
type Outcome struct {
	// Plan is the last one. Its changes are those that failed, and those that needed them.
	Plan
	Done   []model.Change
	Failed []Failure
	// Copied holds the Events about the sources of what is Done.
	Copied []model.SourceEvent
	// Deferred means that the Server put some of the changes off.
	Deferred bool

	failed map[attempt]bool
}

// attempt is one feature's work on one object.
type attempt struct {
	resource.Ref
	feature labels.Feature
}

// Failure is a change that was tried in vain.
type Failure struct {
	model.Change
	Err error
	// Source is what the object was made from, or zero.
	Source resource.Ref
	// Rejection, unless nil, means that trying again is of no use, and says why.
	Rejection *model.Problem
}

// Answered plans a namespace, and again until the plan needs no more reads.
func Answered(ctx context.Context, view View, name string, reader Reader) Plan {
	view.Answers = map[model.Read]model.Answer{}
	for {
		plan := Namespace(view, name)
		if len(plan.Reads) == 0 {
			return plan
		}
		for _, read := range plan.Reads {
			if _, answered := view.Answers[read]; !answered {
				view.Answers[read] = reader.Read(ctx, read)
			}
		}
	}
}

// Converge plans and writes until nothing is left that can be done. It tries a change that fails only once.
func Converge(ctx context.Context, view View, name string, server Server) Outcome {
	outcome := Outcome{failed: map[attempt]bool{}}
	outcome.Continue(ctx, view, name, server)
	return outcome
}

// Continue goes on converging, under a view that may have changed.
func (o *Outcome) Continue(ctx context.Context, view View, name string, server Server) {
	for range maxRounds {
		o.Plan = Answered(ctx, view, name, server)
		before := len(o.Done)
		if !o.carryOut(ctx, view.Features, server) {
			return
		}
		done := o.Done[before:]
		if len(done) < len(o.Changes) || o.Unjudged {
			continue
		}
		if o.concludes(view.Cluster, done) {
			return
		}
		if view.Postpone != nil && o.walled() && view.Postpone() {
			o.Pending = true
			return
		}
	}
	o.Failed = append(o.Failed, newFailure(view.Features, o.Done[len(o.Done)-1], errUnsettled))
}

// concludes reports whether the next plan is known without making it, and if so turns this one into it. That is so when
// all that was planned was to update limits and copies, on which no other write depends, and they are stored as sent.
func (o *Outcome) concludes(cluster model.Cluster, done []model.Change) bool {
	if slices.ContainsFunc(o.Problems, func(p model.Problem) bool { return !p.Warning }) {
		return false
	}
	updated := map[resource.Ref]resource.Object{}
	for _, change := range done {
		phase := change.Kind.Phase()
		if change.Verb != model.Update || change.Removes() || phase < resource.PhaseDefaults || phase > resource.PhaseQuota {
			return false
		}
		stored := cluster.Get(change.Ref())
		if stored == nil || !change.Kind.Same(stored, change.After) {
			return false
		}
		updated[change.Ref()] = stored
	}
	for i, owned := range o.Owned {
		o.Owned[i].Object = cmp.Or(updated[owned.Ref()], owned.Object)
	}
	o.Changes = nil
	return true
}

// walled reports whether a policy has been created, and nothing removed that may have to be made again.
func (o *Outcome) walled() bool {
	return slices.ContainsFunc(o.Done, func(c model.Change) bool { return c.Verb == model.Create && c.Kind.IsPolicy() }) &&
		!slices.ContainsFunc(o.Done, model.Change.Removes)
}

// CarryOut tries changes that no namespace's plan has, each once.
func CarryOut(ctx context.Context, features *feature.Set, changes []model.Change, server Writer) Outcome {
	outcome := Outcome{Plan: Plan{Changes: changes}, failed: map[attempt]bool{}}
	outcome.carryOut(ctx, features, server)
	return outcome
}

// carryOut makes the plan's changes in order, and reports whether it made any. An object is written once: a second
// change of it was planned on a version that is gone, and is left to the next plan.
func (o *Outcome) carryOut(ctx context.Context, features *feature.Set, server Writer) bool {
	o.Deferred = false
	done := make([]bool, len(o.Changes))
	written := map[resource.Ref]bool{}
	for i, change := range o.Changes {
		waits := slices.ContainsFunc(change.Needs, func(j int) bool { return !done[j] })
		if waits || written[change.Ref()] || o.failed[attempt{change.Ref(), change.Feature}] {
			continue
		}
		stored, err := server.Write(ctx, change)
		if errors.Is(err, ErrDeferred) {
			o.Deferred = true
			continue
		}
		if err == nil && (change.Verb == model.Create || change.Verb == model.Update) &&
			change.Kind.Owned() && change.Kind.Filled() == nil && !change.Kind.SameContent(stored, change.After) {
			err = errAltered
		}
		if err != nil {
			o.Failed = append(o.Failed, newFailure(features, change, err))
			o.failed[attempt{change.Ref(), change.Feature}] = true
			continue
		}
		done[i], written[change.Ref()] = change.Verb != model.Delete || stored == nil, true
		o.Done = append(o.Done, change)
		if copier, ok := features.Get(change.Feature).(feature.Copier); ok {
			if source, copied := sourceOf(features, change); copied {
				event := model.SourceEvent{Source: source}
				event.Reason, event.Message = copier.Copied(change)
				o.Copied = append(o.Copied, event)
			}
		}
	}
	return len(written) > 0
}

func newFailure(features *feature.Set, change model.Change, err error) Failure {
	failure := Failure{Change: change, Err: err}
	if source, copied := sourceOf(features, change); copied {
		failure.Source = source
	}
	if copier, ok := features.Get(change.Feature).(feature.Copier); ok {
		if problem, rejected := copier.Rejected(change, err); rejected {
			problem.Feature, failure.Rejection = change.Feature, &problem
		}
	}
	return failure
}

// sourceOf names what the object of a change was made from, if it says so.
func sourceOf(features *feature.Set, change model.Change) (resource.Ref, bool) {
	owner := features.Get(change.Feature)
	if owner == nil || change.After == nil {
		return resource.Ref{}, false
	}
	return cmp.Or(owner.Info().Source, change.Kind).SourceOf(change.After)
}
