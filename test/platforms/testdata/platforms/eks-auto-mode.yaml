# EKS Auto Mode. The plugin, CoreDNS and the Pod Identity agent are part of the node: no DaemonSet, and no DNS Service.
crds: [securitygrouppolicies.vpcresources.k8s.aws, policyendpoints.networking.k8s.aws, nodeclasses.eks.amazonaws.com]
noKubeDNS: true
endpoint: {ip: 192.168.101.7, ports: [443]}
resolvConf: |
  search hedgerow-system.svc.cluster.local svc.cluster.local cluster.local ec2.internal
  nameserver 10.96.0.10
  options ndots:5

plugins: [aws-vpc-cni, aws-vpc-cni-1.2.3]
dns: [{ip: 10.96.0.10, ports: [53, 53/UDP]}]
apiServer: [{ip: 10.96.0.1, ports: [443]}]
identity: [{ip: 169.254.170.23, ports: [80]}]
webhookCaller: {ip: 192.168.101.7}

platform: [aws-vpc-cni, eks]
failedInRelease: [DNS, any rule, break-glass, identity, status]
