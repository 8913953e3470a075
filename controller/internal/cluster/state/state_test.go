package state_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

const (
	first  = "version: 1\ncluster: {exclude: [first]}\n"
	second = "version: 1\ncluster: {exclude: [second]}\n"
)

var now = time.Now()

func holding(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{Data: map[string]string{"config.yaml": text}}
}

func pristine() bool { return true }
func inUse() bool    { return false }

func TestConsider(t *testing.T) {
	var none state.State
	accepted, builtin := none.WithConfigMap(holding(first), inUse, now), none.WithConfigMap(nil, pristine, now)
	refused := accepted.WithConfigMap(holding("version: 2"), inUse, now)
	shipped := &corev1.ConfigMap{Data: map[string]string{"README": "a note"}}
	misspelt := &corev1.ConfigMap{Data: map[string]string{"README": "a note", "config.yml": first}}
	const blank = "# Nothing is set.\nversion: 1\n"
	for _, c := range []struct {
		name        string
		before      state.State
		given       *corev1.ConfigMap
		pristine    func() bool
		text, fault string
	}{
		{"the first config", none, holding(first), inUse, first, ""},
		{"an edit", accepted, holding(second), inUse, second, ""},
		{"a bad edit", accepted, holding("version: 1\ntennants: {}"), pristine, first, "tennants"},
		{"emptied", accepted, holding(""), pristine, first, "version"},
		{"the key is gone", accepted, &corev1.ConfigMap{}, pristine, first, "has no key config.yaml"},
		{"deleted", accepted, nil, pristine, first, "hedgerow-config does not exist"},
		{"a bad edit undone", refused, holding(first), inUse, first, ""},
		{"a bad edit corrected", refused, holding(second), inUse, second, ""},
		{"none, in a new cluster", none, nil, pristine, config.BuiltinText, ""},
		{"none, beside owned objects", none, nil, inUse, "", "hedgerow-config does not exist"},
		{"the built-in one stays once it has written", builtin, nil, inUse, config.BuiltinText, ""},
		{"the built-in one does not replace a bad one", none, holding("{"), pristine, "", "line"},
		{"nor an empty one", none, holding(""), pristine, "", "version"},
		{"as shipped, in a new cluster", none, shipped, pristine, config.BuiltinText, ""},
		{"as shipped, beside owned objects", none, shipped, inUse, "", "put the config there"},
		{"as shipped, over a config", accepted, shipped, pristine, first, "back from ConfigMap hedgerow-state"},
		{"as shipped, over one that sets nothing", none.WithConfigMap(holding(blank), inUse, now), shipped, inUse, blank, ""},
		{"a misspelt key beside the note", builtin, misspelt, inUse, config.BuiltinText, "has no key config.yaml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			// A restart comes between any two looks.
			before, err := state.Decode(c.before.Encode("home"), nil, nil)
			if err != nil {
				t.Fatal(err)
			}
			got := before.WithConfigMap(c.given, c.pristine, now)
			if got.Text != c.text || (got.Config == nil) != (c.text == "") {
				t.Fatalf("in force: %q, parsed: %t; want %q", got.Text, got.Config != nil, c.text)
			}
			if got.Config != nil && got.Config.Excluded("second") != (c.text == second) {
				t.Error("the parsed config is not that of the text")
			}
			if !strings.Contains(got.Error, c.fault) || (got.Error == "") != (c.fault == "") {
				t.Errorf("the error is %q, want %q in it", got.Error, c.fault)
			}
		})
	}
}

func TestUnchangedConfigIsNotParsedAgain(t *testing.T) {
	before := state.State{}.WithConfigMap(holding(first), inUse, now)
	if after := before.WithConfigMap(holding(first), inUse, now); after.Config != before.Config {
		t.Error("the config was replaced")
	}
}

