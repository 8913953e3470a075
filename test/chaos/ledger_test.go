package chaos

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/labels"
)

// serialKey is the label in which a namespace with no tenant shows which config it has. The others show it in their
// quota of secrets.
const serialKey = "example.com/serial"

// manual is the soak that only a promotion ends.
const manual time.Duration = -1

// layout is a rollout section, and what it means. That is spelt out, so that the judge shares no logic with the daemon.
type layout struct {
	section string
	// stages leaves out those of the last stage, and soaks that stage.
	stages map[string]int
	soaks  []time.Duration
	undoes bool
}

// layouts rests on the hash, which puts bolt at 7 percent, acme at 57 and core at 65.
func layouts() []layout {
	return []layout{
		{"{stages: [{tenants: [acme], soak: 1s}, {percent: 50, soak: manual}], onFailure: halt}",
			map[string]int{"acme": 1, "bolt": 2}, []time.Duration{time.Second, manual}, false},
		{"{stages: [{tenants: [core], soak: 0s}, {percent: 10, soak: 500ms}], onFailure: undo}",
			map[string]int{"core": 1, "bolt": 2}, []time.Duration{0, time.Second / 2}, true},
		{"{stages: [{percent: 60, soak: manual}], onFailure: undo}",
			map[string]int{"acme": 1, "bolt": 1}, []time.Duration{manual}, true},
		{section: "{}"},
	}
}

func (l layout) last() int { return len(l.soaks) + 1 }

// steady gives the tenant of each namespace that nothing disturbs, so that it has no excuse for lagging behind.
func steady() map[string]string {
	return map[string]string{"home-acme": "acme", "home-bolt": "bolt", "home-core": "core", "home-alone": ""}
}

// edition is a config that the test has written. Each has a higher serial than the one before.
type edition struct {
	serial int
	layout
	acmesBudget int64
}

// saved is a version of hedgerow-state.
type saved struct {
	inForce string
	rollout struct {
		Revision, Waiting, Failure string
		Stage                      int
		Since, Converged           time.Time
	}
	undo    struct{ Cause string }
	history []struct{ Revision string }
	request struct {
		ID, Verb, Revision, Refusal string
		Answered                    bool
	}
}

func parseSaved(obj *unstructured.Unstructured) (s saved, err error) {
	stored := typed[corev1.ConfigMap](obj)
	s.inForce = stored.Data["revision"]
	text := func(value string) []byte { return []byte(cmp.Or(value, "null")) }
	return s, errors.Join(
		json.Unmarshal(text(stored.Data["rollout"]), &s.rollout), json.Unmarshal(text(stored.Data["undo"]), &s.undo),
		json.Unmarshal(text(stored.Data["history"]), &s.history),
		json.Unmarshal(text(stored.Annotations[labels.Request]), &s.request))
}

// accepted gives the revision that was accepted last.
func (s saved) accepted() string {
	if len(s.history) == 0 {
		return ""
	}
	return s.history[0].Revision
}

// position is the part of a state that decides which namespace follows which revision.
type position struct {
	inForce, candidate string
	stage              int
}

func (s saved) position() position { return position{s.inForce, s.rollout.Revision, s.rollout.Stage} }

// ledger follows the saved state, and judges its steps and the config that each write was made from.
type ledger struct {
	editions map[string]edition // by revision
	now      saved
	// promoted means that the present stage has been.
	promoted bool
	// past holds each position since the last rest. floor is, by namespace or tenant's ledger, the earliest that a write
	// may still follow.
	past  []position
	floor map[string]int
	// has holds the serial that each namespace was last given.
	has map[string]int
	// mistyped holds the namespaces whose profile label has been the typo since the last rest.
	mistyped map[string]bool
	// archived holds the names of the archive's ConfigMaps.
	archived map[string]bool
	// seen counts the steps, by kind.
	seen map[string]int
}

func newLedger() *ledger {
	return &ledger{
		editions: map[string]edition{}, past: []position{{}}, archived: map[string]bool{},
		floor: map[string]int{}, has: map[string]int{}, mistyped: map[string]bool{}, seen: map[string]int{},
	}
}

func (l *ledger) describe(p position) string {
	if p.candidate == "" {
		return fmt.Sprintf("config %d everywhere", l.editions[p.inForce].serial)
	}
	return fmt.Sprintf("config %d with %d at stage %d", l.editions[p.inForce].serial, l.editions[p.candidate].serial,
		p.stage)
}

