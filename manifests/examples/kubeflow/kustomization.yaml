# Walls round a Kubeflow user's namespace, and a fence round its notebooks.
# Install Kubeflow and hedgerow, and then: kubectl apply -k manifests/examples/kubeflow
# That replaces hedgerow-config. If you have one, copy the sections from config.yaml into it instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - config.yaml
  - namespace.yaml
