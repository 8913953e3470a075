package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	teamIs          = "hedgerow.dev/team="
	teamSpace       = "hedgerow.dev/space=team"
	userSpace       = "hedgerow.dev/space=user"
	kubeflowProfile = "app.kubernetes.io/part-of=kubeflow-profile"

	// namelessVariable is a spec that has the right types, and that only the CRD rejects.
	namelessVariable = "env: [{value: x}]"
)

func podDefaults() crd {
	return crd{group: "kubeflow.org", version: "v1alpha1", kind: "PodDefault", plural: "poddefaults"}
}

// newTeam creates a team space, whose name is also the team's.
func newTeam(t *testing.T) string {
	t.Helper()
	needCRD(t, podDefaults())
	team := unique("team")
	return createNamespace(t, team, teamIs+team, teamSpace)
}

func newUserSpace(t *testing.T, team string) string {
	t.Helper()
	return newNamespace(t, teamIs+team, userSpace, kubeflowProfile)
}

// putSetting creates a pod setting or replaces its data. Further labels, each key=value, count only for a new one.
func putSetting(t *testing.T, namespace, name, desc, spec string, labels ...string) {
	t.Helper()
	data := map[string]string{"desc": desc}
	if spec != "" {
		data["spec"] = spec
	}
	configMaps := cluster.Client.CoreV1().ConfigMaps(namespace)
	setting, err := configMaps.Get(harness.Context(t), name, metav1.GetOptions{})
	if err == nil {
		setting.Data = data
		_, err = configMaps.Update(harness.Context(t), setting, metav1.UpdateOptions{})
	} else {
		metadata := metav1.ObjectMeta{Name: name, Labels: labelSet(append(labels, "hedgerow.dev/pod-setting=true"))}
		_, err = configMaps.Create(harness.Context(t), &corev1.ConfigMap{ObjectMeta: metadata, Data: data},
			metav1.CreateOptions{})
	}
	harness.Must(t, err)
}

func deleteSetting(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Must(t, cluster.Client.CoreV1().ConfigMaps(namespace).Delete(harness.Context(t), name, metav1.DeleteOptions{}))
}

// descs maps the names of PodDefaults to their desc.
type descs map[string]string

// waitPodDefaults waits until each namespace has just these PodDefaults.
func waitPodDefaults(t *testing.T, want descs, namespaces ...string) {
	t.Helper()
	for _, namespace := range namespaces {
		cluster.Eventually(t, func() error {
			list, err := podDefaults().in(namespace).List(harness.Context(t), metav1.ListOptions{})
			harness.Must(t, err)
			got := descs{}
			for _, item := range list.Items {
				got[item.GetName()], _, _ = unstructured.NestedString(item.Object, "spec", "desc")
			}
			return same(want, got)
		})
	}
}

// waitSpec waits until a PodDefault's whole spec is this formatted YAML.
func waitSpec(t *testing.T, namespace, name, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	want := *decode[any](t, format, args...)
	return podDefaults().wait(t, namespace, name, func(got *unstructured.Unstructured) error {
		return same(want, got.Object["spec"])
	})
}

func waitSettingEvent(t *testing.T, namespace, name, reason string, phrases ...string) {
	t.Helper()
	about := waitEvent(t, namespace, reason, phrases...).InvolvedObject
	harness.Must(t, same("ConfigMap "+name, about.Kind+" "+about.Name))
}

