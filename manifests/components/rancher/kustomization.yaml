# For a cluster that Rancher manages, where `namespaceLabels` sets a pod security level.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
