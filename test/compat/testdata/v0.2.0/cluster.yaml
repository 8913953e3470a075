# Objects as hedgerow v0.2.0 left them. Never edit this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-notebooks","feature":"notebooks","pods":{"key":"notebook-name","operator":"Exists"},"rules":[{"ports":[{"protocol":"TCP","port":8888}],"from":[{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"opendatahub"}}}]}],"since":"2026-12-31T10:00:51Z"}]}'
  labels:
    app.kubernetes.io/part-of: kubeflow-profile
    hedgerow.dev/notebooks: "true"
    hedgerow.dev/space: user
    hedgerow.dev/team: vision
    kubernetes.io/metadata.name: ada
  name: ada
  uid: 619f5948-3448-4d8b-8b96-8d2c6802f099
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: notebooks; team vision (user space)
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: notebooks
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-messaging-kafka-4e0001ac23","feature":"messaging","pods":{"key":"name","operator":"In","values":["kafka"]},"rules":[{"ports":[{"protocol":"TCP","port":9093},{"protocol":"TCP","port":9094},{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["kafka"]},{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchLabels":{"app":"orders"},"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]},"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/bus":"true"}}}]}],"since":"2026-12-31T10:00:51Z","progress":{"surveyed":true,"token":"a","stale":["cf0cc3d67e"],"rolling":[{"kind":"StatefulSet","name":"kafka","since":"2026-12-31T10:00:52Z"}]}}]}'
  labels:
    hedgerow.dev/messaging: events
    hedgerow.dev/tenant: bolt
    kubernetes.io/metadata.name: bus
  name: bus
  uid: 78949b64-a62d-4999-a927-e623079a4689
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: 'messaging: StatefulSet kafka of broker kafka is rolling out, and later
      brokers wait for it'
    reason: RollingOut
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant, messaging
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    hedgerow.dev/tenant: coop
    kubernetes.io/metadata.name: coop-a
  name: coop-a
  uid: 0182684f-94ae-4599-b848-b7b3af85f854
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant coop (profile default); connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    hedgerow.dev/tenant: coop
    kubernetes.io/metadata.name: coop-b
  name: coop-b
  uid: 85c36818-f42c-4a5f-b55c-b39052c5ad19
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant coop (profile default); connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    hedgerow.dev/tenant: coop
    kubernetes.io/metadata.name: coop-c
  name: coop-c
  uid: 1f322d88-e1dd-47f5-8df3-bf1004c4b192
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: 'tenant: tenant coop had reached its maxNamespaces of 2 when this namespace
      joined, so it gets no pods and no access; delete another, or raise maxNamespaces'
    reason: OverNamespaceLimit
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: istio-system
  name: istio-system
  uid: 8528389d-b074-4ebb-b3b3-87a3be4f80e1
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"labels":{"hedgerow.dev/member-of":{"feature":"mesh","value":"sdn"},"istio-injection":{"feature":"mesh","value":"enabled"}}}'
  labels:
    hedgerow.dev/member-of: sdn
    hedgerow.dev/mesh: sdn
    istio-injection: enabled
    kubernetes.io/metadata.name: legacy
  name: legacy
  uid: c33a8b40-59bd-40b6-9335-d5294fef68f0
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: mesh sdn
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: mesh
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: platform
  name: platform
  uid: 2e54f568-341f-4ebf-85b8-aa82ec660f59
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"labels":{"hedgerow.dev/member-of":{"feature":"mesh","value":"ambient"},"istio.io/dataplane-mode":{"feature":"mesh","value":"ambient"}},"fences":[{"name":"hedgerow-messaging-nats-5a2ab2da78","feature":"messaging","pods":{"key":"name","operator":"In","values":["nats"]},"rules":[{"ports":[{"protocol":"TCP","port":6222},{"protocol":"TCP","port":4222}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["nats"]}]}}]},{"ports":[{"protocol":"TCP","port":4222}],"from":[{"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/queue":"true"}}}]}],"since":"2026-12-31T10:00:51Z","progress":{"surveyed":true,"rolling":[{"kind":"StatefulSet","name":"nats","since":"2026-12-31T10:00:52Z"}]}}]}'
  labels:
    hedgerow.dev/member-of: ambient
    hedgerow.dev/mesh: ambient
    hedgerow.dev/messaging: managed
    istio.io/dataplane-mode: ambient
    kubernetes.io/metadata.name: queue
  name: queue
  uid: 2ea62373-3015-4b55-925c-701b4e4b85b3
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: 'messaging: StatefulSet nats of broker nats is rolling out, and later
      brokers wait for it'
    reason: RollingOut
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: 'messaging: in an ambient mesh, a peer that may reach a protected pod
      reaches all its ports through the tunnel; limit them with an Istio AuthorizationPolicy,
      or label the pods istio.io/dataplane-mode=none'
    reason: PortsNotEnforced
    status: "True"
    type: hedgerow.dev/Warning
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: mesh, messaging
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-messaging-kafka-4e0001ac23","feature":"messaging","pods":{"key":"name","operator":"In","values":["kafka"]},"rules":[{"ports":[{"protocol":"TCP","port":9093},{"protocol":"TCP","port":9094},{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["kafka"]},{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchLabels":{"app":"orders"},"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]},"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/retired":"true"}}}]}],"since":"2026-12-31T10:00:51Z","progress":{"surveyed":true,"token":"a","stale":["49028d7f35"]}}]}'
  labels:
    hedgerow.dev/tenant: bolt
    kubernetes.io/metadata.name: retired
  name: retired
  uid: 64f3e7f7-8346-4f52-b55a-1edb73ea00a2
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: 'messaging: NetworkPolicy hedgerow-messaging-kafka-4e0001ac23 is no longer
      asked for, and stays while pods with name=kafka exist; delete them, or annotate
      the namespace hedgerow.dev/drop=messaging to uncover them'
    reason: WaitingForPods
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant, messaging
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: sdn-system
  name: sdn-system
  uid: 3a4e31e3-d58f-4dc4-8dcc-a5da086be926
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"labels":{"hedgerow.dev/member-of":{"feature":"mesh","value":"main"},"hedgerow.dev/tenant-id":{"feature":"tenant","value":"t-1042"},"istio.io/rev":{"feature":"mesh","value":"stable"},"tier":{"feature":"tenant","value":"gold","earlier":"bronze"}},"annotations":{"owner":{"feature":"tenant","value":"acme","earlier":"nobody"}}}'
    owner: acme
  labels:
    client.hedgerow.dev/bus: "true"
    hedgerow.dev/member-of: main
    hedgerow.dev/mesh: main
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
    istio.io/rev: stable
    kubernetes.io/metadata.name: shop
    tier: gold
  name: shop
  uid: 5453e0a6-39ab-4cc6-928f-4e5c4008c533
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant acme (profile large); mesh main; messaging client of bus; connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T10:00:52Z"
    message: tenant, mesh
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Fenced
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    hedgerow.dev/space: team
    hedgerow.dev/team: vision
    kubernetes.io/metadata.name: vision
  name: vision
  uid: d60df4d8-069b-4e47-9176-70e06c31b552
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:00:51Z"
    message: team vision (team space)
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  phase: Active
---
apiVersion: v1
data:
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
        quota: {pods: 200, requests.cpu: 48}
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
        - {from: {namespace: coop-a}, to: {namespace: shop}}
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
kind: ConfigMap
metadata:
  name: hedgerow-config
  namespace: hedgerow-system
  uid: 1971fa48-8f71-4658-a62e-23055da8f820
