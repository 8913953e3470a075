package budget

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 1000) }

// drawClaims gives a budget of a few units or of very many, and claims that are within it or far past it.
func drawClaims(t *rapid.T) (int64, []Claim) {
	budget := rapid.Int64Range(0, property.OneOf[int64](t, 12, 1000, 1<<50)).Draw(t, "budget")
	most := budget/property.OneOf[int64](t, 1, 3, 10) + 1
	amount := func(t *rapid.T) int64 { return property.OneOf(t, 0, rapid.Int64Range(0, most).Draw(t, "amount")) }
	seldom := func(t *rapid.T) bool { return property.OneOf(t, false, false, false, true) }
	return budget, property.UpTo(t, 8, func(t *rapid.T) Claim {
		c := Claim{
			Grant: amount(t), Used: amount(t), Need: amount(t), Want: amount(t), Cap: property.OneOf(t, unlimited, amount(t)),
			Pinned: seldom(t), Unsettled: seldom(t), Eager: seldom(t), Joining: seldom(t), Busy: seldom(t),
		}
		c.Held = max(c.Grant, c.Used, amount(t))
		return c
	})
}

func TestAGrantIsRaisedOnlyOutOfWhatNobodyHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, claims := drawClaims(t)
		grants, _ := Split(budget, claims, rapid.Bool().Draw(t, "calm"))
		held, used, raised := int64(0), int64(0), false
		for i, c := range claims {
			held, used, raised = held+max(c.Held, grants[i]), used+c.Used, raised || grants[i] > c.Grant
		}
		if raised && held > budget {
			t.Fatalf("%v raises a grant, and %d of %d are then held", grants, held, budget)
		}
		for i, c := range claims {
			switch grant := grants[i]; {
			case c.Pinned && grant != c.Grant, !c.Pinned && grant > c.Cap, grant < 0:
				t.Fatalf("%+v gets %d", c, grant)
			case used <= budget && grant < min(c.Used, c.Cap, c.Grant):
				t.Fatalf("%+v is lowered below its use, to %d, in a tenant that is within its budget", c, grant)
			}
		}
	})
}

// settle lets each quota follow its grant until no grant changes, and gives the number of rounds that changed one.
func settle(t interface{ Fatalf(string, ...any) }, budget int64, claims []Claim) (rounds int, short []bool) {
	for ; rounds < 10; rounds++ {
		for i, c := range claims {
			if !c.Pinned {
				claims[i].Held = max(c.Grant, c.Used)
			}
		}
		grants, short := Split(budget, claims, true)
		if slices.EqualFunc(claims, grants, func(c Claim, grant int64) bool { return c.Grant == grant }) {
			return rounds, short
		}
		for i := range claims {
			claims[i].Grant = grants[i]
		}
	}
	t.Fatalf("the grants keep changing: %+v", claims)
	return rounds, nil
}

func TestASplitComesToRestWithAllOfTheBudgetHandedOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, claims := drawClaims(t)
		for i := range claims {
			claims[i].Pinned, claims[i].Unsettled, claims[i].Busy = false, false, false
		}
		rounds, short := settle(t, budget, claims)
		granted := sum(claims, func(c Claim) int64 { return c.Grant })
		if granted > budget || rounds > 4 {
			t.Fatalf("after %d rounds %d of %d are granted: %+v", rounds, granted, budget, claims)
		}
		left := spare(budget, claims)
		if left < 0 {
			return
		}
		needed := sum(claims, func(c Claim) int64 { return c.Need })
		for i, c := range claims {
			if short[i] || needed <= left && c.Grant < min(c.Used+c.Need, c.Cap) {
				t.Fatalf("claim %d is left short: %+v", i, claims)
			}
		}
		held := sum(claims, func(c Claim) int64 { return c.Held })
		if held < budget && slices.ContainsFunc(claims, func(c Claim) bool { return c.Grant < c.Cap }) {
			t.Fatalf("only %d of %d are handed out: %+v", held, budget, claims)
		}
	})
}

func TestSplit(t *testing.T) {
	idle := func(n int, grant int64) []Claim { return slices.Repeat([]Claim{{Grant: grant}}, n) }
	for name, tc := range map[string]struct {
		claims []Claim
		want   []int64
	}{
		"evenly":                   {idle(4, 0), []int64{25, 25, 25, 25}},
		"room is even, not grants": {[]Claim{{Used: 40}, {}}, []int64{70, 30}},
		"up to a cap":              {[]Claim{{Cap: 10}, {}}, []int64{10, 90}},
		"a small change is left":   {[]Claim{{Grant: 50, Used: 20}, {Grant: 50}}, []int64{50, 50}},
		"a newcomer has few donors": {
			append(idle(10, 10), Claim{Joining: true}), []int64{10, 7, 7, 7, 10, 10, 10, 10, 10, 10, 9},
		},
		"a refusal gets all the room": {
			[]Claim{{Grant: 50, Used: 50, Need: 1, Eager: true}, {Grant: 50, Used: 5, Busy: true}}, []int64{95, 5},
		},
		"growth waits for a busy donor": {
			[]Claim{{Grant: 50, Used: 50, Want: 40}, {Grant: 50, Used: 5, Busy: true}}, []int64{50, 50},
		},
		"over the budget": {
			[]Claim{{Grant: 200, Used: 150}, {Grant: 200, Used: 50}, {Grant: 200}}, []int64{75, 25, 0},
		},
		"a large newcomer takes no room from those who run": {
			[]Claim{{Grant: 100, Used: 30}, {Used: 500, Joining: true}}, []int64{30, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []int64
			for i, c := range tc.claims {
				if c.Cap == 0 {
					tc.claims[i].Cap = unlimited
				}
			}
			settle(t, 100, tc.claims)
			for _, c := range tc.claims {
				got = append(got, c.Grant)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}
