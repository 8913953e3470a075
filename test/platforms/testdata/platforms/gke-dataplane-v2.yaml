# GKE Standard with Dataplane V2 and Workload Identity. Pods ask Cloud DNS, or the cache's pods where that is on.
crds: [updateinfos.nodemanagement.gke.io, backendconfigs.cloud.google.com]
daemonSets: [kube-system/anetd, kube-system/gke-metadata-server, kube-system/node-local-dns]
manifests: |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: konnectivity-agent, namespace: kube-system}
  spec:
    selector: {matchLabels: {k8s-app: konnectivity-agent}}
    template:
      metadata: {labels: {k8s-app: konnectivity-agent}}
      spec: {containers: [{name: agent, image: example.invalid/agent}]}
endpoint: {ip: 10.128.0.2, ports: [443]}
resolvConf: nameserver 169.254.169.254

plugins: [cilium]
dns:
  - {ip: 169.254.169.254, ports: [53, 53/UDP]}
  - {ip: 10.244.1.2, namespace: kube-system, labels: {k8s-app: node-local-dns}, ports: [53, 53/UDP]}
identity: [{ip: 169.254.169.254, ports: [80, 8080]}]
webhookCaller: {ip: 10.244.0.8, namespace: kube-system, labels: {k8s-app: konnectivity-agent}}

platform: [gke]
failedInRelease: [DNS, identity, status, webhook]
