# Most of these fields are deprecated.
namespace: shop
bases: [../../base]
commonLabels: {stage: dev}
transformers: [../../plugins]
configMapGenerator:
  - name: hedgerow-config
    files: [config.yaml]
    options: {disableNameSuffixHash: true}
patchesStrategicMerge:
  - '{apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {replicas: 2}}'
patchesJson6902:
  - target: {group: apps, version: v1, kind: Deployment, name: web}
    patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["$(DB):5432"]}]'
vars:
  - name: DB
    objref: {apiVersion: v1, kind: Service, name: db}
