# Kubespray: Calico with VXLAN, and a cache on each node's host network.
crds: [ippools.crd.projectcalico.org]
daemonSets: [kube-system/calico-node, kube-system/nodelocaldns]
endpoint: {ip: 10.0.0.2, ports: [6443]}
resolvConf: nameserver 169.254.25.10

plugins: [standard]
dns: [{ip: 169.254.25.10, ports: [53, 53/UDP]}]
webhookCaller: {ip: 10.244.219.64}

platform: [calico]
callerUnnamed: true
failedInRelease: [DNS, plan, status, webhook]
