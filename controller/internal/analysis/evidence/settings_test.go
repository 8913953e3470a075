package evidence

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func settingsCluster() string {
	alias := func(name, target string) string {
		return object("v1", "Service", "shop/"+name, "spec: {type: ExternalName, externalName: "+target+"}")
	}
	return app("shop/web") + app("pay/api") +
		object("apps/v1", "StatefulSet", "data/db", "spec: {replicas: 2, template: {metadata: {labels: {app: db}}}}") +
		workload("StatefulSet", "data/spare", "labels: {app: db}", "") +
		object("v1", "Service", "data/all", "spec: {clusterIP: None, selector: {app: db}}") +
		object("v1", "Pod", "data/cache, labels: {app: cache}", "status: {podIP: 10.1.0.7}") +
		object("v1", "Service", "data/cache", "spec: {clusterIP: 10.96.0.7, selector: {app: cache}, "+
			"ports: [{name: main, port: 6379, targetPort: 7000}, {name: stats, port: 9121}]}") +
		alias("pay", "api.pay.svc.cluster.local.") + alias("crm", "crm.example") + alias("loop", "loop.shop.svc")
}

func TestHostsInVariables(t *testing.T) {
	const web, api, cache = "shop/web 8080", "pay/api 8080", "data/cache 7000"
	cases := map[string]sourceCase{}
	add := func(variable string, want func(evidence string) []string) {
		name, value, _ := strings.Cut(variable, "=")
		cases[variable] = sourceCase{
			program("shop/c", "", fmt.Sprintf("env: [{name: %s, value: %q}]", name, value)), want("Env " + name + " of shop/c"),
		}
	}
	for variable, destinations := range map[string][]string{
		"X=web:80": {web}, "X=http://web/a=b": {web}, "WEB_HOST=web": {web}, "X=api.pay": {api}, "X=api.pay.svc": {api},
		"X=api.pay.svc.corp.local.:80": {api}, "X=dns:///api.pay:80": {api}, "X=pay:80": {api},
		"X=web:80,api.pay:80": {web, api}, `X=["web:80","api.pay:80"]`: {web, api},
		"X=redis://cache.data/0?timeout=5": {cache}, "X=dnssrv+_main._tcp.cache.data.svc": {cache},
		"X=db-0.all.data:5432": {"data/db 5432"}, "X=all.data.svc:5432": {"data/db 5432", "data/spare 5432"},
		"X=jdbc:postgresql://db-1.all.data.svc/app?ssl=true": {"data/db 5432"},
		"X=10.96.0.7:6379": {cache}, "X=10.1.0.7:7000": {cache}, "X=10-1-0-7.data.pod.cluster.local:7000": {cache},
		"X=192.0.2.1:5432": {"192.0.2.1 5432"}, "X=https://[2001:db8::1]:8443/": {"2001:db8::1 8443"},

		"X=redis://u:api.pay:80@a.example:1/@cache.data:6379":  {cache},
		"X=amqp://u:p@web:80,amqp://u:a.example:1,@api.pay:80": {web, api},
		"X=u:a.example:1@tcp(web:80)/app":                      {web},
		"X=--db-host 192.0.2.1 --db-port=5432 --port 1":        {"192.0.2.1 5432"}, "X=psql -h api.pay -p 80": {api},
		"X=- port: 1\n  host: 192.0.2.1\n- port: 2\n  host: 192.0.2.2": {"192.0.2.1 1", "192.0.2.2 2"},
		"X=db:\n  host: api.pay\nserver:\n  port: 1":                   {api},
		"X=--channel #ops --pay api.pay:80":                            {api},
		"X=host=api.pay password=a.example:1":                          {api},

		"X=web": nil, "X=web:7": nil, "SERVICE_NAME=web": nil, "X=s3://web": nil, "X=/web:80": nil, "X=192.0.2.1": nil,
		"X=127.0.0.1:80 0.0.0.0:80 [::1]:80 169.254.1.1:80 http://localhost:80": nil, "X=https://a.example/": nil,
		"X=https://kubernetes.default.svc": nil, "X=web:99999": nil, "X=$(UNSET)web:80": nil, "X=admin:1234": nil,
		"DB_PASSWORD=a.example:1": nil, "X=--password=a@b.example:1": nil, "NO_PROXY=api.pay.svc": nil,
	} {
		add(variable, func(evidence string) (want []string) {
			for _, to := range destinations {
				want = append(want, "shop/c > "+to+"/TCP "+evidence)
			}
			return want
		})
	}
	for variable, gap := range map[string]Gap{
		"X=postgres://u:p@db.corp.example:5432/x": {Cause: gapHostName, Subject: "db.corp.example:5432 (%s)"},
		"X=mysql://db.example":                    {Cause: gapHostName, Subject: "db.example:3306 (%s)"},
		"LOGIN=jo.doe:4711":                       {Cause: gapHostName, Subject: "a name in %s"},
		"DB_HOST=192.0.2.1":                       {Cause: gapNoPort, Subject: "192.0.2.1 (%s)"},
		"X=http://gone.pay":                       {Cause: gapNoService, Subject: "gone.pay (%s)"},
		"X=crm:443":                               {Cause: gapHostName, Subject: "crm.example:443 (%s)"},
		"X=http://loop":                           {Cause: gapHostName, Subject: "loop.shop.svc:80 (%s)"},
		"X=gone.pay.svc":                          {Cause: gapNoService, Subject: "gone.pay.svc (%s)"},
		"X=cache.data.svc":                        {Cause: gapNoPort, Subject: "%s"},
		"X=other-0.all.data:1":                    {Cause: gapNoPods, Subject: "%s"},
	} {
		add(variable, func(evidence string) []string {
			return []string{gapOf(gap.Cause, fmt.Sprintf(gap.Subject, evidence))}
		})
	}
	runSourceCases(t, settingsCluster(), cases)
}

