apiVersion: v1
kind: ConfigMap
metadata:
  name: hedgerow-config
  namespace: hedgerow-system
data:
  config.yaml: |
    version: 1
    profiles:
      kubeflow:
        # A Profile has a quota of its own, and the built-in 500Mi would kill pipeline steps.
        quota: none
        containerDefaults: none
        network:
          ingress: [{namespace: [kubeflow, knative-serving]}]   # controllers, Pipelines' UI, and served models
          egress: [{namespace: [kubeflow, knative-serving]}]    # Pipelines, its object store, and the activator
    meshes:
      kubeflow:
        namespace: istio-system
        mode: none              # Kubeflow sets Istio's label
        memberTraffic: tenant   # users do not reach each other
        kiali: none
    notebooks:
      preset: kubeflow          # with Notebooks 2.0: workspaces
