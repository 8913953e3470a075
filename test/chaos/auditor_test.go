package chaos

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	quotaName    = "hedgerow-tenant"
	ledgerPrefix = "hedgerow-ledger-"
	// Amounts are in thousandths of a CPU. Every config gives each tenant but acme fixedBudget and maxNamespaces.
	fixedBudget, noBudget = 5000, math.MaxInt32
	maxNamespaces         = 3
)

func (e edition) budgetOf(tenant string) int64 {
	if tenant == "acme" {
		return e.acmesBudget
	}
	return fixedBudget
}

func cpuOf(list corev1.ResourceList) int64 {
	return list.Name(corev1.ResourceRequestsCPU, resource.DecimalSI).MilliValue()
}

func (k key) isLedger() bool {
	return k.resource == configMaps && k.namespace == harness.Namespace && strings.HasPrefix(k.name, ledgerPrefix)
}

// account is what the auditor knows of one tenant.
type account struct {
	// budget is the one that the daemon last shared out. ceiling is the most that the quotas may add up to. It is above
	// the budget only after that came or was lowered, and then follows the sum down.
	budget, ceiling int64
	// quotas has the greater of each one's spec and status. grants are those of the tenant's ledger, and open has the
	// highest that may still be on its way to each quota.
	quotas, grants, open map[string]int64
	// strays has the quotas from a config with no budget whose namespaces are not in the ledger. One that has left the
	// tenant before the budget came never will be, so they count only from then on.
	strays map[string]bool
	// served has the namespaces that have had a place since the last rest, and whether they still have it.
	served map[string]bool
}

// auditor adds up each tenant's quotas after every write, whoever made it.
type auditor struct {
	// ledger says which configs a tenant may follow.
	ledger   *ledger
	accounts map[string]*account
	// inherited has the namespaces whose quota has changed tenants, and whose status has yet to follow.
	inherited map[string]bool
	// seen counts what a run must show.
	seen map[string]int
}

// What a run must show.
const (
	raised    = "quota raised"
	moved     = "quota moved"
	tightened = "budget below the sum"
	waited    = "namespace waiting"
)

func newAuditor(l *ledger) *auditor {
	return &auditor{ledger: l, accounts: map[string]*account{}, inherited: map[string]bool{}, seen: map[string]int{}}
}

func (a *auditor) account(tenant string) *account {
	if a.accounts[tenant] == nil {
		a.accounts[tenant] = &account{
			budget: noBudget, quotas: map[string]int64{}, open: map[string]int64{},
			strays: map[string]bool{}, served: map[string]bool{},
		}
	}
	return a.accounts[tenant]
}

// judge takes in a write, and says what is wrong afterwards.
func (a *auditor) judge(before *unstructured.Unstructured, w write, byDaemon bool) error {
	tenant := w.object.GetLabels()[labels.Tenant]
	switch {
	case w.isLedger():
		if err := a.share(tenant, w); err != nil {
			return err
		}
	case w.resource == quotas && w.name == quotaName:
		a.limit(tenant, before, w, byDaemon)
	case w.resource == bindings && before == nil && tenant != "" && tenant != "acme":
		_, served := a.account(tenant).served[w.namespace]
		return unless(served, "it gives access to a namespace that has had no place")
	default:
		return nil
	}
	if tenant == "" {
		return nil
	}
	return a.account(tenant).balance()
}

// share takes in a version of a tenant's ledger.
func (a *auditor) share(tenant string, w write) error {
	var stored struct {
		Budget     corev1.ResourceList
		Namespaces []struct {
			Name, Place string
			Grant       corev1.ResourceList
		}
	}
	acc, budget := a.account(tenant), int64(noBudget)
	if !w.deleted {
		if err := json.Unmarshal([]byte(typed[corev1.ConfigMap](w.object).Data["ledger"]), &stored); err != nil {
			return err
		}
		budget = cpuOf(stored.Budget)
	}
	if !a.ledger.follow(w.name, func(p position) bool { return a.ledger.followed(p, tenant).budgetOf(tenant) == budget }) {
		return fmt.Errorf("it shares out %dm, which is in no config that the tenant may follow", budget)
	}
	if budget < min(acc.budget, total(acc.quotas)) {
		a.seen[tightened]++
	}
	if budget == noBudget {
		for name := range acc.quotas {
			acc.strays[name] = true
		}
	}
	acc.budget, acc.ceiling, acc.grants = budget, max(acc.ceiling, budget), map[string]int64{}
	for name := range acc.served {
		acc.served[name] = false
	}
	open, served := map[string]int64{}, 0
	for _, entry := range stored.Namespaces {
		acc.grants[entry.Name], open[entry.Name] = cpuOf(entry.Grant), max(cpuOf(entry.Grant), acc.open[entry.Name])
		if acc.strays[entry.Name] {
			acc.strays[entry.Name], acc.ceiling = false, noBudget
		}
		switch entry.Place {
		case "served":
			acc.served[entry.Name], served = true, served+1
		case "waiting":
			a.seen[waited]++
		}
	}
	acc.open = open
	return unless(tenant == "acme" || served <= maxNamespaces, fmt.Sprintf("it serves too many: %v", acc.served))
}

