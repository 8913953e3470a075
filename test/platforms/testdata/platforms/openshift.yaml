# OpenShift with OVN-Kubernetes. A call from another node's host network comes from that node's management port.
crds: [networks.config.openshift.io]
manifests: |
  apiVersion: v1
  kind: Namespace
  metadata: {name: openshift-host-network, labels: {policy-group.network.openshift.io/host-network: ""}}
  ---
  apiVersion: v1
  kind: Namespace
  metadata: {name: openshift-dns}
  ---
  apiVersion: v1
  kind: Service
  metadata: {name: dns-default, namespace: openshift-dns}
  spec:
    clusterIP: 10.96.0.10
    selector: {dns.operator.openshift.io/daemonset-dns: default}
    ports: [{name: dns, port: 53, targetPort: dns, protocol: UDP}, {name: dns-tcp, port: 53, targetPort: dns-tcp}]
  ---
  apiVersion: config.openshift.io/v1
  kind: Network
  metadata: {name: cluster}
  spec: {networkType: OVNKubernetes}
  status: {networkType: OVNKubernetes}
noKubeDNS: true
endpoint: {ip: 10.0.0.2, ports: [6443]}
resolvConf: nameserver 10.96.0.10

plugins: [ovn-kubernetes]
dns:
  - ip: 10.244.0.3
    namespace: openshift-dns
    labels: {dns.operator.openshift.io/daemonset-dns: default}
    ports: [5353, 5353/UDP]
webhookCaller: {ip: 10.244.0.2, namespace: openshift-host-network}

platform: [openshift]
failedInRelease: [status, webhook]
