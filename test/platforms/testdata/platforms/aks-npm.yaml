# A private AKS cluster with Azure NPM. Workload ID gets its tokens from a public address.
daemonSets: [kube-system/azure-npm]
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
endpoint: {ip: 10.224.0.4, ports: [443]}
resolvConf: nameserver 10.96.0.10

plugins: [azure-npm]
dns: [{ip: 10.244.0.3, namespace: kube-system, labels: {k8s-app: kube-dns}, ports: [53, 53/UDP]}]
identity: [{ip: 20.190.160.1, ports: [443]}]
webhookCaller: {ip: 10.244.0.8, namespace: kube-system, labels: {app: konnectivity-agent}}

platform: [aks, azure-npm]
failedInRelease: [API server, DNS, egress wall, fence, identity, internet, metadata, status, webhook]
