package plan

import (
	"crypto/sha256"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The work that judging may take, in the units of reach.Baseline.Compare. An ordinary policy takes a few hundred.
const (
	policyBudget    = 500_000
	namespaceBudget = 5_000_000
	// SyncAllowance is a few milliseconds of it, after which a sync begins no further policy.
	SyncAllowance = 50_000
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

// judge compares others' policies with those that should exist, in order of name and within the budgets. The verdicts
// do not depend on how the work was spread over syncs, so the daemon and the commands agree.
type judge struct {
	*planner
	own      []*networkingv1.NetworkPolicy
	baseline *reach.Baseline // made when it is first needed
	memory   *Verdicts
	earlier  map[Version]Verdict
	spent    int
}

func (p *planner) newJudge() *judge {
	j := &judge{planner: p, own: p.policies(), memory: p.verdicts}
	if j.memory == nil {
		j.memory = &Verdicts{Allowance: 2 * namespaceBudget}
		// The daemon would have only stubs.
		if resource.NetworkPolicy.Crowded(p.in.Here(resource.NetworkPolicy)) {
			j.spent = namespaceBudget
		}
	} else if digest := digestOf(j.own); digest == j.memory.Baseline {
		j.earlier = j.memory.ByPolicy
	} else {
		j.memory.Baseline = digest
	}
	j.memory.ByPolicy = map[Version]Verdict{}
	return j
}

func digestOf(policies []*networkingv1.NetworkPolicy) (digest [sha256.Size]byte) {
	hash := sha256.New()
	for _, policy := range policies {
		spec, _ := policy.Spec.Marshal() // It cannot fail.
		hash.Write([]byte(policy.Name + "\x00"))
		hash.Write(spec)
	}
	hash.Sum(digest[:0])
	return digest
}

func (j *judge) verdict(foreign *networkingv1.NetworkPolicy) Verdict {
	if resource.IsStub(foreign) || j.spent >= namespaceBudget {
		return Verdict{Unsettled: true}
	}
	version := Version{UID: foreign.UID, ResourceVersion: foreign.ResourceVersion}
	verdict, known := j.earlier[version]
	if !known {
		if j.memory.Allowance <= 0 {
			j.Unjudged = true
			return Verdict{Unsettled: true}
		}
		verdict = j.compare(foreign)
		j.memory.Allowance -= verdict.Cost
	}
	j.memory.ByPolicy[version] = verdict
	j.spent += verdict.Cost
	return verdict
}

func (j *judge) compare(foreign *networkingv1.NetworkPolicy) Verdict {
	if resource.NetworkPolicy.Oversized(foreign) {
		return Verdict{Unsettled: true}
	}
	if j.baseline == nil {
		j.baseline = reach.NewBaseline(slices.Concat(j.own, j.neighbours()))
	}
	verdict, budget := Verdict{Fences: map[string]string{}}, policyBudget
	excess := func(phrases []string, pods metav1.LabelSelector, direction networkingv1.PolicyType) []string {
		for opening := range j.baseline.Compare(foreign, pods, direction, &budget) {
			if verdict.Unsettled = verdict.Unsettled || opening.Unproven; opening.Unproven || len(phrases) > mostOpenings {
				break
			}
			if phrase := opening.String(); !slices.Contains(phrases, phrase) {
				phrases = append(phrases, phrase)
			}
		}
		return phrases
	}
	for _, fence := range j.fences {
		verdict.Fences[fence.Name] = describe(excess(nil, model.Selecting(fence.Pods), model.Ingress))
	}
	var phrases []string
	for _, wall := range j.own {
		if direction, isWall := j.primary().Walls[wall.Name]; isWall {
			phrases = excess(phrases, wall.Spec.PodSelector, direction)
		}
	}
	verdict.Walls, verdict.Cost = describe(phrases), policyBudget-max(budget, 0)
	return verdict
}

// neighbours gives what the walls leave to the namespace's own policies, so that using it widens nothing.
func (j *judge) neighbours() (left []*networkingv1.NetworkPolicy) {
	inside := []model.Peer{model.OwnNamespace()}
	for _, wall := range j.own {
		if direction, isWall := j.primary().Walls[wall.Name]; isWall && j.primary().Network.Apart {
			policy := netpol.Policy{
				Direction: direction, Pods: wall.Spec.PodSelector,
				Ingress: []model.IngressRule{{From: inside}}, Egress: []model.EgressRule{{To: inside}},
			}.Render()
			policy.Namespace = wall.Namespace
			left = append(left, policy)
		}
	}
	return left
}

// mostOpenings is how many of a policy's openings are told.
const mostOpenings = 3

func describe(phrases []string) string {
	if len(phrases) > mostOpenings {
		phrases = append(phrases[:mostOpenings:mostOpenings], "and more")
	}
	return strings.Join(phrases, ", ")
}