func TestLargestStateFitsInAConfigMap(t *testing.T) {
	var bad strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&bad, "%s%d: 1\n", strings.Repeat("é", 100), i)
	}
	largest := first + "#" + strings.Repeat("x", 900<<10-len(first)-1)
	s := state.State{}.WithConfigMap(holding(largest), inUse, now).WithConfigMap(holding(bad.String()), inUse, now)
	if s.Text != largest || s.Error == "" || !utf8.ValidString(s.Error) {
		t.Fatalf("%d bytes are in force, with the error %.200q", len(s.Text), s.Error)
	}
	if size := s.Encode("home").Size(); size > 1<<20 {
		t.Errorf("the ConfigMap has %d bytes", size)
	}
}

// stored is format 1, which every later release must read.
func stored() map[string]string {
	return map[string]string{
		"format": "1", "config.yaml": first, "revision": state.Revision(first), "error": "refused",
		"addresses": `[{"role":"apiServerEndpoint","ip":"fd00::2","port":6443,"protocol":"TCP",` +
			`"departed":"2030-01-02T03:04:05Z"},` +
			`{"role":"dnsPods","namespace":"kube-system","selector":"app=dns","port":"dns","protocol":"UDP"}]`,
	}
}

func TestStoredFormSurvivesARestartAndGainsAHistory(t *testing.T) {
	s, err := state.Decode(&corev1.ConfigMap{Data: stored()}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	got := s.Encode("home")
	want := stored()
	want["history"] = `[{"revision":"` + state.Revision(first) + `"}]`
	if diff := cmp.Diff(want, got.Data); diff != "" {
		t.Error(diff)
	}
	if got.Namespace != "home" || got.Name != "hedgerow-state" {
		t.Errorf("stored as %s/%s", got.Namespace, got.Name)
	}
	if state.Revision(first) == state.Revision(second) {
		t.Error("two configs share a revision")
	}
}

func TestDecodeKeepsWhatIsReadable(t *testing.T) {
	for _, c := range []struct {
		name      string
		damage    map[string]string
		hasConfig bool
		addresses int
		fault     string
	}{
		{"config", map[string]string{"config.yaml": "{"}, false, 2, "the config saved in ConfigMap hedgerow-state"},
		{"addresses", map[string]string{"addresses": `[{},{"ip":"x"}]`}, true, 0, "the addresses saved in"},
		{"format", map[string]string{"format": "3"}, false, 0, "a later release"},
	} {
		t.Run(c.name, func(t *testing.T) {
			data := stored()
			maps.Copy(data, c.damage)
			s, err := state.Decode(&corev1.ConfigMap{Data: data}, nil, nil)
			if !strings.Contains(fmt.Sprint(err), c.fault) || errors.Is(err, state.ErrNewerFormat) != (c.name == "format") {
				t.Errorf("the error is %v", err)
			}
			if (s.Config != nil) != c.hasConfig || len(s.Addresses) != c.addresses {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestNothingStoredIsNoError(t *testing.T) {
	for _, given := range []*corev1.ConfigMap{nil, {}} {
		if s, err := state.Decode(given, nil, nil); err != nil || s.Config != nil {
			t.Errorf("got %+v, %v", s, err)
		}
	}
}

func TestAVetoHoldsForOneTextAcrossARestart(t *testing.T) {
	vetoed := state.State{}.WithConfigMap(holding(first), inUse, now)
	vetoed.Veto = &state.Veto{Revision: state.Revision(second), Errors: config.Errors{{Line: 2, Path: "p", Message: "m"}}}
	saved, err := state.Decode(vetoed.Encode("home"), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := saved.WithConfigMap(holding(second), inUse, now); got.Text != first || got.Error != "line 2: p: m" {
		t.Errorf("the vetoed text gives %+v", got)
	}
	for _, text := range []string{first, second + "# edited\n"} {
		if got := saved.WithConfigMap(holding(text), inUse, now); got.Text != text || got.Error != "" || got.Veto != nil {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}
