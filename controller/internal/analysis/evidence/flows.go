package evidence

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// Logs names flow logs: files, directories, or "-" for Stdin.
type Logs struct {
	Paths []string
	Stdin io.Reader
}

// Flows accounts for the logs. Each record has one fate, so the seven counts that follow Records add up to it.
type Flows struct {
	Records int
	// Used counts the first record of each needed connection, and Duplicate the others.
	Used, Duplicate int
	// Dropped did not get through. Undecided does not show which end is the client, or whether it got through.
	Dropped, Undecided int
	// Unresolved has an end that is not known, and Unreadable is not a record of any format.
	Unresolved, Unreadable int
	// Ignored is traffic that no policy decides, such as ICMP and a node's probes.
	Ignored int
	// Lost counts the events that Hubble says it lost. They are not among the Records.
	Lost int
	// First and Last are zero if no record has a time.
	First, Last time.Time
	// Unseen lists the workloads that no record shows, sorted.
	Unseen []End
	// Notes may hold users' text.
	Notes []string
}

// The causes of the gaps in flow logs.
const (
	gapFlowEnd = "these flows have an end that is no known workload, port of a Service or address, " +
		"so add its manifest, or allow the connection by hand"
	gapFlowDirection = "the flows between these do not show which is the client, so declare the server's containerPort"
)

// AddTo adds what the logs show to the evidence of each state of a cluster. It reads them once: one may be a pipe.
// Nothing can be added afterwards, since it lets go of the indexes.
func (logs Logs) AddTo(ctx context.Context, states ...*Found) error {
	defer func() {
		for _, found := range states {
			found.finder = nil
		}
	}()
	if len(logs.Paths) == 0 {
		return nil
	}
	var tallies []*tally
	for _, found := range states {
		tallies = append(tallies, newTally(found.finder))
	}
	summary, err := flowlog.Read(ctx, logs.Paths, logs.Stdin, func(r flowlog.Record) {
		for _, t := range tallies {
			t.add(r)
		}
	})
	if err != nil {
		return err
	}
	for i, t := range tallies {
		t.Records += summary.Unreadable
		t.Unreadable, t.Lost, t.Notes = summary.Unreadable, summary.Lost, slices.Clip(summary.Notes)
		t.orientUnmarked()
		t.resolve()
		t.listUnseen()
		t.addCaveats()
		*states[i] = *t.found(&t.Flows)
	}
	return nil
}

// resolve turns the links into needs and gaps, and gives their records a fate.
func (t *tally) resolve() {
	// One record may show a Service where another shows its pod, so the verdict waits until both have been followed.
	routes, outcomes := make([][]Need, len(t.order)), map[Key]outcome{}
	for i, link := range t.order {
		routes[i] = t.ends.follow(link)
		for _, n := range routes[i] {
			outcomes[n.Key()] |= t.links[link].outcome
			t.ends.seen[n.To.Workload] = true
		}
	}
	learnt := map[Key]sightings{}
	for i, link := range t.order {
		sum, before := t.links[link], len(learnt)
		passed := slices.DeleteFunc(slices.Clone(routes[i]), func(n Need) bool { return !outcomes[n.Key()].gotThrough() })
		switch records := sum.passed.records(); {
		case records == 0:
		case len(routes[i]) == 0 && sum.outcome.gotThrough():
			t.Unresolved += records
			t.report(gapFlowEnd, fmt.Sprintf("%s -> %s %s", link.client, link.server, link.port), link.client, link.server)
		case len(passed) == 0:
			t.Dropped += records
		default:
			for _, n := range passed {
				learnt[n.Key()] = learnt[n.Key()].plus(sum.passed...)
			}
			first := min(len(learnt)-before, 1)
			t.Used += first
			t.Duplicate += records - first
		}
	}
	for _, n := range slices.Concat(routes...) { // One that did not get through has no sighting.
		for _, s := range learnt[n.Key()] {
			t.need(n.From, n.To, n.Port, Evidence{"Flow", s.String()})
		}
	}
}

// report records a gap in the namespace of each end.
func (t *tally) report(cause, subject string, ends ...flowEnd) {
	for _, end := range ends {
		if end.namespace != "" {
			t.gap(end.namespace, cause, subject)
		}
	}
}

func (t *tally) listUnseen() {
	for _, w := range t.everyWorkload() {
		if !t.ends.seen[w] {
			t.Unseen = append(t.Unseen, w.End())
		}
	}
}

// addCaveats says what the logs that were read cannot show.
func (t *tally) addCaveats() {
	var all sightings
	var nodes []string
	for _, link := range t.order {
		sum := t.links[link]
		all = all.plus(sum.passed...)
		if link.client.role == flowlog.Node && !link.client.apiServer && len(sum.passed) > 0 && sum.outcome.gotThrough() {
			nodes = append(nodes, link.client.String())
		}
	}
	for _, s := range all {
		switch s.format {
		case flowlog.NetObserv:
			t.Notes = append(t.Notes, "NetObserv samples unless its sampling is 1, so a rare connection may be missing")
		case flowlog.GKE:
			t.Notes = append(t.Notes, "GKE logs only the connections of pods that a NetworkPolicy selects")
		}
	}
	if slices.Sort(nodes); len(nodes) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("some clients are nodes (%s), which stand for pods on the host network or "+
			"for clients behind NAT; such a client may come from another node next time", inventory.Some(slices.Compact(nodes))))
	}
}

// A sighting sums the records of one format.
type sighting struct {
	format  flowlog.Format
	records int
	last    time.Time
}

func (s sighting) String() string {
	text := fmt.Sprintf("%s, %d record", s.format, s.records)
	if s.records != 1 {
		text += "s"
	}
	if !s.last.IsZero() {
		text += ", last at " + s.last.UTC().Format(time.RFC3339)
	}
	return text
}

// sightings has one entry for each format, and is sorted.
type sightings []sighting

// plus may change the receiver, as append may.
func (all sightings) plus(more ...sighting) sightings {
	for _, s := range more {
		i, found := slices.BinarySearchFunc(all, s, func(a, b sighting) int { return cmp.Compare(a.format, b.format) })
		if !found {
			all = slices.Insert(all, i, sighting{format: s.format})
		}
		if all[i].records += s.records; s.last.After(all[i].last) {
			all[i].last = s.last
		}
	}
	return all
}

func (all sightings) records() (sum int) {
	for _, s := range all {
		sum += s.records
	}
	return sum
}
