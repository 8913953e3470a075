package chaos

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/proxy"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the faults and the changes, but not their timing")
	faults = flag.Int("faults", len(allFaults()), "how many faults to cause, the proxies' aside")
)

// restEvery is how many faults pass between two demands that the cluster converge.
const restEvery = 25

// leaseDuration is the daemon's.
const leaseDuration = 15 * time.Second

// fault is one thing that befalls the leader, its writes, its config or the API server.
type fault struct {
	name string
	// weight is low for those that wait out a Lease.
	weight int
	// ends means that the leader's process does.
	ends bool
	// stalls means that the controller manager is suspended meanwhile.
	stalls bool
	cause  func(s *storm, leader, standby *replica)
}

func allFaults() []fault {
	return []fault{
		{name: "deposed", weight: 22, cause: (*storm).depose},
		{name: "stopped", weight: 20, ends: true, cause: (*storm).terminate},
		{name: "killed", weight: 2, ends: true, stalls: true, cause: (*storm).kill},
		{name: "frozen through a rollout", weight: 5, cause: (*storm).freeze},
		{name: "cut off", weight: 2, stalls: true, cause: (*storm).cutOff},
		{name: "API server restarted", weight: 2, cause: (*storm).restartAPIServer},
		{name: "writes refused", weight: 5, cause: intrude(refusals())},
		{name: "writes mutated", weight: 5, cause: intrude(mutations())},
		{name: "large objects", weight: 3, cause: (*storm).writeLarge},
		{name: "config undone", weight: 5, stalls: true, cause: (*storm).takeBack},
	}
}

// storm is one run of the chaos test.
type storm struct {
	*churn
	weather     *weather
	admission   *admission
	controllers harness.Program
	counts      map[string]int
	started     time.Time
	// goroutines holds what the elder ran at each rest.
	goroutines []float64
	// awaitAnswer waits for the last `hedgerow rollout`, and granted counts those that succeeded.
	awaitAnswer func()
	granted     int
}

func TestChaos(t *testing.T) {
	t.Parallel()
	r := &rig{Cluster: startCluster(t), t: t}
	s := &storm{
		churn: &churn{watcher: newWatcher(r), random: rand.New(rand.NewPCG(*seed, 0))},
		weather: &weather{
			random: rand.New(rand.NewPCG(*seed, 1)), counts: map[string]int{}, expiring: map[string]bool{},
		},
		admission: startAdmission(r), counts: map[string]int{}, started: time.Now(), awaitAnswer: func() {},
	}
	s.ledger = newLedger()
	s.auditor = newAuditor(s.ledger)
	s.startControllers()
	t.Logf("seed %d, %d faults", *seed, *faults)
	s.populate()
	r.addReplica()
	r.addReplica()
	s.Eventually(t, func() error { return unless(s.saved().inForce != "", "no config is in force") })
	s.walk(patience) // With no fault, only the manual stage needs a promotion.
	s.settle(0)

	for i, next := range schedule(s.random, *faults) {
		if i%restEvery == 0 {
			s.moveBrokers()
			s.apply(s.weather.rule)
		}
		s.strike(next)
		if i%4 == 0 {
			s.weather.expire(pick(s.random, r.replicas...), pick(s.random, namespaces, policies, bindings, configMaps))
		}
		s.check()
		if done := i + 1; done%restEvery == 0 || done == *faults {
			s.settle(done)
		}
	}
	s.sumUp()
}

// schedule gives each kind of fault once, and then draws them by weight.
func schedule(random *rand.Rand, count int) []fault {
	planned := allFaults()
	random.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	var urn []fault
	for _, f := range allFaults() {
		urn = append(urn, slices.Repeat([]fault{f}, f.weight)...)
	}
	for len(planned) < count {
		planned = append(planned, pick(random, urn...))
	}
	return planned[:count]
}

// elder is the replica whose process lasts the whole run, so that a leak would show.
func (s *storm) elder() *replica { return s.replicas[0] }

func (s *storm) apply(rule proxy.Rule) {
	for _, d := range s.replicas {
		d.proxy.Apply(rule)
	}
}

// strike causes a fault while the leader has work in hand, and a command on its way.
func (s *storm) strike(f fault) {
	leader, standby := s.roles()
	if f.ends && leader == s.elder() {
		s.depose(leader, standby)
		s.counts["deposed"]++
		leader, standby = standby, leader
	}
	if f.stalls {
		s.suspendControllers()
	}
	s.stir()
	s.ask(pick(s.random, []string{"promote"}, []string{"promote"}, []string{"promote", "--all"}, []string{"undo"})...)
	f.cause(s, leader, standby)
	s.awaitAnswer()
	s.counts[f.name]++
	s.stir()
	s.resumeControllers()
}

func (s *storm) terminate(leader, standby *replica) {
	leader.MustStop(s.t)
	s.awaitRole(standby, true)
	s.launch(leader)
}

// kill shortens the Lease that the leader leaves behind.
func (s *storm) kill(leader, standby *replica) {
	leader.Kill()
	s.patchLease(`{"leaseDurationSeconds": 2}`)
	s.succeed(standby)
	s.launch(leader)
}

