package evidence

import (
	"context"
	"errors"
	"io"
	"time"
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

func (f *finder) readFlows(_ context.Context, logs Logs) (*Flows, error) {
	if len(logs.Paths) == 0 {
		return nil, nil
	}
	return nil, errors.ErrUnsupported
}
