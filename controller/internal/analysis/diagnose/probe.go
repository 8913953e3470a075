package diagnose

import (
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/probe"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

func (d *doctor) checkLeftovers(ctx context.Context) ([]Finding, error) {
	left, err := d.Client.List(ctx, model.Read{Kind: resource.Namespace, Selector: probe.Selector})
	left = slices.DeleteFunc(left, func(obj resource.Object) bool { return obj.GetDeletionTimestamp() != nil })
	if len(left) == 0 {
		return nil, err
	}
	return []Finding{found(Warning, "these probe namespaces still exist: %s", inventory.Some(snapshot.Names(left))).
		next("unless a probe is running, run kubectl delete namespace -l %s", probe.Selector)}, nil
}

// addProbe makes a probe. What it sees of enforcement replaces what the signs suggested.
func (d *doctor) addProbe(ctx context.Context, findings []Finding) ([]Finding, error) {
	options, env, err := d.prepareProbe(ctx)
	if err != nil {
		return nil, fmt.Errorf("the probe cannot start: %w", kube.Explained(err))
	}
	outcome, err := probe.Run(ctx, d.api, options)
	if err != nil && (ctx.Err() != nil || outcome == nil && kube.LacksRight(err)) {
		return nil, fmt.Errorf("the probe stopped: %w", kube.Explained(err))
	}
	if outcome != nil {
		tried, seen := judge(*outcome, env.For(outcome.Name, outcome.Name).Config.Profiles[config.DefaultProfile].Network)
		if seen != (Finding{}) {
			findings[slices.IndexFunc(findings, func(f Finding) bool { return f.Check == enforcement })] = seen.of(enforcement)
		}
		findings = append(findings, tried...)
	}
	if err != nil {
		findings = append(findings, found(Fault, "the probe did not finish: %v", err).
			next("fix that, and probe again; --timeout gives a slow cluster longer").of("probe"))
	}
	return findings, nil
}

func (d *doctor) prepareProbe(ctx context.Context) (options probe.Options, env *model.Environment, err error) {
	deployment, err := d.deployment()
	if err != nil {
		return options, nil, err
	}
	if deployment == nil {
		return options, nil, fmt.Errorf("namespace %s has no Deployment of the daemon; %s",
			d.Namespace, inventory.InstallAdvice)
	}
	facts, err := d.facts()
	if err != nil {
		return options, nil, err
	}
	// Nothing is made by someone who could not use it, or could not delete it again.
	needed := slices.Concat(rights("create get delete", "namespaces"), rights("create get", "pods"),
		rights("list", "networkpolicies.networking.k8s.io"))
	missing, err := lacking(ctx, needed, func(ctx context.Context, r *right) (bool, error) {
		review, err := d.api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx,
			&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: r}},
			metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	})
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("you may not %s; have a cluster admin run it", inventory.Some(missing))
	}
	return probe.Options{
		Home: d.Namespace, Daemon: deployment.Spec.Template.Spec, Timeout: d.Timeout, Progress: d.Progress,
	}, facts.env, err
}

// judge gives the findings of a probe, and what it shows of enforcement, which is zero if it shows nothing.
func judge(o probe.Outcome, profile config.Network) (findings []Finding, enforced Finding) {
	dns := need(o, "DNS", func(n probe.Needs) probe.Attempt { return n.DNS },
		"add that address to cluster.dns in the config; where no address matches, as on Cilium, add {any: true}")
	apiServer := need(o, "the API server", func(n probe.Needs) probe.Attempt { return n.APIServer },
		"add the addresses behind that one to cluster.apiServer in the config; where no address matches, add {any: true}")
	if apiServer.Verdict != OK && !profile.APIServer && profile.Isolate == config.IsolateBoth {
		apiServer = found(OK, "the tenant's pods do not reach the API server, which the default profile does not allow")
	}
	peers := need(o, "each other", peer, "look for a cluster-wide policy, or a fault in the network plugin")
	if peers.Verdict == OK && o.Tenant.SameNode {
		peers.Message += ", but shared a node, so traffic between nodes was not tried"
	}
	ingress := wall("ingress", o.Control, o.Tenant, o.Control.Policies.Ingress, o.Control.Policies.Egress)
	egress := wall("egress", o.Tenant, o.Control, o.Tenant.Policies.Egress, o.Tenant.Policies.Ingress)

	switch verdicts := []string{ingress.Verdict, egress.Verdict}; {
	case slices.Contains(verdicts, OK):
		enforced = found(OK, "the probe saw a NetworkPolicy block a connection")
	case slices.Contains(verdicts, Fault):
		enforced = found(Fault, "NetworkPolicies are not enforced: the probe passed through a tenant's walls").
			next("switch on the network plugin's policy engine, or install one")
	}
	return []Finding{
		dns.of("probe-dns"), apiServer.of("probe-api-server"), peers.of("probe-peers"),
		ingress.of("probe-ingress"), egress.of("probe-egress"),
	}, enforced
}

func peer(n probe.Needs) probe.Attempt { return n.Peer }

// failure gives an attempt in which one of a side's pods failed, and whether there is one.
func failure(side probe.Side, attempt func(probe.Needs) probe.Attempt) (probe.Attempt, bool) {
	tried := attempt(side.Client)
	if tried.Error == "" && side.Server != nil {
		tried = attempt(*side.Server)
	}
	return tried, tried.Error != ""
}

// need judges a connection that must work. The walls are blamed only if the control's pods can make it.
func need(o probe.Outcome, what string, attempt func(probe.Needs) probe.Attempt, remedy string) Finding {
	tried, failed := failure(o.Tenant, attempt)
	if !failed {
		return found(OK, "the tenant's pods reach %s", what)
	}
	if _, failsOutside := failure(o.Control, attempt); failsOutside {
		return found(Fault, "pods do not reach %s at %s, with walls or without: %s", what, tried.Target, tried.Error).
			next("fix the cluster's network or that service, and probe again")
	}
	return found(Fault, "the tenant's pods do not reach %s at %s, and pods with no walls do: %s",
		what, tried.Target, tried.Error).next("%s", remedy)
}

// wall judges a call between the namespaces, which the tenant's policies must block. Silence counts only if nothing
// else explains it: the control's policies allow the call, and both its ends work within their own namespaces.
func wall(direction string, from, to probe.Side, tenant, control reach.Decision) Finding {
	_, callerFails := failure(from, peer)
	_, targetFails := failure(to, peer)
	switch {
	case tenant.Allowed:
		return found(Warning, "the policies of a tenant with the default profile allow this %s, so no wall was tried",
			direction).next("see network.isolate and the rules of profiles.default, in hedgerow check --print")
	case from.Across.Error == "":
		return found(Fault, "the tenant's %s wall let a connection to %s through", direction, from.Across.Target).
			next("check that the network plugin enforces %s policies, and look in its log for one that it dropped", direction)
	case !control.Allowed:
		return found(Unknown, "the control namespace was given the policies %s, which block the same connection",
			inventory.Some(control.IsolatedBy)).next("exempt namespaces with the label %s from what adds them", probe.Selector)
	case callerFails || targetFails:
		return found(Unknown, "%s did not answer, but pods of one namespace failed to reach each other too",
			from.Across.Target).next("fix the traffic between pods, and probe again")
	}
	return found(OK, "the %s wall blocked a connection to a server that answers its own namespace", direction)
}