func TestWhereSettingsAre(t *testing.T) {
	client := func(container string) string { return program("shop/c", "", container) }
	mounts := func(volume string) string { return workload("Deployment", "shop/c", "", "volumes: [{"+volume+"}]") }
	const fromMap = "/TCP ConfigMap shop/m, key "
	noPort := gapOf(gapNoPort, "192.0.2.1 (ConfigMap shop/m, key HOST)")
	file := "shop/c > pay/api 8080" + fromMap + "app.conf"
	common := settingsCluster() + object("v1", "ConfigMap", "shop/m",
		`data: {HOST: 192.0.2.1, peer: web, app.conf: "# http://web\nname: web\nproxy_pass http://api.pay;\n"}`)
	runSourceCases(t, common, map[string]sourceCase{
		"arguments": {
			client("command: [run, --peer-host, web], args: [--listen=10.1.0.7:80, --pay=api.pay:80]"),
			[]string{"shop/c > shop/web 8080/TCP Args of shop/c", "shop/c > pay/api 8080/TCP Args of shop/c"},
		},
		"a host and its port": {
			client("env: [{name: CACHE_HOST, value: cache.data}, {name: CACHE_PORT, value: '9121'}, {name: PORT, value: '1'}]"),
			[]string{"shop/c > data/cache 9121/TCP Env CACHE_HOST of shop/c"},
		},
		"references": {
			client("env: [{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}], args: ['web.$(NS):80']"),
			[]string{"shop/c > shop/web 8080/TCP Args of shop/c"},
		},
		"envFrom": {
			client("envFrom: [{prefix: DB_, configMapRef: {name: m}}], env: [{name: DB_PORT, value: '5432'}]"),
			[]string{file, "shop/c > 192.0.2.1 5432" + fromMap + "HOST"},
		},
		"valueFrom": {
			client("env: [{name: WEB_HOST, valueFrom: {configMapKeyRef: {name: m, key: peer}}}]"),
			[]string{"shop/c > shop/web 8080" + fromMap + "peer"},
		},
		"a volume": {mounts("configMap: {name: m}"), []string{file, noPort}},
		"a projected volume": {
			mounts("projected: {sources: [{configMap: {name: m, items: [{key: app.conf}]}}]}"), []string{file},
		},
		"another key": {mounts("configMap: {name: m, items: [{key: peer}]}"), nil},
		"missing":     {mounts("configMap: {name: gone}"), []string{gapOf(gapNoConfigMap, "shop/gone")}},
		"optional":    {mounts("configMap: {name: gone, optional: true}"), nil},
	})
}

func TestAGapIsAtBothEnds(t *testing.T) {
	manifests := program("shop/c", "", "env: [{name: X, value: 'legacy.data:5432'}]") +
		object("v1", "Service", "data/legacy", "spec: {ports: [{port: 5432}]}")
	want := []Gap{{gapNoPods, "Env X of shop/c", "data"}, {gapNoPods, "Env X of shop/c", "shop"}}
	if got := gatherFrom(t, "-", manifests).Gaps; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// FuzzScan wants only hosts from any text, and nothing of a URL's credentials whatever they hold.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		"u:p", "u:a.example:1@b.example:2/", "a.b:1,c.d:2;e=f", `{"host":"a.b:1"}`, "[::1%x]:80", "a.b:1#?", "x://a.b:1",
	} {
		f.Add(seed)
	}
	scanner := newTextScanner()
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range scanner.scan("HOST", text) {
			if _, err := netip.ParseAddr(m.host); err != nil && !scanner.isHostName(m.host) || strings.Contains(m.host, "%") {
				t.Errorf("%q is no host", m.host)
			}
		}
		if strings.ContainsFunc(text, unicode.IsSpace) || scanner.nextURL.MatchString(text+"@") {
			return // That is where one URL ends, and the next begins.
		}
		got := scanner.scan("X", "postgres://"+text+"@db.example:6432/app")
		if want := []mention{{host: "db.example", port: 6432, usualPort: 5432, certain: true}}; !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	})
}