---
apiVersion: v1
binaryData:
  health.gz: H4sIAAAAAAAA/zJMNTQ0MUhMTkxTKE/NyeEySrYwSTM3skg2hPATTUxNjM1NzNOSIXxAAAAA//8Jh358MAAAAA==
immutable: true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/archive: "true"
  name: hedgerow-health-6b1162a0f4
  namespace: hedgerow-system
  uid: ef1d246b-02d9-41cb-9a1f-a6d2fc8c0581
---
apiVersion: v1
data:
  format: "1"
  ledger: '{"budget":{"pods":"30","requests.cpu":"6"},"namespaces":[{"name":"coop-a","place":"served","grant":{"pods":"15","requests.cpu":"3"},"joined":"2026-12-31T10:00:51.876Z","changed":"2026-12-31T10:00:51.876Z"},{"name":"coop-b","place":"served","grant":{"pods":"15","requests.cpu":"3"},"joined":"2026-12-31T10:00:51.876Z","changed":"2026-12-31T10:00:51.876Z"},{"name":"coop-c","place":"waiting"}]}'
  maxNamespaces: "2"
  tenant: coop
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/full: "true"
    hedgerow.dev/ledger: "true"
    hedgerow.dev/tenant: coop
  name: hedgerow-ledger-coop
  namespace: hedgerow-system
  uid: 43462c28-a78b-456d-88d0-09208454d381