// freeze does so too, but wakes the leader only after a whole Lease. Meanwhile its successor rolls an edit out, since
// the other faults seldom leave a candidate alone until its last stage.
func (s *storm) freeze(leader, standby *replica) {
	harness.Must(s.t, leader.Signal(syscall.SIGSTOP))
	expiry := time.Now().Add(leaseDuration)
	s.patchLease(`{"leaseDurationSeconds": 2}`)
	s.succeed(standby)
	s.impose()
	s.walk(5 * time.Second) // Admission may keep a stage from ever converging.
	s.Eventually(s.t, func() error { return unless(time.Now().After(expiry), "the Lease would not have expired") })
	harness.Must(s.t, leader.Signal(syscall.SIGCONT))
}

func (s *storm) cutOff(leader, standby *replica) {
	defer leader.proxy.Partition()()
	s.succeed(standby)
	s.awaitRole(leader, false)
}

// succeed waits out the Lease, and changes the cluster before and after, to put the old leader's plans out of date.
func (s *storm) succeed(standby *replica) {
	s.stir()
	s.awaitRole(standby, true)
	s.stir()
}

// restartAPIServer kills the server. Reads and the election meet the outage itself, but writes are dropped from just
// before it to just after, since the watcher would not see them. So the controller manager is killed too.
func (s *storm) restartAPIServer(_, _ *replica) {
	s.awaitAnswer()
	s.controllers.Kill()
	s.apply(func(r proxy.Request) proxy.Fault {
		if r.Writes() {
			return proxy.DropRequest
		}
		return nil
	})
	s.Eventually(s.t, func() error {
		if slices.ContainsFunc(s.replicas, func(d *replica) bool { return d.proxy.Pending(proxy.Request.Writes) > 0 }) {
			return errors.New("a write is still on its way")
		}
		return nil
	})
	s.across(func() { harness.Must(s.t, s.RestartAPIServer(s.t.Context())) })
	s.startControllers()
	s.apply(s.weather.rule)
}

// settle ends the trouble for a while. The cluster must then come to equal a fresh plan, with every broker covered.
func (s *storm) settle(done int) {
	s.apply(nil)
	s.admission.deal(s.random, nil)
	s.awaitSteady()
	s.mend()
	if done > 0 {
		s.impose()
	}
	s.rest()
	s.check()
	harness.Must(s.t, errors.Join(s.ledger.lagging(true), s.ledger.litter(), s.auditor.close()))
	s.ledger.forget()
	for _, ns := range homes() {
		harness.Must(s.t, s.state.provided(ns))
		if err := s.state.exposure(ns); s.state[key{pods, ns, broker}] != nil && err != nil {
			s.t.Fatalf("at rest, the broker in %s is uncovered: %v", ns, err)
		}
	}
	metrics, err := s.elder().Metrics(s.t.Context())
	harness.Must(s.t, err)
	mib := func(name string) string { return fmt.Sprintf("%.1f MiB", metrics.Sum(name)/(1<<20)) }
	s.goroutines = append(s.goroutines, metrics.Sum("go_goroutines"))
	s.t.Logf("%4d faults, %6s: leader %v, %3v goroutines, next collection at %s, resident %s, %v open files",
		done, time.Since(s.started).Round(time.Second), metrics.Sum("hedgerow_leader"), metrics.Sum("go_goroutines"),
		mib("go_memstats_next_gc_bytes"), mib("process_resident_memory_bytes"), metrics.Sum("process_open_fds"))
}

func (s *storm) sumUp() {
	tally := s.weather.tally()
	s.t.Logf("faults: %v", s.counts)
	s.t.Logf("from the proxies: %v", tally)
	intrusions, _ := s.admission.tally()
	s.t.Logf("from admission: %v", intrusions)
	s.t.Logf("judged %d writes of the daemons", s.judged)
	s.t.Logf("steps of the state, over %d edits: %v", len(s.ledger.editions), s.ledger.seen)
	s.t.Logf("of budgets: %v", s.auditor.seen)
	if *faults >= len(allFaults()) {
		if len(tally) < len(mishaps())+1 {
			s.t.Error("the proxies left out a kind of fault")
		}
		for _, kind := range []string{stagePassed, passedAlone, rolledOut, promote, promoteAll, undo} {
			if s.ledger.seen[kind] == 0 {
				s.t.Errorf("the state never took the step %q", kind)
			}
		}
		for _, kind := range []string{raised, moved, tightened, waited} {
			if s.auditor.seen[kind] == 0 {
				s.t.Errorf("the auditor never saw a %s", kind)
			}
		}
	}
	// A leader runs about 25 more than a standby.
	if slices.Max(s.goroutines) > s.goroutines[0]+50 {
		s.t.Errorf("goroutines grow: %v", s.goroutines)
	}
	requests := s.RequestsSince(s.t, harness.Mark{})
	unwatched := requests.Writes().Where(func(r harness.Request) bool {
		others := r.Resource == quotas && r.Subresource != "" ||
			r.Resource == configMaps && r.Name != "" && !mayWrite(key{configMaps, r.Namespace, r.Name})
		wakes := r.Resource == "replicasets" && r.Subresource == "status" // An Event has said that it was refused a pod.
		return others || !wakes && !slices.Contains(append(watched(), "leases", "events"), r.Resource)
	})
	if len(unwatched) > 0 {
		s.t.Errorf("the daemons wrote to others' objects:\n%s", unwatched)
	}
}
