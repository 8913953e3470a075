# k3s. Flannel and the policy controller are built in. A call from another node comes from the .0 of its pod range.
crds: [addons.k3s.cattle.io, helmcharts.helm.cattle.io]
endpoint: {ip: 10.0.0.2, ports: [6443]}
resolvConf: nameserver 10.96.0.10

plugins: [standard]
dns: [{ip: 10.244.0.3, namespace: kube-system, labels: {k8s-app: kube-dns}, ports: [53, 53/UDP]}]
webhookCaller: {ip: 10.244.0.0}

platform: [flannel]
callerUnnamed: true
failedInRelease: [plan, status, webhook]