---
apiVersion: v1
binaryData:
  config.yaml.gz: H4sIAAAAAAAA/4RUTY/jNgy9+1cQgx6djJLJDKYC9jDYvRToFsVueyp8YCTGI1gWtZKcbBD4vxeynEzmo+jNpsnH98hH7ylEw07CqlJ2iImCrAC0ixL+OSmjQ35YPfy6XN9vlmuxXIlmbCoAH8weE33+7cu3nHGzfhBCrnZCSHm7ETc5ZYuqi4m9hBQGqgJby0PK8DFhS1OHRA5dyo+oempqiIydhB7dgHas4SpBMfu3CU3lA++MpZhhLYaW8gPAj4ETSjh51lHCWogaAv0YKKa4VH6QsHkcp0SHPUWPin7HLdko4ZQMBQktW/0m48k5TpgM5+Gc+OBy3s0vM8XxpqQr9sesrDNOS/hOKlCqJxAJgVoVSNewC9xL8BbTjkOfdZb0z+x2pv2K/lyhOPiFwncVTXUeTAWQR1dkGy0hLVZis55e5+HIMpnXavJI4zP7ZgqjUhTLzosLvnGuI21SDW3gwZ93tNC0j3kPFPZG0ZNSPMwLMreavOUjheIRAEfpwKEr5ACMa8Pc5sJDQouJDnisIbEE9P7TgbZzPQBdKi5mFNmHYiluVw9NDZ7D1P1+c7eu4VEIsXhc5X3f393+/eXPwiR7p5Do8ecfVyMoc9oOuqUk4fTaIw8ZPfvnToyVYudIle3nmVvLhwK5gFPZzrWoPNqp/DtZUonDi7QidLaNnLh9kInejC/qHsWjaMY37a4RzqiaezTT9aI3S/qJvbe0VNw3V2ibzd0E5mhf7v3/UM+xbIBxrHqKz+XkcrPXwk1MhhfxGBP1+ej2pvxfYsKtpfpsia+sSYJna9TxEnxKCdVzT7lVwVHOZKLYb80U/e9O/QQ4J37YJgNF/YZu1O4C8aqmH2wy82lnwRFb49qsmfY0Hx7A4FLI96IlDJHCQrEudxYoJgxp/vddRf7ijpwELMYL3FG4HISEDncd1uADxWzI8+u1OXLip/mDsobK8Z3eGYiDphDHcgA9OmxJF9JZpGXMzp7jH5NxmOILl/ntHZUcH5vKcaItc5f/jecS1s9j9W8AAAD//9gXlQpiBgAA
immutable: true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/archive: "true"
  name: hedgerow-revision-11ab3a8631
  namespace: hedgerow-system
  uid: 4860d985-e475-4704-b368-de4484a7cacc
---
apiVersion: v1
binaryData:
  config.yaml.gz: H4sIAAAAAAAA/4RUTY/jNgy9+1cQgx6djJLJDKYC9jDYvRToFsVueyp8YCTGI1gWtZKcbBD4vxeynEzmo+jNpsnH98hH7ylEw07CqlJ2iImCrAC0ixL+OSmjQ35YPfy6XN9vlmuxXIlmbCoAH8weE33+7cu3nHGzfhBCrnZCSHm7ETc5ZYuqi4m9hBQGqgJby0PK8DFhS1OHRA5dyo+oempqiIydhB7dgHas4SpBMfu3CU3lA++MpZhhLYaW8gPAj4ETSjh51lHCWogaAv0YKKa4VH6QcLcep0SHPUWPin7HLdko4ZQMBQktW/0m48k5TpgM5+Gc+OBy3s0vM8XxpqQr9sesrDNOS/hOKlCqJxAJgVoVSNewC9xL8BbTjkOfdZb0z+x2pv2K/lyhOPiFwncVTXUeTAWQR1dkGy0hLVZis55e5+HIMpnXavJI4zP7ZgqjUhTLzosLvnGuI21SDW3gwZ93tNC0j3kPFPZG0ZNSPMwLMreavOUjheIRAEfpwKEr5ACMa8Pc5sJDQouJDnisIbEE9P7TgbZzPQBdKi5mFNmHYiluVw9NDZ7D1P1+c7eu4VEIsXhc5X3f393+/eXPwiR7p5Do8ecfVyMoc9oOuqUk4fTaIw8ZPfvnToyVYudIle3nmVvLhwK5gFPZzrWoPNqp/DtZUonDi7QidLaNnLh9kInejC/qHsWjaMY37a4RzqiaezTT9aI3S/qJvbe0VNw3V2ibzd0E5mhf7v3/UM+xbIBxrHqKz+XkcrPXwk1MhhfxGBP1+ej2pvxfYsKtpfpsia+sSYJna9TxEnxKCdVzT7lVwVHOZKLYb80U/e9O/QQ4J37YJgNF/YZu1O4C8aqmH2wy82lnwRFb49qsmfY0Hx7A4FLI96IlDJHCQrEudxYoJgxp/vddRf7ijpwELMYL3FG4HISEDncd1uADxWzI8+u1OXLip/mDsobK8Z3eGYiDphDHcgA9OmxJF9JZpGXMzp7jH5NxmOILl/ntHZUcH5vKcaItc5f/jecS1s9j9W8AAAD//6Sdur1iBgAA
immutable: true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/archive: "true"
  name: hedgerow-revision-eb9989d59a
  namespace: hedgerow-system
  uid: 5b7f5d7d-f585-48ae-bf5d-cf9efbacc1c6
---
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
  error: 'line 32: connections.never[0]: this config would open what the entry forbids,
    so that a pod in coop-a can reach a pod in shop on 80/TCP: out through NetworkPolicy
    coop-a/hedgerow-connections-egress-e3b0c44298, and in through NetworkPolicy shop/hedgerow-connections-ingress-e3b0c44298;
    take out what opens it, or narrow the entry'
  format: "2"
  history: '[{"revision":"11ab3a8631","accepted":"2026-12-31T10:00:57.009758536Z","previous":"eb9989d59a"},{"revision":"eb9989d59a","accepted":"2026-12-31T10:00:51.835147879Z"}]'
  platform: '{"names":["eks","cilium"],"found":["CustomResourceDefinition ciliumnetworkpolicies.cilium.io","DaemonSet
    kube-system/eks-pod-identity-agent"]}'
  revision: eb9989d59a
  rollout: '{"revision":"11ab3a8631","stage":2,"since":"2026-12-31T10:00:57.403636155Z","converged":"2026-12-31T10:00:57.68716691Z","health":"6b1162a0f4"}'
  veto: '{"revision":"8132bc58b0","errors":[{"line":32,"path":"connections.never[0]","message":"this
    config would open what the entry forbids, so that a pod in coop-a can reach a
    pod in shop on 80/TCP: out through NetworkPolicy coop-a/hedgerow-connections-egress-e3b0c44298,
    and in through NetworkPolicy shop/hedgerow-connections-ingress-e3b0c44298; take
    out what opens it, or narrow the entry"}]}'