func TestPodSettingIsCreatedEditedAndDeleted(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	first := newUserSpace(t, team)
	putSetting(t, team, "gpu", "one", "")
	copied := waitSpec(t, first, "gpu", `{desc: one, selector: {matchLabels: {setting.hedgerow.dev/gpu: "true"}}}`)
	harness.Must(t, hasLabels(copied, "app.kubernetes.io/managed-by=hedgerow", "hedgerow.dev/feature=team", teamIs+team))
	waitSettingEvent(t, team, "gpu", "Propagated")
	later := newUserSpace(t, team)
	waitPodDefaults(t, descs{"gpu": "one"}, later)
	waitPodDefaults(t, descs{}, team)
	waitConverged(t, team, first, later)

	putSetting(t, team, "gpu", "two", `{selector: {matchLabels: {gpu: any}}, args: ["${team}/${namespace}", "${HOME}"]}`)
	for _, ns := range []string{first, later} {
		waitSpec(t, ns, "gpu", `{desc: two, selector: {matchLabels: {gpu: any}}, args: [%s/%s, "${HOME}"]}`, team, ns)
	}

	podDefaults().patch(t, first, "gpu", `spec: {desc: tampered}`)
	podDefaults().delete(t, later, "gpu")
	waitPodDefaults(t, descs{"gpu": "two"}, first, later)

	deleteSetting(t, team, "gpu")
	waitPodDefaults(t, descs{}, first, later)
}

func TestPlaceholdersAreFilledIntoValuesAndNotIntoYAML(t *testing.T) {
	t.Parallel()
	needCRD(t, podDefaults())
	// As YAML, this name would be a number.
	const team = "007"
	home, user := newNamespace(t, teamIs+team, teamSpace), newUserSpace(t, team)
	putSetting(t, home, "id", "d", "selector: {}\nargs:\n  - ${team}\n")
	waitSpec(t, user, "id", `{desc: d, selector: {}, args: ["007"]}`)
}

func TestPausedSettingKeepsItsCopies(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "gpu", "one", "")
	waitPodDefaults(t, descs{"gpu": "one"}, user)

	cluster.MustKubectl(t, "annotate", "configmap", "gpu", "-n", team, "hedgerow.dev/paused=true")
	putSetting(t, team, "gpu", "two", "")
	// Settings are watched in order, so the copy of this one shows that the edit has been seen.
	putSetting(t, team, "marker", "m", "")
	waitPodDefaults(t, descs{"gpu": "one", "marker": "m"}, user)
	later := newUserSpace(t, team)
	waitReady(t, later)
	waitPodDefaults(t, descs{"marker": "m"}, later)

	cluster.MustKubectl(t, "annotate", "configmap", "gpu", "-n", team, "hedgerow.dev/paused-")
	waitPodDefaults(t, descs{"gpu": "two", "marker": "m"}, user, later)
}

func TestUserSpaceChangesTeamAndLeaves(t *testing.T) {
	t.Parallel()
	before, after := newTeam(t), newTeam(t)
	user := newUserSpace(t, before)
	for _, name := range []string{"old", "both", "refused"} {
		putSetting(t, before, name, "before", "")
	}
	putSetting(t, after, "both", "after", "")
	putSetting(t, after, "refused", "after", namelessVariable)
	waitPodDefaults(t, descs{"old": "before", "both": "before", "refused": "before"}, user)

	label(t, user, teamIs+after)
	waitPodDefaults(t, descs{"both": "after"}, user)
	waitWarning(t, after, "InvalidPodSetting", "refused")
	waitWarning(t, user, "InvalidPodSetting", "refused")
	cli(t, "status "+user, 1, "InvalidPodSetting", "spec.env[0].name")

	label(t, user, "hedgerow.dev/team-", "hedgerow.dev/space-")
	waitPodDefaults(t, descs{}, user)
	waitNoCondition(t, user, readyCondition, warningCondition)
}

func TestMistypedSpaceKeepsCopiesAndALeavingTeamSpaceTakesThem(t *testing.T) {
	serial(t)
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "gpu", "one", "")
	waitPodDefaults(t, descs{"gpu": "one"}, user)

	for _, ns := range []string{team, user} {
		space := getNamespace(t, ns).Labels["hedgerow.dev/space"]
		label(t, ns, "hedgerow.dev/space=mistyped")
		waitReason(t, ns, "InvalidLabel")
		settle(t)
		waitPodDefaults(t, descs{"gpu": "one"}, user)
		label(t, ns, "hedgerow.dev/space="+space)
		waitReady(t, ns)
	}

	label(t, team, "hedgerow.dev/team-", "hedgerow.dev/space-")
	waitPodDefaults(t, descs{}, user)
	waitWarning(t, team, "MissingTeam", "gpu")
}

