package copies

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// custom gives a kind in a group of the scene's own. Its plural cannot be guessed.
func (s *scene) custom() kind { return kind{s.name + ".example.com/v1", "Mouse", "mice"} }

func TestWhatTheClusterAddsToACopyCausesNoWriteNorDoesARestart(t *testing.T) {
	s := newScene(t, "quiet")
	mice := s.custom()
	s.define(mice, "Namespaced")
	s.grant(secrets, serviceAccounts, services, claims, mice)
	s.putSecret(source, "one")
	s.create(serviceAccounts, source, "NAME",
		"{secrets: [{name: token}], imagePullSecrets: [{name: regcred}, {name: NAME-dockercfg-aaaaa}]}")
	s.create(services, source, "NAME", "{spec: {selector: {app: a}, ports: [{port: 80}]}}")
	s.create(claims, source, "NAME",
		"{spec: {volumeName: theirs, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
	s.create(mice, source, "NAME", "{spec: {colour: grey}}")
	s.patch(mice, source, "NAME", "{status: {seen: source}}", "status")
	s.profile(fmt.Sprintf(`%s, namespaceAnnotations: {team: "${tenant}"}, copy: [%s, %s, %s, %s, %s]`,
		devs, secretEntry, serviceAccounts.entry(), services.entry(), claims.entry(), mice.entry()))
	s.join(first)
	s.waitReady(first, "Reconciled")
	s.waitField(serviceAccounts, first, "NAME", "imagePullSecrets", "[{name: regcred}]")
	s.waitField(serviceAccounts, first, "NAME", "secrets", "null")
	s.waitField(claims, first, "NAME", "spec volumeName", "null")
	s.waitField(mice, first, "NAME", "spec", "{colour: grey, size: 3}")
	s.waitField(mice, first, "NAME", "status", "null")
	harness.Must(t, daemon.WaitIdle(t.Context()))
	if updates := s.requests(harness.Mark{}).Verb("update"); len(updates) > 0 {
		t.Errorf("new copies were written again:\n%s", updates)
	}

	// This is what OpenShift's controllers, the volume controller and an operator do.
	mark := cluster.Audit.Mark()
	s.patch(serviceAccounts, first, "NAME", `{secrets: [{name: own}], metadata: {annotations: {theirs: stays}},
imagePullSecrets: [{name: regcred}, {name: NAME-dockercfg-bbbbb}]}`)
	s.patch(claims, first, "NAME",
		`{spec: {volumeName: own}, metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}}`)
	s.patch(mice, first, "NAME", "{metadata: {finalizers: [example.com/clean-up]}}")
	s.patch(mice, first, "NAME", "{status: {seen: copy}}", "status")
	s.patch(mice, source, "NAME", "{status: {seen: again}}", "status")
	harness.Must(t, daemon.WaitIdle(t.Context()))
	s.restart(func() {})
	harness.Must(t, daemon.WaitIdle(t.Context()))

	// These come after all of the restart's work, and show that the audit log has caught up.
	s.patch(serviceAccounts, source, "NAME", "{imagePullSecrets: [{name: mirror}]}")
	s.waitField(serviceAccounts, first, "NAME", "imagePullSecrets", "[{name: NAME-dockercfg-bbbbb}, {name: mirror}]")
	s.waitField(serviceAccounts, first, "NAME", "secrets", "[{name: own}]")
	s.patch(mice, source, "NAME", "{spec: {colour: white}}")
	s.waitField(mice, first, "NAME", "spec colour", "white")
	s.waitField(mice, first, "NAME", "status", "{seen: copy}")
	s.wantOrder(mark, first, "update serviceaccounts", "update mice")
	writes := s.requests(mark).Writes()
	if writes[0].Resource != "serviceaccounts" || len(writes)-len(writes.Resource("events")) != 2 {
		t.Errorf("want one write for each of the two edits, got:\n%s", writes)
	}
}

func TestAServiceHasItsOwnAddressOrNone(t *testing.T) {
	t.Parallel()
	s := newScene(t, "service")
	s.grant(services)
	s.copies(services.entry())
	s.join(first)
	for port, spec := range []string{"", "clusterIP: None", "", "type: ExternalName, externalName: db.example.com", ""} {
		s.create(services, source, "NAME", fmt.Sprintf("{spec: {ports: [{port: %d}], %s}}", port+1, spec))
		s.waitField(services, first, "NAME", "spec ports",
			fmt.Sprintf("[{port: %d, targetPort: %[1]d, protocol: TCP}]", port+1))
		s.waitReady(first, "Reconciled")
		copied, err := cluster.Client.CoreV1().Services(s.fill(first)).Get(t.Context(), s.name, metav1.GetOptions{})
		harness.Must(t, err)
		if address := copied.Spec.ClusterIP; strings.Contains(address, ".") != (spec == "") {
			t.Errorf("the copy of {%s} has the address %q", spec, address)
		}
		s.delete(services, source, "NAME")
	}
}

func TestAKindMayComeAndGo(t *testing.T) {
	t.Parallel()
	s := newScene(t, "api")
	mice := s.custom()
	s.grant(mice)
	s.copies(mice.entry())
	s.join(first)
	s.waitReady(first, "APIMissing", "no namespaced kind Mouse in NAME.example.com/v1")
	s.wantWallsAndNoAccess(first)
	for _, colour := range []string{"grey", "white"} {
		s.define(mice, "Namespaced")
		s.create(mice, source, "NAME", "{spec: {colour: "+colour+"}}")
		s.waitField(mice, first, "NAME", "spec colour", colour)
		s.waitReady(first, "Reconciled")
		s.delete(definitions, "", "mice.NAME.example.com")
		s.waitReady(first, "APIMissing")
	}
}

func TestAClusterScopedCustomKindIsRejectedWithItsLine(t *testing.T) {
	s := newScene(t, "scoped")
	mice := s.custom()
	s.define(mice, "Cluster")
	text := s.configText("NAME: {copy: "+mice.entry()+"}", "")
	cluster.SetConfig(t, text)
	defer s.configure("", "")
	before, _, _ := strings.Cut(text, s.name)
	line := 1 + strings.Count(before, "\n")
	cluster.Eventually(t, func() error {
		state := cluster.State(s).Data
		if got := state["error"]; !strings.Contains(got, fmt.Sprintf("line %d", line)) ||
			!strings.Contains(got, "a Mouse is cluster-scoped") || state["config.yaml"] == text {
			return fmt.Errorf("the error is %q, want a rejection for line %d", got, line)
		}
		return nil
	})
}

func TestACopiedPodDefaultStandsBesideATeams(t *testing.T) {
	t.Parallel()
	s := newScene(t, "team")
	podDefaults := kind{"kubeflow.org/v1alpha1", "PodDefault", "poddefaults"}
	definition := harness.Parse(t, harness.ReadFile(t, cluster.Root, "test/testdata/crds/kubeflow.org_poddefaults.yaml"))
	_, err := s.client(definitions, "").
		Apply(t.Context(), definition[0].GetName(), definition[0], metav1.ApplyOptions{FieldManager: "test"})
	harness.Must(t, err)
	s.waitServed(podDefaults)
	s.create(podDefaults, source, "NAME", "{spec: {desc: copied, selector: {}}}")
	s.create(configMaps, source, "setting",
		`{data: {desc: offered}, metadata: {labels: {hedgerow.dev/pod-setting: "true"}}}`)
	s.grant(podDefaults)
	s.copies(podDefaults.entry())
	s.join(first)
	for namespace, space := range map[string]string{source: labels.SpaceTeam, first: labels.SpaceUser} {
		s.label(namespace, labels.Team, "NAME")
		s.label(namespace, labels.Space, space)
	}
	s.waitField(podDefaults, first, "NAME", "spec desc", "copied")
	s.waitField(podDefaults, first, "setting", "spec desc", "offered")
	s.waitReady(first, "Reconciled", "team NAME")

	s.copies()
	s.waitGone(podDefaults, first)
	s.waitField(podDefaults, first, "setting", "spec desc", "offered")
	s.wantOrder(harness.Mark{}, first, "delete poddefaults")
	if writes := s.requests(harness.Mark{}).Writes().Resource("poddefaults"); len(writes) != 3 {
		t.Errorf("want the two to be created and the copy deleted, got:\n%s", writes)
	}
}
