package backstop

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// baselineName is the name of the Baseline deny, where the API leaves a choice.
const baselineName = resource.NamePrefix + string(labels.FeatureBackstop) + "-baseline"

// IsBaseline reports whether one of the backstop's objects is the Baseline deny.
func IsBaseline(ref resource.Ref) bool {
	return ref.Kind == tier.BaselinePolicy || ref.Name == baselineName
}

// baselinePolicies gives the Baseline deny, unless no namespace can be told by its labels to get walls. During a
// rollout it covers only those that get walls under both revisions.
func (p *planner) baselinePolicies(kind resource.Kind) []resource.Object {
	covered, ok := asking(p.env.Config)
	if candidate := p.env.Candidate; candidate != nil && ok {
		var also metav1.LabelSelector
		if also, ok = asking(candidate.Config); !reflect.DeepEqual(also, covered) {
			covered = selector.And(covered, also)
		}
	}
	if !ok {
		return nil
	}
	var spared []string
	for _, namespace := range p.cluster.All(resource.Namespace) {
		// An excluded one is left out beforehand: a stray label on kube-system must not shut DNS even for a moment.
		name := namespace.GetName()
		if slices.ContainsFunc(p.env.Revisions(), func(e *model.Environment) bool { return e.Reader().Excludes(name) }) ||
			selector.Matches(covered, namespace.GetLabels()) && Spares(p.features, p.env, namespace) {
			spared = append(spared, name)
		}
	}
	d := deny{
		subject: pods(without(covered, corev1.LabelMetadataName, spared), metav1.LabelSelector{}),
		name:    "until the walls stand", peers: []any{everyPod()},
	}
	policy := baseline.policy(kind, d, d.rules(kind))
	if policy.SetName(baselineName); kind == tier.BaselinePolicy {
		policy.SetName(tier.BaselineName)
	}
	return []resource.Object{policy}
}

// asking selects the namespaces whose labels ask for walls, so that the deny is over one as soon as it is labelled. One
// selector cannot say "or", so it misses those where only the profile label brings the walls.
func asking(cfg *config.Config) (_ metav1.LabelSelector, ok bool) {
	var openProfiles, openTenants, walledTenants []string
	for name, settings := range cfg.Profiles {
		if !isolates(config.Profile{Name: name, Settings: settings}) {
			openProfiles = append(openProfiles, name)
		}
	}
	for name := range cfg.Tenants {
		if settings, profile, _ := cfg.Settings(name, ""); isolates(config.Profile{Name: profile, Settings: settings}) {
			walledTenants = append(walledTenants, name)
		} else {
			openTenants = append(openTenants, name)
		}
	}
	tenants := model.Selecting(metav1.LabelSelectorRequirement{Key: labels.Tenant, Operator: metav1.LabelSelectorOpExists})
	tenants, ok = without(tenants, labels.Tenant, openTenants), true
	if slices.Contains(openProfiles, config.DefaultProfile) {
		slices.Sort(walledTenants)
		tenants, ok = model.Selecting(selector.In(labels.Tenant, walledTenants...)), len(walledTenants) > 0
	}
	return without(tenants, labels.Profile, openProfiles), ok
}

func without(sel metav1.LabelSelector, key string, values []string) metav1.LabelSelector {
	if len(values) == 0 {
		return sel
	}
	return selector.And(sel, model.Selecting(selector.Not(selector.In(key, slices.Sorted(slices.Values(values))...))))
}

// Spares reports whether the Baseline deny must keep off a namespace, which would stay shut for want of walls. No other
// namespace bears on a Plan. Walls that already stand make no difference, since they overrule the deny.
func Spares(features *feature.Set, env *model.Environment, namespace resource.Object) bool {
	if env.Candidate != nil && Spares(features, env.Candidate, namespace) {
		return true
	}
	reader := env.Reader()
	if reader.Excludes(namespace.GetName()) {
		return true
	}
	if _, labelled := namespace.GetLabels()[labels.Tenant]; !labelled {
		return false
	}
	intent := labels.Parse(namespace.GetLabels(), namespace.GetAnnotations())
	_, unreadable := features.Record(namespace)
	return intent.Paused || unreadable != nil || !getsWalls(reader, intent)
}

func getsWalls(reader *config.Reader, intent labels.Intent) bool {
	return intent.Tenant != "" && !feature.ProfileGarbled(intent) &&
		isolates(reader.Profile(intent.Tenant, intent.Profile))
}

func isolates(profile config.Profile) bool {
	return profile.Settings != nil && profile.Name != config.AdoptProfile && profile.Network.Isolate != config.IsolateNone
}
