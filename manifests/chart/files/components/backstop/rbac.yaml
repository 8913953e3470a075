apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-backstop
  labels:
    app.kubernetes.io/name: hedgerow
rules:
  # Keep the backstop's denies. Most are named after their content, so RBAC cannot list their names.
  - apiGroups: [policy.networking.k8s.io]
    resources: [clusternetworkpolicies, adminnetworkpolicies, baselineadminnetworkpolicies]
    verbs: [create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow-backstop
  labels:
    app.kubernetes.io/name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow-backstop
subjects:
  - kind: ServiceAccount
    name: hedgerow
    namespace: hedgerow-system