// limit takes in a version of a quota. One whose labels the test has removed is nobody's.
func (a *auditor) limit(tenant string, before *unstructured.Unstructured, w write, byDaemon bool) {
	ns, acc, quota := w.namespace, a.account(tenant), typed[corev1.ResourceQuota](w.object)
	spec, status := cpuOf(quota.Spec.Hard), cpuOf(quota.Status.Hard)
	if had, found := acc.quotas[ns]; found && spec > had {
		a.seen[raised]++
	} else if !found && before != nil {
		delete(a.account(before.GetLabels()[labels.Tenant]).quotas, ns)
		if a.inherited[ns] = true; byDaemon && before.GetLabels()[labels.Tenant] != "" {
			a.seen[moved]++
		}
	}
	if a.inherited[ns] = a.inherited[ns] && status != spec && !w.deleted; a.inherited[ns] {
		status = 0
	}
	if acc.quotas[ns] = max(spec, status); w.deleted {
		delete(acc.quotas, ns)
	}
	if !byDaemon || w.deleted {
		return
	}
	if spec == acc.grants[ns] {
		acc.open[ns] = spec
	}
	// Whether the tenant may still follow that config is judged apart.
	unbudgeted := a.ledger.edition(secretsOf(w.object)).budgetOf(tenant) == noBudget
	_, listed := acc.grants[ns]
	if acc.strays[ns] = unbudgeted && !listed; unbudgeted {
		acc.ceiling = noBudget
	}
}

// balance checks the sum, and lowers the ceiling to what the quotas have or have been promised.
func (acc *account) balance() error {
	counted := maps.Clone(acc.quotas)
	maps.DeleteFunc(counted, func(ns string, _ int64) bool { return acc.strays[ns] })
	if sum := total(counted); sum > acc.ceiling {
		return fmt.Errorf("the tenant's quotas add up to %dm, and may be at most %dm under a budget of %dm: %v; granted: %v",
			sum, acc.ceiling, acc.budget, counted, acc.grants)
	}
	held := maps.Clone(acc.open)
	for ns, amount := range counted {
		held[ns] = max(held[ns], amount)
	}
	acc.ceiling = min(acc.ceiling, max(acc.budget, total(held)))
	return nil
}

func total(amounts map[string]int64) (sum int64) {
	for _, amount := range amounts {
		sum += amount
	}
	return sum
}

// close is for a cluster at rest. Each tenant must have come down to the budget in force.
func (a *auditor) close() error {
	for _, tenant := range []string{"acme", "bolt", "core"} {
		acc, want := a.account(tenant), a.ledger.followed(a.ledger.now.position(), tenant).budgetOf(tenant)
		if acc.budget != want || total(acc.quotas) > want {
			return fmt.Errorf("at rest, %s has a budget of %dm, of which %dm was shared out as %v",
				tenant, want, acc.budget, acc.quotas)
		}
		acc.ceiling = want
		maps.DeleteFunc(acc.served, func(_ string, served bool) bool { return !served })
	}
	return nil
}

// A run with no finding means something only if the auditor can find.
func TestAuditor(t *testing.T) {
	entry := func(i, cpu int) string {
		return fmt.Sprintf(`{"name": "home-%d", "place": "served", "grant": {"requests.cpu": %d}}`, i, cpu)
	}
	share := func(tenant string, budget int, grants ...int) write {
		var entries []string
		for i, cpu := range grants {
			entries = append(entries, entry(i, cpu))
		}
		obj := object(t, fmt.Sprintf(`{metadata: {namespace: %s, name: %s, labels: {%s: %s}},
  data: {ledger: '{"budget": {"requests.cpu": %d}, "namespaces": [%s]}'}}`,
			harness.Namespace, ledgerPrefix+tenant, labels.Tenant, tenant, budget, strings.Join(entries, ", ")))
		return write{key: keyOf(configMaps, obj), object: obj}
	}
	quota := func(tenant string, i, spec, status int) write {
		obj := object(t, fmt.Sprintf(`{metadata: {namespace: home-%d, name: %s, labels: {%s: %s}},
  spec: {hard: {secrets: "1", requests.cpu: "%d"}}, status: {hard: {requests.cpu: "%d"}}}`,
			i, quotaName, labels.Tenant, tenant, spec, status))
		return write{key: keyOf(quotas, obj), object: obj}
	}
	access := quota("bolt", 3, 0, 0)
	access.resource = bindings
	start := []write{share("acme", 8, 4, 4), quota("acme", 0, 4, 4), quota("acme", 1, 4, 4), share("bolt", 5, 1, 0, 4)}
	for name, tc := range map[string]struct {
		writes []write
		want   string
	}{
		"room moves":             {[]write{quota("acme", 0, 3, 3), quota("acme", 1, 5, 4)}, ""},
		"before it is free":      {[]write{quota("acme", 0, 3, 4), quota("acme", 1, 5, 4)}, "add up to 9000m"},
		"a namespace moves":      {[]write{quota("bolt", 2, 4, 4), quota("bolt", 0, 1, 4)}, ""},
		"with its old share":     {[]write{quota("bolt", 2, 4, 4), quota("bolt", 0, 4, 4)}, "add up to 8000m"},
		"the sum comes down":     {[]write{share("acme", 3, 1, 2), quota("acme", 0, 1, 1), quota("acme", 1, 2, 2)}, ""},
		"and rises on the way":   {[]write{share("acme", 3, 1, 2), quota("acme", 0, 1, 1), quota("acme", 0, 2, 1)}, "6000m"},
		"an earlier budget":      {[]write{share("acme", 3, 1, 2), share("acme", 8, 4, 4)}, "in no config"},
		"a place too many":       {[]write{share("bolt", 5, 1, 1, 1, 1)}, "too many"},
		"access without a place": {[]write{access}, "no place"},
	} {
		l, s := newLedger(), state{}
		l.editions = map[string]edition{"first": {serial: 1, acmesBudget: 8000}, "second": {serial: 2, acmesBudget: 3000}}
		l.past = []position{{inForce: "first"}, {inForce: "second"}}
		a, err := newAuditor(l), error(nil)
		for _, w := range slices.Concat(start, tc.writes) {
			if err == nil {
				err = a.judge(s[w.key], w, true)
			}
			s.apply(w)
		}
		if (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}
