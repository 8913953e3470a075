package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// neighbour is the tenant of the new namespaces, each of which gets two walls.
	neighbour = "neighbour"
	walls     = 2
	// calmNewcomers are timed before the hostile tenant writes anything.
	calmNewcomers = 200
	// rounds is how many revocations are timed then, and how many rounds of edits there are for each of the two timings.
	rounds = 8
	// longestFreeze is short of the 10 seconds after which a leader stands down.
	longestFreeze = 8 * time.Second
)

// siege is the part of the hostile case in which one tenant does all that it can at once.
type siege struct {
	*trial
	// spaces counts the hostile tenant's namespaces, and groups those that still have access to them.
	spaces, groups int
	newcomers      int
	edition        int
	// The waits of new namespaces, and of revocations.
	calm, arriving, editing   []time.Duration
	calmRevoking, allRevoking []time.Duration
}

func (t *trial) hostileTenant(ctx context.Context) error {
	s := &siege{trial: t, groups: 2*rounds + 2}
	deployment, err := t.admin.AppsV1().Deployments(harness.Namespace).Get(ctx, "hedgerow", metav1.GetOptions{})
	if err != nil {
		return err
	}
	half := float64(deployment.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().Value()>>20) / 2
	if err := inOrder(ctx, s.prepare, s.observe, s.timeCalm, s.store, s.timeArrival, s.timeEdits); err != nil {
		return err
	}
	if err := t.noteMemory("peak memory", half); err != nil {
		return err
	}
	t.enter("a restart")
	if _, err := t.daemon.Stop(ctx); err != nil {
		return err
	}
	if err := t.start(ctx); err != nil {
		return err
	}
	return t.noteMemory("peak memory after a restart", half)
}

// prepare makes the hostile tenant's namespaces, with nothing in them yet.
func (s *siege) prepare(ctx context.Context) error {
	s.enter("the hostile tenant's empty namespaces")
	names := []string{policySpace, notebookSpace, ruleSpace}
	for i := range s.scaled(denseSpaces) {
		names = append(names, denseSpace(i))
	}
	s.spaces = len(names) + 1 + s.scaled(userSpaces)
	return errors.Join(
		each(ctx, len(names), func(ctx context.Context, i int) error { return s.addToTenant(ctx, names[i], nil) }),
		s.create(ctx, bindingSpace, nil), s.addTeam(ctx), s.setConfig(ctx, s.hostileConfig(s.groups)), s.start(ctx))
}

// observe watches the neighbour's walls and the hostile tenant's access by label, and so is sent no large object.
func (s *siege) observe(ctx context.Context) error {
	s.observer = &observer{seen: map[sighting][]time.Time{}}
	of := func(tenant string) informers.SharedInformerFactory {
		return informers.NewSharedInformerFactoryWithOptions(s.admin, 0, informers.WithTweakListOptions(
			func(options *metav1.ListOptions) { options.LabelSelector = labels.Tenant + "=" + tenant }))
	}
	return follow(ctx, map[cache.SharedInformer]cache.ResourceEventHandlerFuncs{
		of(neighbour).Networking().V1().NetworkPolicies().Informer(): {AddFunc: func(any) { s.observer.note(created) }},
		of(hostile).Rbac().V1().RoleBindings().Informer(): {UpdateFunc: func(old, obj any) {
			if len(obj.(*rbacv1.RoleBinding).Subjects) < len(old.(*rbacv1.RoleBinding).Subjects) {
				s.observer.note(revoked)
			}
		}},
	})
}

// newcomer times a new namespace of the neighbour's, until its walls stand.
func (s *siege) newcomer(ctx context.Context, waits *[]time.Duration) error {
	s.newcomers++
	took, err := s.timed(ctx, created, walls, func() error {
		return s.create(ctx, nameOf(s.newcomers), map[string]string{labels.Tenant: neighbour})
	})
	*waits = append(*waits, took)
	time.Sleep(newcomerPace)
	return err
}

// revoke times taking a group out of the config, until it has lost the last of the hostile tenant's namespaces.
func (s *siege) revoke(ctx context.Context, waits *[]time.Duration) error {
	s.groups--
	config := s.hostileConfig(s.groups)
	took, err := s.timed(ctx, revoked, s.spaces, func() error { return s.setConfig(ctx, config) })
	*waits = append(*waits, took)
	return err
}

func (s *siege) newcomersWhileBusy(ctx context.Context, waits *[]time.Duration) error {
	return s.whileBusy(ctx, func(ctx context.Context) error { return s.newcomer(ctx, waits) })
}

