package model

import (
	"net/netip"
	"reflect"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Environment is what a namespace is planned against: one revision of the config, and what follows from it.
type Environment struct {
	// Home is the daemon's own namespace.
	Home string
	// Config is nil when none has been accepted.
	Config *config.Config
	// Former are the kinds that another config has named and this one does not. Objects of hedgerow's may remain.
	Former []resource.Kind
	Topology
	// Retiring means that hedgerow is being taken out, so that every namespace counts as having opted out.
	Retiring bool
	// Candidate, unless nil, is what the namespaces of the stages up to Stage are planned against instead.
	Candidate *Environment
	Stage     int
}

// For gives what a namespace with this tenant label is planned against. This one call decides which revision of the
// config a namespace follows.
func (e *Environment) For(namespace, tenantLabel string) *Environment {
	if e.Candidate != nil && e.Config.StageOf(e.Candidate.Config, namespace, tenantLabel) <= e.Stage {
		return e.Candidate
	}
	return e
}

// Revisions gives the environment itself, and its candidate if it has one.
func (e *Environment) Revisions() []*Environment {
	if e.Candidate == nil {
		return []*Environment{e}
	}
	return []*Environment{e, e.Candidate}
}

// Equal reports whether every namespace is planned against the same in both.
func (e *Environment) Equal(other *Environment) bool {
	return e.Stage == other.Stage && slices.EqualFunc(e.Revisions(), other.Revisions(), func(a, b *Environment) bool {
		return a.Config == b.Config && slices.Equal(a.Former, b.Former) && reflect.DeepEqual(a.Topology, b.Topology)
	})
}

// Reader starts one plan's reading of the config.
func (e *Environment) Reader() *config.Reader { return config.NewReader(e.Config, e.Home) }

// Topology says where things are in the cluster's network.
type Topology struct {
	// DNS and APIServer hold the discovered and the configured addresses. Every rule has ports, and peers unless the
	// config says `any`. APIService and APIEndpoints are the two parts of APIServer.
	DNS, APIServer, APIService, APIEndpoints []EgressRule
	// DNSUnknown means that nothing in DNS is sure to work.
	DNSUnknown bool
	// Internet holds the public addresses.
	Internet []Peer
	// PodRanges hold every address that a pod is taken to be able to have.
	PodRanges []netip.Prefix
	// Platform is what the cloud and the network plugin need. It may be wrong while there are UnreadSigns.
	Platform    platform.Traits
	UnreadSigns []string
}

// APIServerPeers gives the API server's addresses.
func (t *Topology) APIServerPeers() []Peer {
	var peers []Peer
	for _, rule := range t.APIServer {
		peers = append(peers, rule.To...)
	}
	return peers
}
