package rollout

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/test/harness"
)

// prints runs a command line, which must print the phrases. In those, one space stands for any number.
func (s *scene) prints(code int, line string, phrases ...string) {
	s.Helper()
	output := s.hedgerow(code, strings.Fields(s.fill(line))...)
	if err := mentions(regexp.MustCompile(" +").ReplaceAllString(output, " "), phrases...); err != nil {
		s.Errorf("hedgerow %s: %v", line, err)
	}
}

// finds looks for a finding of the doctor's about the config. The exit code depends on the other checks too.
func (s *scene) finds(verdict, phrase string) {
	s.Helper()
	result, err := cluster.Hedgerow(harness.Context(s), "doctor", "-o", "json")
	harness.Must(s, err)
	var report struct {
		Findings []struct{ Check, Verdict, Message string }
	}
	harness.Must(s, json.Unmarshal([]byte(result.Stdout), &report))
	for _, f := range report.Findings {
		if f.Check == "config" && f.Verdict == verdict && strings.Contains(f.Message, phrase) {
			return
		}
	}
	s.Errorf("the doctor has no %s that mentions %q:\n%s", verdict, phrase, result.Stdout)
}

func TestTheCommandsKnowEachNamespacesRevision(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: 1s}, {tenants: $middle, soak: manual}]")
	text := s.config(30, "connections: {allow: [{from: {namespace: nowhere}, to: {tenant: $rest}, ports: [80]}]}",
		"meshes: {fresh: {namespace: $canary-mesh}}")
	cluster.SetConfig(t, text)
	candidate := harness.Revision(text)

	s.prints(1, "status --wait", "Stopped waiting", "stage 2 of 3", "hedgerow rollout promote", "REVISION",
		"fresh "+s.canary+"-mesh")
	s.prints(0, "status $canary $middle", candidate)
	var status inspect.Status
	harness.Must(t, json.Unmarshal([]byte(s.hedgerow(1, "status", s.canary, s.rest, "-o", "json")), &status))
	if n := status.Namespaces; n[0].Revision != candidate || n[1].Revision != s.first || !n[0].Ready || !n[1].Ready ||
		status.Config.State != inspect.ConfigRollingOut {
		t.Errorf("want %s in the canary, %s in the rest, and both ready: %+v", candidate, s.first, status)
	}
	s.prints(0, "check", "rolling out; revision "+s.first, "in revision "+candidate+`, there is no namespace "nowhere"`)
	s.prints(0, "plan", "No change", "hedgerow rollout history "+candidate)
	s.prints(0, "learn", "pods: 30")
	s.finds("ok", "stage 2 of 3")

	s.restart(func() {
		cluster.MustKubectl(t, "-n", harness.Namespace, "delete", "configmap", "hedgerow-revision-"+candidate)
		cluster.SetConfig(t, "version: 2\n")
		s.prints(2, "status", "revision "+candidate+" cannot go on", "put that revision's text")
		s.finds("fault", "cannot go on")
		cluster.SetConfig(t, s.config(40))
		s.prints(1, "status", "Config: pending")
		s.finds("warning", "no undo can go back to them: "+candidate)
		cluster.SetConfig(t, text)
	})

	s.prints(0, "rollout undo")
	s.prints(1, "status $canary --wait", "Stopped waiting", "Config: undone", "Not converged: an undo stands")
	s.prints(0, "check", candidate+" was undone")
	s.finds("warning", candidate+" was undone")
}

func TestTheCommandsReportAHalt(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: 1h}]")
	cluster.SetConfig(t, s.config(30, "cluster: {exclude: [$canary]}"))

	s.prints(1, "status $canary --wait", "Stopped waiting", "Config: halted", "has halted at stage 1 of 2")
	s.prints(0, "check", "halted")
	s.finds("fault", "has halted")
}
