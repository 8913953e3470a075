//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	tenantSize = 10
	workloads  = 10
)

// system is what every cluster has.
const system = `apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]
---
apiVersion: v1
kind: Service
metadata: {name: kubernetes, namespace: default}
spec: {clusterIP: 10.96.0.1, ports: [{name: https, port: 443}]}
`

const namespace = `---
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels:
    hedgerow.dev/tenant: %s
`

const deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[2]s
  namespace: %[1]s
  labels:
    app: %[2]s
spec:
  replicas: 1
  selector:
    matchLabels:
      app: %[2]s
  template:
    metadata:
      labels:
        app: %[2]s
    spec:
      containers:
      - name: main
        image: example.invalid/%[2]s:1
        env:
        - name: LOCAL_ADDR
          value: app-0:80
        - name: SHARED_URL
          value: http://app-0.%[3]s.svc.cluster.local/api
        ports:
        - name: http
          containerPort: 8080
        resources:
          requests:
            cpu: 100m
            memory: 64Mi
`

// entrance gives each namespace evidence beside its workloads' variables.
const entrance = `---
apiVersion: v1
kind: Service
metadata: {name: app-0, namespace: %[1]s, labels: {app: app-0}}
spec: {selector: {app: app-0}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app-0, namespace: %[1]s}
spec: {ingressClassName: traefik, defaultBackend: {service: {name: app-0, port: {name: http}}}}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: app-0, namespace: %[1]s}
spec: {selector: {matchLabels: {app: app-0}}, endpoints: [{port: http}]}
`

// objectsIn counts what writeCluster writes.
func objectsIn(namespaces int) int { return namespaces*(workloads+4) + 4 }

// The files' own config, and a change of it that writes three policies in every namespace. It cuts connections in
// every tenant and to the internet, and opens one workload of each namespace to the monitoring namespace.
const (
	config        = "version: 1\n"
	changedConfig = `version: 1
profiles:
  default:
    network:
      sameTenant: false
      internet: false
      ingress: [{namespace: monitoring, to: app=app-0, ports: [http]}]
`
)

// withoutEvidence leaves as much to decode, but no variable that names a host, and no kind that is evidence.
func withoutEvidence() *strings.Replacer {
	return strings.NewReplacer("app-0:80", "disabled", "http://app-0.", "/srv/app_0_",
		".svc.cluster.local", "_svc_cluster_local",
		"kind: Ingress", "kind: Unknown", "kind: ServiceMonitor", "kind: UnknownMonitor")
}

// writeCluster writes a file for each tenant. They hold none of hedgerow's objects, so a command has to work those out.
func writeCluster(dir string, namespaces int, edit *strings.Replacer) error {
	write := func(name string, text []byte) error {
		return os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(edit.Replace(string(text))), 0o600)
	}
	errs := []error{
		os.Mkdir(dir, 0o700),
		write("config", []byte(config)),
		write("system", fmt.Appendf([]byte(system), deployment, "monitoring", "prometheus", "ns-0")),
		write("ingress", fmt.Appendf(nil, deployment, "ingress", "traefik", "ns-0")),
	}
	for i := range namespaces / tenantSize {
		var text []byte
		tenant, shared := fmt.Sprint("tenant-", i), fmt.Sprint("ns-", i*tenantSize)
		for j := range tenantSize {
			name := fmt.Sprint("ns-", i*tenantSize+j)
			text = fmt.Appendf(text, namespace, name, tenant)
			text = fmt.Appendf(text, entrance, name)
			for k := range workloads {
				text = fmt.Appendf(text, deployment, name, fmt.Sprint("app-", k), shared)
			}
		}
		errs = append(errs, write(tenant, text))
	}
	return cmp.Or(errs...)
}
