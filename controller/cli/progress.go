package cli

import (
	"sync"
	"sync/atomic"
	"time"
)

// slowAfter is how long a command may work without a word.
const slowAfter = 2 * time.Second

// progress says now and then what a command is doing. Quick work passes in silence.
type progress struct {
	doing   atomic.Pointer[string]
	done    chan struct{}
	speaker sync.WaitGroup
}

func startProgress(out *printer, doing string, interval time.Duration) *progress {
	p := &progress{done: make(chan struct{})}
	p.set(doing)
	p.speaker.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-p.done:
				return
			case <-ticker.C:
				out.line(plain(*p.doing.Load() + "..."))
			}
		}
	})
	return p
}

func (p *progress) set(doing string) { p.doing.Store(&doing) }

// stop returns once nothing more will be printed.
func (p *progress) stop() {
	close(p.done)
	p.speaker.Wait()
}
