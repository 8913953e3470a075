package backstop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

const (
	home = "hedgerow-system"
	on   = "cluster: {backstop: true}\n"
	// oneNever makes one object in each tier.
	oneNever = on + "connections: {never: [{from: {namespace: a}, to: {namespace: b}}]}"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func environment(t failer, text string) *model.Environment {
	t.Helper()
	cfg, err := config.Parse([]byte("version: 1\n" + text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return addresses.Environment(home, cfg, nil)
}

// without gives a view of a cluster that lacks some APIs.
func without(cluster *snapshot.Snapshot, kinds ...resource.Kind) *snapshot.Snapshot {
	fork := cluster.Fork()
	for _, kind := range kinds {
		fork.Withdraw(kind)
	}
	return fork
}

func addNamespace(cluster *snapshot.Snapshot, name string, set map[string]string) *corev1.Namespace {
	set = k8slabels.Merge(set, map[string]string{corev1.LabelMetadataName: name})
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}}
	cluster.Put(resource.Namespace, namespace)
	return namespace
}

func planOf(env *model.Environment, cluster *snapshot.Snapshot) backstop.Result {
	return backstop.Plan(all.Features, env, cluster, time.Now())
}

func write(cluster *snapshot.Snapshot, change model.Change) {
	if cluster.Remove(change.Ref()); change.After != nil {
		cluster.Put(change.Kind, change.After)
	}
}

// converge carries a plan out, after which nothing may be left to do.
func converge(t failer, env *model.Environment, cluster *snapshot.Snapshot) backstop.Result {
	t.Helper()
	result := planOf(env, cluster)
	for _, change := range result.Changes {
		write(cluster, change)
	}
	if left := planOf(env, cluster).Changes; len(left) > 0 {
		t.Fatalf("a second plan still has %v", left)
	}
	return result
}

// network has the cluster's tiers, and no NetworkPolicy.
func network(t failer, cluster *snapshot.Snapshot) *reach.Network {
	t.Helper()
	var policies []*reach.ClusterPolicy
	for _, item := range backstop.Owned(cluster) {
		policy, err := reach.ParseClusterPolicy(item.Object.(*unstructured.Unstructured))
		if err != nil {
			t.Fatalf("%s: %v", item.Ref(), err)
		}
		policies = append(policies, policy)
	}
	return reach.New(snapshot.As[*corev1.Namespace](cluster.All(resource.Namespace)), nil).WithTiers(policies)
}

// outline gives a plan's changes, less the hashes in their names, and the reasons of its problems.
func outline(result backstop.Result) (lines []string) {
	for _, change := range result.Changes {
		line, _, _ := strings.Cut(strings.Replace(change.String(), "hedgerow-backstop-", "", 1), "-")
		if len(change.Needs) > 0 {
			line += fmt.Sprint(" after ", change.Needs)
		}
		lines = append(lines, line)
	}
	for _, problem := range result.Problems {
		lines = append(lines, string(problem.Reason))
	}
	return lines
}

func TestPlan(t *testing.T) {
	edit := func(kind resource.Kind, change func(*unstructured.Unstructured)) func(*snapshot.Snapshot) {
		return func(cluster *snapshot.Snapshot) {
			obj := cluster.All(kind)[0].(*unstructured.Unstructured).DeepCopy()
			change(obj)
			cluster.Put(kind, obj)
		}
	}
	unlabel := func(obj *unstructured.Unstructured) { obj.SetLabels(nil) }
	older := []resource.Kind{tier.ClusterPolicy}
	// Each case starts from oneNever, written in the older kinds.
	for name, c := range map[string]struct {
		config string
		lacks  []resource.Kind
		tamper func(*snapshot.Snapshot)
		want   []string
	}{
		"nothing to do": {config: oneNever, lacks: older},
		"turned off": {want: []string{
			"delete BaselineAdminNetworkPolicy default", "delete AdminNetworkPolicy never",
		}},
		"the newer API arrives": {config: oneNever, want: []string{
			"create ClusterNetworkPolicy baseline", "delete BaselineAdminNetworkPolicy default after [0]",
			"create ClusterNetworkPolicy never", "delete AdminNetworkPolicy never after [2]",
		}},
		"no API": {config: oneNever, lacks: tier.Kinds(), want: []string{"APIMissing", "APIMissing"}},
		"an edit": {config: strings.Replace(oneNever, ": a}", ": c}", 1), lacks: older, want: []string{
			"create AdminNetworkPolicy never", "delete AdminNetworkPolicy never after [0]",
		}},
		"an entry that no rule can express": {
			config: strings.Replace(oneNever, "[", "[{from: {cidrs: [10.0.0.0/8]}, to: {namespace: b}}, ", 1), lacks: older,
			want: []string{"BackstopPartial"},
		},
		"a changed rule": {
			config: oneNever, lacks: older, want: []string{"update BaselineAdminNetworkPolicy default"},
			tamper: edit(tier.BaselinePolicy, func(obj *unstructured.Unstructured) { delete(obj.Object, "spec") }),
		},
		"stripped labels": {
			config: oneNever, lacks: older, tamper: edit(tier.AdminPolicy, unlabel),
			want: []string{"update AdminNetworkPolicy never"},
		},
		"someone else's default": {
			config: oneNever, lacks: older, tamper: edit(tier.BaselinePolicy, unlabel), want: []string{"NameConflict"},
		},
		"someone else's default, turned off": {
			tamper: edit(tier.BaselinePolicy, unlabel), want: []string{"delete AdminNetworkPolicy never"},
		},
		"someone else's that only has the prefix": {
			config: oneNever, lacks: older,
			tamper: edit(tier.AdminPolicy, func(obj *unstructured.Unstructured) { obj.SetName("hedgerow-metrics") }),
		},
		"a finalizer": {
			config: on, lacks: older, want: []string{"WriteFailed"},
			tamper: edit(tier.AdminPolicy, func(obj *unstructured.Unstructured) { obj.SetDeletionTimestamp(new(metav1.Now())) }),
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := snapshot.New()
			for _, change := range planOf(environment(t, oneNever), without(cluster, older...)).Changes {
				write(cluster, change)
			}
			if c.tamper != nil {
				c.tamper(cluster)
			}
			got := outline(planOf(environment(t, c.config), without(cluster, c.lacks...)))
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestNothingChangesWithoutAConfig(t *testing.T) {
	cluster := snapshot.New()
	converge(t, environment(t, oneNever), cluster)
	if cluster.Pristine() {
		t.Error("the built-in config would be put in force, and remove the backstop")
	}
	if got := outline(planOf(&model.Environment{Home: home}, cluster)); got != nil {
		t.Errorf("the plan has %q", got)
	}
}

func TestOrdinaryNamespacesCostNoWrite(t *testing.T) {
	cluster, env := snapshot.New(), environment(t, on+"tenants: {old: {profile: adopt}}")
	converge(t, env, cluster)
	for i, set := range []map[string]string{
		nil, {"hedgerow.dev/tenant": "new"}, {"hedgerow.dev/tenant": "old"},
		{"hedgerow.dev/tenant": "new", "hedgerow.dev/profile": "adopt"},
	} {
		addNamespace(cluster, fmt.Sprint("ns", i), set)
		if got := outline(converge(t, env, cluster)); got != nil {
			t.Errorf("a namespace with %v costs %q", set, got)
		}
	}
}

// longest gives the length of the longest list under each key.
func longest(key string, value any, found map[string]int) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			longest(key, field, found)
		}
	case []any:
		found[key] = max(found[key], len(value))
		for _, item := range value {
			longest(key, item, found)
		}
	}
}

func TestLargeEntriesAreSplit(t *testing.T) {
	var cidrs, ports, entries []string
	for i := range 2501 {
		cidrs = append(cidrs, fmt.Sprintf("10.0.%d.%d", i/250, i%250))
	}
	for i := range 101 {
		ports = append(ports, fmt.Sprint(1000+2*i))
		entries = append(entries, fmt.Sprintf("{from: {namespace: from%d}, to: {namespace: b}}", i))
	}
	env := environment(t, fmt.Sprintf(
		on+"connections: {never: [{from: {namespace: a}, to: {cidrs: [%s]}, ports: [%s]}, %s]}",
		strings.Join(cidrs, ", "), strings.Join(ports, ", "), strings.Join(entries, ", ")))
	for limit, cluster := range map[int]*snapshot.Snapshot{
		25: snapshot.New(), 100: without(snapshot.New(), tier.ClusterPolicy),
	} {
		converge(t, env, cluster)
		found := map[string]int{}
		for _, item := range backstop.Owned(cluster) {
			longest("", item.Object.(*unstructured.Unstructured).Object, found)
		}
		got := []int{found["ingress"], found["to"], found["ports"] + found["protocols"], found["networks"]}
		if want := []int{limit, limit, limit, 25}; !slices.Equal(got, want) || found["egress"] > limit {
			t.Errorf("the longest lists are %v, want %v for rules, peers, ports and networks", found, want)
		}
		n := network(t, cluster)
		for i := range entries {
			if n.Check(pod(fmt.Sprint("from", i), ""), pod("b", ""), reach.Port{Number: 80}).Allowed() {
				t.Errorf("with a limit of %d, entry %d is lost", limit, i)
			}
		}
		for i, cidr := range cidrs {
			if port := (reach.Port{Number: int32(1000 + 2*(i%101))}); n.Check(pod("a", ""), host(cidr), port).Allowed() {
				t.Errorf("with a limit of %d, %s on %s is lost", limit, cidr, port)
			}
		}
	}
}