kind: ConfigMap
metadata:
  annotations:
    hedgerow.dev/request: '{"id":"EGPK5YZPHGABNWRZS5JWHWF5AI","verb":"promote","revision":"11ab3a8631","stage":1,"answered":true}'
  labels:
    app.kubernetes.io/managed-by: hedgerow
  name: hedgerow-state
  namespace: hedgerow-system
  uid: f8b7ab7d-5772-4294-bf8f-5411f822ddc3
---
apiVersion: v1
data:
  nats: |
    apiVersion: v1
    kind: Service
    metadata: {name: nats}
    spec: {clusterIP: None, selector: {name: nats}, ports: [{port: 4222}]}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: nats}
    data: {nats.conf: "port: 4222"}
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: nats}
    spec:
      selector: {matchLabels: {name: nats}}
      template:
        metadata: {labels: {name: nats}}
        spec: {containers: [{name: nats, image: nats}]}
kind: ConfigMap
metadata:
  labels:
    hedgerow.dev/workloads: "true"
  name: managed
  namespace: hedgerow-system
  uid: 9fce997c-e910-4a56-9b92-11bc7801792e
---
apiVersion: v1
data:
  ca.crt: made-up
kind: ConfigMap
metadata:
  name: corp-ca
  namespace: platform
  uid: b8761e7a-36c7-4870-9211-eaa795d7dd83
---
apiVersion: v1
data:
  nats.conf: 'port: 4222'
kind: ConfigMap
metadata:
  annotations:
    hedgerow.dev/manifest-hash: dc937aa53a
    hedgerow.dev/source: hedgerow-system/managed
    hedgerow.dev/start-order: "0"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: nats
  namespace: queue
  uid: f93446cb-6378-479b-80e1-dc6b02d95c26
---
apiVersion: v1
data:
  ca.crt: made-up
kind: ConfigMap
metadata:
  annotations:
    hedgerow.dev/source: platform/corp-ca
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/copy: "true"
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: corp-ca
  namespace: shop
  uid: b602a989-f7f6-4291-bd1d-dbada6e0c72b
---
apiVersion: v1
data:
  desc: Log runs to the tracking server
  spec: 'env: [{name: EXPERIMENT, value: "${team}/${namespace}"}]'
kind: ConfigMap
metadata:
  labels:
    hedgerow.dev/pod-setting: "true"
  name: tracking
  namespace: vision
  uid: 82197bfe-53a1-470d-881a-4bb335cb4d62
---
apiVersion: v1
data:
  token: bWFkZS11cA==
kind: Secret
metadata:
  name: regcred
  namespace: platform
  uid: 634e5744-5302-4d89-9ea2-fd4c1f792fc6
type: Opaque
---
apiVersion: v1
data:
  token: bWFkZS11cA==
kind: Secret
metadata:
  annotations:
    hedgerow.dev/source: platform/regcred
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/copy: "true"
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: regcred
  namespace: shop
  uid: 47d5a420-1006-44aa-ab26-be23127ad959
type: Opaque
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    name: kafka
  name: kafka-0
  namespace: bus
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: StatefulSet
    name: kafka
    uid: unchecked
  uid: ef5f5001-b802-488e-b3a4-e789bed9f24f
spec:
  containers:
  - image: kafka
    imagePullPolicy: Always
    name: kafka
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    name: kafka
  name: kafka-0
  namespace: retired
  uid: 8d457b67-03f8-4282-8a47-5e5a0e43ba0c
spec:
  containers:
  - image: kafka
    imagePullPolicy: Always
    name: kafka
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    hedgerow.dev/manifest-hash: 57a6267ff1
    hedgerow.dev/source: hedgerow-system/managed
    hedgerow.dev/start-order: "0"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: nats
  namespace: queue
  uid: 238328bd-4f55-445c-9b12-137d5f9d52b3
spec:
  clusterIP: None
  clusterIPs:
  - None
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 4222
    protocol: TCP
    targetPort: 4222
  selector:
    name: nats
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: bus
  uid: 32d25fb6-f2c4-407a-aa4e-389db5dda776
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-a
  uid: 2e6c3ec1-dcd2-4711-abfc-72216758feca
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-b
  uid: a23c6e64-97cd-4509-ad70-5cb92b6c3c90
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-c
  uid: 2a07e404-076d-4f3a-8f6f-1d6666d00ff4
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: retired
  uid: 0687dddf-8777-4397-ba6c-c5789d0da122
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: LimitRange
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant
  namespace: shop
  uid: f8a7e4f0-fb8b-414e-a258-d9cbce22913f
