# Objects as hedgerow v0.2.0 left them. Never edit this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-notebooks","feature":"notebooks","pods":{"key":"notebook-name","operator":"Exists"},"rules":[{"ports":[{"protocol":"TCP","port":8888}],"from":[{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"opendatahub"}}}]}],"since":"2026-12-31T09:28:12Z"}]}'
  labels:
    app.kubernetes.io/part-of: kubeflow-profile
    hedgerow.dev/notebooks: "true"
    hedgerow.dev/space: user
    hedgerow.dev/team: vision
    kubernetes.io/metadata.name: ada
  name: ada
  uid: be0fb0b8-27bc-4ceb-bfc3-1605b3fb36c6
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: notebooks; team vision (user space)
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-messaging-kafka-4e0001ac23","feature":"messaging","pods":{"key":"name","operator":"In","values":["kafka"]},"rules":[{"ports":[{"protocol":"TCP","port":9093},{"protocol":"TCP","port":9094},{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["kafka"]},{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchLabels":{"app":"orders"},"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]},"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/bus":"true"}}}]}],"since":"2026-12-31T09:28:12Z","progress":{"surveyed":true,"token":"a","stale":["09c198337f"],"rolling":[{"kind":"StatefulSet","name":"kafka","since":"2026-12-31T09:28:12Z"}]}}]}'
  labels:
    hedgerow.dev/messaging: events
    hedgerow.dev/tenant: bolt
    kubernetes.io/metadata.name: bus
  name: bus
  uid: db359bbb-dde4-439f-8310-bfda9185a8e9
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: 'messaging: StatefulSet kafka of broker kafka is rolling out, and later
      brokers wait for it'
    reason: RollingOut
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: 3f5385c6-dea5-48c3-a6c2-c14d787cbafc
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: tenant coop (profile default); connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: e57f656c-7930-49a5-9993-21afee0f7f5a
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: tenant coop (profile default); connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: 60be689a-356f-47b3-b467-848069e6cea9
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: 'tenant: tenant coop may have 2 namespaces, and this one joined after
      those, so it gets no pods and no access; delete another, or raise maxNamespaces'
    reason: OverNamespaceLimit
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: 86efca06-bb17-4345-a563-0f3c7761dd50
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
  uid: b0216ecc-e1d1-470d-9ec1-de531a7014d9
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:12Z"
    message: mesh sdn
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:12Z"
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
  uid: 9940bb8d-7685-4883-b848-5525375d18bb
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
    hedgerow.dev/applied: '{"format":1,"labels":{"hedgerow.dev/member-of":{"feature":"mesh","value":"ambient"},"istio.io/dataplane-mode":{"feature":"mesh","value":"ambient"}},"fences":[{"name":"hedgerow-messaging-nats-5a2ab2da78","feature":"messaging","pods":{"key":"name","operator":"In","values":["nats"]},"rules":[{"ports":[{"protocol":"TCP","port":6222},{"protocol":"TCP","port":4222}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["nats"]}]}}]},{"ports":[{"protocol":"TCP","port":4222}],"from":[{"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/queue":"true"}}}]}],"since":"2026-12-31T09:28:12Z","progress":{"surveyed":true,"rolling":[{"kind":"StatefulSet","name":"nats","since":"2026-12-31T09:28:12Z"}]}}]}'
  labels:
    hedgerow.dev/member-of: ambient
    hedgerow.dev/mesh: ambient
    hedgerow.dev/messaging: managed
    istio.io/dataplane-mode: ambient
    kubernetes.io/metadata.name: queue
  name: queue
  uid: 6274998a-3da6-46b0-a27a-17bdaa24898b
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: 'messaging: StatefulSet nats of broker nats is rolling out, and later
      brokers wait for it'
    reason: RollingOut
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: 'messaging: in an ambient mesh, a peer that may reach a protected pod
      reaches all its ports through the tunnel; limit them with an Istio AuthorizationPolicy,
      or label the pods istio.io/dataplane-mode=none'
    reason: PortsNotEnforced
    status: "True"
    type: hedgerow.dev/Warning
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
    hedgerow.dev/applied: '{"format":1,"fences":[{"name":"hedgerow-messaging-kafka-4e0001ac23","feature":"messaging","pods":{"key":"name","operator":"In","values":["kafka"]},"rules":[{"ports":[{"protocol":"TCP","port":9093},{"protocol":"TCP","port":9094},{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"name","operator":"In","values":["kafka"]},{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchLabels":{"app":"orders"},"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]}}]},{"ports":[{"protocol":"TCP","port":9092}],"from":[{"podSelector":{"matchExpressions":[{"key":"user-code","operator":"DoesNotExist"}]},"namespaceSelector":{"matchLabels":{"client.hedgerow.dev/retired":"true"}}}]}],"since":"2026-12-31T09:28:12Z","progress":{"surveyed":true,"token":"a","stale":["df1c4dc8f0"]}}]}'
  labels:
    hedgerow.dev/tenant: bolt
    kubernetes.io/metadata.name: retired
  name: retired
  uid: d19a2310-51c9-4853-85c2-16f8238fbe66
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: 'messaging: NetworkPolicy hedgerow-messaging-kafka-4e0001ac23 is no longer
      asked for, and stays while pods with name=kafka exist; delete them, or annotate
      the namespace hedgerow.dev/drop=messaging to uncover them'
    reason: WaitingForPods
    status: "False"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: 1121af47-2e53-429c-96dc-2608b0da0f45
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
  uid: e473e383-8906-4cf6-860e-6e843d031ec1
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:13Z"
    message: tenant acme (profile large); mesh main; messaging client of bus; connections
    reason: Reconciled
    status: "True"
    type: hedgerow.dev/Ready
  - lastTransitionTime: "2026-12-31T09:28:13Z"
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
  uid: ecbb34d7-628e-4adf-83d3-00b51b5c15f9
