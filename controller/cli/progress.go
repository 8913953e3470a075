package cli

import (
	"sync/atomic"
	"time"
)

// progressDelay is how long a command may work before it says what it is doing.
const progressDelay = 2 * time.Second

// startProgress prints the latest activity at each interval, so quick work prints nothing. stop returns once nothing
// more will be printed.
func startProgress(out *printer, activity string, interval time.Duration) (set func(activity string), stop func()) {
	var latest atomic.Value
	latest.Store(activity)
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				out.linef("%s...", latest.Load())
			}
		}
	}()
	return func(activity string) { latest.Store(activity) }, func() { done <- struct{}{} }
}