spec:
  limits:
  - default:
      cpu: 500m
      memory: 500Mi
    defaultRequest:
      cpu: 100m
      memory: 100Mi
    type: Container
---
apiVersion: v1
kind: ResourceQuota
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: bus
  uid: 281e1078-b663-4bbb-a5f4-bfcbc75538bb
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "20"
    requests.cpu: "4"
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
    pods: "20"
    requests.cpu: "4"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "0"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "1"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "0"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hedgerow.dev/budget: pods requests.cpu
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-a
  uid: 580ec532-aaee-41b6-998f-e7de2b20a69d
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "15"
    requests.cpu: "3"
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
    pods: "15"
    requests.cpu: "3"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "0"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "0"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "0"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hedgerow.dev/budget: pods requests.cpu
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-b
  uid: 5240dba3-2bff-4bd3-9696-40ab520e6532
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "15"
    requests.cpu: "3"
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
    pods: "15"
    requests.cpu: "3"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "0"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "0"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "0"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    hedgerow.dev/budget: pods requests.cpu
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-c
  uid: dee8b6af-0cae-4c4c-9ce6-ff12a85a41d8
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "0"
    requests.cpu: "0"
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
    pods: "0"
    requests.cpu: "0"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "0"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "0"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "0"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
---
apiVersion: v1
kind: ResourceQuota
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: retired
  uid: 5d9e2b7a-4242-4de6-8eb2-9389b5d6f452
spec:
  hard:
    configmaps: "60"
    limits.cpu: "8"
    limits.ephemeral-storage: 10Gi
    limits.memory: 16Gi
    persistentvolumeclaims: "15"
    pods: "20"
    requests.cpu: "4"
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
    pods: "20"
    requests.cpu: "4"
    requests.memory: 8Gi
    requests.storage: 20Gi
    secrets: "60"
    services: "10"
    services.loadbalancers: "2"
    services.nodeports: "5"
  used:
    configmaps: "0"
    limits.cpu: "0"
    limits.ephemeral-storage: "0"
    limits.memory: "0"
    persistentvolumeclaims: "0"
    pods: "1"
    requests.cpu: "0"
    requests.memory: "0"
    requests.storage: "0"
    secrets: "0"
    services: "0"
    services.loadbalancers: "0"
    services.nodeports: "0"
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
    requests.cpu: "48"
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
    requests.cpu: "48"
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    deprecated.daemonset.template.generation: "1"
  name: eks-pod-identity-agent
  namespace: kube-system
  uid: e7dd86db-ea6d-4263-9843-f3e8be6e47b7
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      name: agent
  template:
    metadata:
      labels:
        name: agent
    spec:
      containers:
      - image: agent
        imagePullPolicy: Always
        name: agent
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
  namespace: bus
  uid: ff9b3856-dafc-4d16-b39a-522c3166500f
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      name: kafka
  serviceName: ""
  template:
    metadata:
      annotations:
        hedgerow.dev/restarted-for: 4b34f031d8
      labels:
        name: kafka
    spec:
      containers:
      - image: kafka
        imagePullPolicy: Always
        name: kafka
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    hedgerow.dev/manifest-hash: 5f21243fe3
    hedgerow.dev/source: hedgerow-system/managed
    hedgerow.dev/start-order: "0"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: nats
  namespace: queue
  uid: 89d7bdb9-44d7-41bc-8f41-518ed3b9343b
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      name: nats
  serviceName: ""
  template:
    metadata:
      labels:
        name: nats
    spec:
      containers:
      - image: nats
        imagePullPolicy: Always
        name: nats
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
---
addressType: IPv4
apiVersion: discovery.k8s.io/v1
endpoints:
- addresses:
  - 172.18.0.3
  conditions: {}
kind: EndpointSlice
metadata:
  labels:
    kubernetes.io/service-name: kubernetes
  name: kubernetes
  namespace: default
  uid: 1623ae8b-ac13-446b-a5cb-40574ccde03f
ports:
- name: https
  port: 6443
  protocol: TCP
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: notebooks
  name: hedgerow-notebooks
  namespace: ada
  uid: 08e95c62-0ea0-4cfc-af5a-30cf127130b2
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: opendatahub
    ports:
    - port: 8888
      protocol: TCP
  podSelector:
    matchExpressions:
    - key: notebook-name
      operator: Exists
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: notebooks
  name: hedgerow-notebooks-lab
  namespace: ada
  ownerReferences:
  - apiVersion: kubeflow.org/v1
    controller: true
    kind: Notebook
    name: lab
    uid: 8569dbd0-eb96-4004-a112-449713457de7
  uid: e2ad9954-15fe-49b6-80a6-51149f8b91d5
spec:
  ingress:
  - ports:
    - port: 8443
      protocol: TCP
  podSelector:
    matchLabels:
      notebook-name: lab
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-kafka-4e0001ac23
  namespace: bus
  uid: d335e2f3-72d9-469c-9c19-1e353d064177
