# AKS Automatic: Cilium, which takes LocalDNS for the host. Workload ID gets its tokens from a public address.
crds: [ciliumnetworkpolicies.cilium.io, ciliumendpoints.cilium.io]
daemonSets: [kube-system/cilium]
manifests: |
  apiVersion: v1
  kind: Namespace
  metadata: {name: kube-system, labels: {kubernetes.azure.com/managedby: aks}}
  ---
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: konnectivity-agent, namespace: kube-system}
  spec:
    selector: {matchLabels: {app: konnectivity-agent}}
    template:
      metadata: {labels: {app: konnectivity-agent}}
      spec: {containers: [{name: agent, image: example.invalid/agent}]}
endpoint: {ip: 10.226.0.4, ports: [443]}
resolvConf: nameserver 169.254.10.11

plugins: [cilium]
dns:
  - {ip: 169.254.10.10, entities: [host], ports: [53, 53/UDP]}
  - {ip: 169.254.10.11, entities: [host], ports: [53, 53/UDP]}
identity: [{ip: 20.190.160.1, ports: [443]}]
webhookCaller: {ip: 10.244.0.8, namespace: kube-system, labels: {app: konnectivity-agent}}

platform: [aks, cilium]
failedInRelease: [DNS, status, webhook]
