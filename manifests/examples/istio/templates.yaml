# Each member gets a copy of these. The originals also apply in istio-system.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scrape-sidecars
  namespace: istio-system
  labels:
    hedgerow.dev/mesh-template: main
spec:
  # A policy isolates the pods that it selects, so an empty selector would cut off istiod and the gateways.
  podSelector:
    matchLabels:
      metrics: sidecar
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              role: monitoring
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
      ports:
        - port: 15020
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mesh-operators
  namespace: istio-system
  labels:
    hedgerow.dev/mesh-template: main
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: mesh-operators