spec:
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - kafka
        - key: user-code
          operator: DoesNotExist
    ports:
    - port: 9093
      protocol: TCP
    - port: 9094
      protocol: TCP
    - port: 9092
      protocol: TCP
  - from:
    - podSelector:
        matchExpressions:
        - key: user-code
          operator: DoesNotExist
        matchLabels:
          app: orders
    ports:
    - port: 9092
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          client.hedgerow.dev/bus: "true"
      podSelector:
        matchExpressions:
        - key: user-code
          operator: DoesNotExist
    ports:
    - port: 9092
      protocol: TCP
  podSelector:
    matchExpressions:
    - key: name
      operator: In
      values:
      - kafka
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant-egress
  namespace: bus
  uid: ad2d90e4-0af5-4bec-b99c-7a7c01b7a09f
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: bolt
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/carve-outs: "1"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant-ingress
  namespace: bus
  uid: 14b6ec62-1d7f-405e-9bcf-375f484beff9
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: bolt
  podSelector:
    matchExpressions:
    - key: name
      operator: NotIn
      values:
      - kafka
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections-ingress-142c949ccb
  namespace: coop-a
  uid: c9e2a39d-1350-4788-962d-fe0c6848899a
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app: web
    ports:
    - port: 8080
      protocol: TCP
  podSelector:
    matchLabels:
      app: api
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-egress
  namespace: coop-a
  uid: 6219c04f-ca80-43f3-abdb-7b1db44b493a
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-ingress
  namespace: coop-a
  uid: a2565bc3-eb2f-493f-84f3-508e5f3f42d9
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections-ingress-142c949ccb
  namespace: coop-b
  uid: b84c4a41-8de9-4c4c-96c9-aba486f91d52
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app: web
    ports:
    - port: 8080
      protocol: TCP
  podSelector:
    matchLabels:
      app: api
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-egress
  namespace: coop-b
  uid: d4727a17-61a8-4734-bddb-f4a50194a597
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-ingress
  namespace: coop-b
  uid: bb99a344-eb48-4501-a439-3eea77ecb55f
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections-ingress-142c949ccb
  namespace: coop-c
  uid: 6635d9a1-e4c3-4b3d-8651-036a16dc9d27
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app: web
    ports:
    - port: 8080
      protocol: TCP
  podSelector:
    matchLabels:
      app: api
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-egress
  namespace: coop-c
  uid: 236779e1-6fa7-46c7-8860-e0cab59dbd78
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant-ingress
  namespace: coop-c
  uid: 6f67c862-fb54-427c-b0e7-fba34ddedc3f
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    hedgerow.dev/mesh-template: main
    team: platform
  name: scrape
  namespace: istio-system
  uid: 4d023d54-9b65-4104-82fe-9d36ec15114d
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          role: monitoring
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: ambient
  name: hedgerow-default-deny
  namespace: queue
  uid: e7adb33e-2177-428c-a281-efbbbaa1db5d
spec:
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/carve-outs: "1"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: ambient
  name: hedgerow-mesh-ingress
  namespace: queue
  uid: 923fd8d9-5891-45fd-b267-76837ec97f20
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/member-of: ambient
  - from:
    - ipBlock:
        cidr: 169.254.7.127/32
    - ipBlock:
        cidr: fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128
  podSelector:
    matchExpressions:
    - key: name
      operator: NotIn
      values:
      - nats
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-nats-5a2ab2da78
  namespace: queue
  uid: 2127fd3d-646b-4725-ad2a-77ec0eef5cda
spec:
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - nats
    ports:
    - port: 6222
      protocol: TCP
    - port: 4222
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          client.hedgerow.dev/queue: "true"
    ports:
    - port: 4222
      protocol: TCP
  - from:
    - podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - nats
    - namespaceSelector:
        matchLabels:
          client.hedgerow.dev/queue: "true"
    ports:
    - port: 15008
      protocol: TCP
  - from:
    - ipBlock:
        cidr: 169.254.7.127/32
    - ipBlock:
        cidr: fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128
  podSelector:
    matchExpressions:
    - key: name
      operator: In
      values:
      - nats
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-kafka-4e0001ac23
  namespace: retired
  uid: 02202ca7-73f7-4de9-92bd-9bbaceaa4413
spec:
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - kafka
        - key: user-code
          operator: DoesNotExist
    ports:
    - port: 9093
      protocol: TCP
    - port: 9094
      protocol: TCP
    - port: 9092
      protocol: TCP
  - from:
    - podSelector:
        matchExpressions:
        - key: user-code
          operator: DoesNotExist
        matchLabels:
          app: orders
    ports:
    - port: 9092
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          client.hedgerow.dev/retired: "true"
      podSelector:
        matchExpressions:
        - key: user-code
          operator: DoesNotExist
    ports:
    - port: 9092
      protocol: TCP
  podSelector:
    matchExpressions:
    - key: name
      operator: In
      values:
      - kafka
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant-egress
  namespace: retired
  uid: dbd12214-3f23-4a47-a721-c3153b797eb9
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: bolt
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/carve-outs: "1"
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant-ingress
  namespace: retired
  uid: da2b873c-4d4c-458d-b44b-69aba116e02f
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: bolt
  podSelector:
    matchExpressions:
    - key: name
      operator: NotIn
      values:
      - kafka
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections-egress-f95e1400b2
  namespace: shop
  uid: dd1d5670-d2d7-4c57-ba69-bbd59bd24dbc
