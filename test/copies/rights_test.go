package copies

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestTheRuleForOneSecretReachesNoOther(t *testing.T) {
	t.Parallel()
	s := newScene(t, "narrow")
	s.serve(first)
	s.create(secrets, source, "other", "{}")
	// The audit log goes by who has logged in, and so leaves these requests out of the daemon's.
	account := rest.CopyConfig(cluster.Config)
	account.Impersonate.UserName = harness.DaemonUser
	client, err := dynamic.NewForConfig(account)
	harness.Must(t, err)
	all := client.Resource(secrets.resource())
	in, ctx := all.Namespace(s.fill(source)), t.Context()
	other, fresh := metav1.ListOptions{FieldSelector: "metadata.name=other"}, s.object(secrets, "fresh", "{}")

	if own, err := all.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + s.name}); err != nil ||
		len(own.Items) != 2 {
		t.Fatalf("the list by name does not give the source and its copy: %v", err)
	}
	refusal := func(_ any, err error) error { return err }
	for request, err := range map[string]error{
		"list all":       refusal(all.List(ctx, metav1.ListOptions{})),
		"watch all":      refusal(all.Watch(ctx, metav1.ListOptions{})),
		"list another":   refusal(all.List(ctx, other)),
		"watch another":  refusal(all.Watch(ctx, other)),
		"get another":    refusal(in.Get(ctx, "other", metav1.GetOptions{})),
		"post another":   refusal(in.Create(ctx, fresh, metav1.CreateOptions{})),
		"apply another":  refusal(in.Apply(ctx, "fresh", fresh, metav1.ApplyOptions{FieldManager: "test"})),
		"delete another": in.Delete(ctx, "other", metav1.DeleteOptions{}),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s: got %v, want a refusal", request, err)
		}
	}
}

// grantWhatIsAskedFor adds the rule that a namespace's Ready gives.
func (s *scene) grantWhatIsAskedFor(namespace string) {
	s.Helper()
	message := cluster.Condition(s, s.fill(namespace), labels.ConditionReady).Message
	s.grantRules(regexp.MustCompile(`\{apiGroups: .*?\}`).FindString(message))
}

func TestTheShippedRoleAloneGivesTheRuleToAdd(t *testing.T) {
	t.Parallel()
	s := newScene(t, "shipped")
	s.putSecret(source, "one")
	s.copies(secretEntry)
	s.join(first)
	s.waitReady(first, "WriteFailed", secrets.rule(), "manifests/components/copies")
	s.wantWallsAndNoAccess(first)

	s.grantWhatIsAskedFor(first)
	s.waitReady(first, "Reconciled")
	s.waitSecret(first, "one")
	s.waitAccess(first, "edit:NAME-devs")
}

func TestARoleNeedsTheRightToEscalate(t *testing.T) {
	t.Parallel()
	s := newScene(t, "role")
	const rules = `[{apiGroups: [batch], resources: [jobs], verbs: [create]}]`
	s.create(roles, source, "NAME", "{rules: "+rules+"}")
	s.grant(roles)
	s.copies(roles.entry())
	s.join(first)
	s.waitReady(first, "WriteFailed", "delete, escalate]}")
	s.grantWhatIsAskedFor(first)
	s.waitField(roles, first, "NAME", "rules", rules)
}

func TestCopiesGoWithAnEntryThatWentWhileTheDaemonWasDown(t *testing.T) {
	s, revoked := newScene(t, "down"), newScene(t, "revoked")
	s.serve(first)
	revoked.serve(first)
	cluster.Eventually(t, func() error {
		if record := cluster.State(s).Data["copies"]; !strings.Contains(record, revoked.fill(`"NAME","listed":true`)) {
			return fmt.Errorf("the state has %s", record)
		}
		return nil
	})
	s.restart(func() {
		s.configText("", "")
		cluster.SetConfig(t, revoked.configText("", ""))
		revoked.grantRules()
		revoked.waitRight(secrets, false)
	})
	s.waitGone(secrets, first)

	cluster.Eventually(t, func() error {
		got := cluster.Condition(s, harness.Namespace, labels.ConditionWarning)
		if got.Reason != "CopiesHeld" || !strings.Contains(got.Message, revoked.fill(secrets.rule())) {
			return fmt.Errorf("the daemon's namespace has the warning %q: %s", got.Reason, got.Message)
		}
		return nil
	})
	revoked.waitSecret(first, "one")
	revoked.grant(secrets)
	revoked.waitGone(secrets, first)
	harness.Must(t, daemon.WaitIdle(t.Context()))
	if told := revoked.events(first, "DriftRepaired"); told != "" {
		t.Errorf("a copy that was listed late is taken for a forgery: %s", told)
	}
	cluster.Eventually(t, func() error {
		if got := cluster.Condition(s, harness.Namespace, labels.ConditionWarning); got.Reason == "CopiesHeld" {
			return errors.New("the warning stays: " + got.Message)
		}
		return nil
	})
}

func TestACopyThatMayNoLongerBeDeletedIsReported(t *testing.T) {
	t.Parallel()
	s := newScene(t, "stuck")
	s.serve(first)
	s.grantRules()
	s.waitRight(secrets, false)
	s.copies()
	s.waitReady(first, "WriteFailed", "cannot delete Secret NAME", secrets.rule())
	s.grant(secrets)
	s.waitGone(secrets, first)
}
