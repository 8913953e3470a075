# What people wrote: a use of every feature.
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    hedgerow.dev/tenant: acme
    hedgerow.dev/mesh: main
    client.hedgerow.dev/bus: "true"
    pod-security.kubernetes.io/warn: baseline
  annotations: {cost-centre: own}
---
{apiVersion: v1, kind: Secret, metadata: {name: regcred, namespace: default}, stringData: {token: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: corp-ca, namespace: default}, data: {ca.crt: one}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: bus
  labels: {hedgerow.dev/tenant: acme, hedgerow.dev/messaging: events}
  annotations: {hedgerow.dev/drop: workloads}
---
apiVersion: v1
kind: Namespace
metadata:
  name: vision
  labels: {hedgerow.dev/team: vision, hedgerow.dev/space: team}
---
apiVersion: v1
kind: Namespace
metadata:
  name: ada
  labels: {hedgerow.dev/team: vision, hedgerow.dev/space: user, hedgerow.dev/notebooks: "true"}
---
apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {name: kiali, namespace: istio-system}
spec: {version: v1.89, deployment: {accessible_namespaces: [legacy]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewers, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: mesh-viewers}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: own-policy, namespace: shop}
spec: {podSelector: {matchLabels: {app: vault}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: gpu, namespace: vision, labels: {hedgerow.dev/pod-setting: "true"}}
data: {desc: A GPU}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: lab, namespace: ada}
---
# No controller manager runs to make the accounts, or the pods of the StatefulSet and the Notebook.
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: bus}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: ada}
---
apiVersion: v1
kind: Pod
metadata: {name: kafka-0, namespace: bus, labels: {app: kafka}}
spec: {containers: [{name: main, image: example.invalid/kafka}]}
---
apiVersion: v1
kind: Pod
metadata: {name: lab-0, namespace: ada, labels: {notebook-name: lab}}
spec: {containers: [{name: main, image: example.invalid/lab}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: events-workloads
  namespace: hedgerow-system
  labels: {hedgerow.dev/workloads: "true", app.kubernetes.io/name: hedgerow}
data:
  kafka: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: kafka}
    spec:
      selector: {matchLabels: {app: kafka}}
      template:
        metadata: {labels: {app: kafka}}
        spec: {containers: [{name: main, image: example.invalid/kafka}]}
