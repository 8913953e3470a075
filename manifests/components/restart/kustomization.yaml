# The rights that `restart: true` needs. ../workloads has them too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
