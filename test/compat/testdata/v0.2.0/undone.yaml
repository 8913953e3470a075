# Objects as hedgerow v0.2.0 left them. Never edit this file.
apiVersion: v1
data:
  addresses: '[{"role":"apiServerEndpoint","ip":"172.18.0.2","port":6443,"protocol":"TCP","departed":"2026-12-31T10:00:52Z"},{"role":"apiServerEndpoint","ip":"172.18.0.3","port":6443,"protocol":"TCP"},{"role":"apiServerService","ip":"10.96.0.1","port":443,"protocol":"TCP"},{"role":"dnsPods","namespace":"kube-system","selector":"k8s-app=kube-dns","port":53,"protocol":"TCP"},{"role":"dnsPods","namespace":"kube-system","selector":"k8s-app=kube-dns","port":53,"protocol":"UDP"},{"role":"dnsService","ip":"10.96.0.10","port":53,"protocol":"TCP"},{"role":"dnsService","ip":"10.96.0.10","port":53,"protocol":"UDP"}]'
  config.yaml: |
    version: 1
    cluster:
      dns: [{cidrs: [169.254.20.10]}]
      privateCIDRs: ["2600:1f00::/40"]
      backstop: true
    rollout:
      stages: [{tenants: [acme], soak: manual}, {tenants: [coop], soak: manual}]
    profiles:
      large:
        quota: {pods: 200, requests.cpu: 32}
        namespaceLabels: {tier: gold}
        namespaceAnnotations: {owner: "${tenant}"}
        copy: [{kind: Secret, name: regcred, from: platform}, {kind: ConfigMap, name: corp-ca, from: platform}]
    tenants:
      acme:
        id: t-1042
        profile: large
        namespaces: [shop]
        access: [{clusterRole: edit, groups: [acme-devs], serviceAccounts: [ci/deployer]}]
        network:
          ingress: [{namespace: gateway, to: app=web}]
          egress: [{cidrs: [10.20.0.0/16], ports: [5432, 8000-8100, 53/UDP]}]
      coop:
        maxNamespaces: 2
        budget: {requests.cpu: 6, pods: 30}
    connections:
      allow:
        - {from: {namespace: shop, podSelector: app=web}, to: {tenant: coop, podSelector: app=api}, ports: [8080]}
        - {from: {tenant: coop}, to: {domains: [api.example.com]}, ports: [443]}
      never:
        - {from: {tenant: coop}, to: {tenant: acme}}
    meshes:
      main: {namespace: istio-system, revision: stable, networkMode: policy, networkAttachment: istio-cni}
      ambient: {namespace: istio-system, mode: ambient, networkMode: policy}
      sdn: {namespace: sdn-system, networkMode: multitenant}
    messaging:
      events:
        untrusted: user-code
        restart: true
        restartToken: a
        brokers: [{name: kafka, preset: kafka, podSelector: name=kafka, clients: [{podSelector: app=orders}]}]
      managed:
        workloads: managed
        brokers: [{name: nats, preset: nats, podSelector: name=nats}]
    notebooks: {preset: odh}
  copies: '[{"apiVersion":"v1","kind":"ConfigMap","name":"corp-ca","listed":true},{"apiVersion":"v1","kind":"Secret","name":"regcred","listed":true}]'
  format: "2"
  history: '[{"revision":"11ab3a8631","accepted":"2026-12-31T10:00:57.009758536Z","previous":"eb9989d59a"},{"revision":"eb9989d59a","accepted":"2026-12-31T10:00:51.835147879Z"}]'
  platform: '{"names":["eks","cilium"],"found":["CustomResourceDefinition ciliumnetworkpolicies.cilium.io","DaemonSet
    kube-system/eks-pod-identity-agent"]}'
  revision: eb9989d59a
  undo: '{"held":["11ab3a8631","8132bc58b0"],"since":"2026-12-31T10:00:58.135256451Z"}'
kind: ConfigMap
metadata:
  annotations:
    hedgerow.dev/request: '{"id":"6OSGUSYJG3PG2EZFDLFYGOXTA4","verb":"undo","revision":"eb9989d59a","given":"8132bc58b0","answered":true}'
  labels:
    app.kubernetes.io/managed-by: hedgerow
  name: hedgerow-state
  namespace: hedgerow-system
  uid: f8b7ab7d-5772-4294-bf8f-5411f822ddc3
---
apiVersion: v1
kind: ResourceQuota
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant
  namespace: shop
  uid: 480efa0a-21e5-4f65-871c-1d5461930358
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "200"
    requests.cpu: "32"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
status:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "200"
    requests.cpu: "32"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "1"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "0"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "1"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
