apiVersion: builtin
kind: LabelTransformer
metadata:
  name: tenant
  annotations: {config.kubernetes.io/local-config: "true"}
labels: {hedgerow.dev/tenant: acme}
fieldSpecs: [{kind: Namespace, path: metadata/labels, create: true}]
