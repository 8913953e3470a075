package release

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

// ruleFile is a PrometheusRule's spec, which is also the format that Prometheus reads.
type ruleFile struct {
	Groups []struct {
		Name  string `json:"name"`
		Rules []rule `json:"rules"`
	} `json:"groups"`
}

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// shippedRules returns the alerts by name, and writes them to rules.yaml in a new folder.
func shippedRules(t *testing.T) (alerts map[string]rule, path string) {
	t.Helper()
	var object struct{ Spec json.RawMessage }
	harness.Must(t, yaml.Unmarshal([]byte(harness.ReadFile(t, clone, "manifests/monitoring/rules.yaml")), &object))
	var file ruleFile
	harness.Must(t, yaml.UnmarshalStrict(object.Spec, &file))
	alerts = map[string]rule{}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			alerts[rule.Alert] = rule
		}
	}
	return alerts, writeFile(t, "rules.yaml", string(object.Spec))
}

func TestAlertsFireAndClear(t *testing.T) {
	t.Parallel()
	alerts, path := shippedRules(t)
	dir, cases := filepath.Dir(path), harness.ReadFile(t, "testdata", "alerts.yaml")
	harness.Must(t, os.WriteFile(filepath.Join(dir, "alerts.yaml"), []byte(cases), 0o600))
	output(t, dir, tool(t, "promtool"), "test", "rules", "alerts.yaml")

	runbook := harness.ReadFile(t, clone, "docs/operating/monitoring.md")
	for name, alert := range alerts {
		fires, clears := "alertname: "+name+"\n        exp_alerts:\n", "alertname: "+name+"}"
		if _, after, _ := strings.Cut(cases, fires); !strings.Contains(after, clears) {
			t.Errorf("testdata/alerts.yaml does not see %s fire and then clear", name)
		}
		if alert.Annotations["runbook"] != "docs/operating/monitoring.md#"+strings.ToLower(name) ||
			!strings.Contains(runbook, "\n### "+name+"\n") {
			t.Errorf("%s does not link to an entry of its own in docs/operating/monitoring.md", name)
		}
	}
}

// A reason that is added to the reference has to be sorted into the alerts too.
func TestEveryFailureAlertsAndNoWarningDoes(t *testing.T) {
	t.Parallel()
	alerts, _ := shippedRules(t)
	failures, warnings := documentedReasons(t, "Ready"), documentedReasons(t, "Warning")
	for _, reason := range slices.Concat(failures, warnings) {
		watched, excluded := false, false
		for _, alert := range alerts {
			watched = watched || strings.Contains(alert.Expr, `reason="`+reason+`"`)
		}
		matchers := regexp.MustCompile(`reason!~"(.*)"`).FindAllStringSubmatch(alerts["HedgerowNamespaceNotReady"].Expr, -1)
		for _, matcher := range matchers {
			excluded = excluded || slices.Contains(strings.Split(matcher[1], "|"), reason)
		}
		if want := watched || !slices.Contains(failures, reason); excluded != want {
			t.Errorf("HedgerowNamespaceNotReady leaves out %s: %t, want %t", reason, excluded, want)
		}
	}
}

func documentedReasons(t *testing.T, condition string) []string {
	t.Helper()
	_, section, _ := strings.Cut(harness.ReadFile(t, clone, "docs/reference/reasons.md"),
		"## `hedgerow.dev/"+condition+"`\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var reasons []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(section, -1) {
		reasons = append(reasons, regexp.MustCompile(`\w+`).FindAllString(cell, -1)...)
	}
	if len(reasons) == 0 {
		t.Fatalf("docs/reference/reasons.md lists no reason of %s", condition)
	}
	return reasons
}

