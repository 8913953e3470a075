# Kubeflow makes this namespace for a Profile, with the first two labels. Add the others.
apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow-user-example-com
  labels:
    app.kubernetes.io/part-of: kubeflow-profile
    istio-injection: enabled
    hedgerow.dev/tenant: example-user
    hedgerow.dev/profile: kubeflow
    hedgerow.dev/mesh: kubeflow
    hedgerow.dev/notebooks: "true"
