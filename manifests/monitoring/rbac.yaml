# kube-prometheus lets its Prometheus find targets in only three namespaces of its choosing. This adds the daemon's.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hedgerow-prometheus
rules:
  - apiGroups: [""]
    resources: [services, endpoints, pods]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hedgerow-prometheus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hedgerow-prometheus
subjects:
  - kind: ServiceAccount
    name: prometheus-k8s
    namespace: monitoring
