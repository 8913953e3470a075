package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// AnyTenant is the entry of tenants that has the limits of each tenant which does not state its own.
const AnyTenant = "*"

const (
	// maxBudgetKeys keeps a tenant's ledger small, since it has each key for each namespace.
	maxBudgetKeys = 32
	// maxBudget lets amounts be added up as integers.
	maxBudget = 1 << 50
)

// Limits are those of a whole tenant. A nil field is no limit.
type Limits struct {
	Budget        corev1.ResourceList
	MaxNamespaces *int
}

// IsZero reports whether there is no limit.
func (l Limits) IsZero() bool { return l.Budget == nil && l.MaxNamespaces == nil }

// Limits gives those of a tenant, which need not be in the config. The config may be nil.
func (c *Config) Limits(tenant string) Limits {
	switch {
	case c == nil || tenant == "":
		return Limits{}
	case c.Tenants[tenant] != nil:
		return c.Tenants[tenant].Limits
	}
	return c.anyTenant
}

// HasBudget reports whether any tenant has one. The config may be nil.
func (c *Config) HasBudget() bool {
	if c == nil {
		return false
	}
	for _, t := range c.Tenants {
		if t.Limits.Budget != nil {
			return true
		}
	}
	return c.anyTenant.Budget != nil
}

// Synonym gives the other key under which a quota counts the same, or "".
func Synonym(key corev1.ResourceName) corev1.ResourceName {
	switch plain, prefixed := strings.CutPrefix(string(key), corev1.DefaultResourceRequestsPrefix); {
	case !slices.Contains(computeResources(), plain) && !isHugePages(plain):
		return ""
	case prefixed:
		return corev1.ResourceName(plain)
	}
	return corev1.DefaultResourceRequestsPrefix + key
}

// readLimits reads the keys of a tenant's entry, and takes from fallback those that it leaves out.
func readLimits(o object, fallback Limits) Limits {
	if v := o.get("budget"); v.present() {
		fallback.Budget = v.nonNull("a map such as {pods: 100}, or none").budget()
	}
	if v := o.get("maxNamespaces"); v.present() {
		fallback.MaxNamespaces = v.maxNamespaces()
	}
	return fallback
}

func (v value) budget() (budget corev1.ResourceList) {
	if v.isKeyword("none") {
		return nil
	}
	for _, e := range v.entries() {
		var amount resource.Quantity
		key := corev1.ResourceName(e.key)
		_, doubled := budget[Synonym(key)]
		switch {
		case !e.isQuotaKey() || e.null() && e.node.Value != "" || !e.succeeds(func() { amount = e.quantity() }):
		case isExtended(e.key) && !strings.HasPrefix(e.key, "count/") && !strings.Contains(e.key, ".k8s.io/"):
			e.fail("is counted by no quota; write requests.%s", strings.TrimPrefix(e.key, "limits."))
		case doubled:
			e.fail("counts the same as %s; keep one", Synonym(key))
		case Units(key, amount) > maxBudget:
			e.fail("is too large for a budget; write at most 1Pi, or leave the key out")
		case len(budget) == maxBudgetKeys:
			v.fail("has more than %d keys; leave the others to the profile's quota", maxBudgetKeys)
			return nil
		case budget == nil:
			budget = corev1.ResourceList{key: amount}
		default:
			budget[key] = amount
		}
	}
	return budget
}

func (v value) maxNamespaces() *int {
	const want = "a whole number, or none"
	text, ok := v.text(want)
	n, err := strconv.Atoi(text)
	switch {
	case !ok || v.isKeyword("none"):
	case err != nil || n < 0:
		v.mismatch(want)
	default:
		return &n
	}
	return nil
}

// Units gives an amount in the steps by which a budget is shared out: thousandths of a CPU, and else whole ones. An
// amount above every budget counts as just above.
func Units(key corev1.ResourceName, amount resource.Quantity) int64 {
	if amount.CmpInt64(maxBudget) > 0 {
		return maxBudget + 1
	}
	return min(amount.ScaledValue(scaleOf(key)), maxBudget+1)
}

// Amount is the inverse of Units. It is written as like is.
func Amount(key corev1.ResourceName, units int64, like resource.Quantity) resource.Quantity {
	amount := resource.NewScaledQuantity(units, scaleOf(key))
	amount.Format = like.Format
	return resource.MustParse(amount.String())
}

func scaleOf(key corev1.ResourceName) resource.Scale {
	if key == corev1.ResourceCPU || key == corev1.ResourceRequestsCPU || key == corev1.ResourceLimitsCPU {
		return resource.Milli
	}
	return 0
}

// checkBudget reports a budget under which the API server would refuse the pods that rely on container defaults.
func (v value) checkBudget(budget corev1.ResourceList, profile string, settings *Settings) {
	if settings == nil || profile == AdoptProfile {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(budget)) {
		for _, demand := range settings.unmet(corev1.ResourceList{key: {}}) {
			v.fail("the budget counts %s, and profile %s has no default for it, so a pod that states none would be "+
				"refused; set containerDefaults.%s, or take the key out of the budget", key, profile, demand)
		}
	}
}
