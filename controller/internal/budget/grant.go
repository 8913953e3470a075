package budget

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func (m *member) grants(key corev1.ResourceName) bool {
	_, granted := m.Grant[key]
	return granted
}

// written reports whether the quota has the grant, so that no write of an earlier one can succeed any more.
func (m *member) written() bool { return m.quota != nil && Has(m.quota.Spec.Hard, m.Grant) }

// settled reports whether the API server enforces the grant, if there is one.
func (m *member) settled() bool {
	return m.Grant == nil || m.written() && Has(m.quota.Status.Hard, m.Grant)
}

// share sets each member's grant, and gives the keys of which more than the budget is in use.
func (p *planner) share() (over []corev1.ResourceName) {
	budget := p.limits.Budget
	grants := make([]corev1.ResourceList, len(p.members))
	for i, m := range p.members {
		if p.passed(m.RevokedAt, settleTime) {
			m.Revoked, m.RevokedAt = nil, time.Time{}
		}
		if m.Place != Served || !m.limited || budget == nil || m.untouchable && m.Grant == nil {
			m.Joining = false
			continue
		}
		if grants[i] = (corev1.ResourceList{}); m.Grant == nil {
			m.Joining, m.Joined = true, p.now
		}
	}
	claims := map[corev1.ResourceName][]Claim{}
	for key := range budget {
		for i, m := range p.members {
			claims[key] = append(claims[key], p.claim(m, key, grants[i] != nil))
		}
	}
	p.addNeeds(claims)

	waits, lastJoin := make([]bool, len(p.members)), p.lastJoin()
	calm := p.calm(lastJoin)
	for _, key := range Keys(budget) {
		next, short := Split(units(budget, key), claims[key], calm)
		for i := range p.members {
			if waits[i] = waits[i] || short[i] || claims[key][i].Pinned; grants[i] != nil {
				grants[i][key] = config.Amount(key, next[i], budget[key])
			}
		}
		if sum(claims[key], func(c Claim) int64 { return c.Used }) > units(budget, key) {
			over = append(over, key)
		}
	}
	for i, m := range p.members {
		m.grant(grants[i], p.now)
		// Once room has had the time to move, a namespace gets in with what it has.
		m.Joining = m.Joining && waits[i] && !p.passed(lastJoin, joinSpell+settleTime) &&
			!p.passed(m.Joined, longestJoin+settleTime)
	}
	return over
}

func (p *planner) lastJoin() (last time.Time) {
	for _, m := range p.members {
		if m.Joined.After(last) {
			last = m.Joined
		}
	}
	return last
}

// calm reports whether room may move: namespaces have stopped joining, only one lot has, or one has waited too long.
func (p *planner) calm(last time.Time) bool {
	justBefore := func(m *member) bool { return m.Joined.Before(last) && last.Sub(m.Joined) < joinSpell }
	overdue := func(m *member) bool { return m.Joining && p.passed(m.Joined, longestJoin) }
	return !slices.ContainsFunc(p.members, justBefore) ||
		p.passed(last, joinPause) && p.passed(p.recent.Joined, burstPause) ||
		p.passed(last, joinSpell) || slices.ContainsFunc(p.members, overdue)
}

// claim says how a member stands in one resource. One that is to have no grant only holds what it has.
func (p *planner) claim(m *member, key corev1.ResourceName, granted bool) Claim {
	c := Claim{Grant: units(m.Grant, key), Cap: limitOf(m.caps, key), Joining: m.Joining, Unsettled: true}
	a := m.activity
	if quota := m.quota; quota != nil {
		if limit := limitOf(quota.Spec.Hard, key); limit != unlimited {
			// A namespace that runs under the tenant's quota already goes on with it, until its use is known.
			if c.Held = limit; !m.grants(key) {
				c.Grant = limit
			}
		}
		// API: a key that nothing counts, such as that of a kind which is not served, never comes into status.used.
		_, counted := quota.Status.Hard[key]
		c.Used, c.Unsettled = units(quota.Status.Used, key), !counted || !m.written()
		if trough, known := a.trough[key]; known && p.now.Sub(a.grew) <= growingFor {
			c.Want = 2 * max(0, c.Used-trough)
		}
		// Use that may have been erased counts until the next recount. The least change of the quota brings that about:
		// it is lowered by one, or if it has no room, raised to that use.
		enforced, since := units(quota.Status.Hard, key), p.now.Sub(a.erasedAt)
		if a.erased[key] > c.Used && since <= recountPeriod {
			if since > busyFor && enforced > c.Used {
				c.Cap = min(c.Cap, enforced-1)
			}
			c.Used = a.erased[key]
		}
		c.Held = max(c.Held, c.Used, enforced)
	} else if granted && m.Grant != nil && Failed(m.namespace) && a.Idle(p.now) && p.passed(m.Joined, abandonAfter) {
		c.Cap = 0
	}
	c.Held, c.Busy = max(c.Held, c.Grant, units(m.Revoked, key)), p.now.Sub(a.changed) < busyFor
	c.Pinned = !granted || m.untouchable || m.quota != nil && m.grants(key) && !m.settled() && !m.heldUp() &&
		p.passed(m.Changed, settleTime)
	return c
}

// heldUp reports whether the quota differs from the grant only because its pods have come to use more.
func (m *member) heldUp() bool {
	return Has(m.quota.Status.Hard, resource.Pick(m.quota.Spec.Hard, m.grants)) &&
		Has(m.quota.Spec.Hard, Hard(m.Grant, m.quota, m.caps, nil))
}

// addNeeds adds each refused pod that fits the budget and its namespace's cap, the most recently refused first.
func (p *planner) addNeeds(claims map[corev1.ResourceName][]Claim) {
	type request struct {
		refusal
		member int
	}
	var requests []request
	for i, m := range p.members {
		for _, r := range m.activity.holding(p.now) {
			requests = append(requests, request{r, i})
		}
	}
	slices.SortStableFunc(requests, func(a, b request) int { return b.heard.Compare(a.heard) })
	left := amounts{}
	for key, all := range claims {
		left[key] = spare(units(p.limits.Budget, key), all)
	}
	for _, r := range requests {
		if slices.ContainsFunc(slices.Collect(maps.Keys(r.lacks)), func(key corev1.ResourceName) bool {
			if claims[key] == nil {
				return true // The profile's own quota refused it.
			}
			c := claims[key][r.member]
			return c.Pinned || r.lacks[key] > min(left[key], c.Cap-c.Used-c.Need)
		}) {
			continue
		}
		for key, all := range claims {
			all[r.member].Need, left[key] = all[r.member].Need+r.lacks[key], left[key]-r.lacks[key]
			all[r.member].Eager = all[r.member].Eager || r.eager(p.now)
		}
	}
}

// grant replaces the member's grant. The old one still counts for a while, if its write could come after the new one's.
func (m *member) grant(next corev1.ResourceList, now time.Time) {
	if resource.SameQuantities(m.Grant, next) {
		return
	}
	if m.Grant != nil && (next == nil || !m.written() && Exceeds(m.Grant, next)) {
		revoked := maps.Clone(m.Grant)
		for key, amount := range m.Revoked {
			if units(m.Revoked, key) > units(revoked, key) {
				revoked[key] = amount
			}
		}
		m.Revoked, m.RevokedAt = revoked, now
	}
	m.Grant, m.Changed = next, now
}
