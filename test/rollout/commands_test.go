package rollout

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/test/harness"
)

// says is prints, for `hedgerow rollout`.
func (s *scene) says(code int, line string, phrases ...string) {
	s.Helper()
	s.prints(code, "rollout "+line, phrases...)
}

func answerTo[T any](s *scene, code int, line string) (answer T) {
	s.Helper()
	harness.Must(s, json.Unmarshal([]byte(s.hedgerow(code, strings.Fields("rollout "+line+" -o json")...)), &answer))
	return answer
}

func TestTheCommandsFollowARolloutAndPromoteIt(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}, {tenants: $middle, percent: 1, soak: 1h}]")
	s.says(0, "status", "In force: revision "+s.first, "Complete")
	s.says(1, "promote", "nothing to promote")

	candidate := s.edit(s.config(30))
	s.waitSoaking(1)
	s.says(1, "status", "Candidate: revision "+candidate, "1 "+s.canary+" manual current",
		"2 "+s.middle+"; 1% of all 1h waiting", "3 all others - waiting", "hedgerow rollout promote")
	if got := answerTo[inspect.RolloutStatus](s, 1, "status"); got.Rollout.State != inspect.RolloutManual ||
		got.Complete || got.Daemon.State != inspect.DaemonLeading {
		t.Errorf("the status of a manual stage is %+v", got)
	}
	s.says(0, "history", candidate, "Z candidate\n"+s.first, "Z in force")
	s.says(0, "promote", "promoted from stage 1", "manual passed", "1h current")
	s.waitSoaking(2)
	s.says(1, "status", "soaks until")

	got := answerTo[inspect.RequestResult](s, 0, "promote --all")
	if got.Outcome != inspect.RequestDone || !got.Status.Complete || got.Status.Rollout.Revision != candidate {
		t.Errorf("promote --all answers %+v", got)
	}
	s.waitPods(30, 30, 30)
}

func TestUndoGoesBackAndHistoryRestoresTheText(t *testing.T) {
	s := begin(t, "")
	typed := s.config(30, "# 100%\t\u202e  \r\n\n# no newline")
	good, wrong := s.edit(typed), s.edit(s.config(1))
	s.says(1, "undo "+wrong, "already in force")
	s.says(2, "undo 1", "no revision 1;", wrong+", "+good+", "+s.first)
	s.says(2, "history nothing", "no revision nothing;", wrong+", "+good+", "+s.first)

	s.says(0, "undo", "In force: revision "+good, "Undone: revision "+wrong, "until config.yaml next changes")
	s.waitPods(30, 30, 30)
	s.says(1, "status", "Undone: revision "+wrong)
	s.says(1, "promote", "nothing to promote", "hedgerow rollout undo "+wrong)
	s.says(0, "history", "Z undone\n"+good)
	if offers := s.hedgerow(0, "__complete", "rollout", "undo", good[:6]); !strings.HasPrefix(offers, good+"\n:") {
		t.Errorf("the shell is offered %q, want %s", offers, good)
	}
	printed := s.hedgerow(0, "rollout", "history", good[:6])
	inJSON := answerTo[inspect.Revision](s, 0, "history "+good).Text
	if diff := cmp.Diff([]string{typed, typed}, []string{printed, inJSON}); diff != "" {
		t.Errorf("the text is not as it was typed:\n%s", diff)
	}
	cluster.SetConfig(s, printed)
	s.waitSaved("ended the undo", func(got saved) bool { return got.Undo == nil })
	s.says(0, "status", "In force: revision "+good)

	cluster.SetConfig(s, "version: 1\nprofile: {}\n")
	s.says(1, "status", "Rejected", "profile")
	s.says(1, "undo", "is rejected", "hedgerow rollout undo "+s.first)
}

func TestAnUndoWaitsForALeaderAndTakesBackAnEditThatNoneHasSeen(t *testing.T) {
	s := begin(t, "")
	good, wrong := s.edit(s.config(30)), s.config(1)
	s.waitPods(30, 30, 30)
	s.restart(func() {
		cluster.SetConfig(s, wrong)
		s.says(1, "status", "has yet to see", "no replica holds the Lease")
		s.says(1, "undo --timeout 1ms", "the request stays", "Requested: undo (revision "+good)
	})
	if got := s.waitSaved("undone", func(got saved) bool { return got.Undo != nil }); got.Revision != good {
		t.Errorf("revision %s is in force, want %s", got.Revision, good)
	}
	s.settle()
	s.says(0, "history "+harness.Revision(wrong), wrong)
}

// inBackground starts a command, and waits until its request is stored. The function waits for what it prints.
func (s *scene) inBackground(line string) func(phrases ...string) {
	s.Helper()
	before, done := s.saved().Request, make(chan string, 1)
	go func() {
		result, err := cluster.Hedgerow(s.Context(), strings.Fields("rollout "+line+" --timeout 5m")...)
		done <- fmt.Sprintf("%s%sexit code %d, error %v", result.Stdout, result.Stderr, result.Code, err)
	}()
	s.waitSaved("been asked to "+line, func(got saved) bool { return got.Request != before })
	return func(phrases ...string) {
		s.Helper()
		harness.Must(s, mentions(<-done, phrases...))
	}
}

func TestARequestThatIsReplacedOrRefusedIsNotDone(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}]")
	candidate := s.edit(s.config(30))
	s.waitSoaking(1)
	var promotion func(...string)
	s.restart(func() {
		undo := s.inBackground("undo")
		promotion = s.inBackground("promote --all")
		undo("Not confirmed", "replaced", "exit code 1")
		cluster.SetConfig(s, s.config(40))
		s.says(1, "status", "has yet to see")
	})
	promotion("Not done", candidate+" is no longer being rolled out", "exit code 1")
}

