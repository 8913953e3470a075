package config

import (
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
)

func TestAFenceTooLargeToStoreIsAWarning(t *testing.T) {
	peer := networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: "10.100.100.100/32"}}
	for addresses, want := range map[int]int{8_000: 0, 70_000: 2} {
		rules := []Rule{{Peers: slices.Repeat([]networkingv1.NetworkPolicyPeer{peer}, addresses)}}
		c := &Config{Stacks: map[string]*Stack{"s": {Brokers: []Broker{{Clients: rules}}}}, Notebooks: Notebooks{From: rules}}
		got := c.Warnings()
		if len(got) != want || want > 0 && !strings.Contains(got[0].Message, "over 1400 KiB") {
			t.Errorf("%d addresses give the warnings %v, want %d that name the limit", addresses, got, want)
		}
	}
}

func TestAQuotaThatDemandsWhatHasNoDefaultIsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		`profiles: {default: {containerDefaults: none}}
tenants: {acme: {quota: {pods: 1}}}`: "profiles.default: the quota counts limits.cpu, limits.memory and",
		`tenants: {acme: {containerDefaults: {limits: {cpu: null}}}}`: "tenants.acme: the quota counts limits.cpu and",
		`profiles: {bare: {extends: none, quota: {cpu: 1}}}`:          "profiles.bare: the quota counts requests.cpu and",

		`profiles: {bare: {extends: none, quota: {pods: 1}}}`:                                       "",
		`tenants: {acme: {containerDefaults: none, quota: none}}`:                                   "",
		`profiles: {bare: {extends: none, quota: {cpu: 1}, containerDefaults: {limits: {cpu: 1}}}}`: "",
	} {
		got := mustParse(t, "version: 1\n"+text).Warnings()
		if len(got) != min(len(want), 1) || want != "" && !strings.HasPrefix(got[0].Path+": "+got[0].Message, want) {
			t.Errorf("%s gives the warnings %v, want %q", text, got, want)
		}
	}
}
