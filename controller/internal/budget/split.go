package budget

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Claim is how one namespace stands in one resource, in config.Units.
type Claim struct {
	// Grant is what it has been given, and Cap the most that its profile allows.
	Grant, Cap int64
	// Held is the most that it may be able to use, whichever writes are on their way. It is at least Grant and Used.
	Held, Used int64
	// Need is the room that a refused pod lacked. Want is the room that it will need if it grows as it has.
	Need, Want int64

	// Pinned means that its quota cannot be changed now. Unsettled means that Used is not known yet, or that the last
	// grant has yet to be written, so that lowering it would free nothing for a while.
	Pinned, Unsettled bool
	// Eager means that it has just been refused a pod, and Joining that nobody gets in until it has its share.
	Eager, Joining bool
	// Busy means that its use has just changed.
	Busy bool
}

// share is a claim, and what it should come to.
type share struct {
	Claim
	// floor is its use as far as that can be granted, and least adds its need. target adds its part of what is spare.
	floor, least, target int64
	next                 int64
}

// short reports whether a share is far enough below its target to be worth taking room from others.
func (s *share) short() bool {
	return s.next < s.least || s.next < s.target && (s.Eager || 2*(s.next-s.floor) < s.target-s.floor)
}

func (s *share) pressing() bool { return s.Need > 0 || s.Joining }

// Split gives each claim's next grant, and reports which of them still wait for room. It raises a grant only out of
// what nobody holds, so what it takes from one claim can go to another only in a later call, once Held has followed.
// calm is false while namespaces keep joining. Room is then moved only for a refused pod, or each join would move it.
func Split(budget int64, claims []Claim, calm bool) (grants []int64, short []bool) {
	shares := make([]*share, len(claims))
	for i, c := range claims {
		shares[i] = &share{Claim: c, floor: c.Grant, least: c.Grant, target: c.Grant, next: c.Grant}
	}
	movable := slices.DeleteFunc(slices.Clone(shares), func(s *share) bool { return s.Pinned })
	left := spare(budget, claims)
	if left < 0 {
		ration(budget, shares, movable)
	} else {
		aim(left, movable)
	}
	// unpromised is what nobody will hold once every quota has followed its grant.
	unpromised := func() int64 { return budget - sum(shares, (*share).promised) }
	overdrawn := unpromised() < 0
	for _, s := range movable {
		if s.next = min(s.next, s.Cap); overdrawn && !s.Unsettled {
			s.next = min(s.next, s.target)
		}
	}
	takeRoom(movable, unpromised(), calm)
	giveRoom(movable, budget-sum(shares, func(s *share) int64 { return s.Held }), unpromised(), calm)
	for _, s := range shares {
		grants, short = append(grants, s.next), append(short, s.short())
	}
	return grants, short
}

func (s *share) promised() int64 {
	if s.Pinned {
		return s.Held
	}
	return max(s.next, s.Used)
}

// spare gives the part of a budget that is neither in use nor out of reach.
func spare(budget int64, claims []Claim) int64 {
	return budget - sum(claims, func(c Claim) int64 { return (&share{Claim: c}).promised() })
}

// ration sets the targets where nothing is spare: nobody has room. If use is above the budget, the targets are below
// use, in proportion. That evicts nothing.
func ration(budget int64, all, movable []*share) {
	for _, s := range movable {
		s.target = min(s.Used, s.Cap, s.Grant)
	}
	excess := sum(all, func(s *share) int64 { return s.target }) - budget
	total := sum(movable, func(s *share) int64 { return s.target })
	overused := sum(all, func(s *share) int64 { return s.Used }) > budget
	for _, s := range movable {
		if overused && excess > 0 && total > 0 {
			cut := min(s.target, excess, int64(math.Ceil(float64(s.target)/float64(total)*float64(excess))))
			total, excess, s.target = total-s.target, excess-cut, s.target-cut
		}
		s.floor, s.least = s.target, s.target
	}
}

