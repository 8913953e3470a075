// Package budget shares a tenant's budget, and its places for namespaces, out among those namespaces. It touches no
// client. Each decision is stored in the tenant's ledger before any quota follows it, so that a write which is on its
// way, or was sent by another leader, is always counted.
package budget

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// ledgerFormat is the version of the stored form of a Ledger. Every later release must read it.
const ledgerFormat = "1"

// The keys of a ledger's ConfigMap. The guard reads tenantKey and limitKey.
const (
	formatKey = "format"
	tenantKey = "tenant"
	limitKey  = "maxNamespaces"
	ledgerKey = "ledger"
)

// Ledger is what has been decided for one tenant.
type Ledger struct {
	// Budget is the one that was shared out, and Over has those of its keys of which more is in use.
	Budget corev1.ResourceList   `json:"budget,omitempty"`
	Over   []corev1.ResourceName `json:"over,omitempty"`
	// Entries are in the order in which the namespaces joined.
	Entries []Entry `json:"namespaces"`

	index map[string]int
	// capped means that its places were given under a maxNamespaces.
	capped bool
}

// Place says how a namespace stands under maxNamespaces. It is empty for one that has left, or is yet to be decided.
type Place string

// The places.
const (
	Served  Place = "served"
	Waiting Place = "waiting"
)

// Entry is one namespace of a ledger.
type Entry struct {
	Name  string `json:"name"`
	Place Place  `json:"place,omitempty"`
	// Grant is its part of the budget. Joining means that it has yet to get its first fair share.
	Grant   corev1.ResourceList `json:"grant,omitempty"`
	Joining bool                `json:"joining,omitempty"`
	// Revoked is an earlier, higher grant whose write may still have been on its way at RevokedAt.
	Revoked   corev1.ResourceList `json:"revoked,omitempty"`
	RevokedAt time.Time           `json:"revokedAt,omitzero"`
	// Joined is when it first had a Grant, and Changed when that last changed.
	Joined  time.Time `json:"joined,omitzero"`
	Changed time.Time `json:"changed,omitzero"`
}

// LedgerOf names the ledger of a tenant, for a daemon in the namespace home.
func LedgerOf(home, tenant string) resource.Ref {
	return resource.Ref{Kind: resource.Ledger, Namespace: home, Name: resource.Name("ledger", tenant)}
}

// Decode reads a stored ledger. One that is nil or garbled is empty, and is rebuilt from what the namespaces have.
func Decode(stored *corev1.ConfigMap) *Ledger {
	l := &Ledger{}
	if stored == nil || stored.Data[formatKey] != ledgerFormat ||
		json.Unmarshal([]byte(stored.Data[ledgerKey]), l) != nil {
		return &Ledger{}
	}
	l.index, l.capped = make(map[string]int, len(l.Entries)), stored.Data[limitKey] != ""
	for i, entry := range l.Entries {
		l.index[entry.Name] = i
	}
	return l
}

// Entry gives a namespace's entry in a decoded ledger, or an empty one.
func (l *Ledger) Entry(name string) Entry {
	if i, found := l.index[name]; found {
		return l.Entries[i]
	}
	return Entry{}
}

func (l *Ledger) encode(ref resource.Ref, tenant string, limit *int) *corev1.ConfigMap {
	text, _ := json.Marshal(l) // It holds nothing that JSON cannot.
	encoded := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: map[string]string{
			labels.ManagedBy: labels.Manager, labels.Ledger: "true", labels.Tenant: tenant,
		}},
		Data: map[string]string{formatKey: ledgerFormat, tenantKey: tenant, ledgerKey: string(text)},
	}
	if limit != nil {
		encoded.Data[limitKey] = strconv.Itoa(*limit)
		if len(slices.DeleteFunc(slices.Clone(l.Entries), func(e Entry) bool { return e.Place != Served })) >= *limit {
			encoded.Labels[labels.Full] = "true"
		}
	}
	return encoded
}