spec:
  egress:
  - ports:
    - port: 8080
      protocol: TCP
    to:
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: coop
      podSelector:
        matchLabels:
          app: api
  podSelector:
    matchLabels:
      app: web
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    hedgerow.dev/copied-keys: team
    hedgerow.dev/source: istio-system/scrape
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
    team: platform
  name: hedgerow-mesh-copy-scrape
  namespace: shop
  uid: 7d82ebce-2cd1-4f4b-abf8-28e5cd4e9515
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          role: monitoring
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: hedgerow-mesh-egress
  namespace: shop
  uid: 97cd65ac-6adc-4ea0-b0e9-d2f0e2cf7641
spec:
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/member-of: main
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: hedgerow-mesh-ingress
  namespace: shop
  uid: fbb6dc3c-7e99-45bd-87c2-a140b7ab0057
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/member-of: main
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: messaging
  name: hedgerow-messaging-clients
  namespace: shop
  uid: 26e65bc3-3697-4a19-89df-736be3017fc2
spec:
  egress:
  - ports:
    - port: 9092
      protocol: TCP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: bus
      podSelector:
        matchExpressions:
        - key: name
          operator: In
          values:
          - kafka
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant-egress
  namespace: shop
  uid: 6b1246d0-b986-4bda-8aeb-c10f95e56915
spec:
  egress:
  - to:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: acme
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: kube-dns
    - ipBlock:
        cidr: 10.96.0.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.20.10/32
  - ports:
    - port: 53
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 169.254.0.0/16
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
      podSelector:
        matchLabels:
          k8s-app: node-local-dns
  - ports:
    - port: 6443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 172.18.0.2/32
    - ipBlock:
        cidr: 172.18.0.3/32
  - ports:
    - port: 443
      protocol: TCP
    to:
    - ipBlock:
        cidr: 10.96.0.1/32
  - ports:
    - port: 80
      protocol: TCP
    to:
    - ipBlock:
        cidr: 169.254.170.23/32
    - ipBlock:
        cidr: fd00:ec2::23/128
  - to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 0.0.0.0/8
        - 10.0.0.0/8
        - 100.64.0.0/10
        - 127.0.0.0/8
        - 169.254.0.0/16
        - 172.16.0.0/12
        - 192.0.0.0/24
        - 192.0.2.0/24
        - 192.88.99.0/24
        - 192.168.0.0/16
        - 198.18.0.0/15
        - 198.51.100.0/24
        - 203.0.113.0/24
        - 224.0.0.0/4
        - 240.0.0.0/4
    - ipBlock:
        cidr: 2000::/3
        except:
        - 2001::/23
        - 2001:db8::/32
        - 2002::/16
        - 2600:1f00::/40
        - 3fff::/20
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant-ingress
  namespace: shop
  uid: ab5a1773-9def-468d-9797-a6884b191482
spec:
  ingress:
  - from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          hedgerow.dev/tenant: acme
  podSelector: {}
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant-rules-egress
  namespace: shop
  uid: 0401648e-91bb-46a6-aea2-bc59679eaae0
spec:
  egress:
  - ports:
    - port: 5432
      protocol: TCP
    - endPort: 8100
      port: 8000
      protocol: TCP
    - port: 53
      protocol: UDP
    to:
    - ipBlock:
        cidr: 10.20.0.0/16
  podSelector: {}
  policyTypes:
  - Egress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant-rules-ingress-f95e1400b2
  namespace: shop
  uid: b32fff51-547c-44c3-8b8a-00c8f8ff6cea
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: gateway
  podSelector:
    matchLabels:
      app: web
  policyTypes:
  - Ingress
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    hedgerow.dev/mesh-template: main
  name: mesh-viewers
  namespace: istio-system
  uid: dda22528-9519-4f2f-85f0-def556645c17
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
- kind: ServiceAccount
  name: kiali
  namespace: istio-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    hedgerow.dev/source: istio-system/mesh-viewers
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: hedgerow-mesh-copy-mesh-viewers
  namespace: shop
  uid: 3e06702c-5ae0-41ed-b5a8-c6305d9be97c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
- kind: ServiceAccount
  name: kiali
  namespace: istio-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant-access-acme-edit
  namespace: shop
  uid: cf09b3f3-925b-4a27-9c30-eb297fa0227b
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: edit
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: acme-devs
- kind: ServiceAccount
  name: deployer
  namespace: ci
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: bus
  uid: b8f419f9-dd1d-47a9-82a9-7b83050ad45e
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections
  namespace: coop-a
  uid: ccc775e1-d28a-4824-adc3-a9b5f9e8a946
