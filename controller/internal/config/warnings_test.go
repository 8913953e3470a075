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
