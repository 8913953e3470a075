# EKS with the VPC CNI and Pod Identity. The plugin judges egress before a Service's address is translated.
crds: [securitygrouppolicies.vpcresources.k8s.aws, policyendpoints.networking.k8s.aws]
daemonSets: [kube-system/aws-node, kube-system/eks-pod-identity-agent]
endpoint: {ip: 192.168.101.7, ports: [443]}
resolvConf: nameserver 10.96.0.10

plugins: [aws-vpc-cni, aws-vpc-cni-1.2.3]
dns: [{ip: 10.96.0.10, ports: [53, 53/UDP]}]
apiServer: [{ip: 10.96.0.1, ports: [443]}]
identity: [{ip: 169.254.170.23, ports: [80]}]
webhookCaller: {ip: 192.168.101.7}

platform: [aws-vpc-cni, eks]
failedInRelease: [any rule, break-glass, identity, status]
