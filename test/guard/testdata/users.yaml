apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: platform-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hedgerow-platform-admin}
subjects: [{kind: User, name: platform-admin}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lead}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hedgerow-team-lead}
subjects: [{kind: User, name: lead}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: network-plugin}
rules:
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, patch, delete]}
  - {apiGroups: [cilium.io], resources: [ciliumnetworkpolicies], verbs: [get, patch]}
  - {apiGroups: [policy.networking.k8s.io], resources: ["*"], verbs: [create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: network-plugin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: network-plugin}
subjects: [{kind: User, name: network-plugin}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: acme-lead}
rules:
  - {apiGroups: [hedgerow.dev], resources: [tenants], resourceNames: [acme, capped], verbs: [use]}
  - {apiGroups: [hedgerow.dev], resources: [profiles], resourceNames: [large], verbs: [use]}
  - {apiGroups: [hedgerow.dev], resources: [meshes], resourceNames: [main], verbs: [use]}
  - {apiGroups: [hedgerow.dev], resources: [messagingstacks], resourceNames: [events], verbs: [use]}
  - {apiGroups: [hedgerow.dev], resources: [teams], resourceNames: [vision], verbs: [use]}
  - {apiGroups: [hedgerow.dev], resources: [brokers], resourceNames: [b0, b1, b2, b3, b4, b5, b6, b7, b8, b9, b10], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: acme-lead}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: acme-lead}
subjects: [{kind: User, name: lead}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: router-operator}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [create]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: router-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: router-operator}
subjects: [{kind: User, name: router-operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reconciler}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [patch]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reconciler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reconciler}
subjects: [{kind: User, name: reconciler}]