// scrapedJob follows the ServiceMonitor to the daemon's Service, as the operator would, and returns the job's name.
func scrapedJob(t *testing.T) string {
	t.Helper()
	type serviceMonitor struct {
		Spec struct {
			JobLabel  string               `json:"jobLabel"`
			Selector  metav1.LabelSelector `json:"selector"`
			Endpoints []struct {
				Port string `json:"port"`
			} `json:"endpoints"`
		} `json:"spec"`
	}
	shipped := kustomize(t, "monitoring")
	monitor := decode[serviceMonitor](t, shipped, "ServiceMonitor/hedgerow").Spec
	service := decode[corev1.Service](t, shipped, "Service/hedgerow-metrics")
	selector, err := metav1.LabelSelectorAsSelector(&monitor.Selector)
	harness.Must(t, err)
	if !selector.Matches(labels.Set(service.Labels)) || monitor.Endpoints[0].Port != service.Spec.Ports[0].Name {
		t.Fatalf("the ServiceMonitor %+v misses the Service %+v", monitor, service)
	}
	return service.Labels[monitor.JobLabel]
}

func TestPrometheusAnswersTheDashboardAndRaisesAlerts(t *testing.T) {
	daemon := startDaemon(t, hostBinary(t), harness.Namespace)
	alerts, rules := shippedRules(t)
	config := writeFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: %s
    static_configs: [{targets: [%q], labels: {namespace: %s}}]`, rules, scrapedJob(t), daemon, harness.Namespace))
	prometheus := serve(t, tool(t, "prometheus"), "--config.file", config, "--web.listen-address")

	cluster.SetConfig(t, `{version: 1, meshes: {main: {namespace: default}},
  tenants: {greedy: {access: [{clusterRole: cluster-admin, groups: [devs]}]},
    small: {budget: {pods: 5}, maxNamespaces: 1}}}`)
	t.Cleanup(func() { cluster.SetConfig(t, "version: 1") })
	member := newNamespace(t, "member", "tenant=acme", "mesh=main")
	refused := newNamespace(t, "refused", "tenant=greedy")
	paused := newNamespace(t, "paused", "tenant=acme")
	newNamespace(t, "served", "tenant=small")
	newNamespace(t, "waiting", "tenant=small")
	kubectl(t, "annotate", "namespace", paused, "hedgerow.dev/paused=true")
	waitReady(t, member)
	kubectl(t, "delete", "networkpolicy/hedgerow-tenant-ingress", "-n", member, "--wait=false")
	cluster.SetConfig(t, "version: 2")

	// These are pending: that they fire after their wait is for promtool to show.
	queries := []string{
		`ALERTS{alertname="HedgerowConfigRejected", namespace="` + harness.Namespace + `"}`,
		`ALERTS{alertname="HedgerowNamespaceNotReady", reason="WriteFailed", target_namespace="` + refused + `"}`,
		`ALERTS{alertname="HedgerowNamespacePaused", tenant="acme", target_namespace="` + paused + `"}`,
		`ALERTS{alertname="HedgerowWritesFailing", kind="RoleBinding", verb="create"}`,
		`ALERTS{alertname="HedgerowTenantOverNamespaceLimit", tenant="small"}`,
		`absent(ALERTS{alertname="HedgerowNoLeader"})`,
	}
	// promtool makes its own series up, so it would pass an alert on a metric that the daemon lacks.
	for _, alert := range alerts {
		queries = append(queries, regexp.MustCompile(`hedgerow_\w+`).FindAllString(alert.Expr, -1)...)
	}
	for _, expr := range append(queries, dashboardQueries(t)...) {
		cluster.Eventually(t, func() error { return hasData(prometheus, expr) })
	}
}

func dashboardQueries(t *testing.T) []string {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(harness.ReadFile(t, clone, "manifests/monitoring/dashboard.json")), &dashboard))
	var queries []string
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return queries
}

// hasData fails unless a query gives a number. A quantile of nothing gives NaN, which draws no line.
func hasData(prometheus, expr string) error {
	response, err := http.Get("http://" + prometheus + "/api/v1/query?query=" + url.QueryEscape(expr))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result model.Vector }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return fmt.Errorf("%s: %s: %w", expr, response.Status, err)
	}
	if !slices.ContainsFunc(answer.Data.Result, func(s *model.Sample) bool { return s.Value >= 0 }) {
		return fmt.Errorf("%s gives no data: %v %s", expr, answer.Data.Result, answer.Error)
	}
	return nil
}
