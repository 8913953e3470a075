package addresses

import (
	"slices"
	"testing"
	"time"
)

func TestResolvers(t *testing.T) {
	for text, want := range map[string][]string{
		"": nil,
		"nameserver 127.0.0.53\nnameserver ::1\nnameserver 0.0.0.0\n":    nil,
		"# nameserver 10.0.0.1\n; nameserver 10.0.0.2\nnameserver\n":     nil,
		"nameserver dns.example\nsortlist 10.0.0.1\n":                    nil,
		"search svc.local\r\nnameserver\t10.0.0.2 # ours\r\noptions x\n": {"10.0.0.2"},
		"nameserver fe80::1%eth0\nnameserver ::ffff:10.0.0.3":            {"fe80::1", "10.0.0.3"},
	} {
		var got []string
		for _, address := range Resolvers(text) {
			got = append(got, address.IP.String())
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func TestAResolverThatIsTheDNSServiceIsNamedOnce(t *testing.T) {
	found := Resolvers("nameserver 10.96.0.10")
	for _, address := range Resolvers("nameserver 10.96.0.10") {
		address.Role = DNSService
		found = append(found, address)
	}
	known, _ := Follow(nil, found, time.Now())
	if rules := Environment("home", nil, known).DNS; len(rules) != 1 || len(rules[0].To) != 1 || len(rules[0].Ports) != 2 {
		t.Errorf("got the rules %v, want one peer on two ports", rules)
	}
}

func TestOnlyALinkLocalResolverIsEnoughWithoutTheService(t *testing.T) {
	for ip, unknown := range map[string]bool{"10.96.0.10": true, "169.254.20.10": false} {
		known, _ := Follow(nil, Resolvers("nameserver "+ip), time.Now())
		if got := Environment("home", nil, known).DNSUnknown; got != unknown {
			t.Errorf("with only %s, DNS is unknown: %t", ip, got)
		}
	}
}
