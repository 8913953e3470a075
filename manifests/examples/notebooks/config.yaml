apiVersion: v1
kind: ConfigMap
metadata:
  name: hedgerow-config
  namespace: hedgerow-system
data:
  config.yaml: |
    version: 1
    tenants:
      research:
        # A notebook that requests 1Gi and sets no limit is refused under the built-in default limit of 500Mi.
        containerDefaults:
          limits: {cpu: 1, memory: 2Gi}
    notebooks:
      # Port 8888 from the namespace opendatahub, and each notebook's auth proxy on 8443 from anywhere.
      preset: odh
      # On OpenShift AI, the preset is rhoai.
