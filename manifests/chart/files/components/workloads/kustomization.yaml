# The rights that `workloads` needs, and those of ../restart too. Whoever may edit the config and the workloads'
# ConfigMaps can then run pods in every namespace that is labelled with that stack.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
