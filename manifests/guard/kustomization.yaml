# The guard needs Kubernetes 1.30 or later. See docs/guides/security.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - roles.yaml
  - namespaces.yaml
  - objects.yaml
  - copies.yaml
  - pod-settings.yaml
  - addresses.yaml
# Opt in here, or apply one by itself with kubectl apply -k.
# components:
#   - components/require-tenant
#   - components/lock-network-policies
#   - components/wait-for-fences
#   - components/max-namespaces
