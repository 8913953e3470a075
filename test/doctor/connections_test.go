package doctor

import "testing"

func TestNeededConnectionThatIsRefused(t *testing.T) {
	tenant(t, "caller")
	create(t, `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: caller, labels: {app: web}},
  spec: {containers: [{name: main, image: none, env: [{name: DB, value: "10.20.0.5:5432"},
    {name: MAIL_HOST, value: "mail.corp.example:25"}]}]}}`)
	const connection = "caller/web -> 10.20.0.5 on 5432/TCP (Env DB of caller/web)"
	want(t, "", "fault connections: hedgerow's policies refuse "+connection,
		"unknown connections: mail.corp.example:25")

	const entry = ": [{from: {namespace: caller}, to: {cidrs: [10.20.0.5]}, ports: [5432]}]}"
	configure(t, "connections: {never"+entry)
	want(t, "", "warning connections: connections.never forbids "+connection)
	configure(t, "connections: {allow"+entry)
	want(t, "", "ok connections: allow all 1 connections")

	cluster.MustKubectl(t, "label", "namespace", "caller", "hedgerow.dev/tenant-")
	create(t, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: shut, namespace: caller},
  spec: {podSelector: {}, policyTypes: [Egress]}}`)
	want(t, "", "warning connections: someone else's policy refuses "+connection)
}
