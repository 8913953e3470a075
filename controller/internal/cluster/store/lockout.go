package store

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// lockoutAfter is how long refusals must go on. An API server that is starting refuses until it has read its roles.
const lockoutAfter = 5 * time.Second

// lockout tells a right that was taken away from a passing refusal. It goes by the times of the refusals and not by the
// clock, since after an outage the informer can take a minute to ask again.
type lockout struct {
	// since is when the present run of refusals began.
	since time.Time
	// err is set from when they have gone on for long enough, until a watch is granted.
	err error
}

func (l *lockout) note(err error, now time.Time) {
	switch {
	case err == nil:
		*l = lockout{}
	case !apierrors.IsForbidden(err):
		l.since = time.Time{}
	case l.since.IsZero():
		l.since = now
	case now.Sub(l.since) >= lockoutAfter:
		l.err = err
	}
}