// edition gives the one that has a serial.
func (l *ledger) edition(serial int) edition {
	for _, e := range l.editions {
		if e.serial == serial {
			return e
		}
	}
	return edition{}
}

// followed gives the config that a tenant follows.
func (l *ledger) followed(p position, tenant string) edition {
	inForce := l.editions[p.inForce]
	if cmp.Or(inForce.stages[tenant], inForce.last()) <= p.stage {
		return l.editions[p.candidate]
	}
	return inForce
}

// judge takes in a write that is not the test's own, and says what is wrong with it.
func (l *ledger) judge(before *unstructured.Unstructured, w write) error {
	switch {
	case w.resource == configMaps && isArchived(w.name):
		if l.archived[w.name] = true; w.deleted {
			delete(l.archived, w.name)
		}
	case w.deleted:
	case w.key == stateKey():
		after, err := parseSaved(w.object)
		if err != nil {
			return err
		}
		return l.save(after)
	case w.resource == quotas && before == nil && secretsOf(w.object) == 0:
		return l.recreate(typed[corev1.ResourceQuota](w.object))
	// A mistyped profile freezes a quota, but its labels still follow the tenant.
	case w.resource == quotas && (before == nil || secretsOf(before) != secretsOf(w.object)):
		return l.give(w.namespace, w.object.GetLabels()[labels.Tenant], secretsOf(w.object), before == nil)
	case w.resource == namespaces && w.object.GetLabels()[serialKey] != before.GetLabels()[serialKey]:
		serial, _ := strconv.Atoi(w.object.GetLabels()[serialKey]) // No config has the serial 0.
		return l.give(w.name, "", serial, false)
	}
	return nil
}

// recreate judges a new quota that shows no config. One that is deleted under a mistyped profile comes back with the
// budget's keys alone, and past maxNamespaces with no pods.
func (l *ledger) recreate(quota *corev1.ResourceQuota) error {
	for name, amount := range quota.Spec.Hard {
		if name != corev1.ResourceRequestsCPU && (name != corev1.ResourcePods || !amount.IsZero()) {
			return fmt.Errorf("it has %s, and not the rest of a profile's quota", name)
		}
	}
	return unless(l.mistyped[quota.Namespace], "it has nothing from the profile, which has not been mistyped")
}

func secretsOf(quota *unstructured.Unstructured) int {
	secrets := typed[corev1.ResourceQuota](quota).Spec.Hard[corev1.ResourceSecrets]
	return int(secrets.Value())
}

// give judges a write from a config. It may have been planned some steps ago, and nothing bounds how many. But a
// namespace has one sync at a time, so it follows the steps in their order. Only a former leader's create can come out
// of turn, since it has no precondition.
func (l *ledger) give(namespace, tenant string, serial int, created bool) error {
	l.has[namespace] = serial
	fits := func(p position) bool { return l.followed(p, tenant).serial == serial }
	if !l.follow(namespace, fits) && (!created || !slices.ContainsFunc(l.past, fits)) {
		return fmt.Errorf("it gives config %d to the tenant %q, which had no claim to it from %s to %s",
			serial, tenant, l.describe(l.past[l.floor[namespace]]), l.describe(l.now.position()))
	}
	return nil
}

// follow moves a floor up to the first position that fits, and reports whether one does.
func (l *ledger) follow(name string, fits func(position) bool) bool {
	i := slices.IndexFunc(l.past[l.floor[name]:], fits)
	l.floor[name] += max(i, 0)
	return i >= 0
}

// save judges a step of the state.
func (l *ledger) save(after saved) error {
	from, to := l.now.position(), after.position()
	kind, err := l.step(after)
	if err != nil {
		return fmt.Errorf("it goes from %s to %s: %w", l.describe(from), l.describe(to), err)
	}
	if kind != "" {
		l.seen[kind]++
	}
	if from != to {
		l.past, l.promoted = append(l.past, to), false
	}
	l.now = after
	return nil
}

// The kinds of step that a run must show.
const (
	stagePassed = "stage passed"
	passedAlone = "passed with no promotion"
	rolledOut   = "rolled out"
	promote     = "promote"
	promoteAll  = "promote-all"
	undo        = "undo"
)

