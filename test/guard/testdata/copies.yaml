# The sources of tenant copied, and the daemon's rights on their names.
apiVersion: v1
kind: Namespace
metadata: {name: sources}
---
apiVersion: v1
kind: Secret
metadata: {name: shared, namespace: sources}
stringData: {token: one}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shared, namespace: sources}
---
apiVersion: v1
kind: Service
metadata: {name: shared, namespace: sources}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: shared, namespace: sources}
rules: [{apiGroups: [""], resources: [pods/log], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: copier}
rules:
  - apiGroups: ["", rbac.authorization.k8s.io]
    resources: [secrets, serviceaccounts, services, roles]
    resourceNames: [shared]
    verbs: [list, watch, create, patch, update, delete, escalate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: copier}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: copier}
subjects: [{kind: ServiceAccount, name: hedgerow, namespace: hedgerow-system}]
