# The rights that `copy` needs. The role starts empty: add a rule for each kind in your own kustomization.
#
# patches:
#   - target: {kind: ClusterRole, name: hedgerow-copies}
#     patch: |
#       - op: add
#         path: /rules/-
#         value:
#           apiGroups: [""]
#           resources: [secrets]
#           resourceNames: [regcred]
#           verbs: [list, watch, create, patch, update, delete]
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
