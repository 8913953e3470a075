package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

func FuzzParse(f *testing.F) {
	f.Add(readFile(f, "testdata/full.yaml"))
	f.Add(layered)
	f.Add(copying)
	f.Add("version: 1\ntenants: {a: &a {quota: {cpu: 0.5Ki, memory: 1e3}}, 'null': {<<: *a}}")
	f.Add(configMap(resource.ConfigName, "config.yaml: |\n    version: 1"))
	f.Fuzz(func(t *testing.T, file string) {
		text, _, err := Extract([]byte(file))
		if err != nil {
			return
		}
		var errs Errors
		if _, err := Parse(text); err != nil && !errors.As(err, &errs) {
			t.Fatalf("the error is a %T", err)
		}
		for _, e := range errs {
			if e.Line < 1 || e.Message == "" || strings.ContainsAny(e.Error(), "\r\n\x1b") {
				t.Errorf("malformed error %#v", e)
			}
		}
		if c, err := Parse(text); err == nil {
			checkRoundTrip(t, c)
		}
	})
}

func FuzzSelector(f *testing.F) {
	for _, seed := range []string{"a=b", "a in (b,c),!d,e", "a!=,b notin (,c)", "in in (in)", "all,all", "a>1"} {
		f.Add(seed, "a", "b")
	}
	f.Fuzz(func(t *testing.T, text, key, val string) {
		sel := value{report: &report{}, node: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}}.selector()
		if sel == nil {
			return
		}
		var strict metavalidation.LabelSelectorValidationOptions
		if errs := metavalidation.ValidateLabelSelector(sel, strict, nil); len(errs) > 0 {
			t.Fatalf("the API server would refuse %v: %v", sel, errs)
		}
		kubectl, err := k8slabels.Parse(strings.TrimSpace(text))
		if set := (k8slabels.Set{key: val}); err != nil || kubectl.Matches(set) != selector.Matches(*sel, set) {
			t.Errorf("kubectl reads %q differently for %v (%v)", text, set, err)
		}
		var printed yaml.Node
		if err := printed.Encode(printSelector(sel)); err != nil {
			t.Fatal(err)
		}
		again := value{report: &report{}, node: &printed}.selector()
		if d := diff(sel, again); d != "" {
			t.Errorf("%q does not survive printing:\n%s", text, d)
		}
	})
}

func FuzzPort(f *testing.F) {
	for _, seed := range []string{"443", "8000-8100", "53/udp", "http", "80-x/SCTP", "0", "9-1", "1e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		port, err := parsePort(text)
		if err != nil {
			return
		}
		first := port.Port.IntVal
		if port.Port.StrVal == "" && (first < 1 || first > 65535) ||
			port.EndPort != nil && (first < 1 || *port.EndPort <= first || *port.EndPort > 65535) {
			t.Errorf("the API server would refuse %v", port)
		}
		if again, err := parsePort(fmt.Sprint(printPorts(ports{port})[0])); err != nil || diff(port, again) != "" {
			t.Errorf("%q does not survive printing: %v, %v", text, again, err)
		}
	})
}
