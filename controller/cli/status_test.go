package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/inspect"
)

func TestPrintStatus(t *testing.T) {
	status := &inspect.Status{
		Config: inspect.ConfigStatus{State: inspect.ConfigRejected, Revision: "1f2e", Error: "line 1: one\nline 2: two"},
		Daemon: inspect.DaemonStatus{State: inspect.DaemonLeading, Leader: "pod-a"},
		Namespaces: []inspect.NamespaceStatus{
			{Name: "bank", Mesh: "main", Reason: "Pending", Pending: []inspect.Change{{Verb: "patch", Kind: "Namespace",
				Name: "bank"}}},
			{Name: "lab", Mesh: "mian", Reason: "UnknownMesh", Problems: []inspect.Problem{
				{Reason: "UnknownMesh", Message: "no such\x1b[2J\nmesh"},
			}},
			{Name: "plain", Converged: true, Reason: "Unmanaged"},
			{Name: "shop", Tenant: "acme", Profile: "default", Mesh: "main", ClientOf: []string{"a", "b"}, Ready: true,
				Converged: true, Reason: "Reconciled"},
		},
		Meshes: []inspect.MeshStatus{
			{Name: "main", Namespace: "istio", Members: []string{"shop"}, Waiting: []string{"bank"}},
		},
	}
	const want = `Config: rejected; revision 1f2e stays in force until the ConfigMap is fixed
  line 1: one
  line 2: two
Daemon: pod-a is the leader
Platform: none detected

NAMESPACE  TENANT  PROFILE  MESH  CLIENT OF  READY  REASON
bank       -       -        main  -          False  Pending
lab        -       -        mian  -          False  UnknownMesh
plain      -       -        -     -          -      Unmanaged
shop       acme    default  main  a,b        True   Reconciled

MESH  CONTROL PLANE  MEMBERS  WAITING
main  istio          shop     bank

bank:
  Pending: the daemon still has to patch Namespace bank

lab:
  UnknownMesh: no such\x1b[2J\nmesh

Not converged: the config is rejected; bank (Pending), lab (UnknownMesh).
`
	var piped, coloured strings.Builder
	printStatus(newPrinter(&piped), status)
	if diff := cmp.Diff(want, piped.String()); diff != "" {
		t.Error(diff)
	}

	printStatus(&printer{out: &coloured, coloured: true}, status)
	if !strings.Contains(coloured.String(), "\x1b[32mTrue\x1b[0m") {
		t.Errorf("no colour in %q", coloured.String())
	}
	if diff := cmp.Diff(want, regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured.String(), "")); diff != "" {
		t.Errorf("colour moved the text: %s", diff)
	}
}

func TestStatusGivesEachProblemOnce(t *testing.T) {
	shared := inspect.Problem{Reason: "PlatformUnknown", Message: "apply the role", Warning: true}
	var got strings.Builder
	printProblems(newPrinter(&got), []inspect.NamespaceStatus{
		{Name: "bank", Problems: []inspect.Problem{shared, shared}},
		{Name: "lab", Problems: []inspect.Problem{{Reason: "Paused", Message: "resume it"}, shared}},
		{Name: "shop", Problems: []inspect.Problem{shared}},
	})
	const want = "\nbank, lab, shop:\n  PlatformUnknown (warning): apply the role\n\nlab:\n  Paused: resume it\n"
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
