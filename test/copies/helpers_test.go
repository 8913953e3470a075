package copies

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// parts holds each test's lines of the config.
var parts = struct {
	sync.Mutex
	profiles, tenants map[string]string
	rest              string
}{profiles: map[string]string{}, tenants: map[string]string{}}

var scenes atomic.Int32

// scene is one test's. Its name is that of its tenant, of its profile and of the objects that it copies, and stands for
// NAME in all that its methods are given.
type scene struct {
	*testing.T
	name string
}

// The namespaces of most scenes.
const (
	source = "NAME-source"
	first  = "NAME-1"
	second = "NAME-2"
)

// The entries of copy that most scenes have.
const (
	secretEntry    = "{kind: Secret, name: NAME, from: NAME-source}"
	configMapEntry = "{kind: ConfigMap, name: NAME, from: NAME-source}"
)

// devs is the access of most profiles.
const devs = `access: {clusterRole: edit, groups: "${tenant}-devs"}`

func newScene(t *testing.T, role string) *scene {
	t.Helper()
	s := &scene{t, fmt.Sprint(role, scenes.Add(1))}
	s.create(namespaces, "", source, "{}")
	return s
}

func (s *scene) fill(text string) string { return strings.ReplaceAll(text, "NAME", s.name) }

// configText gives the config with the scene's lines of profiles and of tenants replaced. parts must be locked.
func (s *scene) configText(profiles, tenants string) string {
	parts.profiles[s.name], parts.tenants[s.name] = s.fill(profiles), s.fill(tenants)
	section := func(key string, byScene map[string]string) string {
		lines := strings.Join(slices.Sorted(maps.Values(byScene)), "\n")
		return key + ":" + strings.ReplaceAll("\n"+lines, "\n", "\n  ") + "\n"
	}
	return "version: 1\n" + section("profiles", parts.profiles) + section("tenants", parts.tenants) + parts.rest
}

// configure sets the scene's lines of the config, and waits until they are in force.
func (s *scene) configure(profiles, tenants string) {
	s.Helper()
	parts.Lock()
	cluster.SetConfig(s, s.configText(profiles, tenants))
	parts.Unlock()
	cluster.Eventually(s, func() error {
		parts.Lock()
		text := s.configText(profiles, tenants)
		parts.Unlock()
		return cluster.InForce(s, daemon, text)
	})
}

// profile gives the scene's tenant a profile with these keys.
func (s *scene) profile(keys string) {
	s.Helper()
	s.configure("NAME: {"+keys+"}", "NAME: {profile: NAME}")
}

// copies gives the scene's tenant a profile with these entries of copy, and with devs.
func (s *scene) copies(entries ...string) {
	s.Helper()
	s.profile(devs + ", copy: [" + strings.Join(entries, ", ") + "]")
}

// grant gives the daemon the documented rule for the scene's objects of each kind, and for no other.
func (s *scene) grant(kinds ...kind) {
	s.Helper()
	var rules []string
	for _, k := range kinds {
		rules = append(rules, k.rule())
	}
	s.grantRules(rules...)
	for _, k := range kinds {
		s.waitRight(k, true)
	}
}

func (k kind) rule() string {
	return fmt.Sprintf(`{apiGroups: [%q], resources: [%s], resourceNames: ["NAME"], `+
		"verbs: [list, watch, create, patch, update, delete]}", k.resource().Group, k.plural)
}

func (s *scene) grantRules(rules ...string) {
	s.Helper()
	s.apply(clusterRoles, "", "NAME", "{rules: ["+strings.Join(rules, ", ")+"]}")
	s.apply(clusterRoleBindings, "", "NAME", fmt.Sprintf(
		"{roleRef: {apiGroup: %s, kind: ClusterRole, name: NAME}, subjects: [{kind: User, name: %q}]}",
		rbacv1.GroupName, harness.DaemonUser))
}