// aim sets the targets. What is spare goes first to refused pods, then to namespaces that join, then all of it to those
// that were just refused, then to those that grow, and the rest evenly to everyone.
func aim(spare int64, shares []*share) {
	for _, s := range shares {
		s.floor = min(s.Used, s.Cap)
		s.least = min(s.floor+min(s.Need, spare), s.Cap)
		s.target, spare = s.least, spare-(s.least-s.floor)
	}
	even := spare / int64(max(len(shares), 1))
	onlyIf := func(condition bool, room int64) int64 {
		if condition {
			return room
		}
		return 0
	}
	spare = level(spare, shares, func(s *share) int64 { return onlyIf(s.Joining, even) })
	spare = level(spare, shares, func(s *share) int64 { return onlyIf(s.Eager, s.Cap) })
	spare = level(spare, shares, func(s *share) int64 { return s.Want })
	level(spare, shares, func(s *share) int64 { return s.Cap })
}

// level raises the targets until they have equal room, each up to its most, and returns what is then still spare.
func level(spare int64, shares []*share, most func(*share) int64) int64 {
	at := func(s *share, room int64) int64 { return max(s.target, min(s.floor+min(room, most(s)), s.Cap)) }
	highest := spare + sum(shares, func(s *share) int64 { return s.target - s.floor })
	room := int64(sort.Search(int(highest), func(room int) bool {
		return sum(shares, func(s *share) int64 { return at(s, int64(room)+1) - s.target }) > spare
	}))
	for _, s := range shares {
		s.target, spare = at(s, room), spare-(at(s, room)-s.target)
	}
	// The units that do not divide stay with those who have them, or they would be passed round for ever.
	richestFirst := func(a, b *share) int { return cmp.Compare(b.Grant-b.floor, a.Grant-a.floor) }
	for _, s := range slices.SortedStableFunc(slices.Values(shares), richestFirst) {
		if spare > 0 && at(s, room+1) > s.target {
			s.target, spare = s.target+1, spare-1
		}
	}
	return spare
}

// takeRoom lowers as few grants as it can, until the short shares can be raised to their targets. A donor goes down to
// three quarters of its even room, which is not short.
func takeRoom(shares []*share, unpromised int64, calm bool) {
	lacking, pressing := -unpromised, false
	for _, s := range shares {
		if s.short() && (calm || s.Need > 0) {
			lacking, pressing = lacking+max(0, s.target-s.promised()), pressing || s.pressing()
		}
	}
	surplus := func(s *share) int64 {
		switch {
		case s.Unsettled || s.Busy && !pressing:
			return 0
		case s.Eager:
			return max(0, s.next-s.target)
		}
		return max(0, s.next-s.target+(s.target-s.least)/4)
	}
	largestFirst := func(a, b *share) int { return cmp.Compare(surplus(b), surplus(a)) }
	for _, s := range slices.SortedStableFunc(slices.Values(shares), largestFirst) {
		cut := max(0, min(lacking, surplus(s)))
		s.next, lacking = s.next-cut, lacking-cut
	}
}

// giveRoom raises grants out of free: first those with a refused pod, then the other short ones, then the rest.
func giveRoom(shares []*share, free, unpromised int64, calm bool) {
	raise := func(chosen func(*share) bool) (served bool) {
		served = true
		for _, s := range shares {
			if free < 0 || s.next >= s.target || s.next < s.Grant || !chosen(s) {
				continue
			}
			// While more is about to be free, one write then is better than two, unless a pod waits for the first.
			next := min(s.target, s.Held+free)
			if next == s.target || unpromised <= free || s.Need > 0 && s.next < s.least && s.least <= next {
				free, unpromised = free-max(0, next-s.Held), unpromised-max(0, next-s.promised())
				s.next, s.Held = next, max(next, s.Held)
			}
			served = served && !s.short()
		}
		return served
	}
	if raise(func(s *share) bool { return s.Need > 0 && s.short() }) && raise((*share).short) && calm {
		raise(func(*share) bool { return true })
	}
}

// sum stops at an amount that is far above every budget, where it would otherwise overflow.
func sum[T any](items []T, amount func(T) int64) (total int64) {
	for _, item := range items {
		total = min(total+amount(item), math.MaxInt64/4)
	}
	return total
}
