package inspect

import (
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The kinds of End that only a NeededConnection has.
const (
	KindAnyone    = evidence.KindAnyone
	KindAPIServer = evidence.KindAPIServer
)

// NeededConnection is one that something shows to be used.
type NeededConnection struct {
	From End `json:"from"`
	To   End `json:"to"`
	// Port is the one at the pod.
	Port     reach.Port `json:"port"`
	Evidence []Evidence `json:"evidence"`
}

// Evidence is one reason to believe that a connection is used.
type Evidence struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// Flows accounts for the records of flow logs. The counts from Used to Ignored add up to Records.
type Flows struct {
	Records int `json:"records"`
	// Used counts the first record of each needed connection, and Duplicate the others.
	Used      int `json:"used"`
	Duplicate int `json:"duplicate"`
	// Dropped did not get through. Undecided does not show which end is the client, or whether it got through.
	Dropped   int `json:"dropped"`
	Undecided int `json:"undecided"`
	// Unresolved has an end that is not known, and Unreadable is not a record of any format.
	Unresolved int `json:"unresolved"`
	Unreadable int `json:"unreadable"`
	// Ignored is traffic that no policy decides, such as ICMP and a node's probes.
	Ignored int `json:"ignored"`
	// Lost counts the events that the log says it lacks. They are not among the Records.
	Lost int `json:"lost"`
	// First and Last are absent if no record has a time.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Unseen lists the workloads that no record shows.
	Unseen []End `json:"unseen"`
}

func newNeededConnection(n *evidence.Need) NeededConnection {
	return NeededConnection{
		From: End(n.From.End), To: End(n.To.End), Port: n.Port,
		Evidence: each(n.Evidence, func(e evidence.Evidence) Evidence { return Evidence(e) }),
	}
}

func newFlows(f *evidence.Flows) *Flows {
	if f == nil {
		return nil
	}
	return &Flows{
		Records: f.Records, Used: f.Used, Duplicate: f.Duplicate, Dropped: f.Dropped, Undecided: f.Undecided,
		Unresolved: f.Unresolved, Unreadable: f.Unreadable, Ignored: f.Ignored, Lost: f.Lost, First: f.First, Last: f.Last,
		Unseen: each(f.Unseen, func(e evidence.End) End { return End(e) }),
	}
}