func (s *scene) waitRight(k kind, granted bool) {
	s.Helper()
	cluster.WaitRight(s, authorizationv1.ResourceAttributes{
		Verb: "watch", Group: k.resource().Group, Resource: k.plural, Name: s.name,
	}, granted)
}

// join makes namespaces the scene's tenant's, and creates those that are missing.
func (s *scene) join(names ...string) {
	s.Helper()
	for _, name := range names {
		s.apply(namespaces, "", name, "{metadata: {labels: {"+labels.Tenant+": NAME}}}")
	}
}

// label sets one label of a namespace. The value null removes it.
func (s *scene) label(namespace, key, value string) {
	s.Helper()
	s.patch(namespaces, "", namespace, fmt.Sprintf("{metadata: {labels: {%s: %s}}}", key, value))
}

// waitReady waits until Ready has a reason, which is empty for none, and a message with all of the words.
func (s *scene) waitReady(namespace, reason string, words ...string) {
	s.Helper()
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = s.fill(word)
	}
	cluster.WaitCondition(s, s.fill(namespace), labels.ConditionReady, reason, filled...)
}

// waitEvent waits for an Event in a namespace with a reason and some words.
func (s *scene) waitEvent(namespace, reason, words string) {
	s.Helper()
	cluster.Eventually(s, func() error {
		if told := s.events(namespace, reason); !strings.Contains(told, s.fill(words)) {
			return fmt.Errorf("no Event %s in %s says %q:\n%s", reason, s.fill(namespace), s.fill(words), told)
		}
		return nil
	})
}

// events gives the messages of those with a reason that are in a namespace or about it.
func (s *scene) events(namespace, reason string) (told string) {
	s.Helper()
	list, err := cluster.Client.CoreV1().Events("").
		List(s.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
	harness.Must(s, err)
	for _, event := range list.Items {
		if name := s.fill(namespace); event.Namespace == name || event.InvolvedObject.Name == name {
			told += event.Message + "\n"
		}
	}
	return told
}

// access gives each subject that a namespace's RoleBindings have, as role:name.
func (s *scene) access(namespace string) string {
	s.Helper()
	bindings, err := cluster.Client.RbacV1().RoleBindings(s.fill(namespace)).List(s.Context(), metav1.ListOptions{})
	harness.Must(s, err)
	var all []string
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			all = append(all, binding.RoleRef.Name+":"+strings.TrimPrefix(subject.Namespace+"/"+subject.Name, "/"))
		}
	}
	return sorted(all)
}

func sorted(words []string) string {
	return strings.Join(slices.Sorted(slices.Values(words)), " ")
}

func (s *scene) waitAccess(namespace, want string) {
	s.Helper()
	cluster.Eventually(s, func() error {
		if got := s.access(namespace); got != sorted(strings.Fields(s.fill(want))) {
			return fmt.Errorf("the access to %s is %q, want %q", s.fill(namespace), got, s.fill(want))
		}
		return nil
	})
}

// wantWallsAndNoAccess is for a namespace that has been reported on.
func (s *scene) wantWallsAndNoAccess(namespace string) {
	s.Helper()
	fenced := cluster.Condition(s, s.fill(namespace), labels.ConditionFenced)
	if fenced.Message != "tenant" || s.access(namespace) != "" {
		s.Errorf("%s has Fenced %q and the access %q, want walls and nobody in", s.fill(namespace), fenced.Message,
			s.access(namespace))
	}
}

// requests gives the daemon's that concern the scene.
func (s *scene) requests(since harness.Mark) harness.Requests {
	s.Helper()
	return cluster.RequestsSince(s, since).Where(func(r harness.Request) bool {
		return r.Name == s.name || strings.HasPrefix(r.Namespace, s.name+"-")
	})
}

// restart kills the daemon, and starts another after meanwhile.
func (s *scene) restart(meanwhile func()) {
	s.Helper()
	daemon.Kill()
	defer func() { harness.Must(s, startDaemon(harness.Context(s))) }()
	meanwhile()
}