func TestTwoTeamSpacesOfferOneName(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	// The rival comes first by name, so that the copy cannot stay by luck.
	rival, user := newNamespace(t, teamIs+team, teamSpace), newUserSpace(t, team)
	putSetting(t, team, "gpu", "first", "")
	waitPodDefaults(t, descs{"gpu": "first"}, user)
	before := owned(t, user)

	putSetting(t, rival, "gpu", "second", "")
	waitReason(t, user, "NameConflict", "gpu", team, rival)
	waitWarning(t, rival, "NameConflict", team)
	harness.Must(t, same(before, owned(t, user)))
	later := newUserSpace(t, team)
	waitReason(t, later, "NameConflict")
	waitPodDefaults(t, descs{}, later)

	deleteSetting(t, team, "gpu")
	waitPodDefaults(t, descs{"gpu": "second"}, user, later)
	waitReady(t, user, later)
	waitNoCondition(t, rival, warningCondition)
}

func TestUsersOwnPodDefaultIsLeftAlone(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newUserSpace(t, team)
	theirs := podDefaults().create(t, user, "gpu", `spec: {desc: mine, selector: {}}`)
	podDefaults().create(t, user, "other", `spec: {desc: mine, selector: {}}`)
	putSetting(t, team, "gpu", "ours", "")
	waitReason(t, user, "NameConflict", "PodDefault gpu")
	now, err := podDefaults().get(t, user, "gpu")
	harness.Must(t, err)
	harness.Must(t, same(theirs, now))

	podDefaults().delete(t, user, "gpu")
	waitPodDefaults(t, descs{"gpu": "ours", "other": "mine"}, user)
	waitReady(t, user)
	label(t, user, "hedgerow.dev/team-", "hedgerow.dev/space-")
	waitPodDefaults(t, descs{"other": "mine"}, user)
}

func TestSettingCannotReachAnotherTeam(t *testing.T) {
	t.Parallel()
	ours, theirs := newTeam(t), newTeam(t)
	user, victim, plain := newUserSpace(t, ours), newUserSpace(t, theirs), newNamespace(t)
	for _, ns := range []string{plain, user} {
		putSetting(t, ns, "stray", "d", "", teamIs+theirs, teamSpace)
		waitSettingEvent(t, ns, "stray", "MissingTeam")
		waitWarning(t, ns, "MissingTeam", "stray")
	}
	putSetting(t, ours, "claim", "d", "", teamIs+theirs, teamSpace)
	putSetting(t, theirs, "marker", "m", "")
	waitPodDefaults(t, descs{"claim": "d"}, user)
	waitPodDefaults(t, descs{"marker": "m"}, victim)

	deleteSetting(t, plain, "stray")
	waitNoCondition(t, plain, readyCondition, warningCondition)
}

func TestSelectorThatTheNotebookFormCannotOfferIsAWarning(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "gpu", "for all", "selector: {}")
	waitWarning(t, team, "SelectorUnsupported", "gpu")
	waitPodDefaults(t, descs{"gpu": "for all"}, user)

	putSetting(t, team, "gpu", "by choice", `selector: {matchLabels: {gpu: "true"}}`)
	waitNoCondition(t, team, warningCondition)
}

func TestInvalidSettingKeepsItsCopies(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "gpu", "good", "")
	waitPodDefaults(t, descs{"gpu": "good"}, user)
	before := owned(t, user)

	for _, bad := range []struct{ spec, cause string }{
		{"env:\n  - name: A\n value: b", "yaml: line"},
		{"envs: []", `"envs"`},
		{namelessVariable, "spec.env[0].name"},
		// A field of today's pods that the CRD predates, and would drop.
		{"sidecars: [{name: a, restartPolicyRules: [{action: Restart}]}]", "restartPolicyRules"},
	} {
		putSetting(t, team, "gpu", "bad", bad.spec)
		waitWarning(t, team, "InvalidPodSetting", "gpu", bad.cause)
		cluster.Eventually(t, func() error {
			for _, event := range eventsIn(t, team, "InvalidPodSetting") {
				if event.InvolvedObject.Name == "gpu" && strings.Contains(event.Message, bad.cause) {
					return nil
				}
			}
			return fmt.Errorf("no Event on the ConfigMap mentions %s", bad.cause)
		})
		harness.Must(t, same(before, owned(t, user)))
	}

	putSetting(t, team, "gpu", "mended", "")
	waitPodDefaults(t, descs{"gpu": "mended"}, user)
	waitNoCondition(t, team, warningCondition)
	waitNoCondition(t, user, warningCondition)
}

