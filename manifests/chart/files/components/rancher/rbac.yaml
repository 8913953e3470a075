apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-rancher
  labels:
    app.kubernetes.io/name: hedgerow
rules:
  # Rancher's webhook demands this of whoever changes a pod-security.kubernetes.io/ label.
  - apiGroups: [management.cattle.io]
    resources: [projects]
    verbs: [updatepsa]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow-rancher
  labels:
    app.kubernetes.io/name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow-rancher
subjects:
  - kind: ServiceAccount
    name: hedgerow
    namespace: hedgerow-system
