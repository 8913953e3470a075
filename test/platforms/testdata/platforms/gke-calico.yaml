# GKE Standard with Calico and Cloud DNS. The node redirects calls for the metadata server before Calico sees them.
crds: [updateinfos.nodemanagement.gke.io, backendconfigs.cloud.google.com, ippools.crd.projectcalico.org]
daemonSets: [kube-system/calico-node, kube-system/gke-metadata-server]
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

plugins: [standard]
dns: [{ip: 169.254.169.254, ports: [53, 53/UDP]}]
identity: [{ip: 169.254.169.252, ports: [987, 988]}]
webhookCaller: {ip: 10.244.0.8, namespace: kube-system, labels: {k8s-app: konnectivity-agent}}

platform: [calico, gke]
failedInRelease: [DNS, identity, status, webhook]