func TestAPromotionThatEndsInAHaltIsNotDone(t *testing.T) {
	s := begin(t, "")
	const head = "rollout: {stages: [{tenants: $middle, soak: manual}, {tenants: $canary}]}\nversion: 1\n" +
		"connections: {never: {from: {tenant: $canary}, to: {tenant: $rest}}}\n"
	s.edit(s.fill(head + "tenants: {$rest: {network: {ingress: {namespace: $canary}}}}"))
	s.settle()
	s.edit(s.fill(head + "tenants: {$canary: {network: {egress: {namespace: $rest}}}}"))
	s.waitSoaking(1)
	s.says(1, "promote", "Not done", "Halted:", "stage 2 of 3 would open")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTwoPromotionsOfOneStagePassOnlyThat(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}, {tenants: $middle, soak: manual}]")
	s.edit(s.config(30))
	s.waitSoaking(1)
	// Someone else promotes between the command's read and its patch, which then meets a conflict.
	config, patches := rest.CopyConfig(cluster.Config), 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPatch {
				if patches++; patches == 1 {
					_, _ = cluster.Hedgerow(s.Context(), "rollout", "promote") // The stage shows whether it worked.
				}
			}
			return next.RoundTrip(r)
		})
	})
	late, err := inspect.NewCluster(config, harness.Namespace)
	harness.Must(t, err)
	got, err := late.Promote(harness.Context(t), false, 5*time.Minute)
	harness.Must(t, err)
	if patches < 2 || got.Outcome != inspect.RequestRefused || got.Status.Rollout.Stage != 2 {
		t.Errorf("after %d patches the answer is %+v", patches, got)
	}
}

func TestAGarbledCandidateLeavesHistoryAndUndoUsable(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}]")
	candidate := s.edit(s.config(30))
	s.waitSoaking(1)
	var undo func(...string)
	s.restart(func() {
		cluster.SetConfig(s, "version: 0")
		cluster.MustKubectl(s, "-n", harness.Namespace, "delete", "configmap", "hedgerow-revision-"+candidate)
		// It is whole and in its place, but has another revision's text.
		cluster.MustKubectlInput(s, strings.ReplaceAll(cluster.MustKubectl(s, "-n", harness.Namespace, "get", "-o", "yaml",
			"configmap", "hedgerow-revision-"+s.first), s.first, candidate), "create", "--validate=false", "-f", "-")
		lost := candidate + " has been deleted or garbled"
		s.says(1, "status", "Lost:", lost)
		s.says(0, "history", lost, "in force")
		s.says(2, "history "+candidate, lost)
		s.says(2, "undo "+candidate, lost)
		s.says(1, "promote", lost)
		undo = s.inBackground("undo")
	})
	undo(s.first+" was put in force", "exit code 0")
	s.waitPods(20, 20, 20)
}

// account makes a ServiceAccount with a role, and gives the flag by which a command acts as it. The binding is
// "rolebinding" for one in the daemon's namespace, or "clusterrolebinding".
func (s *scene) account(name, binding, role string) string {
	s.Helper()
	name += "-" + s.rest
	cluster.MustKubectl(s, "-n", harness.Namespace, "create", "serviceaccount", name)
	if role != "" {
		cluster.MustKubectl(s, "-n", harness.Namespace, "create", binding, name, role,
			"--serviceaccount", harness.Namespace+":"+name)
	}
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(s), harness.Namespace, name)
	harness.Must(s, err)
	cluster.Eventually(s, func() (err error) {
		if role != "" {
			_, err = cluster.Kubectl(s.Context(), "--kubeconfig", kubeconfig, "-n", harness.Namespace, "get", "configmaps")
		}
		return err
	})
	return " --kubeconfig " + kubeconfig
}

func TestTheCommandsNeedRightsOnlyInTheDaemonsNamespace(t *testing.T) {
	const (
		list  = `{apiGroups: [""], resources: [configmaps], verbs: [list]}`
		patch = `{apiGroups: [""], resources: [configmaps], resourceNames: [hedgerow-state], verbs: [patch]}`
	)
	s := begin(t, "stages: [{tenants: $canary, soak: manual}, {tenants: $middle, soak: manual}]")
	cluster.MustKubectl(s, "apply", "--validate=false", "-f", cluster.Root+"/manifests/guard/roles.yaml")
	cluster.MustKubectlInput(s, "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: on-call}, "+
		"rules: ["+list+", "+patch+"]}", "-n", harness.Namespace, "apply", "--validate=false", "-f", "-")

	s.says(2, "status"+s.account("nobody", "", ""), "Role in "+harness.Namespace, list)
	viewer := s.account("viewer", "clusterrolebinding", "--clusterrole=hedgerow-viewer")
	s.says(0, "status"+viewer)
	s.says(0, "history"+viewer, s.first)
	for i, as := range []string{
		s.account("on-call", "rolebinding", "--role=on-call"),
		s.account("admin", "clusterrolebinding", "--clusterrole=hedgerow-platform-admin"),
	} {
		candidate := s.edit(s.config(30 + i))
		s.waitSoaking(1)
		s.says(2, "promote"+viewer, patch)
		s.says(2, "undo"+viewer, patch)
		s.says(1, "status"+as, candidate)
		s.says(0, "history "+candidate+as, s.config(30+i))
		s.says(0, "promote"+as, "stage 2 of 3")
		s.says(0, "undo"+as, "Undone: revision "+candidate)
	}
}
