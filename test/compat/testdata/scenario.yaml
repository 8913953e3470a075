# What people put in the cluster that a release's fixture is taken from. It uses every feature.
apiVersion: v1
kind: ConfigMap
metadata: {name: hedgerow-config, namespace: hedgerow-system}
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
---
apiVersion: v1
kind: ConfigMap
metadata: {name: managed, namespace: hedgerow-system, labels: {hedgerow.dev/workloads: "true"}}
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
---
# A tenant's member of a mesh and client of a broker, with a label and an annotation that hedgerow overrides.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {hedgerow.dev/tenant: acme, hedgerow.dev/mesh: main, client.hedgerow.dev/bus: "true", tier: bronze}
  annotations: {owner: nobody}
---
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: scrape, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main, team: platform}}
spec:
  podSelector: {}
  ingress: [{from: [{namespaceSelector: {matchLabels: {role: monitoring}}}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: mesh-viewers, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: kiali, namespace: istio-system}]
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: kiali, namespace: istio-system}
spec: {version: v1.89, deployment: {accessible_namespaces: [earlier]}}
---
# A broker that ran before its fence, and is being restarted.
apiVersion: v1
kind: Namespace
metadata: {name: bus, labels: {hedgerow.dev/tenant: bolt, hedgerow.dev/messaging: events}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: kafka, namespace: bus}
spec:
  selector: {matchLabels: {name: kafka}}
  template:
    metadata: {labels: {name: kafka}}
    spec: {containers: [{name: kafka, image: kafka}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: kafka-0
  namespace: bus
  labels: {name: kafka}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: kafka, uid: unchecked, controller: true}]
spec: {containers: [{name: kafka, image: kafka}]}
---
# A broker whose namespace will opt out, so that its fence stands by the record alone.
apiVersion: v1
kind: Namespace
metadata: {name: retired, labels: {hedgerow.dev/tenant: bolt, hedgerow.dev/messaging: events}}
---
apiVersion: v1
kind: Pod
metadata: {name: kafka-0, namespace: retired, labels: {name: kafka}}
spec: {containers: [{name: kafka, image: kafka}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: queue, labels: {hedgerow.dev/messaging: managed, hedgerow.dev/mesh: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: vision, labels: {hedgerow.dev/team: vision, hedgerow.dev/space: team}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tracking, namespace: vision, labels: {hedgerow.dev/pod-setting: "true"}}
data:
  desc: Log runs to the tracking server
  spec: 'env: [{name: EXPERIMENT, value: "${team}/${namespace}"}]'
---
apiVersion: v1
kind: Namespace
metadata:
  name: ada
  labels:
    hedgerow.dev/team: vision
    hedgerow.dev/space: user
    hedgerow.dev/notebooks: "true"
    app.kubernetes.io/part-of: kubeflow-profile
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: lab, namespace: ada}
---
apiVersion: v1
kind: Namespace
metadata: {name: sdn-system}
---
apiVersion: v1
kind: Namespace
metadata: {name: legacy, labels: {hedgerow.dev/mesh: sdn}}
---
apiVersion: network.openshift.io/v1
kind: NetNamespace
metadata: {name: sdn-system}
netid: 7
---
apiVersion: network.openshift.io/v1
kind: NetNamespace
metadata: {name: legacy}
netid: 7
---
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Secret
metadata: {name: regcred, namespace: platform}
stringData: {token: made-up}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: corp-ca, namespace: platform}
data: {ca.crt: made-up}
---
# A tenant with a budget, and one namespace more than it may have.
apiVersion: v1
kind: Namespace
metadata: {name: coop-a, labels: {hedgerow.dev/tenant: coop}}
---
apiVersion: v1
kind: Namespace
metadata: {name: coop-b, labels: {hedgerow.dev/tenant: coop}}
---
apiVersion: v1
kind: Namespace
metadata: {name: coop-c, labels: {hedgerow.dev/tenant: coop}}
---
# A sign of a cloud. The definition of CiliumNetworkPolicy is that of a network plugin.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: eks-pod-identity-agent, namespace: kube-system}
spec:
  selector: {matchLabels: {name: agent}}
  template:
    metadata: {labels: {name: agent}}
    spec: {containers: [{name: agent, image: agent}]}
