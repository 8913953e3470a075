apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-restart
  labels:
    app.kubernetes.io/name: hedgerow
rules:
  # Restart a broker through its pod template, and follow its rollout.
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow-restart
  labels:
    app.kubernetes.io/name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow-restart
subjects:
  - kind: ServiceAccount
    name: hedgerow
    namespace: hedgerow-system
