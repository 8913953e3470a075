package plan

import (
	"k8s.io/apimachinery/pkg/types"
)

// Verdicts remembers, from sync to sync, how others' policies in one namespace compare with hedgerow's, so that each is
// compared again only when it or they have changed. Only the planner looks inside, but for Due and Allowance.
type Verdicts struct {
	// Due means that the writes are done, so that the plan is to say what others' policies open.
	Due bool
	// Allowance is how much work may still be begun in this sync. What is left over makes the plan Unjudged.
	Allowance int

	// Baseline is a digest of the policies that the verdicts are against.
	Baseline [32]byte
	ByPolicy map[Version]Verdict
}

// Version names an object as it was at one time.
type Version struct {
	UID             types.UID
	ResourceVersion string
}

// Verdict is what one policy opens, in words. Each part is empty where it opens nothing.
type Verdict struct {
	Walls string
	// Fences is by the fence's name.
	Fences map[string]string
	// Unsettled means that the policy is past a limit, and may open more than is said.
	Unsettled bool
	// Cost is the work that it took.
	Cost int
}
