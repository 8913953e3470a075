apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-copies
  labels:
    app.kubernetes.io/name: hedgerow
# Never leave resourceNames out of a rule. Even with them, it covers those names in every namespace.
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow-copies
  labels:
    app.kubernetes.io/name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow-copies
subjects:
  - kind: ServiceAccount
    name: hedgerow
    namespace: hedgerow-system