spec:
  finalizers:
  - kubernetes
status:
  conditions:
  - lastTransitionTime: "2026-12-31T09:28:12Z"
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
  uid: 02380add-c80f-4f2a-a97f-010a3e9966f7
---
apiVersion: v1
binaryData:
  health.gz: H4sIAAAAAAAA/zKwSE4ySTIzNLBQKE/NyeEytjAxN7Q0MDFNhfAtDMzNTY2SEw1MIHxAAAAA//8bTufIMAAAAA==
immutable: true
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/managed-by: hedgerow
    hedgerow.dev/archive: "true"
  name: hedgerow-health-b79c0ad0d0
  namespace: hedgerow-system
  uid: c2054509-f3c4-4907-8861-416da179885b
---
apiVersion: v1
data:
  format: "1"
  ledger: '{"budget":{"pods":"30","requests.cpu":"6"},"namespaces":[{"name":"coop-a","place":"served","grant":{"pods":"15","requests.cpu":"3"},"joined":"2026-12-31T09:28:12.548Z","changed":"2026-12-31T09:28:12.548Z"},{"name":"coop-b","place":"served","grant":{"pods":"15","requests.cpu":"3"},"joined":"2026-12-31T09:28:12.548Z","changed":"2026-12-31T09:28:12.548Z"},{"name":"coop-c","place":"waiting"}]}'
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
  uid: a488bd1d-5c56-41c3-ba92-d7f20a6580d6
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
  uid: 774c8e88-4b0b-40e4-8244-b3a718e04e49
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
  uid: 8988cbd9-e699-4402-b184-39c9f72084aa
---
apiVersion: v1
data:
  addresses: '[{"role":"apiServerEndpoint","ip":"172.18.0.2","port":6443,"protocol":"TCP","departed":"2026-12-31T09:28:13Z"},{"role":"apiServerEndpoint","ip":"172.18.0.3","port":6443,"protocol":"TCP"},{"role":"apiServerService","ip":"10.96.0.1","port":443,"protocol":"TCP"},{"role":"dnsPods","namespace":"kube-system","selector":"k8s-app=kube-dns","port":53,"protocol":"TCP"},{"role":"dnsPods","namespace":"kube-system","selector":"k8s-app=kube-dns","port":53,"protocol":"UDP"},{"role":"dnsService","ip":"10.96.0.10","port":53,"protocol":"TCP"},{"role":"dnsService","ip":"10.96.0.10","port":53,"protocol":"UDP"}]'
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
  history: '[{"revision":"11ab3a8631","accepted":"2026-12-31T09:28:17.797929455Z","previous":"eb9989d59a"},{"revision":"eb9989d59a","accepted":"2026-12-31T09:28:12.46814998Z"}]'
  platform: '{"names":["eks","cilium"],"found":["CustomResourceDefinition ciliumnetworkpolicies.cilium.io","DaemonSet
    kube-system/eks-pod-identity-agent"]}'
  revision: eb9989d59a
  rollout: '{"revision":"11ab3a8631","stage":2,"since":"2026-12-31T09:28:18.335777357Z","converged":"2026-12-31T09:28:18.683129341Z","health":"b79c0ad0d0"}'
  veto: '{"revision":"8132bc58b0","errors":[{"line":32,"path":"connections.never[0]","message":"this
    config would open what the entry forbids, so that a pod in coop-a can reach a
    pod in shop on 80/TCP: out through NetworkPolicy coop-a/hedgerow-connections-egress-e3b0c44298,
    and in through NetworkPolicy shop/hedgerow-connections-ingress-e3b0c44298; take
    out what opens it, or narrow the entry"}]}'
