apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hedgerow-workloads
  labels:
    app.kubernetes.io/name: hedgerow
rules:
  # Restart a broker through its pod template, and follow its rollout.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
  # The same, and apply managed brokers. They are listed and deleted only for `hedgerow.dev/drop: workloads`.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, create, patch, delete]
  # Apply and drop the Services and ConfigMaps of managed brokers.
  - apiGroups: [""]
    resources: [services, configmaps]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hedgerow-workloads
  labels:
    app.kubernetes.io/name: hedgerow
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hedgerow-workloads
subjects:
  - kind: ServiceAccount
    name: hedgerow
    namespace: hedgerow-system
