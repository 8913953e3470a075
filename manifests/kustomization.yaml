apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hedgerow-system
resources:
  - namespace.yaml
  - rbac.yaml
  - viewer.yaml
  - config.yaml
  - deployment.yaml
  - service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hedgerow
# To run your own build: kustomize edit set image hedgerow=REGISTRY/hedgerow:TAG
images:
  - name: hedgerow
