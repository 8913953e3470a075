# kube-prometheus lets its Prometheus find targets in only three namespaces of its choosing. This adds the daemon's.
# The name does not start with hedgerow-, which the guard reserves for the RoleBindings that the daemon writes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-hedgerow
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
  name: prometheus-hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: prometheus-hedgerow
subjects:
  - kind: ServiceAccount
    name: prometheus-k8s
    namespace: monitoring
