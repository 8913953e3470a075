package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// churnReadings are spread evenly over the duration. The first warmUp of them do not count.
	churnReadings, warmUp = 30, 6
	// churnPace is the time between rounds of changes.
	churnPace = 2 * time.Second
	// The rounds after which a new namespace changes its tenant, opts out if it is an even one, and is deleted.
	movesAt, leavesAt, endsAt = 5, 10, 15
	// The rounds between edits of one tenant's quota, and of everyone's.
	tenantEdits, clusterEdits = 5, 150
)

// churn is the case full under a steady rate of changes, with names that never come again.
type churn struct {
	*daemonRun
	rounds, changes int
}

// reading is the daemon's size at one time.
type reading struct{ residentMiB, heapMiB, goroutines float64 }

func benchmarkChurn(ctx context.Context, s settings) error {
	fmt.Printf("Case churn, %d namespaces for %s\n", s.namespaces, s.duration)
	s.profiles = ""
	return withRig(ctx, fullCase(s), s, func(r *rig) (err error) {
		c := &churn{daemonRun: &daemonRun{rig: r, result: &result{}}}
		if c.pprof, err = freeAddress(); err != nil {
			return err
		}
		if err := c.steps(ctx, c.start, c.burst); err != nil {
			return err
		}
		readings, err := c.run(ctx)
		if err != nil {
			return err
		}
		figures, err := judge(readings)
		printFigures(os.Stdout, figures)
		if err := errors.Join(err, harness.Poll(ctx, patience, c.converged)); err != nil {
			return err
		}
		fmt.Printf("Flat over %d changes. All namespaces are Ready, and the deleted ones are gone.\n", c.changes)
		return nil
	}, "namespace-controller")
}

func (c *churn) run(ctx context.Context) (readings []reading, err error) {
	pace, start := time.NewTicker(churnPace), time.Now()
	defer pace.Stop()
	for len(readings) < churnReadings {
		if err := c.round(ctx); err != nil {
			return nil, fmt.Errorf("round %d: %w", c.rounds, err)
		}
		<-pace.C // A reading comes after the pause, when the daemon has done the round's work.
		if time.Since(start) < c.duration*time.Duration(len(readings)+1)/churnReadings {
			continue
		}
		// The scrape comes first, since a profile leaves garbage.
		metrics, scrapeErr := c.leader.Metrics(ctx)
		heap, err := c.liveHeap(ctx)
		if err := errors.Join(scrapeErr, err); err != nil {
			return nil, err
		}
		r := reading{
			residentMiB: metrics.Sum("process_resident_memory_bytes") / (1 << 20),
			heapMiB:     heap / (1 << 20), goroutines: metrics.Sum("go_goroutines"),
		}
		readings = append(readings, r)
		fmt.Printf("%7s  %5d changes, resident %.1f MiB, live heap %.2f MiB, %.0f goroutines, CPU %.1fs\n",
			time.Since(start).Round(time.Second), c.changes, r.residentMiB, r.heapMiB, r.goroutines,
			metrics.Sum(cpuSeconds))
	}
	return readings, nil
}

// liveHeap gives the bytes that are allocated right after a collection. A profile in text notes that before it makes
// garbage of its own, which /metrics would count.
func (c *churn) liveHeap(ctx context.Context) (bytes float64, err error) {
	// It takes two collections to empty a sync.Pool.
	_, firstErr := c.fetchProfile(ctx, "heap?gc=1")
	profile, err := c.fetchProfile(ctx, "heap?gc=1&debug=1")
	if err := errors.Join(firstErr, err); err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(profile), "# HeapAlloc = ")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0, fmt.Errorf("read HeapAlloc in the daemon's heap profile: %w", err)
	}
	return bytes, nil
}

func passing(round int) string { return fmt.Sprint("ns-passing-", round) }

// round takes each passing namespace a step through its life, deletes a policy, and now and then edits the config.
func (c *churn) round(ctx context.Context) error {
	i := c.rounds
	c.rounds++
	var errs []error
	did := func(err error) { c.changes, errs = c.changes+1, append(errs, err) }

	set := c.labelsOf(0)
	set[labels.Tenant] = fmt.Sprint("first-", i/2)
	did(c.create(ctx, passing(i), set))
	if i >= movesAt {
		did(c.label(ctx, passing(i-movesAt), map[string]string{labels.Tenant: fmt.Sprint("second-", i/2)}))
	}
	if i >= leavesAt && (i-leavesAt)%2 == 0 {
		did(c.optOut(ctx, passing(i-leavesAt), set))
	}
	if i >= endsAt {
		did(c.admin.CoreV1().Namespaces().Delete(ctx, passing(i-endsAt), metav1.DeleteOptions{}))
	}
	// The daemon backs off from a policy that is deleted often, so that one may not be back yet.
	policies := c.admin.NetworkingV1().NetworkPolicies(nameOf(i % c.namespaces))
	if err := policies.Delete(ctx, ingressPolicy, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		did(err)
	}
	if i%tenantEdits == 0 {
		did(c.configure(ctx, 21+i/clusterEdits, 100+i))
	}
	return errors.Join(errs...)
}

func (c *churn) optOut(ctx context.Context, name string, set map[string]string) error {
	nulls := map[string]any{}
	for key := range set {
		nulls[key] = nil
	}
	return c.patchLabels(ctx, name, nulls)
}

// converged fails while a deleted namespace is left, a labelled one is not Ready, or a deleted policy is missing.
func (c *churn) converged(ctx context.Context) error {
	time.Sleep(time.Second) // The lists are large.
	namespaces, err := c.admin.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	labelled := 0
	for _, namespace := range namespaces.Items {
		if namespace.Status.Phase == corev1.NamespaceTerminating {
			return fmt.Errorf("namespace %s is still being deleted", namespace.Name)
		}
		if namespace.Labels[labels.Tenant] == "" {
			continue
		}
		if labelled++; !ready(&namespace) {
			return fmt.Errorf("namespace %s is not Ready: %v", namespace.Name, namespace.Status.Conditions)
		}
	}
	policies, err := c.admin.NetworkingV1().NetworkPolicies("").List(ctx,
		metav1.ListOptions{FieldSelector: "metadata.name=" + ingressPolicy})
	if err == nil && len(policies.Items) != labelled {
		return fmt.Errorf("%d namespaces have a tenant, and %d the policy %s", labelled, len(policies.Items), ingressPolicy)
	}
	return err
}

// judge compares the last third of the readings after the warm-up with the first third, and fails if anything grew.
func judge(readings []reading) (figures []figure, err error) {
	readings = readings[warmUp:]
	third := len(readings) / 3
	var grown []string
	for _, size := range []struct {
		what  string
		limit float64
		of    func(reading) float64
	}{
		{"resident memory, MiB", 10, func(r reading) float64 { return r.residentMiB }},
		{"live heap, MiB", 5, func(r reading) float64 { return r.heapMiB }},
		{"goroutines", 5, func(r reading) float64 { return r.goroutines }},
	} {
		first, last := column(readings[:third], size.of), column(readings[len(readings)-third:], size.of)
		growth := 100 * (percentile(last, 50)/percentile(first, 50) - 1)
		figures = append(figures, figure{
			work: size.what, value: growth, limit: size.limit, unit: "% more",
			basis: fmt.Sprintf("%s against %s, medians of %d", spread(last), spread(first), third),
		})
		if growth > size.limit {
			grown = append(grown, size.what)
		}
	}
	if len(grown) > 0 {
		err = fmt.Errorf("the daemon is not flat under churn; these grew: %s", strings.Join(grown, "; "))
	}
	return figures, err
}
