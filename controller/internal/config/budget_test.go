package config

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestLimitMistakes(t *testing.T) {
	const start = "version: 1\nprofiles: {bare: {extends: none}, asks: {containerDefaults: {limits: none}}}\ntenants:\n  "
	for entry, want := range map[string]Error{
		"a: {budget: {request.cpu: 1}}":                         {4, "tenants.a.budget.request.cpu", `"requests.cpu"`},
		"a: {budget: {nvidia.com/gpu: 1}}":                      {4, "tenants.a.budget.nvidia.com/gpu", "requests.nvidia"},
		"a: {budget: {limits.a.io/gpu: 1}}":                     {4, "tenants.a.budget.limits.a.io/gpu", "requests.a.io/gpu"},
		"a: {budget: {cpu: 1, requests.cpu: 2}}":                {4, "tenants.a.budget.requests.cpu", "the same as cpu"},
		"a: {budget: {pods: 1.5}}":                              {4, "tenants.a.budget.pods", "whole number"},
		"a: {budget: {pods: -1}}":                               {4, "tenants.a.budget.pods", "negative"},
		"a: {budget: {pods: }}":                                 {4, "tenants.a.budget.pods", "has no value"},
		"a: {budget: {requests.storage: 2Pi}}":                  {4, "tenants.a.budget.requests.storage", "at most 1Pi"},
		"a: {budget: }":                                         {4, "tenants.a.budget", "has no value"},
		"a: {budget: 32}":                                       {4, "tenants.a.budget", "write a map"},
		"a: {profile: bare, budget: {requests.cpu: 1}}":         {4, "tenants.a.budget", "containerDefaults.requests.cpu"},
		"a: {profile: asks, budget: {limits.memory: 1}}":        {4, "tenants.a.budget", "containerDefaults.limits.memory"},
		"a: {containerDefaults: none, budget: {cpu: 1}}":        {4, "tenants.a.budget", "has no default"},
		"'*': {budget: {memory: 1Gi}}\n  a: {profile: bare}":    {5, "tenants.a.budget", "profile bare has no default"},
		"'*': {profile: bare}":                                  {4, "tenants.*.profile", "maxNamespaces, budget"},
		"a: {maxNamespaces: -1}":                                {4, "tenants.a.maxNamespaces", "whole number, or none"},
		"a: {maxNamespaces: five}":                              {4, "tenants.a.maxNamespaces", "whole number, or none"},
		"a: {maxNamespaces: 1, namespaces: [b, c]}":             {4, "tenants.a.namespaces", "maxNamespaces allows 1"},
		"a:\n    budget:\n" + repeat(33, "      count/a%d: %d"): {5, "tenants.a.budget", "more than 32 keys"},
	} {
		t.Run(entry[:min(len(entry), 50)], func(t *testing.T) { checkOnlyError(t, start+entry, want) })
	}
}

func TestEachLimitComesFromTheTenantOrElseFromAnyTenant(t *testing.T) {
	c := mustParse(t, `version: 1
tenants:
  listed: {id: x}
  own: {budget: {requests.cpu: "1.5", count/jobs.batch: 3, pods: null}}
  free: {budget: none, maxNamespaces: None}
  closed: {maxNamespaces: 0}
  "*": {maxNamespaces: "5", budget: {pods: 10}}
`)
	usual := Limits{Budget: corev1.ResourceList{"pods": resource.MustParse("10")}, MaxNamespaces: new(5)}
	own := corev1.ResourceList{"requests.cpu": resource.MustParse("1500m"), "count/jobs.batch": resource.MustParse("3")}
	for tenant, want := range map[string]Limits{
		"unlisted": usual, "listed": usual, "free": {}, "": {},
		"own": {Budget: own, MaxNamespaces: new(5)}, "closed": {Budget: usual.Budget, MaxNamespaces: new(0)},
	} {
		if d := diff(want, c.Limits(tenant)); d != "" {
			t.Errorf("tenant %q: %s", tenant, d)
		}
	}
	checkRoundTrip(t, c)
}

func TestAmountsGoToUnitsAndBack(t *testing.T) {
	for _, tc := range []struct {
		key          corev1.ResourceName
		amount, want string
	}{
		{"requests.cpu", "1.5", "1500m"},
		{"limits.memory", "1.5Gi", "1536Mi"},
		{"memory", "100m", "1"},
		{"pods", "2000", "2k"},
	} {
		amount := resource.MustParse(tc.amount)
		if got := Amount(tc.key, Units(tc.key, amount), amount); got.String() != tc.want {
			t.Errorf("%s of %s comes back as %s, want %s", tc.amount, tc.key, &got, tc.want)
		}
	}
	if got := Units("cpu", resource.MustParse("7Ei")); got != maxBudget+1 {
		t.Errorf("an amount past every budget is %d units", got)
	}
}