func TestSettingWhoseNameCannotBeALabelKey(t *testing.T) {
	t.Parallel()
	team, name := newTeam(t), strings.Repeat("n", 64)
	user := newUserSpace(t, team)
	putSetting(t, team, name, "d", "")
	putSetting(t, team, "sound", "d", "")
	waitWarning(t, team, "InvalidPodSetting", name, "label key")
	waitPodDefaults(t, descs{"sound": "d"}, user)

	putSetting(t, team, name, "d", "selector: {matchLabels: {short: name}}")
	waitPodDefaults(t, descs{"sound": "d", name: "d"}, user)
}

func TestSettingThatIsInvalidInOneUserSpaceOnly(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	long := createNamespace(t, unique(strings.Repeat("n", 55)), teamIs+team, userSpace, kubeflowProfile)
	short := newUserSpace(t, team)
	putSetting(t, team, "gpu", "d", `selector: {matchLabels: {owner: "space-of-${namespace}"}}`)
	waitWarning(t, long, "InvalidPodSetting", "gpu", "63")
	waitPodDefaults(t, descs{"gpu": "d"}, short)
	waitPodDefaults(t, descs{}, long)
}

func TestUserSpaceWithoutKubeflowsLabelIsWarned(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newNamespace(t, teamIs+team, userSpace)
	putSetting(t, team, "gpu", "d", "")
	waitWarning(t, user, "PodDefaultsIgnored", kubeflowProfile)
	waitPodDefaults(t, descs{"gpu": "d"}, user)
	label(t, user, kubeflowProfile)
	waitNoCondition(t, user, warningCondition)
}

func TestUserSpaceThatIsOwedASettingNeedsTheCRD(t *testing.T) {
	removeCRD(t, podDefaults())
	team := unique("team")
	home, user := newNamespace(t, teamIs+team, teamSpace), newUserSpace(t, team)
	waitReady(t, home, user)
	putSetting(t, home, "gpu", "d", "")
	waitReason(t, user, "APIMissing", "poddefaults.kubeflow.org")

	needCRD(t, podDefaults())
	waitPodDefaults(t, descs{"gpu": "d"}, user)
	waitReady(t, user)
}

func TestTeamChangesWhileTheDaemonIsDown(t *testing.T) {
	serial(t)
	before, after := newTeam(t), newTeam(t)
	mover, stayer := newUserSpace(t, before), newUserSpace(t, before)
	putSetting(t, before, "kept", "one", "")
	putSetting(t, before, "deleted", "one", "")
	waitPodDefaults(t, descs{"kept": "one", "deleted": "one"}, mover, stayer)

	stopDaemon(t)
	deleteSetting(t, before, "deleted")
	putSetting(t, before, "kept", "two", "")
	putSetting(t, after, "new", "one", "")
	label(t, mover, teamIs+after)
	startDaemon(t)
	waitPodDefaults(t, descs{"new": "one"}, mover)
	waitPodDefaults(t, descs{"kept": "two"}, stayer)
}

func TestTeamsExample(t *testing.T) {
	needCRD(t, podDefaults())
	users := []string{"vision-training", "vision-labelling"}
	applyExample(t, "teams", append(users, "vision")...)
	for _, user := range users {
		waitSpec(t, user, "tracking", `
desc: Log runs to the team's tracking server
selector: {matchLabels: {setting.hedgerow.dev/tracking: "true"}}
env: [{name: EXPERIMENT, value: vision/%s}]`, user)
		waitReady(t, user)
		waitNoCondition(t, user, warningCondition)
	}
}