specs:
- egress:
  - toEndpoints:
    - matchExpressions:
      - key: k8s:io.kubernetes.pod.namespace
        operator: In
        values:
        - kube-system
      matchLabels:
        k8s-app: kube-dns
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
      rules:
        dns:
        - matchPattern: '*'
  - toFQDNs:
    - matchName: api.example.com
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-a
  uid: 132d3294-d46c-4a98-83e3-c2b1d8937a2e
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections
  namespace: coop-b
  uid: e8770f93-88ab-4c08-a860-3faaeecc2cac
specs:
- egress:
  - toEndpoints:
    - matchExpressions:
      - key: k8s:io.kubernetes.pod.namespace
        operator: In
        values:
        - kube-system
      matchLabels:
        k8s-app: kube-dns
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
      rules:
        dns:
        - matchPattern: '*'
  - toFQDNs:
    - matchName: api.example.com
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-b
  uid: 13aae65d-6c98-43a7-9f55-92a9515e5cbe
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: connections
  name: hedgerow-connections
  namespace: coop-c
  uid: ba1f89bb-c251-4b03-8a35-db048bebba4a
specs:
- egress:
  - toEndpoints:
    - matchExpressions:
      - key: k8s:io.kubernetes.pod.namespace
        operator: In
        values:
        - kube-system
      matchLabels:
        k8s-app: kube-dns
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
      rules:
        dns:
        - matchPattern: '*'
  - toFQDNs:
    - matchName: api.example.com
    toPorts:
    - ports:
      - port: "443"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: coop
  name: hedgerow-tenant
  namespace: coop-c
  uid: c9fe3990-36e5-4a13-8926-73d0e12306ea
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: bolt
  name: hedgerow-tenant
  namespace: retired
  uid: 036b6e3e-ada9-44dc-a7f4-bcd9c3a806b7
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: tenant
    hedgerow.dev/tenant: acme
    hedgerow.dev/tenant-id: t-1042
  name: hedgerow-tenant
  namespace: shop
  uid: 941931d8-d16e-4876-bbc3-8f100b580cfc
spec:
  egress:
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "53"
        protocol: TCP
      - port: "53"
        protocol: UDP
  - toEntities:
    - kube-apiserver
    toPorts:
    - ports:
      - port: "6443"
        protocol: TCP
  - toEntities:
    - host
    toPorts:
    - ports:
      - port: "80"
        protocol: TCP
  enableDefaultDeny:
    egress: false
    ingress: false
  endpointSelector: {}
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: backstop
  name: hedgerow-backstop-baseline
  uid: 27c76af5-fa17-4199-aac3-daebeae02a66
spec:
  ingress:
  - action: Deny
    from:
    - namespaces: {}
    name: until the walls stand
  priority: 1000
  subject:
    namespaces:
      matchExpressions:
      - key: hedgerow.dev/tenant
        operator: Exists
      - key: hedgerow.dev/profile
        operator: NotIn
        values:
        - adopt
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - hedgerow-system
        - kube-node-lease
        - kube-public
        - kube-system
  tier: Baseline
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: backstop
  name: hedgerow-backstop-never-922a9ef081
  uid: 51a47acc-f5c0-4710-b2ca-6ed068e27376
spec:
  ingress:
  - action: Deny
    from:
    - namespaces:
        matchLabels:
          hedgerow.dev/tenant: coop
    name: from tenant coop to tenant acme
  priority: 10
  subject:
    namespaces:
      matchLabels:
        hedgerow.dev/tenant: acme
  tier: Admin
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: mesh
    hedgerow.dev/mesh: main
  name: istio-cni
  namespace: shop
  uid: 29427f0d-f04f-4868-b21e-15b23044cca5
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata:
  annotations:
    hedgerow.dev/applied: '{"spec.deployment.accessible_namespaces":["earlier"]}'
  name: kiali
  namespace: istio-system
  uid: ab62f500-9e83-42f9-94c4-5a766d1bf232
spec:
  deployment:
    accessible_namespaces:
    - istio-system
    - queue
    - shop
  version: v1.89
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: lab
  namespace: ada
  uid: 8569dbd0-eb96-4004-a112-449713457de7
---
apiVersion: kubeflow.org/v1alpha1
kind: PodDefault
metadata:
  annotations:
    hedgerow.dev/source: vision/tracking
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/feature: team
    hedgerow.dev/team: vision
  name: tracking
  namespace: ada
  uid: e9836a6f-4bbc-4428-aa62-71cdd98c9a39
spec:
  desc: Log runs to the tracking server
  env:
  - name: EXPERIMENT
    value: vision/ada
  selector:
    matchLabels:
      setting.hedgerow.dev/tracking: "true"
---
apiVersion: network.openshift.io/v1
kind: NetNamespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"action":"join:sdn-system","from":7,"at":"2026-12-31T10:00:51Z"}'
  name: legacy
  uid: 59f322e3-0b62-4712-a2b6-6a19c447e891
netid: 7
---
apiVersion: network.openshift.io/v1
kind: NetNamespace
metadata:
  name: sdn-system
  uid: 664865c0-10bc-43e8-8538-0000d041c200
netid: 7