// step names the kind of step from l.now to after, if it is one, and says why it is not allowed.
func (l *ledger) step(after saved) (string, error) {
	before := l.now
	from, to, rules := before.position(), after.position(), l.editions[before.inForce]
	asked := ""
	if after.request != before.request && after.request.Answered && after.request.Refusal == "" {
		asked = after.request.Verb
	}
	if asked == promote {
		l.seen[promote]++
		l.promoted = true
	}
	switch edit := after.accepted(); {
	case edit != before.accepted() && l.editions[edit].serial <= l.editions[before.accepted()].serial:
		return "", errors.New("an earlier config is accepted again")
	case asked == undo:
		return undo, unless(to == position{inForce: after.request.Revision}, "that is not what the undo asked for")
	case asked == promoteAll: // The edit may be accepted in the same write.
		return promoteAll, unless(to == position{inForce: edit} && edit == after.request.Revision,
			"that is not what promote --all asked for")
	case edit != before.accepted() && rules.soaks == nil:
		return "applied at once", unless(to == position{inForce: edit}, "with no stages, an edit applies at once")
	case edit != before.accepted():
		return "begun", unless(to == position{from.inForce, edit, min(to.stage, 1)}, "an edit begins at the first stage")
	case to == from:
		return l.stay(after)
	case from.candidate != "" && to == position{inForce: from.inForce}:
		if after.undo.Cause == "" && !l.archived[revisionPrefix+from.candidate] {
			return "candidate lost", nil
		}
		return "undone by the brake", unless(rules.undoes && after.undo.Cause != "", "nobody asked for an undo")
	case from.stage < rules.last() && to == position{from.inForce, from.candidate, from.stage + 1}:
		if from.stage == 0 {
			return "", nil
		}
		return stagePassed, l.pass(rules.soaks[from.stage-1], after.rollout.Since)
	case from.stage == rules.last() && to == position{inForce: from.candidate}:
		return rolledOut, l.pass(0, time.Time{})
	}
	return "", errors.New("that is not the next stage")
}

// stay judges a step within a stage.
func (l *ledger) stay(after saved) (string, error) {
	switch before := l.now.rollout; {
	case before.Failure == "" && after.rollout.Failure != "":
		l.promoted = false // Its sender had not seen the failure.
		return "halted", unless(!l.editions[after.inForce].undoes, "it halts, where it should undo")
	case before.Converged.IsZero() && !after.rollout.Converged.IsZero():
		return "soaking", l.lagging(false)
	}
	return "", nil
}

// pass says why the present stage may not end at a time, which is the daemon's own word.
func (l *ledger) pass(soak time.Duration, at time.Time) error {
	switch stage := l.now.rollout; {
	case l.promoted:
		return nil
	case stage.Failure != "" || soak == manual:
		return errors.New("nobody promoted the stage")
	case soak > 0 && (stage.Converged.IsZero() || at.Sub(stage.Converged) < soak):
		return errors.New("the stage has not soaked")
	}
	l.seen[passedAlone]++
	return l.lagging(false)
}

// lagging names a steady namespace that lacks the config which it follows. It looks at all, or at the candidate's.
func (l *ledger) lagging(all bool) error {
	at := l.now.position()
	for _, ns := range slices.Sorted(maps.Keys(steady())) {
		due := l.followed(at, steady()[ns]).serial
		if l.has[ns] != due && (all || due == l.editions[at.candidate].serial) {
			return fmt.Errorf("%s has config %d under %s", ns, l.has[ns], l.describe(at))
		}
	}
	return nil
}

// forget is for a cluster at rest, where no write is on its way.
func (l *ledger) forget() {
	l.past = l.past[len(l.past)-1:]
	clear(l.floor)
	clear(l.mistyped)
}

func unless(allowed bool, objection string) error {
	if allowed {
		return nil
	}
	return errors.New(objection)
}

func TestLedgerTakesABareQuotaOnlyUnderAMistypedProfile(t *testing.T) {
	l := newLedger()
	l.mistyped["home-0"] = true
	for _, tc := range []struct{ namespace, hard, want string }{
		{"home-0", `requests.cpu: "1", pods: "0"`, "<nil>"},
		{"home-0", `requests.cpu: "1", pods: "20"`, "it has pods"},
		{"home-1", `requests.cpu: "1"`, "not been mistyped"},
	} {
		obj := object(t, fmt.Sprintf(`{metadata: {namespace: %s}, spec: {hard: {%s}}}`, tc.namespace, tc.hard))
		if err := l.judge(nil, write{key: keyOf(quotas, obj), object: obj}); !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("{%s} in %s: got %v, want %q", tc.hard, tc.namespace, err, tc.want)
		}
	}
}
