package config

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// maxBrokers bounds a stack, whose brokers are compared in pairs.
const maxBrokers = 32

func readStacks(v value) map[string]*Stack {
	stacks, presets := map[string]*Stack{}, brokerPresets()
	for _, e := range v.entries() {
		labelName("stack name").check(e.value, e.key)
		stacks[e.key] = readStack(e.value, presets)
	}
	return stacks
}

func readStack(v value, presets map[string]brokerPreset) *Stack {
	o := v.object("untrusted", "restart", "restartToken", "workloads", "tolerate", "brokers")
	s := &Stack{
		Untrusted: o.get("untrusted").name(labelKey()),
		Restart:   o.get("restart").boolean(false),
		RestartToken: o.get("restartToken").name(syntax{"token", "one line of at most 253 characters",
			func(s string) bool { return s == "" || len(s) <= 253 && subjectName("").valid(s) }}),
		Workloads: o.get("workloads").name(objectName("ConfigMap name")),
		Tolerate:  o.get("tolerate").patterns(namePattern()),
	}
	items := o.require("brokers", "list at least one").nonEmptyItems("list at least one broker, or remove the stack")
	if len(items) > maxBrokers {
		o.get("brokers").fail("has %d brokers, and at most %d are allowed; split the stack", len(items), maxBrokers)
		return s
	}
	for _, item := range items {
		entry := item.object("name", "preset", "podSelector", "clientPorts", "memberPorts", "remoteClients", "clients")
		b := readBroker(entry, presets)
		s.checkBroker(entry, b)
		s.Brokers = append(s.Brokers, b)
	}
	return s
}

// checkBroker compares b with what the stack has so far.
func (s *Stack) checkBroker(o object, b Broker) {
	if b.Name != "" && slices.ContainsFunc(s.Brokers, func(other Broker) bool { return other.Name == b.Name }) {
		o.get("name").fail("%s is the name of an earlier broker; give each its own", quoted(b.Name))
	}
	if b.Pods.Key == "" {
		return
	}
	if b.Pods.Key == s.Untrusted {
		o.get("podSelector").fail("uses the stack's untrusted key, so the broker's pods could not reach each other; " +
			"select them by another label")
	}
	for _, other := range s.Brokers {
		if other.Pods.Key == b.Pods.Key && selector.Overlap(*canonical(other.Pods), *canonical(b.Pods)) {
			o.get("podSelector").fail("also selects pods of broker %s, which would then accept the clients of both; "+
				"give the brokers different label values", quoted(other.Name))
			return
		}
	}
}

func readBroker(o object, presets map[string]brokerPreset) Broker {
	b := Broker{
		Name:   o.require("name", "give the broker a name").name(dnsLabel("broker name")),
		Preset: oneOf(o.get("preset"), "", slices.Sorted(maps.Keys(presets))...),
		Pods:   readBrokerPods(o.require("podSelector", "name the label of the broker's pods, such as app=kafka")),
	}
	preset := presets[b.Preset]
	if !o.get("preset").present() {
		o.require("clientPorts", "list them, or name a preset")
	}
	b.ClientPorts = o.get("clientPorts").portsOr(preset.clientPorts)
	b.MemberPorts = preset.memberPorts
	if v := o.get("memberPorts"); v.present() {
		b.MemberPorts = readPorts(v.nonNullList().items())
	}
	switch v := o.get("remoteClients"); {
	case v.isKeyword("none"), !v.present() && preset.local:
	case v.isKeyword("all"), !v.present():
		b.RemoteClients = &metav1.LabelSelector{}
	default:
		b.RemoteClients = v.selector()
	}
	b.Clients = slices.Clone(preset.clients)
	for _, r := range o.get("clients").rules(ruleKind{ports: b.ClientPorts}) {
		// Print writes the preset's clients out, and reading that back must not double them.
		if !slices.ContainsFunc(preset.clients, func(given Rule) bool { return reflect.DeepEqual(given, r) }) {
			b.Clients = append(b.Clients, r)
		}
	}
	return b
}

func readBrokerPods(v value) requirement {
	sel := v.selector()
	if sel == nil {
		return requirement{}
	}
	all := selector.Requirements(*sel)
	if len(all) != 1 || all[0].Operator != metav1.LabelSelectorOpIn && all[0].Operator != metav1.LabelSelectorOpExists {
		v.fail("must name exactly one label, because other policies leave the broker out by negating it; " +
			`write key=value, "key in (a,b)" or key`)
		return requirement{}
	}
	return all[0]
}
