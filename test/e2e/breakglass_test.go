package e2e

import (
	"slices"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	openUntil = "hedgerow.dev/open-until"
	// brief is long enough for a busy machine to see the namespace open before it closes.
	brief = 8 * time.Second
)

func openFor(t *testing.T, namespace string, d time.Duration) (until string) {
	t.Helper()
	until = time.Now().Add(d).UTC().Format(time.RFC3339)
	annotate(t, namespace, openUntil+"="+until)
	return until
}

// glassFlows gives what holds in a namespace from newBrokerHome, while it is open or closed.
func glassFlows(namespace string, open bool) []flow {
	verdict, web, private := denied, podIn(namespace, "app=web"), hostAt("10.9.8.7")
	if open {
		verdict = allowed
	}
	return slices.Concat(fencedFlows(namespace), []flow{
		verdict(podIn("default"), web), verdict(private, web), verdict(web, podIn("default")), verdict(web, private),
		verdict(brokerIn(namespace), podIn("default")), denied(private, brokerIn(namespace)),
	})
}

func TestBreakGlassOpensAllButProtectedPods(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	other := newNamespace(t, tenantIs+unique("other"))
	waitReady(t, other)
	series := []string{"target_namespace=" + ns, "reason=Opened"}
	wantReachNow(t, glassFlows(ns, false)...)
	before := owned(t, ns)

	wantThroughout(t, append(fencedFlows(ns), denied(podIn(ns), podIn(other))), func() {
		until := openFor(t, ns, time.Hour)
		wantReach(t, glassFlows(ns, true)...)
		waitWarning(t, ns, "Opened", until)
		waitEvent(t, ns, "Opened", until)
		waitMetric(t, 1, "hedgerow_namespace_problem", series...)
		waitReady(t, ns)

		annotate(t, ns, openUntil+"-")
		wantReach(t, glassFlows(ns, false)...)
		waitEvent(t, ns, "Closed", openUntil)
	})
	waitNoCondition(t, ns, warningCondition)
	waitMetric(t, 0, "hedgerow_namespace_problem", series...)
	harness.Must(t, same(before, owned(t, ns)))
	harness.Must(t, same(0, len(eventsIn(t, ns, "DriftRepaired"))))
}

func TestBreakGlassClosesByItself(t *testing.T) {
	t.Parallel()
	for reason, prepare := range map[string]func(*testing.T, string){
		"Reconciled":   func(*testing.T, string) {},
		"Paused":       func(t *testing.T, ns string) { annotate(t, ns, "hedgerow.dev/paused=true") },
		"InvalidLabel": func(t *testing.T, ns string) { label(t, ns, "hedgerow.dev/tennant=acme") },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			ns, _ := newBrokerHome(t)
			prepare(t, ns)
			waitReason(t, ns, reason)
			until := openFor(t, ns, brief)
			wantReach(t, glassFlows(ns, true)...)
			waitEvent(t, ns, "Opened", until)

			wantReach(t, glassFlows(ns, false)...)
			if closed := time.Now().UTC().Format(time.RFC3339); closed < until {
				t.Errorf("it was closed at %s, before %s", closed, until)
			}
			waitEvent(t, ns, "Closed")
			waitWarning(t, ns, "InvalidLabel", until, "past")
			waitReason(t, ns, reason)
		})
	}
}

func TestBreakGlassAcrossARestart(t *testing.T) {
	serial(t)
	stays, _ := newBrokerHome(t)
	expires, _ := newBrokerHome(t)
	withdrawn, _ := newBrokerHome(t)
	for ns, d := range map[string]time.Duration{stays: time.Hour, expires: brief, withdrawn: time.Hour} {
		openFor(t, ns, d)
	}
	for _, ns := range []string{expires, stays, withdrawn} {
		waitEvent(t, ns, "Opened")
	}
	stopDaemon(t)
	annotate(t, withdrawn, openUntil+"-")
	mark := cluster.Audit.Mark()
	startDaemon(t)

	for _, ns := range []string{withdrawn, expires} {
		wantReach(t, glassFlows(ns, false)...)
		waitEvent(t, ns, "Closed")
	}
	waitMetric(t, 1, "hedgerow_namespace_problem", "target_namespace="+stays, "reason=Opened")
	wantReachNow(t, glassFlows(stays, true)...)
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(stays).Writes())
}

func TestBreakGlassWithABadTimeOpensNothing(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	at := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339) }
	wantThroughout(t, glassFlows(ns, false), func() {
		for _, bad := range []struct{ value, phrase string }{
			{"1h", `"1h", which is not a time`},
			{"", `"", which is not a time`},
			{"2030-01-31 18:00", `18:00", which is not a time`},
			{at(-time.Minute), "which is past"},
			{at(25 * time.Hour), "over 24 hours ahead"},
		} {
			annotate(t, ns, openUntil+"="+bad.value)
			waitWarning(t, ns, "InvalidLabel", openUntil, bad.phrase)
			waitEvent(t, ns, "InvalidLabel", bad.phrase)
		}
	})
	waitReady(t, ns)
}

func TestBreakGlassLeavesNothingWhereNoFeatureIsAsked(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	createPolicy(t, ns, "deny-all", `{podSelector: {}, policyTypes: [Ingress, Egress]}`)
	openFor(t, ns, time.Hour)
	wantReach(t, allowed(podIn("default"), podIn(ns)), allowed(podIn(ns), podIn("default")))
	waitWarning(t, ns, "Opened")

	annotate(t, ns, openUntil+"-")
	waitEvent(t, ns, "Closed")
	waitNothingOwned(t, ns)
	waitNoCondition(t, ns, readyCondition, warningCondition, fencedCondition)
	wantReachNow(t, denied(podIn("default"), podIn(ns)), denied(podIn(ns), podIn("default")))
}
