# kubeadm with Cilium. The API server runs on a node, and a local redirect policy sends DNS to the cache's pods.
crds: [ciliumnetworkpolicies.cilium.io, ciliumendpoints.cilium.io]
daemonSets: [kube-system/cilium, kube-system/node-local-dns]
endpoint: {ip: 10.0.0.2, entities: [remote-node, kube-apiserver], ports: [6443]}
resolvConf: nameserver 10.96.0.10

plugins: [cilium]
dns:
  - {ip: 10.244.0.3, namespace: kube-system, labels: {k8s-app: kube-dns}, ports: [53, 53/UDP]}
  - {ip: 10.244.1.2, namespace: kube-system, labels: {k8s-app: node-local-dns}, ports: [53, 53/UDP]}
# Through the tunnel a call has the address of the node's cilium_host, which is not known as the API server's.
webhookCaller: {ip: 10.244.0.77, entities: [remote-node]}

platform: [cilium]
failedInRelease: [API server, DNS, status, webhook]
