# Two more tenants for ../demo, each with something that an auditor should find:
#   hedgerow map --by tenant -f manifests/examples/demo -f manifests/examples/audit
apiVersion: v1
kind: Namespace
metadata:
  name: legacy
  labels:
    hedgerow.dev/tenant: initech
    hedgerow.dev/profile: adopt # It has no walls yet.
---
apiVersion: v1
kind: Namespace
metadata:
  name: cache
  labels:
    hedgerow.dev/tenant: hooli
---
# A chart's own policy, which opens a port through the walls.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: redis, namespace: cache}
spec:
  podSelector: {matchLabels: {app: redis}}
  ingress:
    - ports: [{port: 6379}]