kind: ConfigMap
metadata:
  annotations:
    hedgerow.dev/request: '{"id":"DRBBS5TW7JNMZXXZXC37MGADWF","verb":"promote","revision":"11ab3a8631","stage":1,"answered":true}'
  labels:
    app.kubernetes.io/managed-by: hedgerow
  name: hedgerow-state
  namespace: hedgerow-system
  uid: 8104e05c-47bf-4434-a1d7-dfd2480b4cb7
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
  uid: 0ede94f5-a956-468c-b042-a9cd98c8ee7d
---
apiVersion: v1
data:
  ca.crt: made-up
kind: ConfigMap
metadata:
  name: corp-ca
  namespace: platform
  uid: c37d25d8-5c75-429d-9682-a65a50f0f6dc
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
  uid: 2c65261e-954e-484d-b291-72add3b7948e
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
  uid: 85075aff-1ccd-4184-beba-2390326b2092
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
  uid: f48d6a14-8186-4a68-a91d-25b4832d5883
---
apiVersion: v1
data:
  token: bWFkZS11cA==
kind: Secret
metadata:
  name: regcred
  namespace: platform
  uid: 7bb7de66-7cb3-400b-b39d-290737f3a1c4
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
  uid: 7d25ebaf-fa41-4669-9627-7cdd80884004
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
  uid: c2dcbbf2-591f-4f3b-b170-0ba07a5c64bb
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
  uid: e5cac454-1450-4a48-b690-f4f941e5eec7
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
  uid: e7828373-e3c4-4514-a4b0-a82cdb0c5ed4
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
  uid: 22f11e61-5c26-45c5-add7-9fb0017ba842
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
  uid: 9c7e0c35-a665-49e2-ba30-4cd43403d512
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
  uid: 5e6b3a63-061e-4379-97e0-63dc8c749cc3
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
  uid: d824a486-afb7-4909-823c-b52c6b30a0a3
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
  uid: b04c1b3f-3886-497a-a3f7-43eec2c8d40e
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
  uid: 7192c3d3-946a-4618-8f29-3360ea3baee3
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
  uid: 73e30a04-0f22-4764-a61f-79f5a2f014b4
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
  uid: 3b3cdc55-0718-471b-b684-b2529be72352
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
  uid: 7f65be07-b4f0-414b-9558-e54f6c33e4ee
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
  uid: fbb2985c-118e-4378-b685-172204bb14ad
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
  uid: 4082f444-b311-4e8f-9f61-9c529c8ba9a4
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
  uid: a7751f30-deed-41b0-86f0-2b3e23e6c466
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
  uid: c5d4fc92-2210-417f-8fcf-8417c2b4962a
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
  uid: 1ccef515-9069-44de-b151-fa8a836b7a70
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
        hedgerow.dev/restarted-for: afdbba8eba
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
  uid: 05e31d5d-b85a-4ffe-b237-c3167dba9e7d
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
  uid: e5add45e-d6be-4006-a27a-01d896bef693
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
  uid: c380de15-c570-470b-8b17-419679cfa0df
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
    uid: 984766fd-d3f7-4fb5-8b95-186cb7ca7006
  uid: 1cd83305-4df4-4c67-9b06-f0809e9b85c2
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
  uid: 4b2ae5e4-1bae-4696-858c-9c345782bd5b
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
  uid: d0ee0b7e-e6a1-4ef9-9c6a-8aac98f4a3db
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
  uid: 8c0fb3ee-5e51-47fb-acbb-539e4b6f5b65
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
  uid: 48304a16-bcf4-4889-87ab-2fc9bf1d08b5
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
  uid: 5998ec10-2f14-458c-87ef-298daffc8a5c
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
  uid: 9784e007-9ac1-42e0-8ec7-95bf07ed8c3c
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
  uid: c3855e4c-6205-4fc6-9363-4f7b7ee01dc3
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
  uid: 05db5f17-05a4-466a-9d14-eff6541253f6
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
  uid: a2f135d4-7f11-4770-b6c7-076ef9b9c41f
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
  uid: 91cf80c1-ff15-47cc-b0ac-1c55e2856c66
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
  uid: aab2dff0-a4bf-4dc0-b60c-af85a6fba98d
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
  uid: 824f7999-f603-4d1f-b018-e421eb71d387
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
  uid: a98f22f1-c931-4963-a65d-3bd66f12e41c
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
  uid: 801f1220-50ec-412f-aab8-c0e3dda131d2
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
  uid: 225693f4-ef34-4482-a8d6-b9ca9f65b54b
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
  uid: 239056f7-8186-421f-81eb-26d2953a0581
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
  uid: 36317e31-942e-493a-9755-c068c72a4de0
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
  uid: cbefbae2-c022-41df-aa41-c1a09f7a1e10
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
  uid: a7f338e3-5caf-4ff5-b971-4fdc0a0f9687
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
  uid: 2bb19a53-13ce-4c8e-a81b-3caa43979984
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
  uid: 930d6c18-1d5e-4873-8024-6c2a6ea115a5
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
  uid: 44499339-c13e-4bff-884d-9fff4692f18c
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
  uid: 8ce35136-8ff8-42df-9edc-3b1660483a74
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
  uid: c0345680-3c25-4f96-a38d-d8e5034a12be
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
  uid: 18dca673-2255-4e8f-9dad-ba07df8c5ec3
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
  uid: f5801722-1550-4ed2-869b-105c3b5f8b5f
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
  uid: 44ecab94-a009-4873-a0a6-f9c21567c749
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
  uid: 37849b2d-1634-4122-8258-98b2edb378a8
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
  uid: ed0ed430-6927-47f3-912f-b1d861956d72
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
  uid: c56cf9b9-1f79-4ccc-9fb7-d9269db0f08d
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
  uid: bb6e3973-a477-4128-9803-a0b541a94564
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
  uid: df0dc668-0611-4d03-8065-17adda23339b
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
  uid: dd6b6b1f-0127-45c5-b9d1-ac29e1b2efda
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
  uid: 0d228044-677a-483f-8f2e-67da4b892022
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
  uid: 1d635b9b-e7b4-4c62-9b04-c0a74cecd747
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
  uid: 16b6d49c-7eaa-42bf-b17b-59d081b59eb6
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
  uid: 74c4741c-8579-46fb-b9f0-8c0de626db7b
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
  uid: 289c3b37-8dc7-4753-ab81-f07368d45c2e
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
  uid: 0bd02f1c-d086-46f4-935c-ebae00e99d15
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
  uid: 5dbbcb50-9759-427c-a554-4a8d7ac30105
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
  uid: f871b184-304b-4b93-9722-51a3a2ed6e69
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
  uid: 56d246bd-868d-4c83-a86a-993067cfb15b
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
  uid: 9ecadd6d-49e3-4aa4-93aa-49f8bc2088ce
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata:
  annotations:
    hedgerow.dev/applied: '{"spec.deployment.accessible_namespaces":["earlier"]}'
  name: kiali
  namespace: istio-system
  uid: 37ecd195-05ec-4fcb-a122-52b850aeca65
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
  uid: 984766fd-d3f7-4fb5-8b95-186cb7ca7006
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
  uid: be4403b8-9767-4c71-8673-49fd7c04dc51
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
    hedgerow.dev/applied: '{"action":"join:sdn-system","from":7,"at":"2026-12-31T09:28:12Z"}'
  name: legacy
  uid: 8833dda6-4217-4b06-9a20-da67254442c7
netid: 7
---
apiVersion: network.openshift.io/v1
kind: NetNamespace
metadata:
  name: sdn-system
  uid: 71d5d784-22bc-4ce7-b8a2-96fbf5e9702a
netid: 7