func (s *siege) timeCalm(ctx context.Context) error {
	s.enter("new namespaces and revocations, with nothing hostile")
	for range s.scaled(calmNewcomers) {
		if err := s.newcomer(ctx, &s.calm); err != nil {
			return err
		}
	}
	for range rounds {
		if err := errors.Join(s.revoke(ctx, &s.calmRevoking), s.rest(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// store writes what takes the API server long. The daemon runs, and its memory counts, but nothing is timed.
func (s *siege) store(ctx context.Context) error {
	inflate := func(put func(context.Context, int, int) error) func(context.Context, int) error {
		return func(ctx context.Context, i int) error { return errors.Join(put(ctx, i, 0), put(ctx, i, 1)) }
	}
	for _, input := range []struct {
		stage string
		count int
		write func(context.Context, int) error
	}{
		{"huge policies", s.scaled(hugePolicies), inflate(s.putHugePolicy)},
		{"huge bindings", s.scaled(hugeBindings), inflate(s.putHugeBinding)},
		{"dense policies", s.scaled(denseSpaces) * densePolicies, func(ctx context.Context, i int) error {
			return s.putDensePolicy(ctx, denseSpace(i/densePolicies), i%densePolicies, 0)
		}},
		{"notebooks", s.scaled(notebooks), func(ctx context.Context, i int) error {
			return s.addNotebook(ctx, notebookSpace, i)
		}},
	} {
		s.enter(input.stage)
		// One at a time, so that the API server has a core left for the daemon's Lease.
		for i := range input.count {
			if err := input.write(ctx, i); err != nil {
				return err
			}
		}
	}
	s.edition = 1
	return s.rest(ctx)
}

// atOnce freezes the daemon while the tenant writes. What is timed next then meets all of the daemon's work on those
// writes, and none of the client's or the API server's.
func (s *siege) atOnce(write func() error) error {
	if err := s.daemon.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	start, err := time.Now(), write()
	time.Sleep(restBetween) // The API server's caches take the writes in after it has answered.
	if frozen := time.Since(start); err == nil && frozen > longestFreeze {
		err = fmt.Errorf("the writes took %s, which may cost the daemon its Lease; use an idle machine", round(frozen))
	}
	return errors.Join(err, s.daemon.Signal(syscall.SIGCONT))
}

// timeArrival sets off what has the daemon write the most: the pod settings, the notebooks and the rules.
func (s *siege) timeArrival(ctx context.Context) error {
	s.enter("pod settings, notebooks and rules arrive")
	mark := s.Audit.Mark()
	if err := errors.Join(
		s.atOnce(func() error {
			return errors.Join(s.addPodSettings(ctx), s.putAliases(ctx, 0),
				s.label(ctx, notebookSpace, map[string]string{labels.Notebooks: "true"}),
				s.label(ctx, ruleSpace, map[string]string{labels.Profile: "selective"}))
		}),
		s.newcomer(ctx, &s.arriving), s.revoke(ctx, &s.allRevoking), s.newcomersWhileBusy(ctx, &s.arriving),
		s.rest(ctx),
	); err != nil {
		return err
	}
	s.figures = append(s.figures, slowdown("a neighbour's walls, p99, while it all arrives", s.arriving, s.calm))
	return errors.Join(s.wantWrites(mark, "poddefaults", podSettings*s.scaled(userSpaces)),
		s.wantWrites(mark, "networkpolicies", s.scaled(notebooks)+s.scaled(selectiveRules)+walls*len(s.arriving)))
}

// edit changes one of each of the tenant's inputs, and a policy in each namespace that has dense ones.
func (s *siege) edit(ctx context.Context) error {
	s.edition++
	return s.atOnce(func() error {
		return errors.Join(s.putHugePolicy(ctx, 0, s.edition), s.putHugeBinding(ctx, 0, s.edition),
			each(ctx, s.scaled(denseSpaces), func(ctx context.Context, i int) error {
				return s.putDensePolicy(ctx, denseSpace(i), 0, s.edition)
			}),
			s.putPodSetting(ctx, 0, s.edition), s.putAliases(ctx, s.edition),
			s.addNotebook(ctx, notebookSpace, notebooks+s.edition))
	})
}

func (s *siege) timeEdits(ctx context.Context) error {
	s.enter("edits of every input")
	for range rounds {
		if err := errors.Join(
			s.edit(ctx), s.newcomersWhileBusy(ctx, &s.editing), s.rest(ctx),
			s.edit(ctx), s.revoke(ctx, &s.allRevoking), s.rest(ctx),
		); err != nil {
			return err
		}
	}
	s.figures = append(s.figures, slowdown("a neighbour's walls, p99, during edits", s.editing, s.calm),
		slowdown("revoking the tenant's access, p99", s.allRevoking, s.calmRevoking))
	return nil
}
