package namespace

import (
	"sync"

	"hedgerow.dev/hedgerow/queue"
)

// backlog admits namespaces to the queue one at a time, for the work of which a tenant can cause any amount. On all
// workers at once that work would fill the API server, and other tenants' walls would wait there instead.
type backlog struct {
	queue *queue.Queue

	mu sync.Mutex
	// line holds the namespaces that wait, in order, and waiting the same as a set.
	line    []string
	waiting map[string]bool
	// admitted is the namespace whose turn it is, or "".
	admitted string
}

// add puts a namespace in line, unless it is there.
func (b *backlog) add(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.waiting[name] {
		b.line, b.waiting[name] = append(b.line, name), true
	}
	if b.admitted == "" {
		b.admitNext()
	}
}

// place reports whether it is a namespace's turn, and whether it waits for one.
func (b *backlog) place(name string) (admitted, waiting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.admitted == name, b.waiting[name]
}

// done ends the present turn.
func (b *backlog) done() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.admitted = ""; len(b.line) > 0 {
		b.admitNext()
	}
}

func (b *backlog) admitNext() {
	b.admitted, b.line = b.line[0], b.line[1:]
	delete(b.waiting, b.admitted)
	b.queue.Add(b.admitted, queue.Report)
}
