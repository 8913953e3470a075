package evidence

import (
	"cmp"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxUnmarked bounds the records that wait for another to show their direction.
const maxUnmarked = 1 << 14

// A tally sums records by link. A link has no client port and no pod's name, so there are few however long the log is.
type tally struct {
	Flows
	*finder
	ends  *flowEnds
	links map[link]*traffic
	// order has the links as they first appeared.
	order    []link
	unmarked []flow
}

func newTally(f *finder) *tally {
	return &tally{finder: f, ends: newFlowEnds(f), links: map[link]*traffic{}}
}

// A link is a client and the port that it called, which may still be a Service's.
type link struct {
	client, server flowEnd
	port           reach.Port
}

// traffic is what the records of a link show.
type traffic struct {
	outcome outcome
	// passed has the records that were not dropped themselves.
	passed sightings
}

// outcome is a set of things that happened to some packets.
type outcome uint8

const (
	dropped outcome = 1 << iota
	// arrived is past the destination's policy.
	arrived
	// reset is the server's answer when nothing listens, and exchanged is any packet but that and the client's first.
	reset
	exchanged
)

// gotThrough weighs the outcomes. A packet that left its source counts only if nothing speaks against it.
func (o outcome) gotThrough() bool {
	return (o&arrived != 0 || o&dropped == 0) && (o&exchanged != 0 || o&reset == 0)
}

// A flow is a record with its ends looked up, as the link that it is if it is a request, and if it is a reply.
type flow struct {
	request, reply link
	likely         flowlog.Direction
	verdict        flowlog.Verdict
	packet         flowlog.Packet
	sighting       sighting
}

func (t *tally) add(r flowlog.Record) {
	t.Records++
	if r.Time.After(t.Last) {
		t.Last = r.Time.UTC()
	}
	if !r.Time.IsZero() && (t.First.IsZero() || r.Time.Before(t.First)) {
		t.First = r.Time.UTC()
	}
	source, destination := t.ends.find(r.Source), t.ends.find(r.Destination)
	f := flow{
		request: link{source, destination, reach.Port{Number: int32(r.DestinationPort), Protocol: r.Protocol}},
		reply:   link{destination, source, reach.Port{Number: int32(r.SourcePort), Protocol: r.Protocol}},
		likely:  r.Likely, verdict: r.Verdict, packet: r.Packet, sighting: sighting{r.Format, 1, r.Time},
	}
	switch direction := cmp.Or(r.Direction, r.Packet.Direction()); {
	case r.Verdict == flowlog.NoVerdict:
		t.Undecided++
	case r.Protocol == "" || source.isHost() && destination.isHost() || source.isLocal() || destination.isLocal():
		t.ignore(f)
	case direction != flowlog.Unmarked:
		t.enter(f, direction)
	default:
		if t.unmarked = append(t.unmarked, f); len(t.unmarked) == maxUnmarked {
			t.orientUnmarked()
		}
	}
}

func (t *tally) ignore(f flow) {
	if f.verdict == flowlog.Dropped {
		t.Dropped++
	} else {
		t.Ignored++
	}
}

// orientUnmarked goes by the other records, then by the ports that the ends declare, and then by the format's guess.
func (t *tally) orientUnmarked() {
	known := func(k link) bool {
		sum := t.links[k.anonymous()]
		return sum != nil && len(sum.passed) > 0
	}
	declared := func(k link) bool { return k.server.declares(k.port) }
	for _, f := range t.unmarked {
		switch direction := cmp.Or(f.where(known), f.where(declared), f.likely); {
		case direction != flowlog.Unmarked:
			t.enter(f, direction)
		case f.verdict == flowlog.Dropped: // Policies drop requests, and let replies pass.
			t.enter(f, flowlog.Request)
		case f.request.fromOwnNode() || f.reply.fromOwnNode():
			t.Undecided++ // It is most likely a probe, which is not worth a gap.
		default:
			t.Undecided++
			a, b := f.request.anonymous().client, f.reply.anonymous().client
			t.report(gapFlowDirection, min(a.String(), b.String())+" and "+max(a.String(), b.String()), a, b)
		}
	}
	t.unmarked = t.unmarked[:0]
}

// where gives the direction in which the flow's link passes a test, if there is just one.
func (f flow) where(test func(link) bool) flowlog.Direction {
	switch request, reply := test(f.request), test(f.reply); {
	case request && !reply:
		return flowlog.Request
	case reply && !request:
		return flowlog.Reply
	}
	return flowlog.Unmarked
}

func (t *tally) enter(f flow, direction flowlog.Direction) {
	key := f.request
	if direction == flowlog.Reply {
		key = f.reply
	}
	if key.fromOwnNode() {
		t.ignore(f)
		return
	}
	key = key.anonymous()
	sum := t.links[key]
	if sum == nil {
		sum = &traffic{}
		t.links[key], t.order = sum, append(t.order, key)
	}
	if f.verdict == flowlog.Dropped {
		sum.outcome |= dropped
		t.Dropped++
		return
	}
	sum.passed = sum.passed.plus(f.sighting)
	if f.verdict == flowlog.Arrived || direction == flowlog.Reply {
		sum.outcome |= arrived
	}
	if f.packet == flowlog.Traffic || f.packet == flowlog.SYNACK {
		sum.outcome |= exchanged
	} else if f.packet == flowlog.RST && direction == flowlog.Reply {
		sum.outcome |= reset
	}
}

// fromOwnNode reports whether the client is the server's node, which every policy lets in. Cilium's DNS proxy asks on
// behalf of pods with any node's address, and the pods' own questions are in other records.
func (k link) fromOwnNode() bool {
	return k.client.role == flowlog.OwnNode || k.client.ip.IsLinkLocalUnicast() ||
		k.client.role == flowlog.Node && k.port.Number == 53
}

// anonymous makes one client of all those on the internet.
func (k link) anonymous() link {
	if k.client.isPublic() {
		k.client = flowEnd{role: flowlog.Internet, name: anyone().Name}
	}
	return k
}
