package cli

import (
	"strings"
	"testing"
)

const namedHosts = `
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}}
--- {apiVersion: v1, kind: Service, metadata: {name: peers, namespace: app},
  spec: {clusterIP: None, selector: {app: db}, ports: [{port: 1, targetPort: 5432}]}}
--- {apiVersion: v1, kind: Service, metadata: {name: www, namespace: app},
  spec: {selector: {app: api}, ports: [{port: 443, targetPort: 8443}]}}
--- {apiVersion: v1, kind: Service, metadata: {name: rds, namespace: app},
  spec: {type: ExternalName, externalName: db.example.com}}`

func askAboutHosts(t *testing.T, line string) outcome {
	t.Helper()
	return hedgerow(t, namedHosts, strings.Fields("reach -f testdata/reach.yaml -f - "+line)...)
}

func TestEverySpellingOfAServiceGetsTheSameAnswer(t *testing.T) {
	want := askAboutHosts(t, "app/api-aaa-1 app/svc/db -p 15432")
	want.want(t, exitYes, "5432/TCP at the pod")
	for _, to := range []string{
		"db -p 15432", "db.app -p 15432", "db.app.svc -p 15432", "db.app.svc.cluster.local -p 15432",
		"DB.app.svc.corp.example. -p 15432", "db:15432", "db.app.svc.cluster.local.:15432", "db.app:15432/orders",
		"db.app:15432 -p 15432/TCP", "10.96.0.20:15432", "postgres://me:p@ss/w:rd@db.app:15432/orders?sslmode=require",
		"jdbc:postgresql://db.app.svc:15432/orders", "dns:///db.app:15432", "postgres://db.app -p 15432",
		"http://db.app:15432/users?mail=me@www.app", "jdbc:sqlserver://db.app:15432;user=me@www", "tcp://db:15432/udp",
		"app/db:15432", "app/svc/db:15432/TCP",
	} {
		if got := askAboutHosts(t, "app/api-aaa-1 "+to); got != want {
			t.Errorf("%s: got %+v, want %+v", to, got, want)
		}
	}
}

func TestReachSaysWhatAHostNameMeans(t *testing.T) {
	for line, want := range map[string]struct {
		code   int
		phrase string
	}{
		"shop/web https://www.app/health":          {exitYes, "8443/TCP at the pod"},
		"app/api-aaa-1 db-0.peers.app.svc:5432":    {exitYes, "may reach Pod app/db-0 on 5432/TCP"},
		"app/api-aaa-1 db-0.peers:5432":            {exitYes, "may reach Pod app/db-0"},
		"app/api-aaa-1 peers:1":                    {exitNo, "Service app/peers on 1/TCP"},
		"shop/web db-0.peers.app:5432":             {exitNo, "may not reach Pod app/db-0"},
		"www.app db:15432":                         {exitNo, "From api-bbb-1"},
		"10.244.0.5:41000 db:15432":                {exitYes, "Pod app/api-aaa-1 may reach"},
		"shop/web 10-244-0-5.app.pod:80":           {exitYes, "may reach Pod app/api-aaa-1"},
		"shop/web [fd00::5]:80":                    {exitYes, "may reach Pod app/api-aaa-1"},
		"shop/web udp://203.0.113.1:8125":          {exitYes, "on 8125/UDP"},
		"shop/web 203.0.113.1:53/UDP":              {exitYes, "on 53/UDP"},
		"shop/web 203.0.113.1:53 -p 53/UDP":        {exitYes, "on 53/UDP"},
		"shop/web udp://203.0.113.1 -p 53":         {exitError, "--port is 53/TCP; write 53/UDP"},
		"shop/web app/app=db:53/UDP":               {exitNo, "with app=db on 53/UDP"},
		"shop/web db:15432":                        {exitError, `namespace shop has no Service "db"`},
		"shop/web api.app:80":                      {exitError, "for a pod or a workload, write app/NAME"},
		"shop/web db.apq:80":                       {exitError, `no namespace "apq" (did you mean "app"?)`},
		"shop/web db-0.db.app.svc:80":              {exitError, "app/db is not headless"},
		"shop/web other.peers.app.svc:80":          {exitError, `has the host name "other"`},
		"shop/web rds.app:5432":                    {exitError, "only another name for db.example.com"},
		"shop/web https://api.example.com":         {exitError, "give its IP address"},
		"shop/web a.b.example.com:443":             {exitError, "give its IP address"},
		"203.0.113.1 db:80":                        {exitError, "write db.NAMESPACE"},
		"shop/web db.app:15432 -p 80":              {exitError, "has the port 15432, and --port is 80/TCP"},
		"shop/web db.app:0":                        {exitError, "1 to 65535"},
		"shop/web kafka://db.app":                  {exitError, "add --port"},
		"shop/web 10.0.0:80":                       {exitError, "not a valid source or destination"},
		"shop/web App/db -p 80":                    {exitError, "not a valid source or destination"},
		"shop/web postgres://me:hunter2@no_host/x": {exitError, `"no_host" is not a valid`},
	} {
		t.Run(line, func(t *testing.T) {
			got := askAboutHosts(t, line)
			got.want(t, want.code, want.phrase)
			if strings.Contains(got.stderr, "hunter2") {
				t.Errorf("the password is in %q", got.stderr)
			}
		})
	}
}

func TestAnAdminNetworkPolicyOverrulesTheNetworkPolicies(t *testing.T) {
	const admin = `{apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: rules},
  spec: {priority: 1, subject: {namespaces: {}}, ingress: [
    {action: Deny, from: [{namespaces: {}}], ports: [{portNumber: {port: 5432}}]},
    {action: Allow, from: [{namespaces: {}}]}]}}`
	const question = "reach -f testdata/reach.yaml -f - app/api-aaa-1 app/sts/db -p "
	hedgerow(t, namedHosts, strings.Fields(question+"5432")...).want(t, exitYes)
	hedgerow(t, admin, strings.Fields(question+"5432")...).want(t, exitNo, "AdminNetworkPolicy rules, spec.ingress[0]")
	hedgerow(t, namedHosts, strings.Fields(question+"80")...).want(t, exitNo)
	hedgerow(t, admin, strings.Fields(question+"80")...).want(t, exitYes, "AdminNetworkPolicy rules, spec.ingress[1]")
}

func TestTwoLateReplicasAreNotOnePod(t *testing.T) {
	const manifests = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: app},
  spec: {replicas: 50, template: {metadata: {labels: {app: db}}}}}
--- {apiVersion: v1, kind: Service, metadata: {name: db, namespace: app}, spec: {clusterIP: None, selector: {app: db}}}
--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: app}}`
	hedgerow(t, manifests, strings.Fields("reach -f - db-20.db.app db-30.db:5432")...).want(t, exitNo, "Pod app/db-30")
}
