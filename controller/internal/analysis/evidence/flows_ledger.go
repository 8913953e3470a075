package evidence

import (
	"cmp"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxUnmarked bounds the records that wait for another to show their direction.
const maxUnmarked = 1 << 14

// A ledger sums records by link. A link has no client port and no pod's name, so there are few however long the log is.
type ledger struct {
	Flows
	*finder
	ends  *flowEnds
	links map[link]*traffic
	// order has the links as they first appeared.
	order    []link
	unmarked []flow
}

func newLedger(f *finder) *ledger {
	return &ledger{finder: f, ends: newFlowEnds(f), links: map[link]*traffic{}}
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

func (l *ledger) add(r flowlog.Record) {
	l.Records++
	if r.Time.After(l.Last) {
		l.Last = r.Time.UTC()
	}
	if !r.Time.IsZero() && (l.First.IsZero() || r.Time.Before(l.First)) {
		l.First = r.Time.UTC()
	}
	source, destination := l.ends.find(r.Source), l.ends.find(r.Destination)
	f := flow{
		request: link{source, destination, reach.Port{Number: int32(r.DestinationPort), Protocol: r.Protocol}},
		reply:   link{destination, source, reach.Port{Number: int32(r.SourcePort), Protocol: r.Protocol}},
		likely:  r.Likely, verdict: r.Verdict, packet: r.Packet, sighting: sighting{r.Format, 1, r.Time},
	}
	switch direction := cmp.Or(r.Direction, r.Packet.Direction()); {
	case r.Verdict == flowlog.NoVerdict:
		l.Undecided++
	case r.Protocol == "" || source.isHost() && destination.isHost() || source.isLocal() || destination.isLocal():
		l.ignore(f)
	case direction != flowlog.Unmarked:
		l.enter(f, direction)
	default:
		if l.unmarked = append(l.unmarked, f); len(l.unmarked) == maxUnmarked {
			l.orientUnmarked()
		}
	}
}

func (l *ledger) ignore(f flow) {
	if f.verdict == flowlog.Dropped {
		l.Dropped++
	} else {
		l.Ignored++
	}
}

// orientUnmarked goes by the other records, then by the ports that the ends declare, and then by the format's guess.
func (l *ledger) orientUnmarked() {
	known := func(k link) bool {
		t := l.links[k.anonymous()]
		return t != nil && len(t.passed) > 0
	}
	declared := func(k link) bool { return k.server.declares(k.port) }
	for _, f := range l.unmarked {
		switch direction := cmp.Or(f.where(known), f.where(declared), f.likely); {
		case direction != flowlog.Unmarked:
			l.enter(f, direction)
		case f.verdict == flowlog.Dropped: // Policies drop requests, and let replies pass.
			l.enter(f, flowlog.Request)
		case f.request.fromOwnNode() || f.reply.fromOwnNode():
			l.Undecided++ // It is most likely a probe, which is not worth a gap.
		default:
			l.Undecided++
			a, b := f.request.anonymous().client, f.reply.anonymous().client
			l.report(gapFlowDirection, min(a.String(), b.String())+" and "+max(a.String(), b.String()), a, b)
		}
	}
	l.unmarked = l.unmarked[:0]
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

func (l *ledger) enter(f flow, direction flowlog.Direction) {
	key := f.request
	if direction == flowlog.Reply {
		key = f.reply
	}
	if key.fromOwnNode() {
		l.ignore(f)
		return
	}
	key = key.anonymous()
	t := l.links[key]
	if t == nil {
		t = &traffic{}
		l.links[key], l.order = t, append(l.order, key)
	}
	if f.verdict == flowlog.Dropped {
		t.outcome |= dropped
		l.Dropped++
		return
	}
	t.passed = t.passed.plus(f.sighting)
	if f.verdict == flowlog.Arrived || direction == flowlog.Reply {
		t.outcome |= arrived
	}
	if f.packet == flowlog.Traffic || f.packet == flowlog.SYNACK {
		t.outcome |= exchanged
	} else if f.packet == flowlog.RST && direction == flowlog.Reply {
		t.outcome |= reset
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
