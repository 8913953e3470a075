# Calico with VXLAN, installed by its operator. A call from another node comes from that node's tunnel address.
crds: [ippools.crd.projectcalico.org]
daemonSets: [calico-system/calico-node]
manifests: |
  apiVersion: v1
  kind: Namespace
  metadata: {name: calico-system}
endpoint: {ip: 10.0.0.2, ports: [6443]}
resolvConf: nameserver 10.96.0.10

plugins: [standard]
dns: [{ip: 10.244.0.3, namespace: kube-system, labels: {k8s-app: kube-dns}, ports: [53, 53/UDP]}]
webhookCaller: {ip: 10.244.219.64}

platform: [calico]
callerUnnamed: true
failedInRelease: [plan, status, webhook]
